from django.urls import path

from evaluation.views import dashboard, papers, runs, scenes

urlpatterns = [
    path("projects/<int:pk>/", dashboard.dashboard, name="dashboard"),
    path("projects/<int:pk>/gallery/", scenes.gallery, name="gallery"),
    path("projects/<int:pk>/runs/", runs.runs, name="runs"),
    path("projects/<int:pk>/studies/", runs.studies, name="studies"),
    path("projects/<int:pk>/papers/", papers.papers, name="papers"),
    path("projects/<int:pk>/scene-types/", papers.scene_types, name="scene-types"),
    path("scenes/<int:pk>/", scenes.scene_page, name="scene"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
]
