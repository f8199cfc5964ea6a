"""Starting runs, and the job that makes their maps."""

import itertools
import time
from collections.abc import Mapping
from typing import Any

from django.db import transaction

from annotation import blobs
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.jobs.worker import explain
from annotation.models import Project, Scene
from evaluation import training
from evaluation.models import Run, SaliencyMap
from evaluation.recipes import Outputs, Recipe
from evaluation.scene_types.guesses import queue_guesses
from evaluation.scores import SCORE
from pipeline.errors import InputError
from pipeline.methods.method import Method, Value
from pipeline.methods.registry import method_named

RUN = JobKind("run", "evaluation.runs.make_maps", "heavy")


@transaction.atomic
def start_run(
    project: Project,
    method: str,
    parameters: Mapping[str, object] | None = None,
    plan: dict[str, Any] | None = None,
    *,
    is_listed: bool = True,
) -> Run:
    """Adds the run, trained to `plan` if there is one. Asking twice gives the same run."""
    if not project.scenes.exists():
        raise InputError("Add scenes before you run a method.")
    entry = method_named(method)
    if plan and not entry.is_trainable:
        raise InputError(f"{method} has nothing to train.")
    if not entry.is_ready:
        raise InputError(f"{method} needs its authors' weights first: see the Methods page.")
    settled = entry.settle(parameters)
    runs = list(project.runs.all())
    run = next(
        (r for r in runs if (r.method, r.parameters, r.training) == (method, settled, plan)), None
    )
    if run is None:
        fields = {"method": method, "parameters": settled, "training": plan, "is_listed": is_listed}
        run = add_run(project, _label(entry, settled, plan), **fields)
    elif is_listed and not run.is_listed:
        run.is_listed, run.colour = True, _free_colour(project)
        run.save(update_fields=["is_listed", "colour"])
    retry(run)
    return run


def add_run(project: Project, label: str, **fields: Any) -> Run:
    """With a label that no other run of the project has."""
    labels = set(project.runs.values_list("label", flat=True))
    numbered = itertools.chain([label], (f"{label} #{n}" for n in itertools.count(2)))
    free = next(candidate for candidate in numbered if candidate not in labels)
    return project.runs.create(label=free, colour=_free_colour(project), **fields)


def _free_colour(project: Project) -> int:
    """Only listed runs share a chart, so the others use up no colour."""
    used = set(project.runs.filter(is_listed=True).values_list("colour", flat=True))
    return next(free for free in itertools.count() if free not in used)


def _label(method: Method, parameters: dict[str, Value], plan: dict[str, Any] | None) -> str:
    notes = [
        f"{p.name}={parameters[p.name]}"
        for p in method.parameters
        if parameters[p.name] != p.default
    ]
    if plan:
        notes.append(training.describe(plan))
    return f"{method.name} ({', '.join(notes)})" if notes else method.name


@transaction.atomic
def retry(run: Run) -> None:
    """Forgets the run's failures and queues whatever it lacks."""
    outputs = Outputs(run.project, [run]).of(run).values()
    SaliencyMap.objects.filter(pk__in=[o.map.pk for o in outputs if o.map and o.map.error]).delete()
    _queue(run)


def queue_missing_maps(project: Project) -> None:
    outputs = Outputs(project)
    for run, by_scene in outputs.by_run.items():
        if any(output.is_waiting for output in by_scene.values()):
            _queue(run)


def _queue(run: Run) -> None:
    run.job = RUN.start(run.project, f"Run {run.label}", run_id=run.pk)
    run.save(update_fields=["job"])


@transaction.atomic
def delete_run(run: Run) -> None:
    """Also stops it. Votes on its summaries stay, and count again if the same run comes back."""
    run.project.jobs.filter(kind=RUN.name, arguments__run_id=run.pk).delete()
    SaliencyMap.objects.filter(recipe=run.upload_key).delete()
    run.delete()


def make_maps(progress: Progress, project: Project, run_id: int) -> None:
    run = project.runs.filter(pk=run_id).first()
    if run is None:  # deleted just as its job began
        return None
    if run.training and not run.trained_models.exists():
        training.train(progress, run)
    outputs = Outputs(project, [run]).of(run)
    waiting = [(scene, o.recipe) for scene, o in outputs.items() if o.recipe and o.is_waiting]
    for scene, recipe in progress.track(waiting, "Making maps"):
        made = _make_map(scene, recipe)
        if not recipe.is_current:
            return make_maps(progress, project, run_id)
        if made["error"]:
            progress.problems.append(f"{scene.name}: {made['error']}")
        with transaction.atomic():
            if project.scenes.filter(pk=scene.pk).exists():
                scene.maps.get_or_create(
                    content_key=scene.content_key, recipe=recipe.key, defaults=made
                )
    return announce_maps(project)


def announce_maps(project: Project) -> None:
    SCORE.start(project, "Score maps", scene_id=None)
    queue_guesses(project)


def _make_map(scene: Scene, recipe: Recipe) -> dict[str, Any]:
    try:
        frame, model = scene.load_frame(), recipe.load_model()
        started = time.perf_counter()
        grey = recipe.method.predict(frame, recipe.parameters, model)
        seconds = time.perf_counter() - started
    except Exception as error:  # one scene's failure must not stop the rest
        return {"error": explain(error)}
    return {"error": "", "picture": blobs.store_picture(grey), "seconds": seconds}
