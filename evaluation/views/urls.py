from django.urls import path

from evaluation.views import dashboard, explorer, papers, publish, runs

# By the name of the page: its address, and its section of the reports.
QUESTIONS = {
    "dashboard": ("", "ranking"),
    "curves": ("curves/", "curves"),
    "choices": ("choices/", "choices"),
    "viewers": ("viewers/", "viewers"),
}

urlpatterns = [
    *(
        path(f"projects/<int:pk>/{end}", dashboard.section_page, {"key": key, "page": page}, page)
        for page, (end, key) in QUESTIONS.items()
    ),
    path("projects/<int:pk>/gallery/", explorer.explorer, name="gallery"),
    path("projects/<int:pk>/publish/", publish.publish, name="publish"),
    path("snapshots/<int:pk>/", publish.snapshot_page, name="snapshot"),
    path("public/<slug:token>/", publish.public_snapshot, name="public-snapshot"),
    path("public/<slug:token>/<slug:name>.<slug:extension>", publish.public_file),
    path("projects/<int:pk>/runs/", runs.runs, name="runs"),
    path("projects/<int:pk>/studies/", runs.studies, name="studies"),
    path("projects/<int:pk>/papers/", papers.papers, name="papers"),
    path("projects/<int:pk>/scene-types/", papers.scene_types, name="scene-types"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
]
