from django.urls import path

from annotation.views import projects, studies, tasks

urlpatterns = [
    path("", projects.projects, name="projects"),
    path("projects/<int:pk>/activity/", projects.activity, name="activity"),
    path("projects/<int:pk>/scenes/", projects.scenes, name="scenes"),
    path("projects/<int:pk>/settings/", projects.project_settings, name="settings"),
    path("uploads/<int:pk>/", projects.upload, name="upload"),
    path("marking-studies/<int:pk>/", studies.marking_study, name="marking-study"),
    path("rating-studies/<int:pk>/", studies.rating_study, name="rating-study"),
    path("pointer-studies/<int:pk>/", studies.pointer_study, name="pointer-study"),
    path("gaze-studies/<int:pk>/", studies.gaze_study, name="gaze-study"),
    path("join/<slug:token>/", tasks.join, name="join"),
    path("task/<slug:token>/", tasks.task, name="task"),
]
