"""What the fusion's regression sees of a scene's regions, for each value of `inputs`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.frame import Frame
from pipeline.methods.classic.images import lab_of
from pipeline.methods.desingh import (
    FEATURE_STEPS,
    GROWING_ANGLE,
    NO_DEPTH,
    NORMAL_RADIUS,
    features,
)
from pipeline.methods.desingh.depth3d import surface_saliency
from pipeline.methods.desingh.surfaces import Surfaces
from pipeline.parallel import cached_property
from pipeline.segmentation.felzenszwalb import felzenszwalb
from pipeline.segmentation.regions import Regions

# RC's smallest region, at 640x480.
_LEAST_COLOUR_SHARE = 50 / (640 * 480)
_MAP_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Description:
    """A scene's regions, and their inputs. Without depth, the regions come from colour alone."""

    frame: Frame
    inputs: str

    @cached_property
    def surfaces(self) -> Surfaces:
        return Surfaces.of(self.frame, NORMAL_RADIUS, GROWING_ANGLE)

    @cached_property
    def regions(self) -> Regions:
        if self.inputs != NO_DEPTH:
            return self.surfaces.regions
        lab = lab_of(self.frame.rgb)
        return Regions(felzenszwalb(lab, 50, 0.5, round(_LEAST_COLOUR_SHARE * lab[..., 0].size)))

    @cached_property
    def values(self) -> np.ndarray:
        """A row a region: every input but the 2D map's, which varies within a region."""
        return np.column_stack([group.measure(self) for group in _groups(self.inputs)])


@dataclass(frozen=True)
class _Group:
    """A group of features. `weight` is its total weight in the kernel, whatever their number."""

    length: int
    weight: float
    measure: Callable[[Description], np.ndarray]


# Roots of shares and logarithms of ratios keep a few extreme regions from setting the scale.
# The weights were chosen by cross-validation on NYU's furniture labels.
_COLOUR = _Group(30, 1, lambda d: np.sqrt(features.colour_histogram(d.regions, d.frame.rgb)))
_COMPACTNESS = _Group(1, 0.3, lambda d: np.log(features.compactness(d.regions)))
# One for each of FEATURE_STEPS.
_WITH_DEPTH = (
    _Group(1, _MAP_WEIGHT, lambda d: surface_saliency(d.surfaces)),
    _COLOUR,
    _COMPACTNESS,
    _Group(2, 0.5, lambda d: features.dimensionality(d.surfaces)),
    _Group(8, 0.7, lambda d: np.log(features.perspective(d.surfaces, d.frame.intrinsics))),
    _Group(10, 0.5, lambda d: np.log(features.discontinuities(d.surfaces))),
    _Group(9, 2.5, lambda d: features.size_and_location(d.surfaces)),
    _Group(20, 1, lambda d: np.sqrt(features.verticality(d.surfaces))),
)
_WITHOUT_DEPTH = (
    _COLOUR,
    _COMPACTNESS,
    _Group(9, 2.5, lambda d: features.picture_position(d.regions)),
)


def input_weights(inputs: str) -> np.ndarray:
    """A unit vector: one weight for each column of `Description.values`, then the 2D map's."""
    each = [np.full(group.length, group.weight / group.length**0.5) for group in _groups(inputs)]
    weights = np.concatenate([*each, [_MAP_WEIGHT]])
    return weights / np.linalg.norm(weights)


def _groups(inputs: str) -> tuple[_Group, ...]:
    if inputs == NO_DEPTH:
        return _WITHOUT_DEPTH
    return _WITH_DEPTH[: list(dict(FEATURE_STEPS)).index(inputs) + 1]
