"""Signal receivers that queue the maps, scores and statistics that a change makes necessary."""

from typing import Any

from django.dispatch import receiver

from annotation.core.signals import scene_replaced, scenes_changed, scenes_moved, truth_changed
from annotation.models import MarkingStudy, Project, Scene
from annotation.studies.marking.ground_truth import refresh_truth
from evaluation.models import TrainedModel
from evaluation.reports.catalogue import RANKING
from evaluation.results.scoring import project_scored, score_missing, score_project
from evaluation.results.statistics_cache import Cost, StatisticsCache
from evaluation.runs.actions import queue_missing_maps


@receiver(truth_changed)
def score_scene(project: Project, scene_id: int, **_: Any) -> None:
    """Queues the scoring of a scene whose ground truth has changed."""
    score_missing.start(project, "Score maps", scene_id=scene_id)


@receiver(scenes_changed)
def cover_scenes(project: Project, **_: Any) -> None:
    """Queues the maps and scores of new or changed scenes."""
    queue_missing_maps(project)
    score_project(project)


@receiver(scenes_moved)
def follow_training_scenes(
    project: Project, groups: dict[str, str], sources: set[str], dataset: str, **_: Any
) -> None:
    """Keeps what models were trained on, and what runs were declared trained on, known as such."""
    for model in TrainedModel.objects.filter(run__project=project).only("groups"):
        model.groups = sorted({*model.groups, *(groups.get(key, key) for key in model.groups)})
        model.save(update_fields=["groups"])
    for run in project.runs.filter(trained_on__isnull=False):
        if any(map(run.was_trained_on, sources)) and not run.was_trained_on(dataset):
            run.trained_on = [*(run.trained_on or ()), dataset or project.name]
            run.save(update_fields=["trained_on"])


@receiver(scene_replaced)
def list_new_scene(project: Project, old: Scene, new: Scene, **_: Any) -> None:
    """Adds a scene to the runs that list the one whose place it takes."""
    for run in project.runs.all():
        if run.scene_ids and old.pk in run.scene_ids:
            run.scene_ids.append(new.pk)
            run.save(update_fields=["scene_ids"])


@receiver(project_scored)
def prepare_dashboard(project: Project, **_: Any) -> None:
    """Queues a large project's statistics. A small project's pages compute their own."""
    cache = StatisticsCache.for_page(project)
    if cache.max_cost < Cost.SLOW and project.runs.exists():
        cache.deferred.add(Cost.SLOW)
        RANKING.ask_worker(cache, {})


def catch_up(project: Project) -> None:
    """Queues whatever an upgrade has outdated. It is called when the site starts.

    A new version of a method, the rasteriser or the protocol changes the keys of stored results.
    """
    project.memos.all().delete()
    for study in MarkingStudy.objects.filter(project=project):
        refresh_truth(study.pk)
    scenes_changed.send(Project, project=project)
