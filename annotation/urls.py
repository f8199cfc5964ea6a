"""The app's addresses. Those of each kind of study are in its own `api.py`."""

from django.urls import path

from annotation.imports.api import UploadDetail, UploadFiles, Uploads
from annotation.imports.scenes.api import (
    PreviewImport,
    PreviewPicture,
    PreviewTable,
    UploadImport,
    UploadPreview,
)
from annotation.imports.scenes.views import upload
from annotation.jobs.api import JobDetail, JobRetry, Jobs
from annotation.projects.api import MemberDetail, Members, ProjectDetail, Projects
from annotation.projects.views import activity, project_settings, projects
from annotation.scenes.api import (
    Blurred,
    DepthRange,
    PictureReplacement,
    Position,
    SceneCount,
    SceneDetail,
    ScenePicture,
    Scenes,
    TruthPicture,
    Truths,
)
from annotation.scenes.datasets import Datasets
from annotation.scenes.views import scenes
from annotation.studies.api import StudyScenes
from annotation.studies.kind import all_kinds
from annotation.studies.participants.api import (
    OpenLink,
    ParticipantDetail,
    ParticipantLink,
    Participants,
    Roster,
    StudyMonitor,
)
from annotation.studies.participants.views import participant_page
from annotation.studies.task.api import (
    Join,
    Task,
    TaskScene,
)
from annotation.studies.task.views import join, task
from annotation.studies.views import (
    study_page,
)

ROUTES = {
    "projects": ("projects/", Projects),
    "project": ("projects/<int:pk>/", ProjectDetail),
    "members": ("projects/<int:pk>/members/", Members),
    "member": ("members/<int:pk>/", MemberDetail),
    "jobs": ("projects/<int:pk>/jobs/", Jobs),
    "job": ("jobs/<int:pk>/", JobDetail),
    "job-retry": ("jobs/<int:pk>/retry/", JobRetry),
    "uploads": ("projects/<int:pk>/uploads/", Uploads),
    "upload": ("uploads/<int:pk>/", UploadDetail),
    "upload-files": ("uploads/<int:pk>/files/", UploadFiles),
    "upload-import": ("uploads/<int:pk>/import/", UploadImport),
    "upload-preview": ("uploads/<int:pk>/preview/", UploadPreview),
    "preview-accept": ("uploads/<int:pk>/preview/accept/", PreviewImport),
    "preview-table": ("uploads/<int:pk>/preview/table/", PreviewTable),
    "preview-picture": ("uploads/<int:pk>/preview/picture/", PreviewPicture),
    "scenes": ("projects/<int:pk>/scenes/", Scenes),
    "scene-count": ("projects/<int:pk>/scene-count/", SceneCount),
    "datasets": ("projects/<int:pk>/datasets/", Datasets),
    "scene": ("scenes/<int:pk>/", SceneDetail),
    "scene-picture": ("scenes/<int:pk>/picture/", PictureReplacement),
    "truths": ("scenes/<int:pk>/truths/", Truths),
    "study-scenes": ("studies/<int:pk>/scenes/", StudyScenes),
    "participants": ("studies/<int:pk>/participants/", Participants),
    "participant": ("participants/<int:pk>/", ParticipantDetail),
    "participant-link": ("participants/<int:pk>/link/", ParticipantLink),
    "open-link": ("studies/<int:pk>/link/", OpenLink),
    "scene-blurred": ("scenes/<int:pk>/blurred/", Blurred),
    "scene-depth-range": ("scenes/<int:pk>/depth-range/", DepthRange),
    "scene-position": ("scenes/<int:pk>/position/", Position),
    "monitor": ("studies/<int:pk>/monitor/", StudyMonitor),
    "roster": ("studies/<int:pk>/roster/", Roster),
    "join": ("join/<slug:token>/", Join),
    "task": ("tasks/<slug:token>/", Task),
    "task-scene": ("tasks/<slug:token>/scenes/<int:pk>/", TaskScene),
}
for study_kind in all_kinds().values():
    ROUTES |= study_kind.routes
PICTURES = {
    "scene": (ScenePicture, ("rgb", "thumbnail", "depth")),
    "truth": (TruthPicture, ("mask", "votes", "staple")),
}

api = [path(route, view.as_view(), name=name) for name, (route, view) in ROUTES.items()]
api += [
    path(f"{kind}s/<int:pk>/{part}/", view.as_view(), {"part": part}, f"{kind}-{part}")
    for kind, (view, parts) in PICTURES.items()
    for part in parts
]

pages = [
    path("", projects, name="projects"),
    path("projects/<int:pk>/activity/", activity, name="activity"),
    path("projects/<int:pk>/scenes/", scenes, name="scenes"),
    path("projects/<int:pk>/settings/", project_settings, name="settings"),
    path("uploads/<int:pk>/", upload, name="upload"),
    *(
        path(f"{name}-studies/<int:pk>/", study_page, {"kind_name": name}, f"{name}-study")
        for name in all_kinds()
    ),
    path("participants/<int:pk>/", participant_page, name="participant"),
    path("join/<slug:token>/", join, name="join"),
    path("task/<slug:token>/", task, name="task"),
]
