"""Adds a folder's scenes to a project: all of them, or none."""

import io
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction
from PIL import Image

from annotation import blobs, uploads
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.keys import key_of, key_of_pixels
from annotation.models import Job, Project, Scene, Upload
from annotation.selection import queue_encodings
from annotation.signals import scenes_changed
from pipeline.errors import InputError
from pipeline.fingerprint import fingerprint
from pipeline.formats.depth import DepthOptions
from pipeline.formats.folders import entries, some_of
from pipeline.formats.scenes import (
    FOLDERS,
    BadFile,
    LoadedScene,
    Problem,
    SceneFiles,
    find_scenes,
    read_scene,
)

IMPORT = JobKind("import", "annotation.imports.import_upload", "heavy")
THUMBNAIL_SIZE = (480, 480)


@dataclass(frozen=True)
class Inspection:
    files: list[SceneFiles]
    scenes: list[dict[str, Any]]
    problems: list[Problem]


def start_import(upload: Upload, options: DepthOptions) -> Job:
    return uploads.start_reading(upload, IMPORT, f"Import {upload.name}", options=asdict(options))


def import_upload(
    progress: Progress, project: Project, upload_id: int, options: dict[str, Any]
) -> str:
    upload = project.uploads.filter(pk=upload_id).first()
    if upload is None:  # an earlier attempt got as far as clearing it away
        return "The scenes were imported."
    with uploads.as_folder(upload) as folder:
        depth_options = DepthOptions(**options)
        inspection = inspect(progress, folder, depth_options, project)
        message = import_scenes(progress, project, inspection, depth_options)
    uploads.discard(upload)
    return message


def inspect(
    progress: Progress, folder: Path, options: DepthOptions, project: Project | None = None
) -> Inspection:
    """Reads every file and stores nothing."""
    listing = find_scenes(folder, with_labels=True)
    taken = dict(project.scenes.values_list("name", "rgb_key")) if project else {}
    scenes, problems = [], list(listing.problems)
    for files in progress.track(listing.scenes, "Checking files"):
        try:
            scene = read_scene(files, options)
        except BadFile as bad:
            problems.append(bad.problem)
            continue
        if scene.name in taken and taken[scene.name] != key_of_pixels(scene.rgb):
            problems.append(_name_clash(scene.name))
        height, width = scene.rgb.shape[:2]
        scenes.append(
            {
                "name": scene.name,
                "width": width,
                "height": height,
                "median_depth_m": scene.median_depth_m,
            }
        )
    return Inspection(listing.scenes, scenes, problems)


def import_scenes(
    progress: Progress, project: Project, inspection: Inspection, options: DepthOptions
) -> str:
    """A scene that the project already has takes over whatever else its files now bring."""
    if inspection.problems:
        progress.problems += map(str, inspection.problems)
        count = len(inspection.problems)
        raise InputError(f"Nothing was imported: {count} problem{'s' * (count > 1)} in the files.")
    stored = [
        _store_files(read_scene(files, options))
        for files in progress.track(inspection.files, "Storing scenes")
    ]
    with transaction.atomic():
        outcomes = Counter(_save(project, fields, truth) for fields, truth in stored)
        queue_encodings(project)
        scenes_changed.send(Scene, project=project)
    counts = ", ".join(f"{count} {what}" for what, count in outcomes.items())
    return f"Scenes: {counts}. {describe(inspection.files)}"


def describe(scenes: list[SceneFiles]) -> str:
    """What the files brought, so that a misnamed folder or column is noticed."""
    parts = {"depth": "depth", "truth": "masks", "group": "groups", "scene_type": "types"}
    counts = [
        f"{word} for {sum(bool(getattr(s, part)) for s in scenes)}" for part, word in parts.items()
    ]
    beside = entries(scenes[0].rgb.parent.parent)
    unread = [f"{p.name}/" for p in beside if p.is_dir() and p.name.casefold() not in FOLDERS]
    return f"The files gave {', '.join(counts)}." + f" Not read: {some_of(unread)}." * bool(unread)


def _name_clash(name: str) -> Problem:
    return Problem(name, "the project already has another picture with this name")


def _store_files(scene: LoadedScene) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields that the files bring, for the scene and for its imported mask."""
    fields: dict[str, Any] = {
        "name": scene.name,
        "height": scene.rgb.shape[0],
        "width": scene.rgb.shape[1],
        "rgb": blobs.store_picture(scene.rgb),
        "thumbnail": _store_thumbnail(scene.rgb),
        "rgb_key": key_of_pixels(scene.rgb),
        "fingerprint": fingerprint(scene.rgb),
    }
    if scene.group:
        fields["group"] = scene.group
    if scene.scene_type:
        fields["scene_type"] = scene.scene_type
    if scene.intrinsics:
        fields["intrinsics"] = asdict(scene.intrinsics)
    if scene.raw_depth is not None and scene.depth_settings:
        fields["depth"] = blobs.store_array(scene.raw_depth)
        fields["depth_settings"] = asdict(scene.depth_settings)
        fields["median_depth_m"] = scene.median_depth_m
    if scene.labels is not None:
        fields["labels"] = blobs.store_array(scene.labels)
    if scene.truth is None:
        return fields, {}
    return fields, {"mask": blobs.store_picture(scene.truth), "salient_share": scene.truth.mean()}


def _store_thumbnail(rgb: np.ndarray) -> str:
    picture, buffer = Image.fromarray(rgb), io.BytesIO()
    picture.thumbnail(THUMBNAIL_SIZE)
    picture.save(buffer, "JPEG", quality=85)
    return blobs.store(buffer.getvalue(), "jpg")


def _save(project: Project, fields: dict[str, Any], truth: dict[str, Any]) -> str:
    scene = project.scenes.filter(name=fields["name"]).first() or Scene(project=project)
    if scene.pk and scene.rgb_key != fields["rgb_key"]:  # another import got there meanwhile
        raise InputError(str(_name_clash(scene.name)))
    is_same = all(getattr(scene, name) == value for name, value in fields.items()) and (
        not truth or scene.truths.filter(study=None, mask=truth["mask"]).exists()
    )
    if is_same:
        return "already there"
    outcome = "updated" if scene.pk else "added"
    for name, value in fields.items():
        setattr(scene, name, value)
    scene.content_key = key_of(
        scene.rgb_key, scene.depth, scene.depth_settings, asdict(scene.camera)
    )
    scene.save()
    if truth:
        scene.truths.update_or_create(study=None, defaults=truth)
    return outcome
