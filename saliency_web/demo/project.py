"""Builds the demo project: its scenes, a marking study, runs and rating studies."""

import json
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.core.access import projects_of
from annotation.imports.scenes import importer
from annotation.imports.scenes.inspection import inspect
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.models import MarkingStudy, Project, RatingStudy, Study
from annotation.projects.actions import create_project
from annotation.studies.actions import change_study, create_study
from annotation.studies.marking.ground_truth import rasterise_missing
from evaluation.models import Run
from evaluation.runs.actions import make_maps, start_run
from evaluation.runs.summaries import create_rating_study
from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions
from pipeline.methods.registry import METHODS
from saliency_web.demo.simulation import simulate_outlines, simulate_votes

ROOMS = Path(__file__).parent / "rooms"
# None of these needs a download. The quickest are rated first, so that a MOS is soon there.
QUICKEST = ("rc", "depth3d", "nearness", "centre-prior")
OTHERS = ("ft", "lc", "hc", "sr", "volume-only")
# Its default model answers another question than the demo's ground truth.
FUSION, FUSION_LABEL = "fusion-rc", "fusion-rc (question=defines)"
PAPERS_METHOD = "volumetric"
FIRST_RATINGS, ALL_RATINGS = "Simulated ratings of the first runs", "Simulated ratings"
VIEWERS = 12
READY_TO_TRY: dict[str, Any] = {"state": Study.State.OPEN, "has_practice": False}


@transaction.atomic
def start_demo(user: Any) -> Project:
    """Returns the user's demo project. If there is none, creates it and queues its filling."""
    project = projects_of(user, edit=True).filter(is_demo=True).first()
    if project is None:
        project = create_project(
            user,
            name="Demo rooms",
            description="Twelve rendered rooms with simulated outlines and votes.",
            is_demo=True,
        )
        fill_demo.start(project, "Build the demo")
    return project


@job_handler("demo", "heavy")
def fill_demo(progress: Progress, project: Project) -> None:
    """Adds the demo's scenes, studies and runs, skipping what an earlier attempt finished."""
    options = DepthOptions(scale=1000)  # the rooms are rendered in millimetres
    if not project.scenes.exists():
        importer.import_scenes(progress, project, inspect(progress, ROOMS, options), options)
    if not MarkingStudy.objects.filter(project=project).exists():
        _add_marking_study(project)
    rasterise_missing(progress, project)
    runs = [start_run(project, method) for method in QUICKEST]
    for run in runs:
        make_maps(progress, project, run.pk)
    with transaction.atomic():
        if not RatingStudy.objects.filter(project=project).exists():
            _add_rating_study(project, FIRST_RATINGS, runs)
        start_run(project, FUSION, {"question": MarkingStudy.Question.DEFINES})
        for method in OTHERS:
            start_run(project, method)
        finish_demo.start(project, "Finish the demo")


@job_handler("demo-finish", "heavy")
def finish_demo(progress: Progress, project: Project) -> str:
    """Adds the paper's own method if it can run here, and then has all of the runs rated."""
    if lacking := _why_no_papers_method(progress, project):
        lacking = f"{PAPERS_METHOD} is left out: {lacking}."
    else:
        start_run(project, PAPERS_METHOD)
    methods = [*QUICKEST, *OTHERS, PAPERS_METHOD]
    runs = project.runs.filter(
        method__in=[*methods, FUSION], label__in=[*methods, FUSION_LABEL], is_cancelled=False
    )
    for run in runs.all():
        make_maps(progress, project, run.pk)
    with transaction.atomic():
        if not project.studies.filter(name=ALL_RATINGS).exists():
            _add_rating_study(project, ALL_RATINGS, list(runs))
    return lacking


def _why_no_papers_method(progress: Progress, project: Project) -> str:
    """Tries the method on one scene, which fetches its weights. Returns "" if that works."""
    method = METHODS[PAPERS_METHOD]
    try:
        method.require_extra()
        for scene in project.scenes.exclude(depth="")[:1]:
            run_in_subprocess(progress, method.predict, scene.load_frame())
    except InputError as error:
        return str(error)
    return ""


def _add_rating_study(project: Project, name: str, runs: list[Run]) -> None:
    study = create_rating_study(
        project,
        name=name,
        run_ids=[run.pk for run in runs],
        viewers=VIEWERS,
        simulated=True,
        **READY_TO_TRY,
    )
    # Room for the visitor's own votes.
    change_study(study, viewers=VIEWERS + 1)
    _invite_visitor(study)
    add_votes.start(project, "Simulate votes", study_id=study.pk)


@job_handler("demo-votes", "heavy")
def add_votes(progress: Progress, project: Project, study_id: int) -> None:
    """Simulates the votes of a demo's rating study, once its summaries have been made."""
    for study in RatingStudy.objects.filter(project=project, pk=study_id):
        simulate_votes(study)


@transaction.atomic
def _add_marking_study(project: Project) -> None:
    study = create_study(
        MarkingStudy,
        project.scenes.count(),
        project=project,
        kind=Study.Kind.MARKING,
        name="Simulated outlines",
        question=MarkingStudy.Question.DEFINES,
        simulated=True,
        **READY_TO_TRY,
    )
    simulate_outlines(study, json.loads((ROOMS / "objects.json").read_text()))
    _invite_visitor(study)


def _invite_visitor(study: Study) -> None:
    study.participants.create(label="You")
