"""Finds the objects of all of a run's summaries, and tells which scenes the networks have seen."""

from collections.abc import Collection, Sequence

from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Scene
from annotation.scenes.filters import SceneFilter
from evaluation.inspection.on_request import Objects
from evaluation.models import Run
from evaluation.runs.actions import MOST_CRASHES_IN_A_ROW, MOST_PROBLEMS_SHOWN
from evaluation.runs.configuration import Outputs
from evaluation.runs.overlap import groups_seen, set_aside_in_groups
from pipeline.errors import InputError
from pipeline.summarising import require_networks
from pipeline.summarising.description import training_landmarks, training_scenes


def seen_in_training(project: Project, scenes: Sequence[Scene]) -> set[str]:
    """Returns the groups of these scenes from which types and classes were learnt.

    Pass whole groups: a network that saw one picture of a room has seen the room.
    """
    whole = [*scenes, *set_aside_in_groups(project)]
    return groups_seen(project.pk, whole, training_scenes(), known=training_landmarks())


def is_seen_in_training(scene: Scene) -> bool:
    group = scene.project.scenes.filter(dataset=scene.dataset, group=scene.group).exclude(group="")
    return scene.group_key in seen_in_training(scene.project, [scene, *group])


def request_objects(run: Run, scenes: SceneFilter) -> Job:
    """Queues a job that finds the objects of the run's summaries of these scenes."""
    require_networks()
    ids = sorted(scenes.require(run.project)) if scenes else None
    title = f"Find the objects of {run.label}"
    return find_objects.start(run.project, title, run_id=run.pk, scene_ids=ids)


@job_handler("run-objects", "heavy")
def find_objects(
    progress: Progress, project: Project, run_id: int, scene_ids: Collection[int] | None
) -> None:
    """Finds the objects that are missing, and tries again those that failed."""
    run = project.runs.filter(pk=run_id).first()
    outputs = Outputs(project, [run]).of(run) if run else {}
    wanted = None if scene_ids is None else set(scene_ids)
    results = [
        Objects(run, scene, output.picture)
        for scene, output in outputs.items()
        if run and output.picture and scene.has_picture and (wanted is None or scene.pk in wanted)
    ]
    failures = 0
    for result in progress.track(results, "Finding objects"):
        stored = result.stored()
        error = "" if stored and not stored.error else result.compute_and_store(progress)
        failures = failures + 1 if error else 0
        if failures == min(MOST_CRASHES_IN_A_ROW, len(results)):
            raise InputError(error)
        if error and len(progress.problems) < MOST_PROBLEMS_SHOWN:
            progress.problems.append(f"{result.scene}: {error}")
