"""Speed targets for the volumetric methods."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from skimage.segmentation import slic

from benchmarks.frames import UW_FRAMES, against_slic, growth, nyu_frame, uw_frame
from benchmarks.timing import Case
from pipeline.frame import Frame
from pipeline.methods.meena import METHODS
from pipeline.methods.meena.features import extract_features
from pipeline.methods.meena.segments import superpixels_of


def cases(data: Path) -> Iterator[Case]:
    frame = nyu_frame(data)
    peer = partial(slic, frame.rgb, 400)
    with_features = partial(_superpixels, frame)
    yield Case("modified SLIC, with its features", with_features, "scikit-image slic, 400", peer, 1)
    yield against_slic("volume-only", frame, at_most=3)
    with_holes = against_slic("volume-only", uw_frame(data, UW_FRAMES[0]), at_most=3)
    yield replace(with_holes, name=f"volume-only on {UW_FRAMES[0]}")
    for method in METHODS:
        yield growth(method.name, frame)


def _superpixels(frame: Frame) -> object:
    return superpixels_of(extract_features(frame), 400)
