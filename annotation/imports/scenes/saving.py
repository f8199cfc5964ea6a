"""Stores the pictures and arrays of scenes that were read, and then writes their rows."""

import io
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db import transaction
from PIL import Image

from annotation.core import blobs
from annotation.core.keys import key_of, key_of_pixels
from annotation.imports.scenes.changes import Change, merge
from annotation.models import GroundTruth, Project, Scene
from annotation.models.scenes import NO_PICTURE
from pipeline.errors import InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.scenes import LoadedScene, SceneFiles
from pipeline.formats.spellings import TEXT_DETAILS, Spellings
from pipeline.overlap.fingerprint import fingerprint

THUMBNAIL_SIZE = (480, 480)
NAME_IS_TAKEN = (
    "the project already has another picture with this name: give the new scenes a dataset of "
    "their own (--dataset), replace the picture on the scene's page, or rename one of the two"
)
COLUMNS = [field.attname for field in Scene._meta.concrete_fields]
NAMED = ("dataset", "name", *TEXT_DETAILS)
PICTURE_FIELDS = ("rgb", "thumbnail", "rgb_key", "fingerprint")
ROWS_PER_QUERY = 500


@dataclass(frozen=True)
class StoredScene:
    """A scene whose files are stored: the field values for its Scene and GroundTruth rows."""

    fields: dict[str, Any]
    truth: dict[str, Any]


def picture_fields(rgb: np.ndarray, source_bytes: int | None = None) -> dict[str, Any]:
    """Stores the picture and its thumbnail, and returns the Scene fields that describe them.

    `source_bytes` is the size of its file, which limits what participants are sent.
    """
    return {
        "source_bytes": source_bytes,
        "height": rgb.shape[0],
        "width": rgb.shape[1],
        "rgb": blobs.store_picture(rgb),
        "thumbnail": blobs.store(small_jpeg(rgb, THUMBNAIL_SIZE), "jpg"),
        "rgb_key": key_of_pixels(rgb),
        "fingerprint": fingerprint(rgb),
    }


def _fields_without_picture(mask: np.ndarray) -> dict[str, Any]:
    """Returns the same fields for a scene that has only a mask, which serves as its thumbnail."""
    height, width = mask.shape
    return {
        "height": height,
        "width": width,
        "rgb": "",
        "thumbnail": blobs.store(small_jpeg(mask * np.uint8(255), THUMBNAIL_SIZE), "jpg"),
        "rgb_key": NO_PICTURE,
        "fingerprint": "0" * 64,
    }


def is_same_scene(row: dict[str, Any], rgb_key: str, shape: tuple[int, ...]) -> bool:
    """Whether files match the stored scene `row`: by picture, or by size if either has none."""
    if NO_PICTURE in (row["rgb_key"], rgb_key):
        return (row["height"], row["width"]) == shape[:2]
    return row["rgb_key"] == rgb_key


def rgb_key_of(files: SceneFiles, scene: LoadedScene) -> str:
    return key_of_pixels(scene.rgb) if files.has_picture else NO_PICTURE


def small_jpeg(pixels: np.ndarray, size: tuple[int, int]) -> bytes:
    picture, buffer = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail(size)
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def content_key_of(scene: Scene) -> str:
    """Returns the key of all that a method sees of the scene: picture, depth and camera."""
    return key_of(scene.rgb_key, scene.depth, scene.depth_settings, vars(scene.camera))


def _plain_fields(files: SceneFiles, scene: LoadedScene) -> dict[str, Any]:
    """Returns the Scene fields that the files give, except stored pictures and arrays."""
    fields = {name: text for name in NAMED if (text := getattr(files, name))}
    if files.tags:
        fields["tags"] = list(files.tags)
    if scene.intrinsics:
        fields["intrinsics"] = asdict(scene.intrinsics)
        fields["intrinsics_assumed"] = scene.intrinsics_assumed
    if scene.depth_settings:
        fields["depth_settings"] = asdict(scene.depth_settings)
        fields["depth_unit_assumed"] = scene.unit_assumed if scene.depth_settings.scale else None
        fields["median_depth_m"] = scene.median_depth_m
    return fields


def changes_to(
    row: dict[str, Any],
    files: SceneFiles,
    scene: LoadedScene,
    spellings: Spellings,
    overwrite_edits: bool,
) -> list[Change]:
    """Returns what importing would change in the scene's `row` of `present_rows`."""
    fields = _plain_fields(files, scene)
    arrays = {"depth": scene.raw_depth, "labels": scene.labels, "mask": scene.truth}
    for name, array in arrays.items():
        if row and array is not None:
            load = blobs.load_mask if name == "mask" else blobs.load_array
            is_same = row[name] and key_of_pixels(load(row[name])) == key_of_pixels(array)
            fields[name] = row[name] if is_same else "not stored yet"
    if row and files.has_picture and not row["rgb"]:
        fields["rgb"] = "not stored yet"
    return merge(row, fields, spellings, overwrite_edits)[1]


def store_files(files: SceneFiles, scene: LoadedScene) -> StoredScene:
    """Stores the scene's picture, depth, labels and mask, but writes no row yet."""
    fields = _plain_fields(files, scene)
    if files.has_picture or scene.truth is None:
        fields |= picture_fields(scene.rgb, files.rgb.stat().st_size)
    else:
        fields |= _fields_without_picture(scene.truth)
    if scene.raw_depth is not None:
        fields["depth"] = blobs.store_array(scene.raw_depth)
    if scene.labels is not None:
        fields["labels"] = blobs.store_array(scene.labels)
    if scene.truth is None:
        return StoredScene(fields, {})
    share = float(scene.truth.mean())
    return StoredScene(fields, {"mask": blobs.store_picture(scene.truth), "salient_share": share})


def save_all(
    project: Project, stored_scenes: list[StoredScene], overwrite_edits: bool = False
) -> Counter[str]:
    """Writes the scenes' rows in one transaction, and counts those added, updated and unchanged.

    It uses only bulk queries, since every participant's save waits for it. A scene that the project
    already has is merged with its files by `changes.merge`.
    """
    before = present_rows(project)
    changes = _changes(project, stored_scenes, before, overwrite_edits)
    with transaction.atomic():
        if (now := present_rows(project)) != before:
            changes = _changes(project, stored_scenes, now, overwrite_edits)
        scenes, truths, outcomes = changes
        _write(Scene, scenes, [name for name in COLUMNS if name not in ("id", "project_id")])
        _write(GroundTruth, truths, ["mask", "salient_share"])
    return outcomes


def present_rows(project: Project) -> dict[str, dict[str, Any]]:
    """Returns the project's scenes as dicts by full name, with their `mask` and `truth_id`."""
    truths = GroundTruth.objects.filter(scene__project=project, study=None)
    masks = {
        scene: {"truth_id": pk, "mask": mask}
        for scene, pk, mask in truths.values_list("scene", "pk", "mask")
    }
    return {
        full_name(row["dataset"], row["name"]): row
        | masks.get(row["id"], {"truth_id": None, "mask": ""})
        for row in project.all_scenes.values(*COLUMNS)
    }


def _changes(
    project: Project, stored_scenes: list[StoredScene], rows: dict[str, Any], overwrite_edits: bool
) -> tuple[list[Scene], list[GroundTruth], Counter[str]]:
    scenes, truths, outcomes = [], [], Counter[str]()
    spellings = Spellings(rows.values())
    for stored in stored_scenes:
        fields = stored.fields
        name = full_name(fields.get("dataset", ""), fields["name"])
        row, shape = rows.get(name, {}), (fields["height"], fields["width"])
        if row and not is_same_scene(row, fields["rgb_key"], shape):  # another import came first
            raise InputError(f"{name}: {NAME_IS_TAKEN}")
        if row.get("rgb") and not fields["rgb"]:
            fields = fields | {part: row[part] for part in PICTURE_FIELDS}
        merged, changes = merge(row, fields | stored.truth, spellings, overwrite_edits)
        values = {column: merged[column] for column in COLUMNS if column in merged}
        scene = Scene(**values | {"project_id": project.pk})
        if row | values != row:
            scene.content_key = content_key_of(scene)
            scenes.append(scene)
        if merged.get("mask") != row.get("mask"):
            truths.append(GroundTruth(pk=row.get("truth_id"), scene=scene, **stored.truth))
        again = "already there" if all(change.is_kept for change in changes) else "updated"
        outcomes[again if row else "added"] += 1
    return scenes, truths, outcomes


def _write(model: Any, rows: list[Any], changing: list[str]) -> None:
    known, new = [row for row in rows if row.pk], [row for row in rows if not row.pk]
    # bulk_update would build a CASE for every cell, which takes many times as long.
    model.objects.bulk_create(
        known, ROWS_PER_QUERY, update_conflicts=True, unique_fields=["id"], update_fields=changing
    )
    model.objects.bulk_create(new, ROWS_PER_QUERY)
