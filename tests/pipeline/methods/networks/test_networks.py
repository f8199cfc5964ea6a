"""Each network, all the way from a checkpoint file."""

import numpy as np
import pytest
import torch

from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.checkpoints import PARTS, checkpoint_digest
from pipeline.methods.networks.importer import accept, add_checkpoint
from pipeline.methods.networks.inference import blank_network, run_network
from pipeline.methods.registry import METHODS
from tests.pipeline.methods.networks.made_weights import (
    constant_weights,
    flat_d3net,
    saved,
    shapes_of,
    synthetic_input,
    synthetic_weights,
)
from tests.pipeline.scene_files import HEIGHT, WIDTH, millimetres, photo
from tests.support.fixtures import missing

# The name in the reference data, the part that it is of, the input's side, and the weights' gain.
REFERENCES = {
    "d3net": ("d3net_rgbd", "RgbdNet.pth", 224, 5),
    "bianet": ("bianet_vgg16", "BiANet_vgg16.pth", 224, 5),
    "c2dfnet": ("c2dfnet", "best_epoch.pth", 256, 4),
    "mirv": ("mirv_stage2", "Model_50_gen.pth", 352, 4),
}
FRAME = Frame(photo(), np.float32(millimetres() / 1000), Intrinsics.assumed(WIDTH, HEIGHT))
each_network = pytest.mark.parametrize("method", REFERENCES)


def add_synthetic(method, folder):
    for part in PARTS[method]:
        weights = synthetic_weights(shapes_of(method, part), gain=REFERENCES[method][3])
        add_checkpoint(method, saved(weights, folder / part))


def inputs_of(method):
    side = REFERENCES[method][2]
    rgb = synthetic_input("rgb", 3, side)
    if method == "d3net":
        return [np.concatenate([rgb, synthetic_input("depth", 1, side)])]
    return [rgb, synthetic_input("depth", 3, side)]


def add_flat_d3net(folder, **saliencies):
    for name, saliency in saliencies.items():
        part = f"{name}.pth"
        add_checkpoint("d3net", saved(flat_d3net(part, saliency), folder / part))


@each_network
def test_output_is_that_of_the_authors_model(method, real_data, tmp_path):
    name, part, _, _ = REFERENCES[method]
    add_synthetic(method, tmp_path)
    output = run_network(method, *inputs_of(method), part=part)[0, 0]
    if method in ("d3net", "bianet"):  # these two were stored after the sigmoid
        output = output.sigmoid()
    expected = np.load(real_data / "reference" / "networks" / f"{name}.npy")
    error = np.abs(output.numpy() - expected).max()
    assert error < 1e-4


@each_network
def test_all_tensors_of_the_authors_model_are_accepted(method, real_data, tmp_path):
    name, part, _, _ = REFERENCES[method]
    listing = real_data.parent / "specs" / "keys" / f"{name}.tsv"
    if not listing.is_file():
        missing(f"no list of the authors' tensors at {listing}")
    rows = [line.split("\t") for line in listing.read_text().splitlines()[1:]]
    shapes = {key: [int(n) for n in shape.split("x") if n.isdigit()] for key, shape in rows}
    found, kept = accept(method, saved(constant_weights(shapes), tmp_path / part))
    assert found == part
    assert kept.keys() <= shapes.keys()


@pytest.mark.long
@each_network
def test_a_scene_gives_the_same_map_every_time(method, tmp_path):
    add_synthetic(method, tmp_path)
    first = METHODS[method].predict(FRAME)
    assert first.shape == FRAME.shape
    assert np.ptp(first) > 20
    assert np.array_equal(METHODS[method].predict(FRAME), first)


@each_network
def test_every_tensor_stays_on_the_networks_device(method):
    """Like CUDA, the meta device refuses to mix with tensors on the CPU."""
    _, part, side, _ = REFERENCES[method]
    output = blank_network(method, part)(
        *(torch.tensor(x, device="meta")[None] for x in inputs_of(method))
    )
    assert output.is_meta
    assert output.shape == (1, 1, side, side)


@each_network
def test_without_a_checkpoint_there_is_no_map(method):
    with pytest.raises(InputError) as refusal:
        METHODS[method].predict(FRAME)
    assert METHODS[method].checkpoint.source in str(refusal.value)
    assert f"./run weights add {method} {' '.join(PARTS[method])}" in str(refusal.value)


def test_d3net_needs_even_the_part_that_its_gate_would_pass_over(tmp_path):
    add_flat_d3net(tmp_path, RgbdNet=0.5, DepthNet=0.5)
    with pytest.raises(InputError, match=r"weights add d3net RgbNet\.pth$"):
        METHODS["d3net"].predict(FRAME)


@pytest.mark.long
def test_a_running_process_notices_replaced_and_removed_weights(tmp_path, data_folder):
    add_flat_d3net(tmp_path, RgbNet=0.25, RgbdNet=0.5, DepthNet=0.5)
    before = checkpoint_digest("d3net")
    assert (METHODS["d3net"].predict(FRAME) == 127).all()

    add_flat_d3net(tmp_path, DepthNet=0.9)
    assert checkpoint_digest("d3net") not in ("", before)
    assert (METHODS["d3net"].predict(FRAME) == 63).all()

    (data_folder / "weights" / "d3net" / "RgbNet.safetensors").unlink()
    with pytest.raises(InputError, match="or its authors' trained weights"):
        METHODS["d3net"].predict(FRAME)


@pytest.mark.slow
def test_weights_that_overflow_give_no_map(tmp_path):
    add_flat_d3net(tmp_path, RgbNet=0.5, RgbdNet=0.5)
    huge = constant_weights(shapes_of("d3net"), 1e6)
    add_checkpoint("d3net", saved(huge, tmp_path / "DepthNet.pth"))
    with pytest.raises(InputError, match="overflow"):
        METHODS["d3net"].predict(FRAME)
