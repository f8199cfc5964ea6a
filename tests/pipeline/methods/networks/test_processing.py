"""What goes into each network and what is made of its output, with the network itself replaced.

Expected inputs come from torchvision's transforms and torch's resizing; outputs from SciPy's.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import zoom
from scipy.special import expit
from torch.nn.functional import interpolate
from torchvision import transforms

from pipeline.errors import InputError
from pipeline.formats.depth import DepthSettings, to_metres
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.networks.pictures import depth_picture
from pipeline.methods.registry import METHODS

RANDOM = np.random.default_rng(0)
SHAPE = (301, 403)
RGB = RANDOM.integers(0, 256, (*SHAPE, 3), np.uint8)
NEAR_IS_DARK = RANDOM.integers(0, 256, SHAPE, np.uint8)
FRAME = Frame(RGB, np.float32(1 + NEAR_IS_DARK / 100), Intrinsics.assumed(*SHAPE[::-1]))
standardise = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


@pytest.fixture
def predict(monkeypatch):
    """Gives the map and each network's inputs by part. `logits` is by part too."""

    def predict(method, logits, frame=FRAME, **parameters):
        fed = {}

        def run_network(name, *inputs, part="", model=None):
            assert name == method
            fed[part] = inputs
            return torch.tensor(logits[part], dtype=torch.float32)[None, None]

        monkeypatch.setattr(f"{METHODS[method].module}.run_network", run_network)
        return METHODS[method].predict(frame, parameters), fed

    return predict


def loaded(picture, side):
    steps = transforms.Compose([transforms.Resize((side, side)), transforms.ToTensor()])
    return steps(Image.fromarray(picture).convert("RGB"))


def resized(values, corners=False):
    factors = np.divide(SHAPE, values.shape)
    return zoom(values, factors, order=1, mode="nearest", grid_mode=not corners)


def stretched(values):
    return (values - values.min()) / np.ptp(values)


def noise(side):
    return np.random.default_rng(1).uniform(-2, 1, (side, side))


def d3net_logits(rgb, rgbd, depth):
    """Flat maps, each a little above the 8-bit level given."""
    levels = {"RgbNet.pth": rgb, "RgbdNet.pth": rgbd, "DepthNet.pth": depth}
    return {
        part: np.full((224, 224), np.log((level + 0.9) / (254.1 - level)))
        for part, level in levels.items()
    }


def depth_of(*rows):
    depth = np.array(rows, np.float32)
    return replace(FRAME, rgb=RGB[: depth.shape[0], : depth.shape[1]], depth=depth)


def test_depth_is_spread_linearly_over_8_bits():
    frame = depth_of([1, 2, 4, 6])
    assert depth_picture(frame, "dark").tolist() == [[0, 51, 153, 255]]
    assert depth_picture(frame, "bright").tolist() == [[255, 204, 102, 0]]


def test_a_hole_takes_the_closest_measured_depth():
    frame = depth_of([np.nan, 1, np.nan, np.nan, 6, np.nan])
    assert depth_picture(frame, "dark").tolist() == [[0, 0, 0, 255, 255, 255]]


def test_a_scene_of_one_depth_is_all_far():
    assert depth_picture(depth_of([2, 2, np.nan]), "bright").tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("near", ["bright", "dark"])
def test_a_benchmarks_depth_picture_arrives_unchanged(near):
    depth = to_metres(NEAR_IS_DARK, DepthSettings(scale=None, near=near))
    assert np.array_equal(depth_picture(replace(FRAME, depth=depth), near), NEAR_IS_DARK)


@pytest.mark.parametrize("method", ["d3net", "bianet", "c2dfnet", "mirv"])
@pytest.mark.parametrize("depth", [None, np.full(SHAPE, np.nan, np.float32)])
def test_a_scene_without_depth_is_refused(method, depth, predict):
    with pytest.raises(InputError, match="needs depth"):
        predict(method, {}, replace(FRAME, depth=depth))


@pytest.mark.parametrize(
    ("method", "side", "near", "finish_depth"),
    [
        ("bianet", 224, "dark", standardise),
        ("c2dfnet", 256, "bright", lambda depth: depth / 255),
        ("mirv", 352, "bright", lambda depth: depth),
    ],
)
def test_inputs_are_those_of_the_authors_loader(method, side, near, finish_depth, predict):
    pictures = {"dark": NEAR_IS_DARK, "bright": 255 - NEAR_IS_DARK}
    for given in ({}, {"near_shown_as": "dark"}, {"near_shown_as": "bright"}):
        rgb, depth = predict(method, {"": noise(side)}, **given)[1][""]
        grey = pictures[given.get("near_shown_as", near)]
        torch.testing.assert_close(torch.tensor(rgb), standardise(loaded(RGB, side)))
        torch.testing.assert_close(torch.tensor(depth), finish_depth(loaded(grey, side)))


def test_d3net_samples_its_inputs_without_antialiasing(predict):
    _, fed = predict("d3net", d3net_logits(rgb=0, rgbd=0, depth=200))
    [rgb], [rgbd], [depth] = (fed[f"{name}Net.pth"] for name in ("Rgb", "Rgbd", "Depth"))
    colour, grey = (transforms.ToTensor()(picture)[None] for picture in (RGB, NEAR_IS_DARK))
    expected = standardise(interpolate(colour, 224, mode="bilinear")[0])
    assert np.abs(rgb - expected.numpy()).max() < 1 / 255 / 0.224  # OpenCV rounds to 8 bits
    assert np.array_equal(depth, interpolate(grey, 224, mode="nearest")[0].expand(3, -1, -1))
    assert np.array_equal(rgbd, [*rgb, depth[0]])


@pytest.mark.parametrize(("depth", "chosen"), [(138, 100), (139, 7), (62, 100), (61, 7)])
def test_d3net_turns_to_colour_when_depth_disagrees_by_15_percent(depth, chosen, predict):
    """0.15 is 38.25 levels. The maps are cut down to a level, not rounded or stretched."""
    grey, _ = predict("d3net", d3net_logits(rgb=7, rgbd=100, depth=depth))
    assert (grey == chosen).all()


@pytest.mark.parametrize(
    ("method", "side", "finish"),
    [
        ("d3net", 224, lambda saliency: resized(saliency) - 0.5 / 255),
        ("bianet", 224, lambda saliency: resized(saliency, corners=True)),
        ("c2dfnet", 256, lambda saliency: resized(stretched(saliency))),
        ("mirv", 352, lambda saliency: stretched(resized(saliency))),
    ],
)
def test_output_is_finished_as_the_authors_do(method, side, finish, predict):
    grey, _ = predict(method, dict.fromkeys(["", "RgbdNet.pth", "DepthNet.pth"], noise(side)))
    assert np.abs(grey - 255 * finish(expit(noise(side)))).max() < 0.52


@pytest.mark.parametrize("method", ["c2dfnet", "mirv"])
def test_a_flat_output_is_not_stretched_into_noise(method, predict):
    assert not predict(method, {"": np.full((256, 256), 0.3)})[0].any()
