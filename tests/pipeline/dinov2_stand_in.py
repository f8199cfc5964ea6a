"""DINOv2 for tests: the real weights where they are to be had, or something far quicker."""

import numpy as np

from pipeline.backbones import dinov2
from pipeline.errors import InputError
from tests.support.fixtures import missing


def require_weights(name=dinov2.BASE):
    try:
        dinov2.network(name)
    except InputError as error:
        missing(str(error))


def describe_by_colour(rgb, grid, blocks=(dinov2.LAST_BLOCK,), name=dinov2.BASE):
    """Random waves over each patch's mean colour: like colours give like features."""
    rng = np.random.default_rng(0)
    width = dinov2.WIDTHS[name] * len(blocks)
    colours = dinov2.resized(rgb, grid) / 255
    waves = np.cos(colours @ rng.normal(0, 5, (3, width)) + rng.uniform(0, 2 * np.pi, width))
    patches = (2 * waves).astype(np.float32)
    return patches.mean(axis=(0, 1)), patches


def describe_part_by_colour(rgb, chosen, blocks=(dinov2.LAST_BLOCK,), name=dinov2.BASE):
    patches = describe_by_colour(rgb, chosen.shape, blocks, name)[1][chosen]
    return patches.mean(axis=0), patches
