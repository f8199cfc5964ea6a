"""Summarises a scene: its picture, the objects that define it, and its type.

Importing this loads no network, so that a Summary can be handled anywhere.

- `results`: the Summary and its objects.
- `recognition`: runs the networks, and lists the objects that a summary shows.
- `objects`: divides a scene into whole objects.
- `boxes`: each object's box.
- `classes`: NYU's classes.
"""

import numpy as np

from pipeline import extras
from pipeline.errors import InputError
from pipeline.formats.depth import FARTHEST_MEDIAN_M
from pipeline.frame import Frame
from pipeline.methods.registry import method_named
from pipeline.summarising.results import Summary

DEFAULT_METHOD = "volumetric-plus"


def require_networks() -> None:
    """Raises MissingExtra without them. Objects and scene types need them with any method's map."""
    extras.require("networks", "summarising")


def summarise(frame: Frame, method: str = DEFAULT_METHOD, *, is_metric: bool) -> Summary:
    """Summarises a frame with a method's map.

    `is_metric` says that the depth is in true metres. Relative depth helps to tell objects apart,
    but gives no boxes. Raises InputError if the method needs depth or weights that are missing.
    """
    require_networks()
    if is_metric and frame.has_depth:
        median = float(np.nanmedian(frame.require_depth()))
        if median >= FARTHEST_MEDIAN_M:
            raise InputError(
                f"the median depth is {median:.0f} m, which is no room: "
                "give the depth's units per metre, such as 1000 for millimetres"
            )
    if method != DEFAULT_METHOD:
        return summarise_map(frame, method_named(method).predict(frame), is_metric=is_metric)
    from pipeline.summarising.recognition import Recognition  # loads torch

    scene = Recognition(frame, is_metric)
    return scene.summary(scene.saliency)


def summarise_map(frame: Frame, grey_map: np.ndarray, *, is_metric: bool) -> Summary:
    """As `summarise`, with a map that has been made already: HxW uint8."""
    require_networks()
    if grey_map.shape != frame.shape or grey_map.dtype != np.uint8:
        raise InputError("the map must be 8-bit grey, and the size of its picture")
    from pipeline.summarising.recognition import Recognition  # loads torch

    return Recognition(frame, is_metric).summary(grey_map)
