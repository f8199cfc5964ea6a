"""Finds the scenes of a project that a model was trained on, whole or cropped.

Crops are recognised by landmarks, which are keypoints of a scene's thumbnail. They are computed
when a trained model first needs them, and then stored.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Protocol
from zipfile import BadZipFile

from django.db import DatabaseError, transaction

from annotation.core import blobs
from annotation.models import Project, Scene
from evaluation.models import Run, SceneLandmarks
from evaluation.runs.files import load_model
from pipeline.overlap.fingerprint import TrainingScenes
from pipeline.overlap.landmarks import landmarks_of

SCENES_PER_QUERY = 200
# The fields that make a Scene `Grouped`.
GROUPED_FIELDS = ("project", "dataset", "name", "group", "fingerprint")


class Grouped(Protocol):
    """What is needed of a scene here. A Scene and a SceneRow both have it."""

    @property
    def pk(self) -> int: ...

    @property
    def fingerprint(self) -> str: ...

    @property
    def group_key(self) -> str: ...


def has_training_scenes(run: Run) -> bool:
    """Whether the run's model was trained on pictures that the site can recognise."""
    return bool(run.entry and (run.training or run.entry.default_model) and not run.external_key)


def set_aside_in_groups(project: Project) -> list[Scene]:
    """Returns the scenes that are set aside but still show which rooms a model has seen."""
    aside = project.all_scenes.filter(is_set_aside=True).exclude(group="").order_by()
    return list(aside.only(*GROUPED_FIELDS))


def groups_seen(
    project_id: int,
    scenes: Sequence[Grouped],
    fingerprints: Sequence[str],
    model_file: str = "",
    known: Sequence[bytes] = (),
) -> set[str]:
    """Returns the groups of those scenes that show one of a model's training pictures.

    Pass whole groups, with their scenes that are set aside. `fingerprints` are those of the
    training pictures. Their landmarks are read from `model_file`, or for a shipped model `known`.
    """
    if not (scenes and fingerprints):
        return set()
    is_seen = _seen_cache(tuple(fingerprints), model_file)
    answers = [(scene, is_seen.get((scene.pk, scene.fingerprint))) for scene in scenes]
    groups = {scene.group_key for scene, answer in answers if answer}
    if new := [scene for scene, answer in answers if answer is None]:
        if model_file:
            known = _training_landmarks(project_id, fingerprints, model_file)
        landmarks = scene_landmarks(scene.pk for scene in new)
        pictures = [(scene.fingerprint, landmarks.get(scene.pk, b"")) for scene in new]
        found = TrainingScenes(fingerprints, known).contain(pictures)
        for scene, answer in zip(new, found, strict=True):
            if answer:
                groups.add(scene.group_key)
            if scene.pk in landmarks:  # otherwise it is tried again, as its file may come back
                is_seen[scene.pk, scene.fingerprint] = answer
    return groups


@lru_cache(maxsize=64)
def _seen_cache(fingerprints: tuple[str, ...], model_file: str) -> dict[tuple[int, str], bool]:
    """Returns this process's record of whether one model was trained on each scene.

    It never goes stale, because a scene's picture never changes.
    """
    return {}


def _training_landmarks(
    project_id: int, fingerprints: Sequence[str], model_file: str
) -> Sequence[bytes]:
    # A lost or damaged file is reported when the model runs, and must not take pages down.
    with suppress(OSError, ValueError, LookupError, BadZipFile):
        if landmarks := load_model(model_file).landmarks:
            return landmarks
    # The models of releases up to 0.2.0 hold none, but their project has their scenes.
    wanted = set(fingerprints)
    rows = Scene.all_objects.filter(project=project_id).values_list("pk", "fingerprint")
    return list(scene_landmarks(pk for pk, own in rows if own in wanted).values())


def scenes_without_landmarks(project: Project) -> Collection[int]:
    return list(
        project.scenes.filter(landmarks=None)
        .exclude(rgb="")
        .order_by()
        .values_list("pk", flat=True)
    )


def scene_landmarks(scene_ids: Iterable[int]) -> dict[int, bytes]:
    """Returns the landmarks by scene id, computing and storing those that are missing."""
    landmarks: dict[int, bytes] = {}
    remaining = iter(scene_ids)
    while batch := list(islice(remaining, SCENES_PER_QUERY)):
        rows = Scene.all_objects.filter(pk__in=batch).values_list(
            "pk", "rgb", "thumbnail", "landmarks__points"
        )
        found: dict[int, bytes] = {}
        for pk, rgb, thumbnail, stored in rows:
            if stored is not None or not rgb:  # without a picture, the thumbnail is of the mask
                landmarks[pk] = bytes(stored or b"")
                continue
            # A lost file is reported where the scene is shown or run. Its fingerprint still counts.
            with suppress(OSError):
                landmarks[pk] = found[pk] = landmarks_of(blobs.load_picture(thumbnail))
        if found:
            _store(found)
    return landmarks


def _store(found: dict[int, bytes]) -> None:
    # With a full disk a page still shows its scores, and the landmarks are found again later.
    with suppress(DatabaseError), transaction.atomic():
        present = Scene.all_objects.filter(pk__in=found).values_list("pk", flat=True)
        rows = [SceneLandmarks(scene_id=pk, points=found[pk]) for pk in present]
        SceneLandmarks.objects.bulk_create(rows, ignore_conflicts=True)
