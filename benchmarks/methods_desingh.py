"""Speed targets for 3D saliency, region contrast and their fusion."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import open3d
from skimage.segmentation import felzenszwalb

from benchmarks.frames import UW_FRAMES, against_slic, growth, nyu_frame, uw_frame
from benchmarks.timing import Case
from pipeline.geometry.cloud import back_project
from pipeline.methods.classic.images import to_lab, unit_rgb
from pipeline.methods.registry import METHODS


def cases(data: Path) -> Iterator[Case]:
    for name in UW_FRAMES:
        frame = uw_frame(data, name)
        depth = frame.require_depth()
        points = back_project(depth, frame.intrinsics)[np.isfinite(depth)].astype(np.float64)
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
        yield Case(
            f"depth3d on {name}",
            partial(METHODS["depth3d"].predict, frame),
            "Open3D normals, 0.03 m",
            partial(cloud.estimate_normals, open3d.geometry.KDTreeSearchParamRadius(0.03)),
            at_most=1 / 10,
            repeats=3,
        )

    frame = nyu_frame(data)
    # These settings give the same regions as ours: scikit-image divides its scale by 255.
    segment = partial(felzenszwalb, to_lab(unit_rgb(frame.rgb)), 50 * 255, 0.5, 50)
    yield Case(
        "rc", partial(METHODS["rc"].predict, frame), "scikit-image felzenszwalb", segment, 1 / 2
    )
    yield against_slic("fusion-rc", frame, at_most=3)
    yield growth("rc", frame, at_most=11)
    for method in ("depth3d", "fusion-rc"):
        yield growth(method, frame)
