from django.urls import path

from annotation.imports.answers.api import AcceptAnswers, UploadAnswers
from evaluation.exports.api import MapCloud, MarkingFiles, RunFiles, TruthFiles, VoteFiles
from evaluation.exports.views import files

api = [
    path("uploads/<int:pk>/answers/", UploadAnswers.as_view(), name="upload-answers"),
    path("uploads/<int:pk>/answers/accept/", AcceptAnswers.as_view(), name="accept-answers"),
    path("marking-studies/<int:pk>/files/", MarkingFiles.as_view(), name="marking-files"),
    path("rating-studies/<int:pk>/files/", VoteFiles.as_view(), name="vote-files"),
    path("projects/<int:pk>/truth-files/", TruthFiles.as_view(), name="truth-files"),
    path("runs/<int:pk>/files/", RunFiles.as_view(), name="run-files"),
    path("maps/<int:pk>/ply/", MapCloud.as_view(), name="map-ply"),
]
pages = [path("projects/<int:pk>/files/", files, name="files")]
