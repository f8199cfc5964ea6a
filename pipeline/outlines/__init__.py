"""What an annotator drew, and which pixels that means.

A shape is {"tool": ..., "points": [[x, y], ...]}:

- "polygon", "freehand" and "select" (one-click selection) are closed outlines;
- "box" and "ellipse" have two opposite corners, and the ellipse is inscribed;
- "brush" is a stroke through one or more points, and has a "radius" in the picture's pixels.

A region is a shape with optional "edits": further shapes, applied in order, each with "erase" true
or false. Coordinates are continuous: (0, 0) is the picture's top-left corner and (width, height)
its bottom-right.

An imported answer may also hold {"tool": "mask", "box": [left, top, width, height], "runs": [...]}:
the pixels of that box, run-length coded. `check_regions` refuses it, so no participant can send it.
"""

from pipeline.outlines.checking import (
    MAX_ANSWER_EDITS,
    MAX_ANSWER_POINTS,
    MAX_EDITS,
    MAX_POINTS,
    MIN_RADIUS,
    TOOLS,
    check_regions,
)
from pipeline.outlines.raster import RASTERISER_VERSION, rasterise
from pipeline.outlines.runs import mask_shape
from pipeline.outlines.tracing import outline_of

__all__ = [
    "MAX_ANSWER_EDITS",
    "MAX_ANSWER_POINTS",
    "MAX_EDITS",
    "MAX_POINTS",
    "MIN_RADIUS",
    "RASTERISER_VERSION",
    "TOOLS",
    "check_regions",
    "mask_shape",
    "outline_of",
    "rasterise",
]
