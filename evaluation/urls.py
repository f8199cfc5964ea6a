"""The addresses of the evaluation app, by feature. `api` is served under /api/v1/."""

from django.urls import path

from annotation.imports.answers.api import AcceptAnswers, UploadAnswers
from annotation.models import GazeStudy, PointerStudy
from evaluation.attention import api as attention_api
from evaluation.attention import views as attention
from evaluation.dashboard import explorer
from evaluation.dashboard import views as dashboard
from evaluation.exports import api as exports_api
from evaluation.exports import views as exports
from evaluation.inspection import api as inspection_api
from evaluation.inspection import views as inspection
from evaluation.papers import api as papers_api
from evaluation.papers import views as papers
from evaluation.reports import api as reports_api
from evaluation.results import api as results_api
from evaluation.runs import api as runs_api
from evaluation.runs import maps_api, studies_api
from evaluation.runs import views as runs
from evaluation.snapshots import api as snapshots_api
from evaluation.snapshots import views as snapshots
from evaluation.trials import api as trials_api
from evaluation.trials import views as trials

PROJECT = "projects/<int:pk>"
RUN_SCENE = "runs/<int:pk>/scenes/<int:scene>"
FILE = "<slug:name>.<slug:extension>"

api = [
    # Runs and their maps
    path("methods/", runs_api.Methods.as_view(), name="methods"),
    path(f"{PROJECT}/runs/", runs_api.Runs.as_view(), name="runs"),
    path(
        f"{PROJECT}/runs/estimate/", runs_api.TrainingEstimate.as_view(), name="training-estimate"
    ),
    path("runs/<int:pk>/", runs_api.RunDetail.as_view(), name="run"),
    path("runs/<int:pk>/retry/", runs_api.RunRetry.as_view(), name="run-retry"),
    path("runs/<int:pk>/cancel/", runs_api.RunCancel.as_view(), name="run-cancel"),
    path("runs/<int:pk>/resume/", runs_api.RunResume.as_view(), name="run-resume"),
    path(
        "trained-models/<int:pk>/file/",
        runs_api.TrainedModelFile.as_view(),
        name="trained-model-file",
    ),
    path("runs/<int:pk>/maps/", maps_api.Maps.as_view(), name="maps"),
    path("maps/<int:pk>/", maps_api.MapPicture.as_view(), {"is_summary": False}, "map"),
    path("maps/<int:pk>/summary/", maps_api.MapPicture.as_view(), {"is_summary": True}, "summary"),
    path("uploads/<int:pk>/pairing/", maps_api.Pairing.as_view(), name="upload-pairing"),
    path("uploads/<int:pk>/accept/", maps_api.Accept.as_view(), name="upload-accept"),
    # Studies that may be made from runs
    path(f"{PROJECT}/rating-studies/", studies_api.RatingStudies.as_view(), name="rating-studies"),
    path(
        "studies/<int:pk>/duplicate/", studies_api.StudyDuplicate.as_view(), name="study-duplicate"
    ),
    # Inspection of one scene
    path(f"{RUN_SCENE}/errors/", inspection_api.Errors.as_view(), name="errors"),
    path(f"{RUN_SCENE}/errors/layers/", inspection_api.ErrorLayers.as_view(), name="error-layers"),
    path(f"{RUN_SCENE}/objects/", inspection_api.ObjectsView.as_view(), name="objects"),
    path("runs/<int:pk>/objects/", inspection_api.RunObjects.as_view(), name="run-objects"),
    path(f"{RUN_SCENE}/boxes/", inspection_api.BoxesView.as_view(), name="boxes"),
    path(f"{RUN_SCENE}/stages/", inspection_api.Stages.as_view(), name="stages"),
    path(
        f"{RUN_SCENE}/stages/<int:number>/picture/",
        inspection_api.StagePicture.as_view(),
        name="stage",
    ),
    path("scenes/<int:pk>/metres/", inspection_api.Metres.as_view(), name="scene-metres"),
    # The Try page
    path("trials/", trials_api.Trials.as_view(), name="trials"),
    path("trials/<int:pk>/", trials_api.TrialDetail.as_view(), name="trial"),
    path(
        "trials/<int:pk>/summaries/<str:method>/",
        trials_api.TrialSummary.as_view(),
        name="trial-summary",
    ),
    path(f"trials/<int:pk>/{FILE}", trials_api.TrialFile.as_view(), name="trial-file"),
    # Results
    path(f"{PROJECT}/leaderboard/", results_api.Ranking.as_view(), name="leaderboard"),
    path(f"{PROJECT}/curves/", results_api.Curves.as_view(), name="curves"),
    path(f"{PROJECT}/differences/", results_api.Differences.as_view(), name="differences"),
    # Reports and the papers' tables
    path(f"{PROJECT}/reports/<slug:report>/", reports_api.ReportData.as_view(), name="report"),
    path(
        f"{PROJECT}/reports/<slug:report>/{FILE}",
        reports_api.ReportFile.as_view(),
        name="report-file",
    ),
    path(f"{PROJECT}/papers/<slug:table>/", papers_api.PaperTable.as_view(), name="paper-table"),
    # Snapshots
    path(f"{PROJECT}/snapshots/", snapshots_api.Snapshots.as_view(), name="snapshots"),
    path("snapshots/<int:pk>/", snapshots_api.SnapshotDetail.as_view(), name="snapshot"),
    path(f"snapshots/<int:pk>/{FILE}", snapshots_api.SnapshotFile.as_view(), name="snapshot-file"),
    # Attention, for both kinds of viewing study
    *(
        path(f"{kind}-studies/<int:pk>/{route}", view.as_view(model=model), name=f"{kind}-{name}")
        for kind, model in (("gaze", GazeStudy), ("pointer", PointerStudy))
        for name, route, view in (
            ("heat-map", "scenes/<int:scene>/heat-map/", attention_api.HeatMap),
            ("points", "points/", attention_api.Points),
        )
    ),
    # Exports, and the import of answers that shares their page
    path(
        "marking-studies/<int:pk>/files/", exports_api.MarkingFiles.as_view(), name="marking-files"
    ),
    path("rating-studies/<int:pk>/files/", exports_api.VoteFiles.as_view(), name="vote-files"),
    path(f"{PROJECT}/truth-files/", exports_api.TruthFiles.as_view(), name="truth-files"),
    path("runs/<int:pk>/files/", exports_api.RunFiles.as_view(), name="run-files"),
    path("maps/<int:pk>/ply/", exports_api.MapCloud.as_view(), name="map-ply"),
    path("uploads/<int:pk>/answers/", UploadAnswers.as_view(), name="upload-answers"),
    path("uploads/<int:pk>/answers/accept/", AcceptAnswers.as_view(), name="accept-answers"),
]

pages = [
    # Runs
    path(f"{PROJECT}/runs/", runs.runs, name="runs"),
    path(f"{PROJECT}/studies/", runs.studies, name="studies"),
    path("runs/<int:pk>/", runs.run_page, name="run"),
    # Inspection of one scene
    path("scenes/<int:pk>/", inspection.scene_page, name="scene"),
    # The Try page
    path("try/", trials.try_page, name="try"),
    path("trials/<int:pk>/", trials.trial_page, name="trial"),
    # Dashboard and the papers' tables
    path(f"{PROJECT}/", dashboard.ranking, name="dashboard"),
    path(f"{PROJECT}/curves/", dashboard.curves, name="curves"),
    path(f"{PROJECT}/gallery/", explorer.explorer, name="gallery"),
    path(f"{PROJECT}/choices/", dashboard.sensitivity, name="choices"),
    path(f"{PROJECT}/viewers/", dashboard.mos, name="viewers"),
    path(f"{PROJECT}/papers/", papers.papers, name="papers"),
    path(f"{PROJECT}/scene-types/", papers.scene_types, name="scene-types"),
    # Snapshots
    path(f"{PROJECT}/publish/", snapshots.publish, name="publish"),
    path("snapshots/<int:pk>/", snapshots.snapshot_page, name="snapshot"),
    path("public/<slug:token>/", snapshots.public_snapshot, name="public-snapshot"),
    path(f"public/<slug:token>/{FILE}", snapshots.public_file),
    # Attention
    path(f"{PROJECT}/attention/", attention.results, name="attention"),
    path(f"{PROJECT}/attention/stimuli/", attention.stimuli, name="attention-stimuli"),
    path(f"{PROJECT}/attention/import/", attention.gaze_import, name="attention-import"),
    # Exports
    path(f"{PROJECT}/files/", exports.files, name="files"),
]
