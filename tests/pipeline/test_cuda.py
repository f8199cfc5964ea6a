"""All that uses CUDA repeats itself exactly there, and agrees with the CPU."""

import numpy as np
import pytest
import torch
from PIL import Image

from pipeline.backbones import dinov2, inception_v3, sam
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.meena import inception
from pipeline.methods.networks import inference
from pipeline.methods.plus.layers import Layers
from pipeline.methods.registry import METHODS
from tests.pipeline.methods.networks.test_networks import REFERENCES, add_synthetic, inputs_of
from tests.support.rooms import NAMES, ROOMS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

# Of the largest value: between float32's rounding (6e-8 a step) and TF32's (5e-4).
TOLERANCE = 1e-4
CLICKS = [(320, 330, True), (250, 360, True), (330, 150, False)]


def room(name):
    depth = np.array(Image.open(ROOMS / "depth" / f"{name}.png"), np.float32) / 1000
    rgb = np.array(Image.open(ROOMS / "rgb" / f"{name}.jpg"))
    return Frame(rgb, np.where(depth > 0, depth, np.nan), Intrinsics.assumed(640, 480))


def forget_networks():
    for network in (dinov2.network, inception_v3.weights, sam._network, Layers.of):
        network.cache_clear()
    inference._loaded.clear()
    sam._recent.clear()


def on_cpu_and_cuda(compute):
    """The array that `compute` gives on each, as floats."""
    results = []
    for has_cuda in (False, True, True):
        forget_networks()
        allocated = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(torch.cuda, "is_available", lambda answer=has_cuda: answer)
            results.append(np.array(compute(), float))
        used = torch.cuda.memory_stats().get("allocation.all.allocated", 0) > allocated
        assert used == has_cuda
    forget_networks()
    assert np.array_equal(results[1], results[2])
    assert np.ptp(results[0]) > 0
    return results[:2]


def assert_values_agree(compute, tolerance=TOLERANCE):
    cpu, cuda = on_cpu_and_cuda(compute)
    assert np.abs(cuda - cpu).max() <= tolerance * np.abs(cpu).max()


def assert_maps_agree(method, names=NAMES[::3]):
    """A value at the very middle of two grey levels may round either way."""
    cpu, cuda = on_cpu_and_cuda(lambda: [METHODS[method].predict(room(name)) for name in names])
    assert np.abs(cuda - cpu).max() <= 1
    assert np.mean(cuda != cpu) < 1e-3


@pytest.mark.parametrize("method", REFERENCES)
def test_networks_with_checkpoints(method, tmp_path, monkeypatch):
    monkeypatch.setenv("SALIENCY_DATA_DIR", str(tmp_path / "data"))
    add_synthetic(method, tmp_path)
    part = REFERENCES[method][1]
    assert_values_agree(
        lambda: inference.run_network(method, *inputs_of(method), part=part).numpy()
    )
    assert_maps_agree(method, NAMES[:2])


def test_dinov2():
    assert_values_agree(lambda: dinov2.describe(room(NAMES[0]).rgb, (24, 32), (9, 12))[1])


def test_inception():
    """Descriptions are roots, which magnify a difference near 0."""
    labels = np.arange(12).reshape(3, 4).repeat(160, 0).repeat(160, 1)
    rgb = room(NAMES[0]).rgb
    assert_values_agree(lambda: inception.describe(rgb, labels, np.arange(12), context=True) ** 2)


def test_selection():
    rgb = room(NAMES[0]).rgb
    assert_values_agree(lambda: sam.encode(rgb), tolerance=2**-10)  # stored in 16 bits

    def regions():
        encoding = sam.encode(rgb)
        return [sam.select(encoding, rgb.shape[:2], CLICKS[:count]) for count in (1, 2, 3)]

    cpu, cuda = on_cpu_and_cuda(regions)
    assert np.mean(cuda != cpu) < 1e-4


@pytest.mark.parametrize("method", ["volumetric", "volumetric-plus", "salient-object"])
def test_volumetric_maps(method):
    assert_maps_agree(method)


@pytest.mark.parametrize("name", ["volumetric", "volumetric-plus"])
def test_stages_and_training(name):
    method, frames = METHODS[name], [room(scene) for scene in NAMES[::4]]
    cpu, cuda = on_cpu_and_cuda(lambda: list(method.stages(frames[0]).values()))
    assert np.mean(np.abs(cuda - cpu) > 1) < 1e-3

    def trained_map():
        samples = [method.sample(f, f.depth < np.nanmedian(f.depth), 0) for f in frames[1:]]
        return method.predict(frames[0], model=method.fit(samples, ["a", "b"], 0))

    cpu, cuda = on_cpu_and_cuda(trained_map)
    assert np.abs(cuda - cpu).max() <= 1
