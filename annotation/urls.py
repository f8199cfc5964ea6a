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
    Position,
    SceneDetail,
    ScenePicture,
    Scenes,
    TruthPicture,
    Truths,
)
from annotation.scenes.views import scenes
from annotation.studies.gaze.api import (
    AcceptFixations,
    Fixations,
    GazeStudies,
    GazeStudyDetail,
    GazeViewings,
)
from annotation.studies.marking.api import MarkingMask, Markings, MarkingStudies, MarkingStudyDetail
from annotation.studies.participants.api import (
    OpenLink,
    ParticipantDetail,
    ParticipantLink,
    Participants,
    StudyMonitor,
)
from annotation.studies.pointer.api import (
    PointerStudies,
    PointerStudyDetail,
    PointerViewings,
    TaskBlurred,
    TaskBlurredPractice,
    TaskShowings,
    TaskViewings,
)
from annotation.studies.rating.api import (
    Opinions,
    Pointings,
    RatingStudyDetail,
    Stimuli,
    StimulusPicture,
    Votes,
)
from annotation.studies.task.api import (
    Join,
    Task,
    TaskDepth,
    TaskMarkings,
    TaskPointings,
    TaskScene,
    TaskSelections,
    TaskSummary,
    TaskVotes,
)
from annotation.studies.task.views import join, task
from annotation.studies.views import gaze_study, marking_study, pointer_study, rating_study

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
    "scene": ("scenes/<int:pk>/", SceneDetail),
    "truths": ("scenes/<int:pk>/truths/", Truths),
    "marking-studies": ("projects/<int:pk>/marking-studies/", MarkingStudies),
    "marking-study": ("marking-studies/<int:pk>/", MarkingStudyDetail),
    "markings": ("marking-studies/<int:pk>/markings/", Markings),
    "rating-study": ("rating-studies/<int:pk>/", RatingStudyDetail),
    "votes": ("rating-studies/<int:pk>/votes/", Votes),
    "stimuli": ("rating-studies/<int:pk>/stimuli/", Stimuli),
    "stimulus-picture": ("stimuli/<uuid:pk>/picture/", StimulusPicture),
    "participants": ("studies/<int:pk>/participants/", Participants),
    "participant": ("participants/<int:pk>/", ParticipantDetail),
    "participant-link": ("participants/<int:pk>/link/", ParticipantLink),
    "open-link": ("studies/<int:pk>/link/", OpenLink),
    "pointer-studies": ("projects/<int:pk>/pointer-studies/", PointerStudies),
    "pointer-study": ("pointer-studies/<int:pk>/", PointerStudyDetail),
    "pointer-viewings": ("pointer-studies/<int:pk>/viewings/", PointerViewings),
    "gaze-studies": ("projects/<int:pk>/gaze-studies/", GazeStudies),
    "gaze-study": ("gaze-studies/<int:pk>/", GazeStudyDetail),
    "gaze-viewings": ("gaze-studies/<int:pk>/viewings/", GazeViewings),
    "upload-fixations": ("uploads/<int:pk>/fixations/", Fixations),
    "upload-fixations-accept": ("uploads/<int:pk>/fixations/accept/", AcceptFixations),
    "scene-blurred": ("scenes/<int:pk>/blurred/", Blurred),
    "scene-depth-range": ("scenes/<int:pk>/depth-range/", DepthRange),
    "scene-position": ("scenes/<int:pk>/position/", Position),
    "monitor": ("studies/<int:pk>/monitor/", StudyMonitor),
    "marking-mask": ("markings/<int:pk>/mask/", MarkingMask),
    "pointings": ("rating-studies/<int:pk>/pointings/", Pointings),
    "opinions": ("rating-studies/<int:pk>/opinions/", Opinions),
    "join": ("join/<slug:token>/", Join),
    "task-pointings": ("tasks/<slug:token>/pointings/", TaskPointings),
    "task-selections": ("tasks/<slug:token>/selections/", TaskSelections),
    "task-depth": ("tasks/<slug:token>/scenes/<int:pk>/depth/", TaskDepth),
    "task": ("tasks/<slug:token>/", Task),
    "task-markings": ("tasks/<slug:token>/markings/", TaskMarkings),
    "task-votes": ("tasks/<slug:token>/votes/", TaskVotes),
    "task-showings": ("tasks/<slug:token>/showings/", TaskShowings),
    "task-viewings": ("tasks/<slug:token>/viewings/", TaskViewings),
    "task-blurred": ("tasks/<slug:token>/scenes/<int:pk>/blurred/", TaskBlurred),
    "task-blurred-practice": ("tasks/<slug:token>/practice/blurred/", TaskBlurredPractice),
    "task-scene": ("tasks/<slug:token>/scenes/<int:pk>/", TaskScene),
    "task-summary": ("tasks/<slug:token>/summaries/<uuid:pk>/", TaskSummary),
}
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
    path("marking-studies/<int:pk>/", marking_study, name="marking-study"),
    path("rating-studies/<int:pk>/", rating_study, name="rating-study"),
    path("pointer-studies/<int:pk>/", pointer_study, name="pointer-study"),
    path("gaze-studies/<int:pk>/", gaze_study, name="gaze-study"),
    path("join/<slug:token>/", join, name="join"),
    path("task/<slug:token>/", task, name="task"),
]
