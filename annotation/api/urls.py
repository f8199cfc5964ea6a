from django.urls import path

from annotation.api import (
    gaze,
    participants,
    pointer,
    projects,
    scenes,
    stimuli,
    studies,
    tasks,
    uploads,
)

ROUTES = {
    "projects": ("projects/", projects.Projects),
    "project": ("projects/<int:pk>/", projects.ProjectDetail),
    "members": ("projects/<int:pk>/members/", projects.Members),
    "member": ("members/<int:pk>/", projects.MemberDetail),
    "jobs": ("projects/<int:pk>/jobs/", projects.Jobs),
    "job": ("jobs/<int:pk>/", projects.JobDetail),
    "job-retry": ("jobs/<int:pk>/retry/", projects.JobRetry),
    "uploads": ("projects/<int:pk>/uploads/", uploads.Uploads),
    "upload": ("uploads/<int:pk>/", uploads.UploadDetail),
    "upload-files": ("uploads/<int:pk>/files/", uploads.UploadFiles),
    "upload-import": ("uploads/<int:pk>/import/", uploads.UploadImport),
    "scenes": ("projects/<int:pk>/scenes/", scenes.Scenes),
    "scene": ("scenes/<int:pk>/", scenes.SceneDetail),
    "truths": ("scenes/<int:pk>/truths/", scenes.Truths),
    "marking-studies": ("projects/<int:pk>/marking-studies/", studies.MarkingStudies),
    "marking-study": ("marking-studies/<int:pk>/", studies.MarkingStudyDetail),
    "markings": ("marking-studies/<int:pk>/markings/", studies.Markings),
    "rating-study": ("rating-studies/<int:pk>/", studies.RatingStudyDetail),
    "votes": ("rating-studies/<int:pk>/votes/", studies.Votes),
    "stimuli": ("rating-studies/<int:pk>/stimuli/", studies.Stimuli),
    "stimulus-picture": ("stimuli/<uuid:pk>/picture/", studies.StimulusPicture),
    "participants": ("studies/<int:pk>/participants/", participants.Participants),
    "participant": ("participants/<int:pk>/", participants.ParticipantDetail),
    "participant-link": ("participants/<int:pk>/link/", participants.ParticipantLink),
    "open-link": ("studies/<int:pk>/link/", participants.OpenLink),
    "pointer-studies": ("projects/<int:pk>/pointer-studies/", pointer.PointerStudies),
    "pointer-study": ("pointer-studies/<int:pk>/", pointer.PointerStudyDetail),
    "pointer-viewings": ("pointer-studies/<int:pk>/viewings/", pointer.PointerViewings),
    "gaze-studies": ("projects/<int:pk>/gaze-studies/", gaze.GazeStudies),
    "gaze-study": ("gaze-studies/<int:pk>/", gaze.GazeStudyDetail),
    "gaze-viewings": ("gaze-studies/<int:pk>/viewings/", gaze.GazeViewings),
    "upload-fixations": ("uploads/<int:pk>/fixations/", gaze.Fixations),
    "upload-fixations-accept": ("uploads/<int:pk>/fixations/accept/", gaze.AcceptFixations),
    "scene-blurred": ("scenes/<int:pk>/blurred/", stimuli.Blurred),
    "scene-depth-range": ("scenes/<int:pk>/depth-range/", stimuli.DepthRange),
    "scene-position": ("scenes/<int:pk>/position/", stimuli.Position),
    "monitor": ("studies/<int:pk>/monitor/", participants.StudyMonitor),
    "marking-mask": ("markings/<int:pk>/mask/", studies.MarkingMask),
    "pointings": ("rating-studies/<int:pk>/pointings/", studies.Pointings),
    "opinions": ("rating-studies/<int:pk>/opinions/", studies.Opinions),
    "join": ("join/<slug:token>/", tasks.Join),
    "task-pointings": ("tasks/<slug:token>/pointings/", tasks.TaskPointings),
    "task-selections": ("tasks/<slug:token>/selections/", tasks.TaskSelections),
    "task-depth": ("tasks/<slug:token>/scenes/<int:pk>/depth/", tasks.TaskDepth),
    "task": ("tasks/<slug:token>/", tasks.Task),
    "task-markings": ("tasks/<slug:token>/markings/", tasks.TaskMarkings),
    "task-votes": ("tasks/<slug:token>/votes/", tasks.TaskVotes),
    "task-showings": ("tasks/<slug:token>/showings/", pointer.TaskShowings),
    "task-viewings": ("tasks/<slug:token>/viewings/", pointer.TaskViewings),
    "task-blurred": ("tasks/<slug:token>/scenes/<int:pk>/blurred/", pointer.TaskBlurred),
    "task-blurred-practice": ("tasks/<slug:token>/practice/blurred/", pointer.TaskBlurredPractice),
    "task-scene": ("tasks/<slug:token>/scenes/<int:pk>/", tasks.TaskScene),
    "task-summary": ("tasks/<slug:token>/summaries/<uuid:pk>/", tasks.TaskSummary),
}
PICTURES = {
    "scene": (scenes.ScenePicture, ("rgb", "thumbnail", "depth")),
    "truth": (scenes.TruthPicture, ("mask", "votes", "staple")),
}

urlpatterns = [path(route, view.as_view(), name=name) for name, (route, view) in ROUTES.items()]
urlpatterns += [
    path(f"{kind}s/<int:pk>/{part}/", view.as_view(), {"part": part}, f"{kind}-{part}")
    for kind, (view, parts) in PICTURES.items()
    for part in parts
]
