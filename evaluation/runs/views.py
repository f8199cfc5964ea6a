"""The pages that list a project's runs, show one run, and list its studies."""

from collections import Counter
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Project, RatingStudy
from annotation.scenes.filters import SceneFilter
from annotation.scenes.views import page_of_scenes
from annotation.studies.views import new_study_forms
from evaluation.models import Run
from evaluation.results.matrix import ResultMatrix
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import truth_sources
from evaluation.runs.api import NewRunsSerializer, RunSerializer
from evaluation.runs.configuration import Outputs
from evaluation.runs.epochs import curve_charts
from evaluation.runs.maps_api import AcceptSerializer
from evaluation.runs.questions import marking_studies, question_of, questions_beside
from evaluation.runs.studies_api import NewRatingStudySerializer
from evaluation.runs.uploaded_maps import MAPS
from pipeline.methods.registry import METHODS

MAPS_PER_PAGE = 48


@dataclass(frozen=True)
class RunStatus:
    """A run's number of scenes in each MapState, and what a researcher can do with it next."""

    run: Run
    counts: Counter[str]

    @property
    def is_active(self) -> bool:
        return bool(self.run.job and self.run.job.is_active)

    @property
    def can_resume(self) -> bool:
        is_untrained = self.run.training and not self.counts
        is_unfinished = self.run.is_cancelled or is_untrained or self.counts["waiting"]
        return bool(is_unfinished) and not (self.is_active or self.run.earlier_version)

    @property
    def can_retry(self) -> bool:
        return bool(self.counts["failed"]) and not (self.is_active or self.run.earlier_version)

    @property
    def can_be_rated(self) -> bool:
        return self.run.is_listed and self.counts["made"] > 0 and not self.counts["waiting"]


def _statuses(project: Project) -> list[RunStatus]:
    runs = project.runs.select_related("job").prefetch_related("trained_models")
    matrix = ResultMatrix(StatisticsCache(project), runs, can_wait=False)
    return [RunStatus(run, matrix.counts(run)) for run in matrix.runs]


def runs(request: HttpRequest, pk: int) -> HttpResponse:
    """The project's runs, with the dialogs that start new ones."""
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "runs/list.html",
        project,
        section="runs",
        statuses=_statuses(project),
        methods=METHODS.values(),
        questions=questions_beside(marking_studies(project)),
        uploads=MAPS.waiting(project),
        sources=truth_sources(project),
        maps_form=AcceptSerializer(),
        runs_form=NewRunsSerializer(),
        has_scenes=project.scenes.exists(),
        # A poll for live updates leaves out the dialogs, whose filters count the scenes.
        is_poll="Live-Digest" in request.headers,
    )


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    """One run: its settings, its model cards and a page of its maps."""
    run = fetch(Run, request, pk)
    own = SceneFilter(scene_ids=run.scene_ids or ())
    page = page_of_scenes(request, run.project.scenes.all(), MAPS_PER_PAGE, own)
    is_as_shipped = not (run.training or run.earlier_version)
    shipped = run.entry.shipped_model_for(run.parameters) if run.entry and is_as_shipped else None
    trained = [(model.card, model) for model in run.trained_models.all()]
    return project_page(
        request,
        "runs/run.html",
        run.project,
        section="runs",
        run=run,
        status=RunStatus(
            run, ResultMatrix(StatisticsCache(run.project), [run], can_wait=False).counts(run)
        ),
        page=page,
        outputs=list(Outputs(run.project, [run], page).of(run).items()),
        cards=[(shipped.card.items(), None)] if shipped else trained,
        charts=curve_charts(run.training_status),
        question=question_of(run, marking_studies(run.project)),
        run_form=RunSerializer(run),
    )


def studies(request: HttpRequest, pk: int) -> HttpResponse:
    """The project's studies. It is in this app because a new rating study is made from runs."""
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "studies/list.html",
        project,
        section="studies",
        studies=project.studies.all(),
        forms=new_study_forms() | {"rating": NewRatingStudySerializer(RatingStudy(name="Rating"))},
        ratable=[status.run for status in _statuses(project) if status.can_be_rated],
        has_scenes=project.scenes.exists(),
    )
