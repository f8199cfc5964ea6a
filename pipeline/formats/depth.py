"""The units of depth. What a file leaves open is asked, never guessed.

Raw depth is HxW: uint8, uint16, or float32 with 0 for missing.
"""

import math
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
NEAREST_MEDIAN_M = 0.01
# In 8-bit depth, 0 is a hole only if it lies this far below at least as many other levels.
HOLE_GAP = 16
LEVELS_FOR_A_PATTERN = 50

ASK_SCALE = (
    'give "Depth units per metre" (--depth-scale): '
    "1 for metres, 1000 for millimetres, 5000 for TUM's files"
)
ASK_NEAR = 'set "Near is" (--near) to bright or dark'


@dataclass(frozen=True)
class DepthOptions:
    """What someone said. `scale` (units per metre) is for metric files, `near` for relative."""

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
    """What was settled for one scene: metric by `scale`, or relative by `near`.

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


def settle(raw: np.ndarray, *said: DepthOptions, usual: tuple[float, ...] = ()) -> DepthSettings:
    """How to read `raw`, or an OpenQuestion. The first of `said` that bears on it holds.

    `usual` are the scales of a format that is known to be metric. One is taken unasked only if it
    alone gives an ordinary room.
    """
    if raw.dtype == np.uint8:
        if near := next((options.near for options in said if options.near), None):
            return DepthSettings(None, near)
        raise OpenQuestion("8-bit depth does not tell which way it runs", ASK_NEAR, "near")
    measured = raw[_is_measured(raw)]
    if not measured.size:
        raise InputError("no pixel has a depth: remove the file to add the scene without depth")
    if _is_raw_disparity(measured):  # no scale can put that right
        raise InputError(
            "the values look like a Kinect's raw disparity: convert them to millimetres first"
        )
    is_float = raw.dtype.kind == "f"
    span = None if usual else _stretched_over(measured)
    for options in said:
        if span and options.near and (is_float or not options.scale):
            return DepthSettings(None, options.near)
        if options.scale:
            if is_float and (median := np.median(measured) / options.scale) < NEAREST_MEDIAN_M:
                cause = f"at {options.scale:g} units per metre, the median depth is {median:.2g} m"
                raise OpenQuestion(cause, ASK_SCALE, "scale")
            return DepthSettings(float(options.scale), None)
    if span:
        cause = f"the values lie within {span}, as those of relative depth do"
        raise OpenQuestion(cause, f"if it is, {ASK_NEAR}; if not, {ASK_SCALE}", "near", "scale")
    scales = usual or ((METRES, MILLIMETRES) if is_float else (MILLIMETRES,))
    return DepthSettings(_only_fitting(scales, measured), None)


def to_metres(raw: np.ndarray, settings: DepthSettings) -> np.ndarray:
    """HxW float32 metres, NaN where missing.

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
    """HxWx3 uint8 for display: near is yellow, far is violet, missing is black."""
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
    """The distinct values, if they are whole numbers and enough to show a pattern; else none."""
    whole = np.minimum(measured, SATURATED).astype(np.uint16)
    levels = np.flatnonzero(np.bincount(whole))
    return (
        levels if len(levels) >= LEVELS_FOR_A_PATTERN and (whole == measured).all() else levels[:0]
    )


def _is_raw_disparity(measured: np.ndarray) -> bool:
    """A Kinect's 11-bit disparity stays under 1100, with 2047 for "missing"."""
    return measured.max() == 2047 and len(levels := _levels(measured)) > 0 and levels[-2] < 1100


def _stretched_over(measured: np.ndarray) -> str | None:
    """The range of a grey picture, if the values fill it as a room's would not."""
    top = measured.max()
    if top == 255:
        return "0 to 255"
    if measured.dtype.kind == "f":
        return "0 to 1" if top <= 1 else None
    if measured.min() > 0.05 * SATURATED or top < 0.99 * SATURATED:
        return None
    is_a_room = _is_a_room(np.percentile(measured, [50, 95]) / MILLIMETRES)
    return None if is_a_room else f"0 to {SATURATED}"


def _is_a_room(median_and_far: np.ndarray) -> bool:
    median, far = median_and_far
    return bool(ROOM_MEDIAN_M[0] <= median <= ROOM_MEDIAN_M[1] and far <= ROOM_FAR_WALL_M)


def _only_fitting(scales: tuple[float, ...], measured: np.ndarray) -> float:
    reach = np.percentile(measured, [50, 95])
    fitting = [scale for scale in scales if _is_a_room(reach / scale)]
    doubt = None
    if MILLIMETRES in fitting and (step := np.gcd.reduce(_levels(measured))) in (5, 8):
        # A close view in TUM's units (x5) or SUN RGB-D's (x8) would pass for a large room.
        fitting.remove(MILLIMETRES)
        doubt = f"every depth is a multiple of {step}, so the units are in doubt"
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        doubt = f"both {fitting[0]:g} and {fitting[1]:g} units per metre give an ordinary room"
    median, far = reach / scales[0]
    unit = UNIT_NAMES.get(scales[0], f"{scales[0]:g} units per metre")
    doubt = doubt or (
        f"read as {unit}, the depth has a median of {median:.3g} m and reaches {far:.3g} m, "
        "which is no ordinary room"
    )
    raise OpenQuestion(doubt, ASK_SCALE, "scale")
