"""One-click selection. Scenes are encoded ahead on the heavy queue; clicks have their own."""

from datetime import timedelta
from functools import lru_cache
from itertools import chain

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.jobs.worker import explain
from annotation.models import Encoding, MarkingStudy, Project, Scene, Selection
from pipeline.backbones import lazy_sam
from pipeline.errors import InputError
from pipeline.outlines import outline_of

# Clicks have a child process of their own, in which the model stays loaded.
POOL = "clicks"
KEPT_FOR = timedelta(hours=1)


def _unencoded(project: Project) -> list[QuerySet[Scene]]:
    """Returns, for each study that offers one-click selection, its scenes that are not prepared."""
    studies = MarkingStudy.objects.filter(project=project, allows_selection=True)
    return [study.all_scenes.filter(encoding=None, is_set_aside=False) for study in studies]


def queue_encodings(project: Project) -> None:
    if any(scenes.exists() for scenes in _unencoded(project)):
        encode_missing.start(project, "Prepare one-click selection")


@job_handler("encode", "heavy")
def encode_missing(progress: Progress, project: Project) -> None:
    missing = dict.fromkeys(chain(*_unencoded(project)))
    for scene in progress.track(list(missing), "Encoding scenes"):
        file = blobs.store_array(
            run_in_subprocess(progress, lazy_sam.encode, blobs.load_picture(scene.rgb))
        )
        with transaction.atomic():
            if project.scenes.filter(pk=scene.pk).exists():
                Encoding.objects.get_or_create(scene=scene, defaults={"file": file})


def queue_warm_up(project: Project) -> None:
    if Encoding.objects.filter(scene__project=project).exists():
        warm_up.start(project, "Load the selection model")


@job_handler("warm-up", "clicks", is_automatic=True)
def warm_up(progress: Progress, project: Project) -> None:
    run_in_subprocess(progress, lazy_sam.warm_up, pool=POOL)


def request_selection(scene: Scene, clicks: list[list[float]]) -> Selection:
    """Asking again with the same clicks gives the same row, done or not."""
    if not Encoding.objects.filter(scene=scene).exists():
        raise InputError(
            gettext_noop("One-click selection is not ready for this picture: use another tool.")
        )
    if not clicks[0][2] or not all(
        0 <= x <= scene.width and 0 <= y <= scene.height for x, y, _ in clicks
    ):
        raise InputError(
            gettext_noop("Clicks must lie within the picture, and the first inside the object.")
        )
    key = key_of(scene.pk, clicks)
    if found := Selection.objects.filter(key=key).first():
        return found
    with transaction.atomic():
        found, _ = scene.selections.get_or_create(key=key, defaults={"clicks": clicks})
        select_waiting.start(scene.project, "Select an object")
    return found


@job_handler("select", "clicks", is_automatic=True)
def select_waiting(progress: Progress, project: Project) -> None:
    waiting = Selection.objects.filter(scene__project=project, is_done=False).order_by("id")
    for asked in waiting.select_related("scene__encoding"):
        scene, clicks = asked.scene, [(x, y, bool(inside)) for x, y, inside in asked.clicks]
        try:
            encoding, shape = _encoding(scene.encoding.file), (scene.height, scene.width)
            mask = run_in_subprocess(progress, lazy_sam.select, encoding, shape, clicks, pool=POOL)
            result = {"region": outline_of(mask), "error": ""}
        except Exception as error:
            result = {"region": None, "error": explain(error)}
        Selection.objects.filter(pk=asked.pk).update(is_done=True, **result)
    Selection.objects.filter(created__lt=timezone.now() - KEPT_FOR).delete()


@lru_cache(maxsize=16)
def _encoding(file: str) -> np.ndarray:
    return blobs.load_array(file)
