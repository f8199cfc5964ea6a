from functools import cache

import numpy as np
import pytest
import timm
import torch

from pipeline.backbones import inception_v3
from pipeline.methods.meena import inception
from tests.pipeline.box_rooms import noise


@cache
def random_inception():
    """timm's layers, with weights that keep the signal alive and need no download."""
    torch.manual_seed(0)
    network = timm.create_model("inception_v3", features_only=True).eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
        elif isinstance(layer, torch.nn.BatchNorm2d):
            for values in (layer.weight, layer.running_var):
                torch.nn.init.uniform_(values, 0.8, 1.2)
            for values in (layer.bias, layer.running_mean):
                torch.nn.init.uniform_(values, -0.1, 0.1)
    return network.requires_grad_(False).to(inception.best_device())


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    monkeypatch.setattr(inception_v3, "weights", cache(lambda: random_inception().state_dict()))


def test_every_block_gives_exactly_what_timms_gives():
    signal = torch.rand(2, 3, 107, 139, device=inception.best_device()) * 2 - 1
    ours = dict(inception_v3.blocks(signal))
    for name, layer in random_inception().named_children():
        signal = layer(signal)
        if name.startswith("Mixed"):
            assert torch.equal(ours.pop(name), signal), name
    assert not ours


def test_a_cut_out_holds_the_segment_and_nothing_else():
    rgb, mask = noise((200, 300)), np.zeros((200, 300), bool)
    mask[20:70, 200:230] = mask[60:70, 200:290] = True
    picture, placed = inception.cut_out(rgb, mask)
    assert (picture[placed] == rgb[mask]).all()
    assert (picture[~placed] == 128).all()


def test_a_thin_line_survives_being_reduced():
    assert inception.cut_out(noise((480, 640)), np.eye(480, 640, dtype=bool))[1].any()


@pytest.mark.slow
def test_only_the_context_depends_on_the_rest_of_the_picture():
    rgb, labels = noise((139, 640)), np.tile(np.arange(640) // 100, (139, 1))
    repainted = np.where(labels[..., None] == 2, rgb, 0)
    first, second = (
        inception.describe(p, labels, np.array([2]), True)[0] for p in (rgb, repainted)
    )
    masked = inception.MASKED_LENGTH
    assert len(first) == masked + inception.CONTEXT_LENGTH
    assert first[:masked] == pytest.approx(second[:masked])
    assert first[masked:] != pytest.approx(second[masked:], rel=0.01)


def test_batches_give_what_single_segments_give(monkeypatch):
    rgb, labels, wanted = noise((3, 5)), np.arange(15).reshape(3, 5), np.array([7, 0, 14])
    monkeypatch.setattr(inception, "_BATCH", 2)
    singly = [inception.describe(rgb, labels, wanted[[n]], False)[0] for n in range(3)]
    together = inception.describe(rgb, labels, wanted, False)
    assert together == pytest.approx(np.array(singly), rel=0.01, abs=0.01)


def test_the_table_of_cells_matches_the_kernels_and_strides_of_timm():
    first, stride, found = 0, 1, {}
    for name, layer in random_inception().named_children():
        # In a block, every branch is aligned alike. Only the two reductions move the grid.
        window = {"Mixed_6a": "branch3x3", "Mixed_7a": "branch3x3_2"}.get(name)
        step = getattr(layer, window) if window else layer
        step = getattr(step, "conv", step)
        if hasattr(step, "kernel_size"):
            kernel, padding, by = (np.max(v) for v in (step.kernel_size, step.padding, step.stride))
            first, stride = first + (kernel // 2 - padding) * stride, stride * by
        found[name] = first, stride
    assert inception._LAYERS.items() <= found.items()


def test_a_segment_averages_the_cells_over_it():
    # The cells of this layer lie over pixels 21, 37 and 53, so the second begins at pixel 29.
    activity = {"Mixed_6e": np.array([10, 20, 40], np.float32).reshape(1, 1, 3, 1)}
    labels = np.digitize(np.arange(75), [29, 61])[None]
    assert inception._averages(activity, 0, labels).ravel() == pytest.approx([10, 30, 40])
