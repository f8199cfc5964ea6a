from collections import Counter
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.models import MarkingStudy, Project, RatingStudy, Scene, Upload
from annotation.views.base import project_page
from evaluation.models import Run
from evaluation.recipes import Output, Outputs
from evaluation.truth_sources import truth_sources
from pipeline.methods.registry import METHODS


@dataclass(frozen=True)
class Standing:
    """How many of a run's scenes are made, failed, waiting, or seen in training."""

    run: Run
    counts: Counter[str]

    @classmethod
    def of(cls, run: Run, outputs: dict[Scene, Output]) -> "Standing":
        return cls(run, Counter(output.state for output in outputs.values()))

    @property
    def needs_retry(self) -> bool:
        job = self.run.job
        is_untrained = self.run.training and not self.counts
        is_lacking = is_untrained or self.counts["failed"] or self.counts["waiting"]
        return bool(is_lacking) and not (job and job.is_active)

    @property
    def can_be_rated(self) -> bool:
        return self.run.is_listed and self.counts["made"] > 0 and not self.counts["waiting"]


def _standings(project: Project) -> list[Standing]:
    runs = project.runs.select_related("job").prefetch_related("trained_models")
    outputs = Outputs(project, runs)
    return [Standing.of(run, outputs.of(run)) for run in outputs.runs]


def runs(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "runs/list.html",
        project,
        section="runs",
        standings=_standings(project),
        methods=METHODS.values(),
        uploads=project.uploads.filter(purpose=Upload.Purpose.MAPS),
        sources=truth_sources(project),
        scenes=project.scenes.all(),
    )


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(Run, request, pk)
    outputs = Outputs(run.project, [run]).of(run)
    shipped = run.entry.shipped_model if run.entry and not run.training else None
    cards = [list(shipped.card.items())] if shipped else [m.card for m in run.trained_models.all()]
    return project_page(
        request,
        "runs/run.html",
        run.project,
        section="runs",
        run=run,
        standing=Standing.of(run, outputs),
        outputs=list(outputs.items()),
        cards=cards,
    )


def studies(request: HttpRequest, pk: int) -> HttpResponse:
    """Here rather than with the studies, because a new rating study is made from runs."""
    project = fetch(Project, request, pk)
    return project_page(
        request,
        "studies/list.html",
        project,
        section="studies",
        studies=project.studies.all(),
        marking=MarkingStudy(name="Marking"),
        rating=RatingStudy(name="Rating"),
        ratable=[standing.run for standing in _standings(project) if standing.can_be_rated],
        scenes=project.scenes.all(),
    )
