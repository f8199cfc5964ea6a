"""Depth files and their units. What a file leaves open is asked, never guessed."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from pipeline.errors import InputError
from pipeline.formats.pictures import is_deep, is_grey, rgb_of

Near = Literal["bright", "dark"]

MILLIMETRES = 1000.0
SATURATED = 65535
ROOM_MEDIAN_M = (0.4, 8.0)
ROOM_FAR_WALL_M = 15.0
# In 8-bit depth, 0 is a hole only if it lies this far below at least as many other levels.
HOLE_GAP = 16
LEVELS_FOR_A_PATTERN = 50

ASK_SCALE = (
    'give "Depth units per metre" (--depth-scale): 1000 for millimetres, 5000 for TUM\'s files'
)
ASK_NEAR = (
    "8-bit depth does not tell which way it runs: "
    'set "In 8-bit depth, near is" (--near) to bright or dark'
)


@dataclass(frozen=True)
class DepthOptions:
    """What the user said. `scale` (units per metre) is for 16-bit files, `near` for 8-bit ones."""

    scale: float | None = None
    near: Near | None = None

    def __post_init__(self) -> None:
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise InputError(
                f'"Depth units per metre" (--depth-scale) must be above 0, not {self.scale:g}'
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


def raw_depth_of(image: Image.Image, data: bytes) -> np.ndarray:
    """The values that the file holds, HxW uint8 or uint16. `image` is `data`, decoded."""
    if image.mode == "F":
        raise InputError("floating-point depth is not read: save it as 16-bit millimetres")
    if image.format == "PPM" or (image.format == "PNG" and image.mode in ("RGB", "RGBA")):
        # Pillow would stretch a PGM to its stated maximum, and cut 16-bit colour to 8 bits.
        values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if values is None:
            raise InputError("the picture is truncated or damaged")
        if image.format == "PPM" and _roughness(values.byteswap()) < _roughness(values) / 2:
            raise InputError(
                "the PGM has its bytes in the wrong order, as a Kinect's raw disparity dumps do: "
                "convert it to a 16-bit PNG of millimetres, registered to the picture"
            )
    else:
        values = np.asarray(image) if is_deep(image) else rgb_of(image)
    if values.ndim == 3:
        if not is_grey(values[..., :3]):
            raise InputError("the depth is colour-mapped, which loses its values: use the original")
        values = values[..., 1]
    if values.min() < 0 or values.max() > SATURATED:
        raise InputError("the depth does not fit 16 bits: save it as 16-bit millimetres")
    return values.astype(np.uint8 if values.dtype == np.uint8 else np.uint16)


def settle(raw: np.ndarray, options: DepthOptions) -> DepthSettings:
    """How to read `raw`, or an InputError that asks for what is missing."""
    if raw.dtype == np.uint8:
        if options.near is None:
            raise InputError(ASK_NEAR)
        return DepthSettings(scale=None, near=options.near)
    measured = raw[_is_measured(raw)]
    if not measured.size:
        raise InputError("no pixel has a depth: remove the file to add the scene without depth")
    if _is_raw_disparity(measured):  # no scale can put that right
        raise InputError(
            "the values look like a Kinect's raw disparity: convert them to millimetres first"
        )
    if options.scale is None and (doubt := _why_not_millimetres(measured)):
        raise InputError(doubt)
    return DepthSettings(scale=float(options.scale or MILLIMETRES), near=None)


def to_metres(raw: np.ndarray, settings: DepthSettings) -> np.ndarray:
    """HxW float32 metres, NaN where missing.

    Metric depth is missing at 0 and 65535. Relative depth is spread linearly, the scene's own
    extremes going to the ends of the assumed range; a scene of one level lies midway.
    """
    if settings.scale is not None:
        return np.where(_is_measured(raw), raw / settings.scale, np.nan).astype(np.float32)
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
    return (raw > 0) & (raw < SATURATED)


def _roughness(values: np.ndarray) -> float:
    return float(np.abs(np.diff(values.astype(np.float32), axis=0)).sum())


def _is_raw_disparity(measured: np.ndarray) -> bool:
    """A Kinect's 11-bit disparity stays under 1100, with 2047 for "missing"."""
    levels = np.flatnonzero(np.bincount(measured))
    return len(levels) >= LEVELS_FOR_A_PATTERN and levels[-1] == 2047 and levels[-2] < 1100


def _why_not_millimetres(measured: np.ndarray) -> str | None:
    median, far = np.percentile(measured, [50, 95]) / MILLIMETRES
    if not ROOM_MEDIAN_M[0] <= median <= ROOM_MEDIAN_M[1] or far > ROOM_FAR_WALL_M:
        return (
            f"read as millimetres, the depth has a median of {median:.3g} m and reaches "
            f"{far:.3g} m, which is no ordinary room; {ASK_SCALE}"
        )
    levels = np.flatnonzero(np.bincount(measured))
    # A close view in TUM's units (x5) or SUN RGB-D's (x8) would pass for a large room.
    if len(levels) >= LEVELS_FOR_A_PATTERN and (step := np.gcd.reduce(levels)) in (5, 8):
        return f"every depth is a multiple of {step}, so the units are in doubt; {ASK_SCALE}"
    return None
