from django.urls import path

from evaluation.dashboard import explorer
from evaluation.dashboard.views import section_page
from evaluation.inspection import stages_api
from evaluation.papers import views as papers_views
from evaluation.papers.api import PaperTable
from evaluation.reports.api import ReportData, ReportFile
from evaluation.results.api import Curves, Differences, Ranking
from evaluation.runs import maps_api
from evaluation.runs.api import (
    Methods,
    RatingStudies,
    RunCancel,
    RunDetail,
    RunResume,
    RunRetry,
    Runs,
)
from evaluation.runs.views import run_page, runs, studies
from evaluation.snapshots.api import SnapshotDetail, SnapshotFile, Snapshots
from evaluation.snapshots.views import public_file, public_snapshot, publish, snapshot_page

# By the name of the page: its address, and its section of the reports.
QUESTIONS = {
    "dashboard": ("", "ranking"),
    "curves": ("curves/", "curves"),
    "choices": ("choices/", "choices"),
    "viewers": ("viewers/", "viewers"),
}


STAGES = "runs/<int:pk>/scenes/<int:scene>/stages/"
REPORT = "projects/<int:pk>/reports/<slug:report>/"
FILE = "<slug:name>.<slug:extension>"

api = [
    path("methods/", Methods.as_view(), name="methods"),
    path("projects/<int:pk>/runs/", Runs.as_view(), name="runs"),
    path("runs/<int:pk>/", RunDetail.as_view(), name="run"),
    path("runs/<int:pk>/retry/", RunRetry.as_view(), name="run-retry"),
    path("runs/<int:pk>/cancel/", RunCancel.as_view(), name="run-cancel"),
    path("runs/<int:pk>/resume/", RunResume.as_view(), name="run-resume"),
    path("runs/<int:pk>/maps/", maps_api.Maps.as_view(), name="maps"),
    path("maps/<int:pk>/", maps_api.MapPicture.as_view(), {"is_summary": False}, "map"),
    path("maps/<int:pk>/summary/", maps_api.MapPicture.as_view(), {"is_summary": True}, "summary"),
    path("uploads/<int:pk>/pairing/", maps_api.Pairing.as_view(), name="upload-pairing"),
    path("uploads/<int:pk>/accept/", maps_api.Accept.as_view(), name="upload-accept"),
    path(STAGES, stages_api.Stages.as_view(), name="stages"),
    path(f"{STAGES}<int:number>/picture/", stages_api.StagePicture.as_view(), name="stage"),
    path("projects/<int:pk>/rating-studies/", RatingStudies.as_view(), name="rating-studies"),
    path("projects/<int:pk>/leaderboard/", Ranking.as_view(), name="leaderboard"),
    path("projects/<int:pk>/curves/", Curves.as_view(), name="curves"),
    path("projects/<int:pk>/differences/", Differences.as_view(), name="differences"),
    path("projects/<int:pk>/snapshots/", Snapshots.as_view(), name="snapshots"),
    path("snapshots/<int:pk>/", SnapshotDetail.as_view(), name="snapshot"),
    path(f"snapshots/<int:pk>/{FILE}", SnapshotFile.as_view(), name="snapshot-file"),
    path(REPORT, ReportData.as_view(), name="report"),
    path(REPORT + FILE, ReportFile.as_view(), name="report-file"),
    path("projects/<int:pk>/papers/<slug:table>/", PaperTable.as_view(), name="paper-table"),
]

pages = [
    *(
        path(f"projects/<int:pk>/{end}", section_page, {"key": key, "page": page}, page)
        for page, (end, key) in QUESTIONS.items()
    ),
    path("projects/<int:pk>/gallery/", explorer.explorer, name="gallery"),
    path("projects/<int:pk>/publish/", publish, name="publish"),
    path("snapshots/<int:pk>/", snapshot_page, name="snapshot"),
    path("public/<slug:token>/", public_snapshot, name="public-snapshot"),
    path("public/<slug:token>/<slug:name>.<slug:extension>", public_file),
    path("projects/<int:pk>/runs/", runs, name="runs"),
    path("projects/<int:pk>/studies/", studies, name="studies"),
    path("projects/<int:pk>/papers/", papers_views.papers, name="papers"),
    path("projects/<int:pk>/scene-types/", papers_views.scene_types, name="scene-types"),
    path("runs/<int:pk>/", run_page, name="run"),
]
