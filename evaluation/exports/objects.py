"""Exports the objects and scene type of each of a run's summaries."""

import json
from collections.abc import Iterator
from typing import Any

from annotation.models import Scene
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.export_names import download_name, readme, set_aside_notes
from evaluation.inspection.objects import seen_in_training
from evaluation.inspection.on_request import Objects
from evaluation.models import Finding, Run
from evaluation.runs.configuration import Outputs
from pipeline.errors import InputError
from pipeline.formats.packing import Download, File
from pipeline.reporting.spreadsheets import csv_of

SCENES_PER_QUERY = 500
SCENE_COLUMNS = ("scene_type", "probability", "seen_in_training", "kept")
OBJECT_COLUMNS = (
    "scene", "class", "share", "volume_m3", "length_m", "width_m", "height_m", "x_m", "y_m", "z_m",
    "assumed", "seen_in_training",
)  # fmt: skip


def export_objects(run: Run, scenes: SceneFilter = ALL_SCENES) -> Download:
    """Returns a ZIP with the objects that have been found. Raises InputError if none have."""
    found, missing = _found(run, scenes)
    if not found:
        cause = next(iter(missing.values()), "there is no scene")
        raise InputError(f"{run.label} has no objects to download: {cause}.")
    lines = [
        f"Scenes with objects and a type: {len(found):,} of {len(found) + len(missing):,}",
        *scenes.notes,
        *set_aside_notes(run.project),
        "scenes.csv gives each scene's type, or the reason why it has none.",
        "objects.csv has a row for each object. objects.json also has its axes and its outline.",
        "Lengths are in metres from the camera: x to the right, y down, z forward.",
    ]
    if seen := sum(scene["seen_in_training"] for scene in found):
        lines.append(
            f"Scenes marked seen_in_training: {seen:,}. The networks were trained on them or on "
            "their rooms, so leave them out of any measure of accuracy."
        )

    def files() -> Iterator[File]:
        yield readme(f"{run.project.name} - {run.label} - objects", lines)
        rows = [[scene["name"], *map(scene.get, SCENE_COLUMNS), ""] for scene in found]
        rows += [[name, *[""] * len(SCENE_COLUMNS), cause] for name, cause in missing.items()]
        yield "scenes.csv", csv_of([["scene", *SCENE_COLUMNS, "why_none"], *rows])
        yield "objects.csv", csv_of([OBJECT_COLUMNS, *_object_rows(found)])
        problems = [f"{name}: {cause}" for name, cause in missing.items()]
        yield "objects.json", json.dumps({"scenes": found, "problems": problems}).encode()

    return Download(download_name(run.project.name, run.label, "objects"), files())


def _found(run: Run, scenes: SceneFilter) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Returns the scenes' descriptions, and by name why the others have none."""
    outputs = Outputs(run.project, [run])
    selected = set(scenes.require(run.project) if scenes else ())
    listed = [scene for scene in outputs.scenes if not scenes or scene.pk in selected]
    made, seen = outputs.of(run), seen_in_training(run.project, outputs.scenes)
    found, missing = [], {}
    for start in range(0, len(listed), SCENES_PER_QUERY):
        some = listed[start : start + SCENES_PER_QUERY]
        keys = {s: Objects(run, s, made[s].picture).key for s in some if s in made}
        findings = Finding.of(keys)
        for scene in some:
            finding = findings.get(scene)
            if finding and not finding.error:
                details = {"seen_in_training": scene.group_key in seen, "assumed": _assumed(scene)}
                found.append({"name": scene.full_name} | finding.value | details)
            elif finding:
                missing[scene.full_name] = finding.error
            elif scene in made and made[scene].picture:
                missing[scene.full_name] = "they have not been found yet (Find objects, on Files)"
            else:
                absence = made[scene].absence if scene in made else "has no maps"
                missing[scene.full_name] = f"the run {absence}"
    return found, missing


def _assumed(scene: Scene) -> list[str]:
    """Returns the assumptions that the scene's boxes rest on."""
    rests_on = {"camera": scene.is_camera_assumed, "depth unit": scene.depth_unit_assumed}
    return [name for name, is_assumed in rests_on.items() if is_assumed and scene.has_metric_depth]


def _object_rows(scenes: list[dict[str, Any]]) -> Iterator[list[Any]]:
    for scene in scenes:
        for found in scene["objects"]:
            box = (
                [found["volume_m3"], *found["extent"], *found["centre"]]
                if found["extent"]
                else None
            )
            marks = ", ".join(scene["assumed"]), scene["seen_in_training"]
            yield [scene["name"], found["class"], found["share"], *(box or [""] * 7), *marks]
