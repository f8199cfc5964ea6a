from django.urls import path

from evaluation.api import (
    figures,
    maps,
    papers,
    reports,
    run_control,
    runs,
    snapshots,
    uploaded_maps,
)

STAGES = "runs/<int:pk>/scenes/<int:scene>/stages/"
REPORT = "projects/<int:pk>/reports/<slug:report>/"
FILE = "<slug:name>.<slug:extension>"

urlpatterns = [
    path("methods/", runs.Methods.as_view(), name="methods"),
    path("projects/<int:pk>/runs/", runs.Runs.as_view(), name="runs"),
    path("runs/<int:pk>/", runs.RunDetail.as_view(), name="run"),
    path("runs/<int:pk>/retry/", runs.RunRetry.as_view(), name="run-retry"),
    path("runs/<int:pk>/cancel/", run_control.RunCancel.as_view(), name="run-cancel"),
    path("runs/<int:pk>/resume/", run_control.RunResume.as_view(), name="run-resume"),
    path("runs/<int:pk>/maps/", maps.Maps.as_view(), name="maps"),
    path("maps/<int:pk>/", maps.MapPicture.as_view(), {"is_summary": False}, "map"),
    path("maps/<int:pk>/summary/", maps.MapPicture.as_view(), {"is_summary": True}, "summary"),
    path("uploads/<int:pk>/pairing/", uploaded_maps.Pairing.as_view(), name="upload-pairing"),
    path("uploads/<int:pk>/accept/", uploaded_maps.Accept.as_view(), name="upload-accept"),
    path(STAGES, maps.Stages.as_view(), name="stages"),
    path(f"{STAGES}<int:number>/picture/", maps.StagePicture.as_view(), name="stage"),
    path("projects/<int:pk>/rating-studies/", runs.RatingStudies.as_view(), name="rating-studies"),
    path("projects/<int:pk>/leaderboard/", figures.Ranking.as_view(), name="leaderboard"),
    path("projects/<int:pk>/curves/", figures.Curves.as_view(), name="curves"),
    path("projects/<int:pk>/differences/", figures.Differences.as_view(), name="differences"),
    path("projects/<int:pk>/snapshots/", snapshots.Snapshots.as_view(), name="snapshots"),
    path("snapshots/<int:pk>/", snapshots.SnapshotDetail.as_view(), name="snapshot"),
    path(f"snapshots/<int:pk>/{FILE}", snapshots.SnapshotFile.as_view(), name="snapshot-file"),
    path(REPORT, reports.ReportData.as_view(), name="report"),
    path(REPORT + FILE, reports.ReportFile.as_view(), name="report-file"),
    path("projects/<int:pk>/papers/<slug:table>/", papers.PaperTable.as_view(), name="paper-table"),
]
