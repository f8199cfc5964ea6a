"""Exports a run's maps, and the summary or point cloud that any map or mask gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotation.core import blobs
from annotation.models import Scene
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.export_names import download_name, readme, scene_stems, set_aside_notes
from evaluation.models import Run
from evaluation.runs.configuration import Outputs
from evaluation.runs.files import load_map
from pipeline.errors import InputError
from pipeline.formats.packing import Download, File
from pipeline.formats.pictures import encode_png
from pipeline.formats.ply import encode_ply
from pipeline.geometry.cloud import back_project
from pipeline.reporting.spreadsheets import csv_of
from pipeline.summary import Rule, kept_pixels, summarise_picture

RUN_CONTENTS = {"maps": "Maps", "summaries": "Summaries", "clouds": "Point clouds"}


@dataclass(frozen=True)
class SceneMap:
    """A scene with its stored map or mask, and the rule for thresholding that.

    `stem` names its file. If `picture` is empty, `absence` says why.
    """

    scene: Scene
    stem: str
    picture: str
    absence: str = ""
    rule: Rule = "adaptive"
    share: float = 0.3

    def summary(self) -> bytes:
        """Returns the scene as a PNG in which all but the salient pixels are black."""
        rgb, grey = self.scene.load_picture(), load_map(self.picture, self.scene)
        return encode_png(summarise_picture(rgb, grey, self.rule, self.share))

    def cloud(self) -> bytes:
        """Returns the salient pixels that have a depth, as a PLY point cloud."""
        scene = self.scene
        if not scene.depth_settings:
            raise InputError("the scene has no depth")
        frame, grey = scene.load_frame(), load_map(self.picture, scene)
        depth = frame.require_depth()
        kept = kept_pixels(grey, self.rule, self.share) & np.isfinite(depth)
        if not kept.any():
            raise InputError("no salient pixel has a depth")
        comments = ["metres; x to the right, y down, z forward"]
        if scene.depth_settings["near"]:
            assumed = "depth is relative, spread over an assumed {nearest_m:g} to {farthest_m:g} m"
            comments.append(assumed.format(**scene.depth_settings))
        if scene.depth_unit_assumed:
            comments.append("the depth's unit is assumed")
        if scene.is_camera_assumed:
            comments.append("the camera's intrinsics are assumed")
        points = back_project(depth, scene.camera)[kept]
        return encode_ply(points, frame.rgb[kept], grey[kept] / 255, comments)


def export_run(
    run: Run,
    content: str,
    rule: Rule = "adaptive",
    share: float = 0.3,
    scenes: SceneFilter = ALL_SCENES,
) -> Download:
    """Returns a ZIP of a run's maps, summaries or point clouds, as `content` says."""
    project = run.project
    outputs, stems = Outputs(project, [run]), scene_stems(project)
    made, selected = outputs.of(run), set(scenes.require(project) if scenes else ())
    maps = [
        SceneMap(scene, stems[scene.pk], made[scene].picture, made[scene].absence, rule, share)
        if scene in made
        else SceneMap(scene, stems[scene.pk], "", "is not trained, or is no longer installed")
        for scene in outputs.scenes
        if not scenes or scene.pk in selected
    ]
    lines = [
        f"Scenes with a map: {sum(bool(found.picture) for found in maps):,} of {len(maps):,}",
        *scenes.notes,
        *set_aside_notes(project),
        "contents.csv gives each scene's file, or the reason why it has none.",
    ]
    if content != "maps":
        cut = "its adaptive threshold" if rule == "adaptive" else f"its brightest {share:.0%}"
        lines.append(f"Each map is cut at {cut}; a binary map is its own mask.")

    def files() -> Iterator[File]:
        yield readme(f"{project.name} - {run.label} - {content}", lines)
        yield from salient_files(maps, content)

    return Download(download_name(project.name, run.label, content), files())


def salient_files(maps: list[SceneMap], content: str) -> Iterator[File]:
    """Yields each scene's file, and then contents.csv, which says why any are missing."""
    rows = [("scene", "file", "why_none")]
    for found in maps:
        path = f"{content}/{found.stem}.{'ply' if content == 'clouds' else 'png'}"
        try:
            if not found.picture:
                raise InputError(f"the run {found.absence}")
            if content == "maps":  # as it was scored, at whatever size it came
                data = blobs.load(found.picture).getvalue()
            else:
                data = found.cloud() if content == "clouds" else found.summary()
        except InputError as absence:
            rows.append((found.scene.full_name, "", str(absence)))
            continue
        rows.append((found.scene.full_name, path, ""))
        yield path, data
    yield "contents.csv", csv_of(rows)
