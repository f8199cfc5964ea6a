from django.urls import path

from annotation.models import GazeStudy, PointerStudy
from evaluation.attention import views
from evaluation.attention.api import HeatMap, Points

api = [
    path(f"{kind}-studies/<int:pk>/{route}", view.as_view(model=model), name=f"{kind}-{name}")
    for kind, model in (("gaze", GazeStudy), ("pointer", PointerStudy))
    for name, route, view in (
        ("heat-map", "scenes/<int:scene>/heat-map/", HeatMap),
        ("points", "points/", Points),
    )
]
pages = [
    path("projects/<int:pk>/attention/", views.results, name="attention"),
    path("projects/<int:pk>/attention/stimuli/", views.stimuli, name="attention-stimuli"),
    path("projects/<int:pk>/attention/import/", views.gaze_import, name="attention-import"),
]
