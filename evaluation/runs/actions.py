"""Starting and stopping runs, and the job that makes their maps."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.core import blobs, scratch
from annotation.core.keys import key_of
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import ClaimLost, Progress, run_in_subprocess
from annotation.jobs.worker import explain
from annotation.models import Job, Project, Scene
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.models import Run, SaliencyMap
from evaluation.models.runs import TRAINED_HERE
from evaluation.results.matrix import ResultMatrix
from evaluation.results.scoring import score_project
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.runs import training
from evaluation.runs.configuration import MethodConfiguration, Outputs, configurations_of
from pipeline.errors import InputError
from pipeline.isolation import Crash, Fault, timed
from pipeline.methods.method import Method, Value
from pipeline.methods.registry import method_named

# A method that hangs on every scene would otherwise keep the worker for days.
MOST_CRASHES_IN_A_ROW = 5
MOST_PROBLEMS_SHOWN = 100


@transaction.atomic
def start_run(
    project: Project,
    method: str,
    parameters: Mapping[str, object] | None = None,
    plan: dict[str, Any] | None = None,
    *,
    scenes: SceneFilter = ALL_SCENES,
    is_listed: bool = True,
    training_settings: Mapping[str, object] | None = None,
) -> Run:
    """Creates and queues a run, trained according to `plan` if there is one.

    `training_settings` apply to a network, and to no other method.

    With a filter, it has a fixed list of the scenes that are selected now. Asking for the same run
    twice returns the existing one, with these scenes added to its own.
    """
    if not project.scenes.exists():
        raise InputError("Add scenes before you run a method.")
    entry = method_named(method)
    if plan and not entry.is_trainable:
        raise InputError(f"{method} has nothing to train.")
    entry.require_extra()
    if not (plan or entry.is_ready):
        raise InputError(
            f"{method} needs its authors' weights first: see the Methods page. Or train it on "
            "this project."
        )
    chosen = dict(training_settings or {}) if plan and entry.network else {}
    if plan and entry.other_models and "question" in (parameters or {}):
        raise InputError(
            f"The parameter question chooses one of the models that {method} ships. A model that "
            "is trained here answers the question of its ground truth."
        )
    resolved = entry.without_question(parameters) if plan else entry.resolve_parameters(parameters)
    with_pictures = project.scenes.exclude(rgb="")
    if not with_pictures.exists():
        raise InputError("The scenes have masks but no pictures: import those to run a method.")
    ids = scenes.require(project, with_pictures, "has no picture") if scenes else None
    runs = [run for run in project.runs.filter(method=method) if not run.earlier_version]
    wanted = resolved, plan, chosen
    run = next((r for r in runs if (r.parameters, r.training, r.training_settings) == wanted), None)
    if run is None:
        fields = {
            "method": method,
            "parameters": resolved,
            "training": plan,
            "training_settings": chosen,
            "scene_ids": ids and sorted(ids),
            "is_listed": is_listed,
        }
        run = add_run(project, _label(entry, resolved, plan, chosen), **fields)
    elif run.scene_ids is not None:
        run.scene_ids = ids and sorted({*run.scene_ids, *ids})
        run.save(update_fields=["scene_ids"])
    if is_listed and not run.is_listed:
        run.is_listed, run.colour = True, _free_colour(project)
        run.save(update_fields=["is_listed", "colour"])
    retry(run)
    return run


def add_run(project: Project, label: str, **fields: Any) -> Run:
    """Creates a run, and numbers its label if another run of the project has the same."""
    labels = set(project.runs.values_list("label", flat=True))
    numbered = itertools.chain([label], (f"{label} #{n}" for n in itertools.count(2)))
    free = next(candidate for candidate in numbered if candidate not in labels)
    return project.runs.create(label=free, colour=_free_colour(project), **fields)


def _free_colour(project: Project) -> int:
    """Returns the first colour that no listed run has. Unlisted runs share no chart."""
    used = set(project.runs.filter(is_listed=True).values_list("colour", flat=True))
    return next(free for free in itertools.count() if free not in used)


def _label(
    method: Method, parameters: dict[str, Value], plan: dict[str, Any] | None, chosen: Mapping
) -> str:
    notes = [
        f"{p.name}={parameters[p.name]}"
        for p in method.parameters
        if parameters.get(p.name, p.default) != p.default
    ]
    if plan:
        notes += [*(f"{name}={value}" for name, value in chosen.items()), training.describe(plan)]
    if plan and method.network:
        notes.insert(0, TRAINED_HERE)
    return f"{method.name} ({', '.join(notes)})" if notes else method.name


@transaction.atomic
def retry(run: Run) -> None:
    """Deletes the run's failures and queues the maps that it lacks."""
    _failures(run).delete()
    resume(run)


@transaction.atomic
def resume(run: Run) -> None:
    """Queues the maps that the run has not tried yet, also if it was cancelled."""
    run.is_cancelled = False
    run.save(update_fields=["is_cancelled"])
    _queue(run)


@transaction.atomic
def cancel(run: Run) -> None:
    """Stops the run until a researcher resumes it. Its maps so far are kept and scored."""
    run.refresh_from_db()
    if not (run.is_cancelled or _jobs(run).exclude(state=Job.State.DONE).exists()):
        raise InputError(f"{run.label} has already ended.")
    run.is_cancelled, run.job = True, None
    run.save(update_fields=["is_cancelled", "job"])
    _jobs(run).delete()
    score_project(run.project)


def queue_missing_maps(project: Project) -> None:
    """Queues a job that finds the runs with missing maps, and resumes them.

    Finding them here would hold the write lock for too long, and delay participants' answers.
    """
    if project.runs.exists():
        cover_scenes.start(project, "Look for missing maps")


@job_handler("cover", "urgent", is_automatic=True)
def cover_scenes(progress: Progress, project: Project) -> None:
    """Queues each run that lacks maps, unless it was cancelled."""
    active = project.runs.filter(is_cancelled=False)
    # Cancelled runs are read too, because their pages wait for the landmarks that this computes.
    runs = project.runs.prefetch_related("trained_models")
    matrix = ResultMatrix(StatisticsCache(project, progress=progress), runs)
    for run in matrix.runs:
        if matrix.counts(run)["waiting"]:
            with transaction.atomic():
                if active.filter(pk=run.pk).exists():
                    _queue(run)


def _queue(run: Run) -> None:
    _jobs(run).filter(state=Job.State.FAILED).delete()
    if run.is_network_trained_here and run.awaits_training:
        # A second job could be taken by another worker, which would write to the same folder.
        active = _jobs(run).filter(state__in=Job.ACTIVE).first()
        run.job = active or train_network.start(run.project, f"Train {run.label}", run_id=run.pk)
    else:
        run.job = make_maps.start(run.project, f"Run {run.label}", run_id=run.pk)
    run.save(update_fields=["job"])


def _jobs(run: Run) -> QuerySet[Job]:
    kinds = [train_network.name, make_maps.name]
    return run.project.jobs.filter(kind__in=kinds, arguments__run_id=run.pk)


def _failures(run: Run) -> QuerySet[SaliencyMap]:
    keys = [configuration.key for configuration in configurations_of(run)]
    return SaliencyMap.current(run.project).filter(recipe__in=keys).exclude(error="")


@transaction.atomic
def delete_run(run: Run) -> None:
    """Stops and deletes the run. Votes on its summaries stay, and count if it is run again."""
    _jobs(run).delete()
    SaliencyMap.objects.filter(recipe=run.upload_key).delete()
    run.delete()


def help_with_maps(progress: Progress, project: Project, run_id: int) -> None:
    """Makes some of a run's maps on a second worker.

    It stores no failures, since their cause may be on this machine only. The run's own worker tries
    those scenes.
    """
    run = project.runs.filter(pk=run_id).first()
    if not (run and run.entry) or run.entry.lacking or not (run.training or run.entry.is_ready):
        return
    if run.awaits_training:
        raise ClaimLost  # to come back once it has been trained
    for scene, configuration, made in _attempts(progress, run):
        if configuration.is_current and not made["error"]:
            _record(scene, configuration, made)


@job_handler("train-network", "networks")
def train_network(progress: Progress, project: Project, run_id: int) -> None:
    """Trains the run's network, and queues its maps."""
    runs = project.runs.filter(pk=run_id, is_cancelled=False)
    if (run := runs.first()) and run.awaits_training:
        training.train(progress, run)
    with transaction.atomic():
        if run := runs.first():
            _queue(run)


@job_handler("run", "heavy", helper=help_with_maps)
def make_maps(progress: Progress, project: Project, run_id: int) -> None:
    """Trains the run's method if needed, and then makes each of its missing maps."""
    run = project.runs.filter(pk=run_id, is_cancelled=False).first()
    if run is None:  # stopped just as its job began
        return
    if run.awaits_training:
        training.train(progress, run)
    try:
        for scene, configuration, made in _attempts(progress, run):
            if not configuration.is_current:
                make_maps(progress, project, run_id)  # start again with the new weights
                return
            _record(scene, configuration, made)
    except Crash:
        _finish(progress, run)
        raise
    _finish(progress, run)


def _finish(progress: Progress, run: Run) -> None:
    """Reports the run's failures, including those of earlier attempts, and queues scoring."""
    failures = _failures(run).select_related("scene").order_by("scene")[:MOST_PROBLEMS_SHOWN]
    progress.problems += [f"{failure.scene}: {failure.error}" for failure in failures]
    score_project(run.project)


def _attempts(
    progress: Progress, run: Run
) -> Iterator[tuple[Scene, MethodConfiguration, dict[str, Any]]]:
    """Tries each missing map that no other worker has taken, and yields the fields of its row."""
    outputs = Outputs(run.project, [run]).of(run)
    waiting = {
        scene: o.configuration for scene, o in outputs.items() if o.configuration and o.is_waiting
    }
    crashes: list[Crash] = []
    with TemporaryDirectory(dir=scratch.own_folder()) as copies:
        for scene in progress.share(
            sorted(waiting, key=lambda scene: waiting[scene].key),  # so each model is loaded once
            "Making maps",
            key=lambda scene: key_of(scene.pk, waiting[scene].key),
            is_done=lambda scene: _map_of(scene, waiting[scene]).exists(),
        ):
            if len(crashes) == MOST_CRASHES_IN_A_ROW:
                raise Crash(f"It failed on {len(crashes)} scenes in a row: {crashes[-1]}.")
            made, failure = _make_map(progress, scene, waiting[scene], Path(copies))
            crashes = [*crashes, failure] if isinstance(failure, Crash) else []
            yield scene, waiting[scene], made | {"error": explain(failure) if failure else ""}


def _make_map(
    progress: Progress, scene: Scene, configuration: MethodConfiguration, copies: Path
) -> tuple[dict[str, Any], Exception | None]:
    """Returns a new map's fields, or the method's error on this scene.

    An error in storing the file is raised instead, because it should stop the whole run.
    """
    try:
        inputs = scene.load_frame(), configuration.parameters, configuration.load_model(copies)
        grey, seconds = run_in_subprocess(progress, timed, configuration.method.predict, *inputs)
    except (InputError, Fault, FileNotFoundError) as error:
        return {}, error
    return {"picture": blobs.store_picture(grey), "seconds": seconds}, None


def _map_of(scene: Scene, configuration: MethodConfiguration) -> QuerySet[SaliencyMap]:
    return scene.maps.filter(content_key=scene.content_key, recipe=configuration.key)


@transaction.atomic
def _record(scene: Scene, configuration: MethodConfiguration, made: dict[str, Any]) -> None:
    if Scene.objects.filter(pk=scene.pk).exists() and not _map_of(scene, configuration).exists():
        scene.maps.create(content_key=scene.content_key, recipe=configuration.key, **made)
