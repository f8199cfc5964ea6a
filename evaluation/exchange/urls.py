from django.urls import path

from evaluation.exchange import downloads, imports, views

api = [
    path("uploads/<int:pk>/answers/", imports.UploadAnswers.as_view(), name="upload-answers"),
    path(
        "uploads/<int:pk>/answers/accept/", imports.AcceptAnswers.as_view(), name="accept-answers"
    ),
    path("marking-studies/<int:pk>/files/", downloads.MarkingFiles.as_view(), name="marking-files"),
    path("rating-studies/<int:pk>/files/", downloads.VoteFiles.as_view(), name="vote-files"),
    path("projects/<int:pk>/truth-files/", downloads.TruthFiles.as_view(), name="truth-files"),
    path("runs/<int:pk>/files/", downloads.RunFiles.as_view(), name="run-files"),
    path("maps/<int:pk>/ply/", downloads.MapCloud.as_view(), name="map-ply"),
]
pages = [path("projects/<int:pk>/files/", views.files, name="files")]
