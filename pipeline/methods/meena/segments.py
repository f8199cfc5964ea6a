"""All that both methods do to a scene, from pixels to segments with a volume each."""

from dataclasses import dataclass

import numpy as np

from pipeline.frame import Frame
from pipeline.geometry.box import NamedBox
from pipeline.methods.meena.features import Features, extract_features, resize_nearest
from pipeline.methods.meena.merging import compare_neighbours
from pipeline.methods.meena.volumes import segment_boxes, volume_shares
from pipeline.segmentation.slic import modified_slic


@dataclass(frozen=True, eq=False)
class Segments:
    """`superpixels` and `labels` are HxW at the working size; `shape` is the scene's own."""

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
        """Of the segments with measured depth, the kept ones first and then the largest."""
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
