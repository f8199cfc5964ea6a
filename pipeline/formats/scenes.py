"""Finds scenes in any layout, and reads each into arrays that line up."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.depth import (
    ASK_SCALE,
    DepthOptions,
    DepthSettings,
    assumed_settings,
    relative_settings,
    resolve_settings,
    stated_settings,
    summarise,
    to_metres,
)
from pipeline.formats.depth_files.colour_maps import name_of_map, places_along
from pipeline.formats.depth_sets import DepthNotes
from pipeline.formats.layouts import find_scenes, hypersim
from pipeline.formats.listing import Listing, SceneFiles
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import (
    decode,
    mask_of,
    orientation_of,
    read_bytes,
    remark_on_mask,
    size_in_words,
)
from pipeline.formats.problems import BadFile, OpenQuestion, Problem, file_errors
from pipeline.formats.stored import StoredArray, follow_picture, upright
from pipeline.frame import Frame, Intrinsics
from pipeline.parallel import cached_property

__all__ = [
    "BadFile",
    "Listing",
    "LoadedScene",
    "Problem",
    "SceneFiles",
    "find_scenes",
    "read_scene",
]

KINECT_SHAPE = (480, 640)


@dataclass(frozen=True, eq=False)
class LoadedScene:
    """A scene's arrays, all upright and of one size.

    `rgb` is HxWx3 uint8, `raw_depth` uint8, uint16 or float32, `truth` bool, and `labels` uint16
    with 0 for unlabelled. `intrinsics` is None where the files give none; the frame then has
    assumed ones. `intrinsics_assumed` marks a data set's usual camera that stands in for the
    scene's own, and `unit_assumed` metric depth whose unit was inferred from its set's values.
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
    truth_remark: str = ""
    unit_assumed: bool = False
    intrinsics_assumed: bool = False
    dataset: str = ""
    picture_may_hold_depth: bool = False

    @property
    def full_name(self) -> str:
        return full_name(self.dataset, self.name)

    @cached_property
    def frame(self) -> Frame:
        """The scene as methods take it, with depth in metres."""
        height, width = self.rgb.shape[:2]
        depth = None
        if self.raw_depth is not None and self.depth_settings:
            depth = to_metres(self.raw_depth, self.depth_settings)
        return Frame(self.rgb, depth, self.intrinsics or Intrinsics.assumed(width, height))

    @cached_property
    def median_depth_m(self) -> float | None:
        """The median of the measured depth in metres, or None if the scene has no metric depth."""
        if not self.depth_settings or self.depth_settings.scale is None:
            return None
        return round(float(np.nanmedian(self.frame.require_depth())), 6)

    def note_depth(self, notes: DepthNotes) -> None:
        """Adds how this scene's depth was read to the notes for the user."""
        if self.raw_depth is not None and self.depth_settings:
            median = self.median_depth_m if self.unit_assumed else None
            notes.add(self.full_name, self.raw_depth, self.depth_settings, median)
        elif self.picture_may_hold_depth:
            notes.with_fourth_channel.append(self.full_name)


def read_scene(files: SceneFiles, depth_options: DepthOptions) -> LoadedScene:
    """Reads a scene's files. Raises BadFile for the first that cannot be used."""
    options = ImportOptions.of(depth_options)
    with file_errors(files.rgb, files.root):
        picture = files.read_rgb(files.rgb)
        rgb = upright(picture.array, picture.orientation)
        if files.intrinsics:
            check_camera(files.intrinsics, rgb)
    camera = files.kinect if picture.array.shape[:2] == rgb.shape[:2] == KINECT_SHAPE else None

    def turned(array: np.ndarray, stored: StoredArray) -> np.ndarray:
        if stored.orientation > 1:
            return upright(array, stored.orientation)
        return follow_picture(array, rgb, picture.orientation)

    def lined_up(stored: StoredArray, kind: str) -> np.ndarray:
        if (array := turned(stored.array, stored)).shape != rgb.shape[:2]:
            raise InputError(f"{_sizes(kind, array, rgb)}: they must match pixel for pixel")
        return array

    raw_depth = settings = truth = labels = None
    truth_remark = ""
    unit_assumed = intrinsics_assumed = False
    if files.depth:
        with file_errors(files.depth, files.root):
            stored = files.read_depth(files.depth)
            if (values := _without_colours(stored.array, options)) is not None:
                raw_depth = _at_size(turned(values, stored), rgb, options)
            if raw_depth is not None:
                if files.is_along_rays:
                    intrinsics_assumed = files.intrinsics is None
                    camera = files.intrinsics or hypersim.usual_camera(raw_depth.shape, options)
                    raw_depth = hypersim.depth_from_distance(raw_depth, camera)
                settings, unit_assumed = _resolve_depth(raw_depth, stored, files, options)
                if raw_depth.shape == stored.array.shape and picture.orientation == 1:
                    camera = stored.camera or camera
    if files.truth:
        with file_errors(files.truth, files.root):
            mask = decode(read_bytes(files.truth))
            truth = lined_up(
                StoredArray(mask_of(mask, options.masks), orientation_of(mask)), "mask"
            )
            truth_remark = remark_on_mask(mask, options.masks)
    if files.labels:
        with file_errors(files.labels, files.root):
            labels = lined_up(files.read_labels(files.labels), "label picture")
    return LoadedScene(
        name=files.name,
        dataset=files.dataset,
        group=files.group,
        scene_type=files.scene_type,
        rgb=rgb,
        raw_depth=raw_depth,
        depth_settings=settings,
        intrinsics=files.intrinsics or camera,
        truth=truth,
        labels=labels,
        truth_remark=truth_remark,
        unit_assumed=unit_assumed or (files.scale is not None and "unit" in files.assumed),
        intrinsics_assumed=intrinsics_assumed or "camera" in files.assumed,
        picture_may_hold_depth=picture.may_hold_depth,
    )


def _without_colours(values: np.ndarray, options: ImportOptions) -> np.ndarray | None:
    """Returns one-channel depth as it is, and recovers or drops (None) colour-mapped depth."""
    if values.ndim == 2:
        return values
    if options.colour_mapped == "drop":
        return None
    name = name_of_map(values)
    if name and options.colour_mapped == "recover":
        return places_along(values, name)
    cause = f"the depth is colour-mapped ({name or 'in no known map'}), which loses its values"
    recover = "recover it as relative depth, or " if name else ""
    advice = f"use the original, or {recover}drop it (--colour-mapped)"
    raise OpenQuestion(cause, advice, "colour_mapped")


def _at_size(depth: np.ndarray, rgb: np.ndarray, options: ImportOptions) -> np.ndarray | None:
    """Returns the depth at the picture's size, or None if the options say to drop it."""
    height, width = rgb.shape[:2]
    if depth.shape == (height, width):
        return depth
    if options.other_size == "drop":
        return None
    cause = _sizes("depth", depth, rgb)
    if (depth.shape[0] - depth.shape[1]) * (height - width) < 0:
        advice = "save both upright, or drop the depth (--other-size)"
        raise OpenQuestion(f"{cause}, so one of them lies on its side", advice, "other_size")
    if options.other_size == "stretch":  # blending would invent surfaces along every edge
        return cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    advice = "stretch it if both show just the same view, or drop it (--other-size)"
    raise OpenQuestion(cause, advice, "other_size")


def _resolve_depth(
    raw: np.ndarray, stored: StoredArray, files: SceneFiles, options: ImportOptions
) -> tuple[DepthSettings, bool]:
    """Returns how the depth is read, and whether its unit was assumed."""
    own = DepthOptions(files.scale, files.near)
    of_set, general = files.options_of_set(options), DepthOptions(options.scale, options.near)
    if stored.array.ndim == 3:
        cause = "the colours do not tell which way depth runs (a map's warm end counts as bright)"
        return relative_settings([own, of_set, general], cause), False
    if raw.dtype == np.uint8:
        return resolve_settings(raw, own, of_set, general), False
    usual = stored.usual_scales or files.usual_scales
    summary = summarise(raw, usual)
    if files.depth_set and not (usual or files.is_disparity):
        of_set, general = files.depth_set.options_for(summary, of_set, general)
    if settings := stated_settings(summary, [own, of_set, general], may_be_relative=not usual):
        return settings, False
    if files.is_disparity:
        advice = f'if it is, set "Near is" (--near) to bright; if not, {ASK_SCALE}'
        raise OpenQuestion("its name says that it is disparity", advice, "near", "scale")
    alike = files.depth_set.like(summary) if files.depth_set else [summary]
    return assumed_settings(summary, alike), len(usual) != 1


def _sizes(kind: str, array: np.ndarray, rgb: np.ndarray) -> str:
    return f"the {kind} is {size_in_words(array)} but its picture is {size_in_words(rgb)}"


def check_camera(camera: Intrinsics, rgb: np.ndarray) -> None:
    """Catches a camera of another resolution, or one given in millimetres or fractions."""
    height, width = rgb.shape[:2]
    # A lens that is shifted to keep walls upright can put cy below the picture.
    if camera.cx >= width or camera.cy >= 1.5 * height or min(camera.fx, camera.fy) < width / 10:
        raise InputError(
            f"the given fx, fy, cx and cy do not fit this {size_in_words(rgb)} picture: "
            "give them in its pixels"
        )
