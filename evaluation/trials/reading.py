"""Reads a trial's picture and depth as an import would, and says what they hold."""

from dataclasses import asdict
from functools import cache
from typing import Any

from annotation.imports import uploads
from evaluation.inspection.errors import CLOUD_SIDE, stride_within
from evaluation.models import Trial
from pipeline.formats.depth import colourise
from pipeline.formats.layouts.matching import says_disparity
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import LoadedScene, SceneFiles, read_scene
from pipeline.frame import Intrinsics
from pipeline.overlap.fingerprint import TrainingScenes
from pipeline.summarising.description import training_landmarks, training_scenes

CAMERA = ("fx", "fy", "cx", "cy")
# The folders of the upload that hold the user's two files.
PICTURE, DEPTH = "picture", "depth"


def read(trial: Trial) -> LoadedScene:
    """Raises BadFile for a file that cannot be used, or that needs another of the `options`."""
    stated = trial.options.get
    options = ImportOptions(
        stated("depth_scale"),
        stated("near"),
        colour_mapped=stated("colour_mapped"),
        other_size=stated("other_size"),
    )
    camera = Intrinsics(*map(trial.options.__getitem__, CAMERA)) if stated("fx") else None
    with uploads.as_folder(trial.upload) as folder:
        (picture,), depth = folder.glob(f"{PICTURE}/*"), next(folder.glob(f"{DEPTH}/*"), None)
        is_disparity = depth is not None and says_disparity(depth, picture)
        files = SceneFiles(
            trial.name, picture, depth, intrinsics=camera, is_disparity=is_disparity, root=folder
        )
        return read_scene(files, options)


def details(scene: LoadedScene) -> dict[str, Any]:
    """Returns the value of `Trial.scene`. Its names are those of a Scene."""
    height, width = scene.frame.shape
    is_seen = _training().has(scene.rgb)
    return {
        "width": width,
        "height": height,
        "camera": asdict(scene.frame.intrinsics),
        "is_camera_assumed": scene.intrinsics is None,
        "depth_settings": asdict(scene.depth_settings) if scene.depth_settings else None,
        "depth_unit_assumed": scene.unit_assumed,
        "median_depth_m": scene.median_depth_m,
        "picture_may_hold_depth": scene.picture_may_hold_depth and not scene.depth_settings,
        "seen_in_training": is_seen,
    }


@cache
def _training() -> TrainingScenes:
    return TrainingScenes(training_scenes(), training_landmarks())


def shown_files(scene: LoadedScene) -> dict[str, bytes]:
    """Returns the files from which the page shows the scene, by name."""
    files = {"picture.png": encode_png(scene.rgb)}
    if (depth := scene.frame.depth) is not None:
        step = stride_within(depth.shape, CLOUD_SIDE)
        files["depth.png"] = encode_png(colourise(depth))
        files["metres.bin"] = depth[::step, ::step].astype("<f4").tobytes()
    return files
