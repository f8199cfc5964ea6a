"""Whenever something changes, queue what is now missing."""

from typing import Any

from django.dispatch import receiver

from annotation.models import MarkingStudy, Project
from annotation.signals import scenes_changed, truth_changed
from annotation.truth import refresh_truth
from evaluation.runs import announce_maps, queue_missing_maps
from evaluation.scores import SCORE


@receiver(truth_changed)
def score_scene(project: Project, scene_id: int, **_: Any) -> None:
    SCORE.start(project, "Score maps", scene_id=scene_id)


@receiver(scenes_changed)
def cover_scenes(project: Project, **_: Any) -> None:
    queue_missing_maps(project)
    announce_maps(project)


def catch_up(project: Project) -> None:
    """For the site's start: a new version of a method, rasteriser or protocol changes keys."""
    for study in MarkingStudy.objects.filter(project=project):
        refresh_truth(study.pk)
    scenes_changed.send(Project, project=project)
