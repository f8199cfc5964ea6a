"""Works out the units of depth, and converts it to metres.

A unit is assumed only if it alone makes most files of a set look like ordinary rooms. Otherwise the
user is asked. Raw depth is HxW: uint8, uint16, or float32 with 0 for missing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from pipeline.errors import InputError
from pipeline.formats.problems import OpenQuestion

Near = Literal["bright", "dark"]

METRES, MILLIMETRES = 1.0, 1000.0
UNIT_NAMES = {METRES: "metres", MILLIMETRES: "millimetres"}
SATURATED = 65535
ROOM_MEDIAN_M = (0.4, 8.0)
ROOM_FAR_WALL_M = 15.0
# The share of a set's files that must show an ordinary room for a unit to be assumed.
ROOM_SHARE = 2 / 3
# A scene beyond these medians has been given the wrong unit.
NEAREST_MEDIAN_M, FARTHEST_MEDIAN_M = 0.01, 400.0
# In 8-bit depth, 0 is a hole only if it lies this far below at least as many other levels.
HOLE_GAP = 16
LEVELS_FOR_A_PATTERN = 50

ASK_SCALE = (
    'give "Depth units per metre" (--depth-scale): '
    "1 for metres, 1000 for millimetres, 5000 for TUM's files"
)
ASK_NEAR = 'set "Near is" (--near) to bright or dark'
ASK_DISPARITY = 'or, for disparity, set "Near is" (--near) to bright'


@dataclass(frozen=True)
class DepthOptions:
    """What the user or a manifest states about depth.

    `scale` (units per metre) is for metric files. `near` is for relative ones, and says whether
    near things are bright or dark.
    """

    scale: float | None = None
    near: Near | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise InputError(
                f'"Depth units per metre" (--depth-scale) must be above 0, not {self.scale:g}'
            )
        if self.scale is not None and self.scale < 1:  # RealSense, for one, means the reverse
            raise InputError(
                f"the depth scale is units per metre: for {self.scale:g} m a unit, "
                f"give {1 / self.scale:g}"
            )
        if self.near not in (None, "bright", "dark"):
            raise InputError(f"near must be bright or dark, not {self.near!r}")


@dataclass(frozen=True)
class DepthSettings:
    """How one scene's raw depth is read: as metric with `scale`, or as relative with `near`.

    Relative depth is spread from `nearest_m` to `farthest_m`, which are assumptions.
    """

    scale: float | None
    near: Near | None
    nearest_m: float = 1.0
    farthest_m: float = 5.0

    def __post_init__(self) -> None:
        if (self.scale is None) == (self.near is None):
            raise ValueError("exactly one of scale and near must be set")
        if not 0 < self.nearest_m < self.farthest_m < math.inf:
            raise InputError("the assumed depth range must start above 0 m and end farther away")


@dataclass(frozen=True)
class DepthSummary:
    """What the values of one file of more than 8 bits tell about its units.

    `scales` are those that it could have. `median`, `far` (the 95th percentile) and `top` are in
    its own units. `step` divides every value. `span` is a range typical of relative depth, if the
    values lie within one.
    """

    scales: tuple[float, ...]
    median: float
    far: float
    top: float
    step: int
    span: str | None

    @property
    def fills_its_span(self) -> bool:
        """Whether the values fill a range typical of relative depth. A close view in metres also
        lies within 0 to 1, but does not reach 1.
        """
        return bool(self.span) and self.top >= 1

    def doubt_about(self, scale: float) -> str | None:
        """Returns why the file is not an ordinary room at this scale, or None if it is one."""
        median, far = self.median / scale, self.far / scale
        if self.span:
            return f"the values lie within {self.span}, as those of relative depth do"
        if not _is_a_room(median, far):
            return (
                f"read as {unit_name(scale)}, the depth has a median of {median:.3g} m and "
                f"reaches {far:.3g} m, which is no ordinary room"
            )
        if self.has_other_steps(scale):
            return f"every depth is a multiple of {self.step}, so the units are in doubt"
        return None

    def why_impossible(self, scale: float) -> str | None:
        """Returns why the file cannot have this scale even if the user states it, or None."""
        median = self.median / scale
        is_whole_metres = scale == METRES and METRES not in self.scales
        if is_whole_metres or not NEAREST_MEDIAN_M <= median < FARTHEST_MEDIAN_M:
            return f"read as {unit_name(scale)}, the median depth is {median:.4g} m"
        return None

    def has_other_steps(self, scale: float) -> bool:
        """Returns whether supposed millimetres are all multiples of 5 or 8.

        They may then be a close view in TUM's or SUN RGB-D's units, which passes for a large room.
        """
        return scale == MILLIMETRES and self.step in (5, 8)


def summarise(raw: np.ndarray, usual: tuple[float, ...] = ()) -> DepthSummary:
    """Returns the statistics of a depth file. `usual` are the scales of a known metric format."""
    measured = raw[_is_measured(raw)]
    if not measured.size:
        raise InputError("no pixel has a depth: remove the file to add the scene without depth")
    levels, top = _levels(measured), float(measured.max())
    # A Kinect's 11-bit disparity stays under 1100, with 2047 for "missing".
    if top == 2047 and len(levels) and levels[-2] < 1100:
        raise InputError(
            "the values look like a Kinect's raw disparity: convert them to millimetres first"
        )
    median, far = np.percentile(measured, [50, 95]).tolist()
    scales = usual or ((METRES, MILLIMETRES) if raw.dtype.kind == "f" else (MILLIMETRES,))
    span = None if usual else _stretched_over(measured, median, far)
    return DepthSummary(scales, median, far, top, int(np.gcd.reduce(levels)), span)


def common_scale(files: Sequence[DepthSummary]) -> float | None:
    """Returns the scale at which most of the files are ordinary rooms, if there is exactly one."""
    fitting = _fitting_scales(files)
    return fitting[0] if len(fitting) == 1 else None


def resolve_settings(
    raw: np.ndarray, *stated: DepthOptions, usual: tuple[float, ...] = ()
) -> DepthSettings:
    """Decides how to read one depth file by itself, or raises OpenQuestion.

    The first of the `stated` options that applies to the file is used.
    """
    if raw.dtype == np.uint8:
        return relative_settings(stated, "8-bit depth does not tell which way it runs")
    summary = summarise(raw, usual)
    settings = stated_settings(summary, stated, may_be_relative=not usual)
    return settings or assumed_settings(summary, [summary])


def relative_settings(stated: Sequence[DepthOptions], cause: str) -> DepthSettings:
    """Returns the settings for depth that can only be relative.

    Raises OpenQuestion, with `cause`, if none of the `stated` options gives the direction.
    """
    if near := next((options.near for options in stated if options.near), None):
        return DepthSettings(None, near)
    raise OpenQuestion(cause, ASK_NEAR, "near")


def stated_settings(
    summary: DepthSummary, stated: Sequence[DepthOptions], may_be_relative: bool
) -> DepthSettings | None:
    """Returns the settings from the first of `stated` with a scale or a direction, or None.

    If it has both, the scale wins, except for floats in the range of relative depth.
    """
    is_float = METRES in summary.scales
    for options in stated:
        if may_be_relative and options.near and (not options.scale or (is_float and summary.span)):
            return DepthSettings(None, options.near)
        if options.scale:
            if cause := summary.why_impossible(options.scale):
                raise OpenQuestion(cause, ASK_SCALE, "scale")
            return DepthSettings(float(options.scale), None)
    return None


def assumed_settings(summary: DepthSummary, alike: Sequence[DepthSummary]) -> DepthSettings:
    """Assumes the unit that fits the files `alike` in the same set, or raises OpenQuestion."""
    if not (scale := common_scale(alike)):
        advice = f"{ASK_SCALE}; {ASK_DISPARITY}"
        if summary.span:
            advice = f"if it is, {ASK_NEAR}; if not, {ASK_SCALE}"
        raise OpenQuestion(_why_undecided(summary, alike), advice, "near", "scale")
    if summary.fills_its_span or summary.has_other_steps(scale) or summary.why_impossible(scale):
        cause = f"its set is in {unit_name(scale)}, but {summary.doubt_about(scale)}"
        advice = f"give this scene its depth_scale or near in scenes.csv, or for all {ASK_SCALE}"
        raise OpenQuestion(cause, advice, "near", "scale")
    return DepthSettings(scale, None)


def unit_name(scale: float) -> str:
    return UNIT_NAMES.get(scale, f"{scale:g} units per metre")


def is_ordinary_median(metres: float) -> bool:
    return ROOM_MEDIAN_M[0] <= metres <= ROOM_MEDIAN_M[1]


def to_metres(raw: np.ndarray, settings: DepthSettings) -> np.ndarray:
    """Converts raw depth to HxW float32 metres, with NaN where it is missing.

    Metric depth is missing at 0 and 65535. Relative depth is spread linearly, the scene's own
    extremes going to the ends of the assumed range; a scene of one level lies midway.
    """
    if settings.scale is not None:
        return np.where(_is_measured(raw), raw / settings.scale, np.nan).astype(np.float32)
    if raw.dtype.kind == "f":
        low, high = raw[raw > 0].min(), raw.max()
    else:
        levels = np.flatnonzero(np.bincount(raw.ravel()))
        # Stretched depth uses 0 for its extreme; a sensor's holes stand apart from all else.
        has_holes = len(levels) > HOLE_GAP and levels[0] == 0 and levels[1] > HOLE_GAP
        low, high = levels[int(has_holes)], levels[-1]
    share = (raw - low) / (high - low) if high > low else np.full(raw.shape, 0.5)
    farness = 1 - share if settings.near == "bright" else share
    metres = settings.nearest_m + farness * (settings.farthest_m - settings.nearest_m)
    return np.where(raw >= low, metres, np.nan).astype(np.float32)


def colourise(metres: np.ndarray) -> np.ndarray:
    """Returns depth as HxWx3 uint8 for display: near is yellow, far violet, missing black."""
    known = np.isfinite(metres)
    if not known.any():
        return np.zeros((*metres.shape, 3), np.uint8)
    near, far = np.percentile(metres[known], [1, 99])
    nearness = np.where(known, (far - metres) / ((far - near) or 1), 0).clip(0, 1)
    bgr = cv2.applyColorMap(np.rint(255 * nearness).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    return bgr[..., ::-1] * known[..., None]


def _is_measured(raw: np.ndarray) -> np.ndarray:
    return (raw > 0) & (raw != SATURATED)


def _levels(measured: np.ndarray) -> np.ndarray:
    """Returns the distinct values if they are whole and enough to show a pattern, or else none."""
    whole = np.minimum(measured, SATURATED).astype(np.uint16)
    levels = np.flatnonzero(np.bincount(whole))
    return (
        levels if len(levels) >= LEVELS_FOR_A_PATTERN and (whole == measured).all() else levels[:0]
    )


def _stretched_over(measured: np.ndarray, median: float, far: float) -> str | None:
    """Names the range, such as 0 to 255, if the values look stretched to fill it."""
    top = measured.max()
    if top == 255:
        return "0 to 255"
    if measured.dtype.kind == "f":
        return "0 to 1" if top <= 1 else None
    if measured.min() > 0.05 * SATURATED or top < 0.99 * SATURATED:
        return None
    return None if _is_a_room(median / MILLIMETRES, far / MILLIMETRES) else f"0 to {SATURATED}"


def _is_a_room(median_m: float, far_m: float) -> bool:
    return is_ordinary_median(median_m) and far_m <= ROOM_FAR_WALL_M


def _count_rooms(files: Sequence[DepthSummary], scale: float) -> int:
    return sum(not each.doubt_about(scale) for each in files)


def _fitting_scales(files: Sequence[DepthSummary]) -> list[float]:
    return [s for s in files[0].scales if _count_rooms(files, s) / len(files) >= ROOM_SHARE]


def _why_undecided(summary: DepthSummary, alike: Sequence[DepthSummary]) -> str:
    if fitting := _fitting_scales(alike):
        return f"both {fitting[0]:g} and {fitting[1]:g} units per metre give an ordinary room"
    scale = max(summary.scales, key=lambda each: _count_rooms(alike, each))
    return summary.doubt_about(scale) or (
        f"read as {unit_name(scale)}, only {_count_rooms(alike, scale)} of {len(alike)} depth "
        "files of its set show an ordinary room"
    )
