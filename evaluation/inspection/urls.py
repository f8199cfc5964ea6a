from django.urls import path

from evaluation.inspection import api as views
from evaluation.inspection.views import scene_page

ON_SCENE = "runs/<int:pk>/scenes/<int:scene>"

api = [
    path(f"{ON_SCENE}/errors/", views.Errors.as_view(), name="errors"),
    path(f"{ON_SCENE}/errors/layers/", views.ErrorLayers.as_view(), name="error-layers"),
    path(f"{ON_SCENE}/boxes/", views.BoxesView.as_view(), name="boxes"),
    path("scenes/<int:pk>/metres/", views.Metres.as_view(), name="scene-metres"),
]
pages = [path("scenes/<int:pk>/", scene_page, name="scene")]
