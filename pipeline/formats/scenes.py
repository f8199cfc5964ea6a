"""Scenes: `rgb/`, and optionally `depth/`, `gt/`, `labels/` and `scenes.csv`, paired by name."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions, DepthSettings, raw_depth_of, settle, to_metres
from pipeline.formats.folders import entries, name_of, pictures_in
from pipeline.formats.manifest import Details, read_manifest
from pipeline.formats.orientation import follow_picture, upright
from pipeline.formats.pictures import (
    decode,
    labels_of,
    mask_of,
    orientation_of,
    rgb_of,
    size_in_words,
)
from pipeline.formats.problems import BadFile, Problem, blaming
from pipeline.frame import Frame, Intrinsics

__all__ = [
    "FOLDERS",
    "BadFile",
    "Listing",
    "LoadedScene",
    "Problem",
    "SceneFiles",
    "find_scenes",
    "read_scene",
]

MANIFEST = "scenes.csv"
MISPLACED_MANIFEST = re.compile(r"scenes?(\.csv)?\.(csv|tsv|xlsx?|ods)|scenes\.csv\.txt", re.I)
FOLDERS = ("rgb", "depth", "gt", "labels")


@dataclass(frozen=True)
class SceneFiles:
    """`group` and `scene_type` are "" where not given. Problems are named relative to `root`."""

    name: str
    rgb: Path
    depth: Path | None
    truth: Path | None
    group: str
    scene_type: str
    intrinsics: Intrinsics | None
    root: Path | None = None
    labels: Path | None = None


@dataclass(frozen=True)
class Listing:
    scenes: list[SceneFiles]
    problems: list[Problem]


@dataclass(frozen=True, eq=False)
class LoadedScene:
    """Upright arrays of one size: `rgb` HxWx3 uint8, `raw_depth` uint8 or uint16, `truth` bool,
    `labels` uint16 with 0 for unlabelled.

    `intrinsics` is None where the files give none; the frame then has assumed ones.
    """

    name: str
    group: str
    scene_type: str
    rgb: np.ndarray
    raw_depth: np.ndarray | None
    depth_settings: DepthSettings | None
    intrinsics: Intrinsics | None
    truth: np.ndarray | None
    labels: np.ndarray | None = None

    @cached_property
    def frame(self) -> Frame:
        height, width = self.rgb.shape[:2]
        depth = None
        if self.raw_depth is not None and self.depth_settings:
            depth = to_metres(self.raw_depth, self.depth_settings)
        return Frame(self.rgb, depth, self.intrinsics or Intrinsics.assumed(width, height))

    @property
    def median_depth_m(self) -> float | None:
        """Over the valid pixels; None for relative depth, or none."""
        if not self.depth_settings or self.depth_settings.scale is None:
            return None
        return round(float(np.nanmedian(self.frame.require_depth())), 6)


def find_scenes(
    root: Path, *, with_depth: bool = True, with_truth: bool = True, with_labels: bool = False
) -> Listing:
    """Pairs the files by name without opening a picture. `read_scene` finds the other problems.

    A picture may lack depth, a mask or labels. One of those without a picture is a problem, since
    it is most often a pair whose names differ.
    """
    if not root.is_dir():
        return Listing([], [Problem.at(root, "there is no such folder")])
    wanted = ["rgb", *["depth"] * with_depth, *["gt"] * with_truth, *["labels"] * with_labels]
    parts, problems = _find_parts(root, wanted)
    files: dict[str, dict[str, Path]] = {part: {} for part in FOLDERS}
    for part in wanted:
        if part in parts:
            files[part], unusable = pictures_in(parts[part], root)
            problems += unusable
    if not files["rgb"]:
        cause = "no pictures were found: put them in rgb/, with depth/ and gt/ beside it"
        return Listing([], [*problems, Problem("rgb/", cause)])
    problems += [
        Problem.at(path, f"no picture in rgb/ is called {name_of(path)!r}", root)
        for part in wanted
        for key, path in files[part].items()
        if key not in files["rgb"]
    ]
    details: dict[str, Details] = {}
    if MANIFEST in parts:
        try:
            with blaming(parts[MANIFEST], root):
                details = read_manifest(parts[MANIFEST], files["rgb"])
        except BadFile as bad:
            problems.append(bad.problem)
    scenes = [
        SceneFiles(
            name_of(path),
            path,
            files["depth"].get(key),
            files["gt"].get(key),
            **vars(details.get(key, Details())),
            root=root,
            labels=files["labels"].get(key),
        )
        for key, path in files["rgb"].items()
    ]
    return Listing(scenes, problems)


def read_scene(files: SceneFiles, options: DepthOptions) -> LoadedScene:
    """Raises BadFile for the first of the scene's files that cannot be used."""
    with blaming(files.rgb, files.root):
        picture = decode(files.rgb.read_bytes())
        turn = orientation_of(picture)
        rgb = upright(rgb_of(picture), turn)
        if files.intrinsics:
            _check_camera(files.intrinsics, rgb)

    def lined_up(stored: np.ndarray, own_turn: int, kind: str) -> np.ndarray:
        array = upright(stored, own_turn) if own_turn > 1 else follow_picture(stored, rgb, turn)
        if array.shape != rgb.shape[:2]:
            raise InputError(
                f"the {kind} is {size_in_words(array)} but its picture is {size_in_words(rgb)}: "
                "they must match pixel for pixel"
            )
        return array

    raw_depth = settings = truth = labels = None
    if files.depth:
        with blaming(files.depth, files.root):
            data = files.depth.read_bytes()
            image = decode(data)
            raw_depth = lined_up(raw_depth_of(image, data), orientation_of(image), "depth")
            settings = settle(raw_depth, options)
    if files.truth:
        with blaming(files.truth, files.root):
            image = decode(files.truth.read_bytes())
            truth = lined_up(mask_of(image), orientation_of(image), "mask")
    if files.labels:
        with blaming(files.labels, files.root):
            image = decode(files.labels.read_bytes())
            labels = lined_up(labels_of(image), orientation_of(image), "label picture")
    return LoadedScene(
        name=files.name,
        group=files.group,
        scene_type=files.scene_type,
        rgb=rgb,
        raw_depth=raw_depth,
        depth_settings=settings,
        intrinsics=files.intrinsics,
        truth=truth,
        labels=labels,
    )


def _find_parts(root: Path, wanted: list[str]) -> tuple[dict[str, Path], list[Problem]]:
    """The wanted folders and the manifest by their names in lower case, inside any wrapping."""
    inside = entries(root)
    passed = list(inside)
    folders = [path for path in inside if path.is_dir()]
    while len(folders) == 1 and folders[0].name.casefold() != "rgb":
        inside = entries(folders[0])
        passed += inside
        folders = [path for path in inside if path.is_dir()]
    parts: dict[str, Path] = {}
    problems = []
    for path in inside:
        part = path.name.casefold()
        is_part = part in wanted if path.is_dir() else part == MANIFEST
        if is_part and (first := parts.setdefault(part, path)) != path:
            problems.append(Problem.at(path, f"{first.name} has the same name: keep one", root))
    if "depth" in wanted and "depth" not in parts:
        problems += [
            Problem.at(path, "depth is read only from depth/: rename or remove this folder", root)
            for path in folders
            if "depth" in path.name.casefold()
        ]
    if MANIFEST not in parts:  # the groups would be lost unnoticed
        problems += [
            Problem.at(path, f"the table is read only as {MANIFEST} beside rgb/", root)
            for path in passed
            if MISPLACED_MANIFEST.fullmatch(path.name)
        ]
    return parts, problems


def _check_camera(camera: Intrinsics, rgb: np.ndarray) -> None:
    """Catches a camera of another resolution, or one given in millimetres or fractions."""
    height, width = rgb.shape[:2]
    if camera.cx >= width or camera.cy >= height or min(camera.fx, camera.fy) < width / 10:
        raise InputError(
            f"fx, fy, cx and cy in {MANIFEST} do not fit this {size_in_words(rgb)} picture: "
            "give them in its pixels"
        )
