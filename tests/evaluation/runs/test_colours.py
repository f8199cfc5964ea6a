from itertools import combinations

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from evaluation.models import Run
from pipeline.reporting.chart_specs import PALETTE

# Machado, Oliveira and Fernandes 2009, at full severity, on linear RGB.
VISIONS = {
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deutan": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}


@pytest.mark.parametrize("vision", VISIONS)
def test_colour_blind_readers_tell_every_two_colours_apart(vision):
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in PALETTE]) / 255
    seen = rgb2lab((rgb**2.2 @ np.transpose(VISIONS[vision])).clip(0, 1) ** (1 / 2.2))
    assert min(deltaE_ciede2000(*pair) for pair in combinations(seen, 2)) > 10


def test_thirty_runs_each_have_a_look_of_their_own():
    assert len({(run.hue, run.dash) for run in (Run(colour=n) for n in range(30))}) == 30
