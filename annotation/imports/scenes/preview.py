"""What importing an upload would add, and what its files leave open, before anything is stored."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np
from django.core.files import File

from annotation.imports import uploads
from annotation.imports.scenes import importer
from annotation.imports.scenes.questions import DepthSets, other_questions
from annotation.imports.scenes.thumbnails import Thumbnails
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Upload
from pipeline.errors import InputError
from pipeline.formats.manifest import TITLES
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import LoadedScene, Problem, SceneFiles

# Someone is waiting, so it goes between the steps of a run.


def start_preview(upload: Upload, options: ImportOptions) -> Job:
    uploads.require_purpose(upload, Upload.Purpose.SCENES)
    return uploads.start_reading(
        upload, preview_upload, f"Check {upload.name}", options=asdict(options)
    )


def use_table(upload: Upload, table: File) -> Job:
    """Checks the files again with this manifest in place of their own, keeping the answers."""
    uploads.require_purpose(upload, Upload.Purpose.SCENES)
    said = (upload.job.arguments.get("options") if upload.job else None) or {}
    uploads.add_files(upload, [(importer.LATE_TABLE, table)])
    return start_preview(upload, ImportOptions.from_dict(said))


def accept_preview(upload: Upload) -> Job:
    preview = upload.preview if upload.purpose == Upload.Purpose.SCENES else None
    if not preview or not preview["can_import"]:
        raise InputError("These files need a preview without open questions or problems first.")
    options = ImportOptions.from_dict(preview["options"])
    checked = {name: preview[name] for name in ("notes", "unreadable")}
    return importer.start_import(upload, options, checked)


@job_handler("preview", "heavy", is_urgent=True)
def preview_upload(
    progress: Progress, project: Project, upload_id: int, options: dict[str, Any]
) -> None:
    upload, said = project.uploads.get(pk=upload_id), ImportOptions.from_dict(options)
    known = set(project.scenes.values_list("name", flat=True))
    thumbnails, rows, unreadable = Thumbnails(), [], []
    sets = DepthSets(said, thumbnails)

    def watch(files: SceneFiles, found: LoadedScene | Problem) -> None:
        sets.add(files, found)
        if isinstance(found, Problem):
            unreadable.append(files.name)
        else:
            rows.append(_row(files, found) | {"is_new": files.name not in known})
            thumbnails.consider(files, found)

    with uploads.as_folder(upload, progress) as folder:
        table = importer.late_table(folder)
        inspection = importer.inspect(progress, folder, said, project, table, watch)
    updated = {change.scene for change in inspection.changes if not change.is_kept}
    for row in rows:
        row["is_updated"] = row["name"] in updated
    problems = [*inspection.problems, *inspection.passed_over]
    found = inspection.listing.columns
    preview = {
        "options": options,
        "can_import": not inspection.problems,
        "layouts": inspection.listing.layouts,
        "notes": inspection.listing.notes,
        "counts": _counts(rows) | {"found": len(inspection.listing.scenes)},
        "depth_range": _depth_range(rows),
        "sets": sets.in_question(),
        "questions": other_questions(problems, said, inspection.listing),
        "titles": list(dict.fromkeys(inspection.listing.titles)),
        "columns": [
            {"name": name, "found": found.get(name), "chosen": said.columns.get(name)}
            for name in TITLES
        ],
        "problems": [
            {
                "file": each.file.removeprefix(".table/"),
                "cause": each.cause,
                "can_be_skipped": each.can_be_skipped,
            }
            for each in problems
            if not each.question
        ],
        "unreadable": unreadable,
        "unread": inspection.listing.unread,
        "changes": [
            asdict(each) for each in sorted(inspection.changes, key=lambda each: not each.is_edit)
        ],
        "has_edits": any(each.is_edit for each in inspection.changes),
        "scenes": rows,
        "samples": thumbnails.samples(),
    }
    Upload.objects.filter(pk=upload_id).update(preview=preview | {"pictures": thumbnails.pictures})


def _row(files: SceneFiles, scene: LoadedScene) -> dict[str, Any]:
    settings = scene.depth_settings
    paths = {"rgb": files.rgb, "depth": settings and files.depth, "mask": files.truth}
    height, width = scene.rgb.shape[:2]
    row = {
        "name": scene.name,
        "width": width,
        "height": height,
        **{part: path and Problem.at(path, "", files.root).file for part, path in paths.items()},
        **{name: getattr(files, name) for name in ("group", "scene_type", "split", "tags")},
        "has_labels": scene.labels is not None,
        "has_camera": scene.intrinsics is not None and not scene.intrinsics_assumed,
        "unit_assumed": scene.unit_assumed,
        "near": settings and settings.near,
        "median_depth_m": scene.median_depth_m,
    }
    if scene.median_depth_m is not None:
        metres = scene.frame.require_depth()
        row["nearest_m"], row["farthest_m"] = float(np.nanmin(metres)), float(np.nanmax(metres))
        row["missing"] = float(np.isnan(metres).mean())
    return row


def _counts(rows: list[dict[str, Any]]) -> dict[str, int]:
    having = Counter(name for row in rows for name, value in row.items() if value)
    names = {
        "scenes": "name", "new": "is_new", "depth": "depth", "relative": "near", "masks": "mask",
        "labels": "has_labels", "cameras": "has_camera", "types": "scene_type",
        "assumed_units": "unit_assumed", "updated": "is_updated",
    }  # fmt: skip
    groups = {row["group"] for row in rows} - {""}
    return {word: having[name] for word, name in names.items()} | {"groups": len(groups)}


def _depth_range(rows: list[dict[str, Any]]) -> dict[str, float] | None:
    if not (metric := [row for row in rows if "nearest_m" in row]):
        return None
    medians = [row["median_depth_m"] for row in metric]
    return {
        "nearest_m": min(row["nearest_m"] for row in metric),
        "farthest_m": max(row["farthest_m"] for row in metric),
        "lowest_median_m": min(medians),
        "highest_median_m": max(medians),
        "missing": float(np.mean([row["missing"] for row in metric])),
    }
