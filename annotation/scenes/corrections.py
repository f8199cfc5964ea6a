"""Putting scenes right: setting them aside, renaming them and replacing their pictures.

A scene's picture never changes, since answers, maps and caches rest on it. A new picture is a new
scene that takes the name and the place of the old one, which is set aside.
"""

import unicodedata
from collections.abc import Collection
from itertools import count

from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.core.signals import scene_replaced, scenes_changed
from annotation.imports.scenes.saving import content_key_of, picture_fields
from annotation.models import (
    Blur,
    GroundTruth,
    Project,
    Scene,
    Stimulus,
    Study,
    StudyScene,
    Viewing,
)
from annotation.studies.kind import kind_of
from pipeline.errors import InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.packing import plain_text
from pipeline.formats.pictures import MAX_FILE_BYTES, read_rgb

SCENES_PER_QUERY = 5000
# What was imported with a picture, and need not fit another.
BESIDE_PICTURE = (
    "depth", "depth_settings", "depth_unit_assumed", "median_depth_m", "intrinsics",
    "intrinsics_assumed", "labels",
)  # fmt: skip


@transaction.atomic
def set_aside(project: Project, scene_ids: Collection[int], is_set_aside: bool = True) -> int:
    """Sets these scenes aside, or brings them back, and returns how many that changed.

    A scene that is set aside leaves all studies, runs, scores and downloads. Its answers, maps and
    imported mask are kept, and count again when it is brought back.
    """
    ids, changed = list(scene_ids), 0
    others = project.all_scenes.exclude(is_set_aside=is_set_aside)
    for start in range(0, len(ids), SCENES_PER_QUERY):
        some = others.filter(pk__in=ids[start : start + SCENES_PER_QUERY])
        changed += some.update(is_set_aside=is_set_aside)
    if changed:
        for study in project.studies.all():
            kind_of(study).update_results()
        scenes_changed.send(Scene, project=project)
    return changed


@transaction.atomic
def rename_scene(scene: Scene, name: str) -> None:
    """Renames a scene. Its answers, maps and scores stay with it."""
    typed, name = name, plain_text(unicodedata.normalize("NFC", name))
    scene.refresh_from_db()
    if scene.name in (typed, name):
        return
    if not name:
        raise InputError("Give the scene a name.")
    if other := _names(scene).get(full_name(scene.dataset, name).casefold()):
        raise InputError(f"Another scene is called {other}.")
    # An import of the same files finds it by this.
    imported = {"name": scene.name} | scene.imported_details
    _update(scene, name=name, imported_details=imported)
    scenes_changed.send(Scene, project=scene.project)


@transaction.atomic
def retire(scene: Scene, why: str) -> None:
    """Sets a scene aside under a name such as "office (removed)", which frees its own."""
    taken = _names(scene)
    names = (f"{scene.name} ({why}{f' {n}' if n > 1 else ''})" for n in count(1))
    name = next(n for n in names if full_name(scene.dataset, n).casefold() not in taken)
    imported = {key: value for key, value in scene.imported_details.items() if key != "name"}
    _update(scene, name=name, imported_details=imported)
    set_aside(scene.project, [scene.pk])


def replace_picture(old: Scene, picture: File, keeps_files: bool = False) -> Scene:
    """Adds a scene with this picture in the place of `old`, and returns it.

    `old` is set aside with its answers, maps and blurred variants. With `keeps_files`, the new
    scene has its depth, camera, labels and imported mask.
    """
    if picture.size > MAX_FILE_BYTES:
        raise InputError(f"{picture.name} is larger than {MAX_FILE_BYTES / 10**9:g} GB.")
    try:
        rgb = read_rgb(picture)
    except InputError as error:
        raise InputError(f"{picture.name}: {error}") from None
    if keeps_files and rgb.shape[:2] != (old.height, old.width):
        raise InputError(
            f"{picture.name} is {rgb.shape[1]}x{rgb.shape[0]}, so the depth, labels and mask of "
            f"{old}, which is {old.width}x{old.height}, do not fit it."
        )
    fields = picture_fields(rgb, picture.size)
    if not keeps_files:
        fields |= {name: getattr(Scene(), name) for name in BESIDE_PICTURE}
    with transaction.atomic():
        _require_replaceable(old, fields["rgb_key"])
        new = Scene.objects.get(pk=old.pk)
        new.pk, new._state.adding = None, True
        for name, value in fields.items():
            setattr(new, name, value)
        new.content_key = content_key_of(new)
        for scene in [old, *Scene.objects.filter(blur__original=old)]:
            retire(scene, "replaced")
        new.save()
        lists = old.study_lists.values_list("study", flat=True)
        StudyScene.objects.bulk_create(StudyScene(study_id=study, scene=new) for study in lists)
        if keeps_files:
            for mask in old.truths.filter(study=None).values("mask", "salient_share"):
                GroundTruth.objects.create(scene=new, **mask)
        scene_replaced.send(Scene, project=new.project, old=old, new=new)
        scenes_changed.send(Scene, project=new.project)
    return new


def studies_that_lose(scene: Scene) -> QuerySet[Study]:
    """Returns the studies in which a new picture would not take the place of this one.

    They have summaries, eye-tracking recordings or blurred variants of it.
    """
    variants = Scene.objects.filter(blur__original=scene)
    is_its = Q(scene=scene) | Q(scene__in=variants)
    recorded = Viewing.objects.filter(is_its).values("participant__study")
    return scene.project.studies.filter(
        Q(pk__in=Stimulus.objects.filter(is_its).values("study"))
        | Q(pk__in=StudyScene.objects.filter(scene__in=variants).values("study"))
        | Q(pk__in=recorded, kind=Study.Kind.GAZE)
    )


def _require_replaceable(scene: Scene, rgb_key: str) -> None:
    if not Scene.objects.filter(pk=scene.pk).exists():  # a second click may have come first
        raise InputError(f"{scene} was set aside or replaced: bring it back first.")
    scene.refresh_from_db()
    if rgb_key == scene.rgb_key:
        raise InputError(f"{scene} already has this picture.")
    if Blur.objects.filter(scene=scene).exists():
        raise InputError(f"{scene} is a blurred copy: replace the picture of its original.")


def _names(scene: Scene) -> dict[str, str]:
    """Returns the full names of the project's other scenes, by their case-folded form."""
    others = scene.project.all_scenes.exclude(pk=scene.pk).values_list("dataset", "name")
    return {full_name(*other).casefold(): full_name(*other) for other in others}


def _update(scene: Scene, **fields: object) -> None:
    Scene.all_objects.filter(pk=scene.pk).update(**fields)
    scene.refresh_from_db()
