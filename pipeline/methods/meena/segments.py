"""The steps that both methods share: from pixels to segments, each with its volume."""

from dataclasses import dataclass

import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.box import Box, NamedBox, box_without_outliers, oriented_box
from pipeline.methods.meena.features import Features, extract_features, resize_nearest
from pipeline.methods.meena.merging import compare_neighbours
from pipeline.segmentation.slic import modified_slic

# Boxes hardly change beyond this many points in a scene, and hulls are slow.
_POINTS = 20_000
# No side is shorter, so flat segments rank by area, below every solid one.
_THINNEST_M = 1e-8
# Nor is a scene's side shorter than this share of its longest, or a bare wall would fill its scene.
_THINNEST_SCENE = 0.1


@dataclass(frozen=True, eq=False)
class Segments:
    """A scene's segments, and their volumes.

    `superpixels` and `labels` are HxW at the working size; `shape` is the scene's own.
    """

    shape: tuple[int, int]
    features: Features
    superpixels: np.ndarray
    labels: np.ndarray
    volumes: np.ndarray  # N, as shares of the scene's

    @classmethod
    def of(cls, frame: Frame, count: int, allowance: float) -> "Segments":
        features = extract_features(frame)
        superpixels = superpixels_of(features, count)
        neighbours = compare_neighbours(features, superpixels)
        labels = neighbours.merge(neighbours.similar())
        volumes = volume_shares(features, labels, allowance)
        return cls(frame.shape, features, superpixels, labels, volumes)

    def paint(self, values: np.ndarray) -> np.ndarray:
        """One value or colour per segment to a picture of the scene's size."""
        return resize_nearest(values[self.labels], self.shape)

    def boxes(self, kept: np.ndarray, names: np.ndarray | None = None) -> list[NamedBox]:
        """The boxes of the segments with measured depth: the kept first, and then the largest."""
        boxes = segment_boxes(self.features, self.labels)
        return [
            NamedBox(
                ("" if names is None else str(names[label])) or "segment",
                boxes[label],
                bool(kept[label]),
                float(self.volumes[label]),
            )
            for label in sorted(boxes, key=lambda label: (not kept[label], -boxes[label].volume))
        ]

    def overlaps(self, classes: np.ndarray, count: int) -> np.ndarray:
        """Nx`count`: each segment's pixels in each class of a picture of the scene's size."""
        cells = self.paint(np.arange(len(self.volumes))) * count + classes
        return np.bincount(cells.ravel(), minlength=len(self.volumes) * count).reshape(-1, count)


def superpixels_of(features: Features, count: int) -> np.ndarray:
    return modified_slic(features.lab, features.points, features.normals, features.focal, count)


def volume_shares(features: Features, segments: np.ndarray, allowance: float) -> np.ndarray:
    """One share from 0 to 1 for each label in HxW `segments`; 0 for one without measured depth.

    A box loses `allowance` * depth^2 metres of thickness: what the sensor adds to a flat wall.
    """
    points, owners = _sample(features, segments)
    volumes = np.zeros(segments.max() + 1)
    for segment in np.unique(owners):
        own = points[owners == segment]
        sides = np.sort(box_without_outliers(own).sides)
        sides[0] -= allowance * own[:, 2].mean() ** 2
        volumes[segment] = sides.clip(_THINNEST_M).prod()
    scene = oriented_box(points).sides.clip(_THINNEST_M)
    return np.minimum(volumes / scene.clip(_THINNEST_SCENE * scene.max()).prod(), 1)


def segment_boxes(features: Features, segments: np.ndarray) -> dict[int, Box]:
    """By label, the boxes that `volume_shares` measures, before the allowance."""
    points, owners = _sample(features, segments)
    return {int(one): box_without_outliers(points[owners == one]) for one in np.unique(owners)}


def _sample(features: Features, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nx3 measured points, and the label of each."""
    pixels = np.flatnonzero(features.measured)
    if len(pixels) > _POINTS:
        pixels = np.random.default_rng(0).choice(pixels, _POINTS, replace=False)
    return features.points.reshape(-1, 3)[pixels].astype(np.float64), segments.ravel()[pixels]
