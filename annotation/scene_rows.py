"""Turns scenes that were read into stored files, and then into rows."""

import io
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db import transaction
from PIL import Image

from annotation import blobs
from annotation.keys import key_of, key_of_pixels
from annotation.models import GroundTruth, Project, Scene
from pipeline.errors import InputError
from pipeline.fingerprint import fingerprint
from pipeline.formats.manifest import tags_in
from pipeline.formats.scenes import LoadedScene, SceneFiles

THUMBNAIL_SIZE = (480, 480)
NAME_IS_TAKEN = "the project already has another picture with this name"
COLUMNS = [field.attname for field in Scene._meta.concrete_fields]
ROWS_PER_QUERY = 500


@dataclass(frozen=True)
class Arrival:
    """The fields that the files bring, for the scene and for its imported mask."""

    fields: dict[str, Any]
    truth: dict[str, Any]


def picture_fields(rgb: np.ndarray) -> dict[str, Any]:
    """Stores the picture and its thumbnail."""
    return {
        "height": rgb.shape[0],
        "width": rgb.shape[1],
        "rgb": blobs.store_picture(rgb),
        "thumbnail": blobs.store(small_jpeg(rgb, THUMBNAIL_SIZE), "jpg"),
        "rgb_key": key_of_pixels(rgb),
        "fingerprint": fingerprint(rgb),
    }


def small_jpeg(pixels: np.ndarray, size: tuple[int, int]) -> bytes:
    picture, buffer = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail(size)
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def content_key_of(scene: Scene) -> str:
    return key_of(scene.rgb_key, scene.depth, scene.depth_settings, vars(scene.camera))


def store_files(files: SceneFiles, scene: LoadedScene) -> Arrival:
    said = {"group": files.group, "scene_type": files.scene_type, "split": files.split}
    said = {name: text.replace("\0", "") for name, text in said.items() if text}
    fields = {"name": scene.name, **picture_fields(scene.rgb), **said}
    if files.tags:
        fields["tags"] = list(files.tags)
    if scene.intrinsics:
        fields["intrinsics"] = asdict(scene.intrinsics)
    if scene.raw_depth is not None and scene.depth_settings:
        fields["depth"] = blobs.store_array(scene.raw_depth)
        fields["depth_settings"] = asdict(scene.depth_settings)
        fields["median_depth_m"] = scene.median_depth_m
    if scene.labels is not None:
        fields["labels"] = blobs.store_array(scene.labels)
    if scene.truth is None:
        return Arrival(fields, {})
    share = float(scene.truth.mean())
    return Arrival(fields, {"mask": blobs.store_picture(scene.truth), "salient_share": share})


def save_all(project: Project, arrivals: list[Arrival]) -> Counter[str]:
    """In one transaction, of bulk queries alone: every participant's save waits behind it.

    A scene that the project already has takes over whatever else its files now bring.
    """
    before = _present(project)
    changes = _changes(project, arrivals, *before)
    with transaction.atomic():
        if (now := _present(project)) != before:
            changes = _changes(project, arrivals, *now)
        scenes, truths, outcomes = changes
        _write(Scene, scenes, [name for name in COLUMNS if name not in ("id", "project_id")])
        _write(GroundTruth, truths, ["mask", "salient_share"])
    return outcomes


def _present(project: Project) -> tuple[dict[str, Any], dict[int, Any]]:
    """The scenes' rows by name, and their imported masks by scene."""
    masks = GroundTruth.objects.filter(scene__project=project, study=None)
    return (
        {row["name"]: row for row in project.scenes.values(*COLUMNS)},
        {scene: (pk, mask) for scene, pk, mask in masks.values_list("scene", "pk", "mask")},
    )


def _changes(
    project: Project, arrivals: list[Arrival], rows: dict[str, Any], masks: dict[int, Any]
) -> tuple[list[Scene], list[GroundTruth], Counter[str]]:
    scenes, truths, outcomes = [], [], Counter[str]()
    for arrival in arrivals:
        fields = arrival.fields
        row = rows.get(fields["name"], {})
        if row and row["rgb_key"] != fields["rgb_key"]:  # another import got there meanwhile
            raise InputError(f"{row['name']}: {NAME_IS_TAKEN}")
        if row:  # tags that were given on the site stay
            fields = fields | {"tags": tags_in([*row["tags"], *fields.get("tags", [])])}
        scene = Scene(**{"project_id": project.pk} | row | fields)
        if is_changed := row | fields != row:
            scene.content_key = content_key_of(scene)
            scenes.append(scene)
        truth_id, mask = masks.get(scene.pk, (None, None))
        if has_new_mask := bool(arrival.truth) and arrival.truth["mask"] != mask:
            truths.append(GroundTruth(pk=truth_id, scene=scene, **arrival.truth))
        again = "updated" if is_changed or has_new_mask else "already there"
        outcomes[again if row else "added"] += 1
    return scenes, truths, outcomes


def _write(model: Any, rows: list[Any], changing: list[str]) -> None:
    known, new = [row for row in rows if row.pk], [row for row in rows if not row.pk]
    # bulk_update would build a CASE for every cell, which takes many times as long.
    model.objects.bulk_create(
        known, ROWS_PER_QUERY, update_conflicts=True, unique_fields=["id"], update_fields=changing
    )
    model.objects.bulk_create(new, ROWS_PER_QUERY)
