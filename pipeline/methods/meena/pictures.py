"""The stages as HxWx3 uint8 pictures of the scene's size."""

import cv2
import numpy as np
from skimage.segmentation import find_boundaries

from pipeline.methods.meena.features import resize_nearest
from pipeline.methods.meena.segments import Segments

_OUTLINE = (255, 255, 0)
_DECADES = 12
_KEPT, _REMOVED, _TOO_SMALL = (0, 158, 115), (213, 94, 0), (0, 0, 0)
# A name fits where the segment holds a disc of this radius, in pixels.
_ROOM_FOR_A_NAME = 16


def segment_pictures(segments: Segments) -> dict[str, np.ndarray]:
    """Pictures of the stages up to the segments' volumes.

    Volumes run from violet (1e-12 of the scene or less) to yellow (all of it), on a log scale.
    """
    features = segments.features
    normals = np.rint(127.5 * (1 + features.normals * (1, -1, -1))).astype(np.uint8)
    outlined = features.rgb.copy()
    outlined[find_boundaries(segments.superpixels, mode="inner", background=-1)] = _OUTLINE
    colours = np.random.default_rng(0).integers(50, 256, (len(segments.volumes), 3), np.uint8)
    levels = 255 * (1 + np.log10(segments.volumes.clip(10.0**-_DECADES)) / _DECADES)
    by_volume = cv2.applyColorMap(levels.astype(np.uint8)[:, None], cv2.COLORMAP_VIRIDIS)
    return {
        "Normals": resize_nearest(normals, segments.shape),
        "Superpixels": resize_nearest(outlined, segments.shape),
        "Segments": segments.paint(colours),
        "Volumes": segments.paint(by_volume[:, 0, ::-1]),
    }


def class_picture(segments: Segments, kept: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Kept segments in green, removed ones in orange and unclassified ones dark, with names."""
    labels = segments.labels
    tints = np.array([_TOO_SMALL, _REMOVED, _KEPT], np.uint8)[(names != "") + kept.astype(int)]
    picture = segments.features.rgb // 2 + tints[labels] // 2
    outlines = find_boundaries(labels, mode="inner", background=-1)
    picture[outlines] = 0
    inside = np.pad(~outlines, 1).astype(np.uint8)
    room = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
    for label in np.unique(labels[room >= _ROOM_FOR_A_NAME]):
        row, column = divmod(int((room * (labels == label)).argmax()), labels.shape[1])
        name, font = str(names[label]), cv2.FONT_HERSHEY_SIMPLEX
        (width, height), _ = cv2.getTextSize(name, font, 0.5, 1)
        corner = max(min(column - width // 2, labels.shape[1] - width), 0), row + height // 2
        cv2.putText(picture, name, corner, font, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return resize_nearest(picture, segments.shape)
