"""Adding checkpoints. Most cases use a part of D3Net, the smallest network."""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import platformdirs
import pytest
import torch
from safetensors.torch import load_file, save, save_file

from pipeline.errors import InputError
from pipeline.methods.checkpoints import (
    PARTS,
    checkpoint_digest,
    missing_parts,
    stored_file,
    weights_folder,
)
from pipeline.methods.networks import importer
from pipeline.methods.networks.importer import add_checkpoint
from pipeline.methods.networks.tensor_files import read_tensors
from pipeline.methods.registry import METHODS
from tests.conftest import ROOT
from tests.pipeline.methods.networks.made_weights import constant_weights, saved, shapes_of

RGB = constant_weights(shapes_of("d3net", "RgbNet.pth"), 0.5)
RGBD = constant_weights(shapes_of("d3net", "RgbdNet.pth"), 0.25)
LAST = "pred_layer.outlayer.0.bias"
SMALL = {"a.weight": torch.arange(6000.0).view(2, -1), "a.bias": torch.ones(2)}
LEGACY = {"_use_new_zipfile_serialization": False}
both_formats = pytest.mark.parametrize("options", [{}, LEGACY], ids=["zip", "legacy"])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "RgbNet.pth"


def refusal(file, method="d3net"):
    with pytest.raises(InputError) as refused:
        add_checkpoint(method, file)
    assert not weights_folder().exists()
    [line] = str(refused.value).splitlines()
    assert line.startswith(f"{file.name}: ")
    return line


def prefixed(prefix):
    return {prefix + name: tensor for name, tensor in SMALL.items()}


def test_weights_lie_in_the_data_folder(data_folder, monkeypatch):
    assert weights_folder() == data_folder / "weights"
    monkeypatch.delenv("SALIENCY_DATA_DIR")
    assert weights_folder() == Path(platformdirs.user_data_dir("saliency-web"), "weights")


def test_each_method_with_parts_names_them_on_its_page():
    assert {name for name, method in METHODS.items() if method.checkpoint} == PARTS.keys()
    for name, parts in PARTS.items():
        assert all(part in METHODS[name].checkpoint.files for part in parts)


def test_other_methods_take_no_checkpoint(file):
    assert (checkpoint_digest("ft"), missing_parts("ft")) == ("", [])
    with pytest.raises(InputError, match=r"'ft' takes no checkpoint; these do: d3net, bianet"):
        add_checkpoint("ft", file)


@pytest.mark.slow
def test_d3net_is_ready_once_it_has_three_parts(file, data_folder):
    assert add_checkpoint("d3net", saved(RGB, file)) == (
        "Stored 66 tensors as d3net's RgbNet; it still needs RgbdNet.pth and DepthNet.pth."
    )
    assert data_folder.stat().st_mode & 0o077 == 0
    add_checkpoint("d3net", saved(RGBD, file.with_name("download.bin")))
    assert (checkpoint_digest("d3net"), missing_parts("d3net")) == ("", ["DepthNet.pth"])
    said = add_checkpoint("d3net", saved(RGB, file.with_name("depthnet (1).pth")))
    assert said == "Stored 66 tensors as d3net's DepthNet; it is ready to run."
    digest = checkpoint_digest("d3net")
    assert (len(digest), missing_parts("d3net")) == (64, [])

    asking = (
        "import sys; from pipeline.methods import checkpoints, registry;"
        "print(checkpoints.checkpoint_digest('d3net'), 'torch' in sys.modules)"
    )
    answer = subprocess.check_output([sys.executable, "-c", asking], cwd=ROOT, text=True)
    assert answer.split() == [digest, "False"]

    # The digest follows the values, not the file that brought them.
    save_file({name: tensor.half().contiguous() for name, tensor in reversed(RGB.items())}, file)
    assert "the same as before" in add_checkpoint("d3net", file)
    assert checkpoint_digest("d3net") == digest
    changed = saved(RGB | {LAST: torch.tensor([0.501])}, file.with_name("rgb.pt"))
    assert "in place of the earlier ones" in add_checkpoint("d3net", changed)
    assert checkpoint_digest("d3net") not in ("", digest)

    os.truncate(stored_file("d3net", "RgbdNet.pth"), 100_000)
    assert (checkpoint_digest("d3net"), missing_parts("d3net")) == ("", ["RgbdNet.pth"])


@pytest.mark.parametrize("name", ["best.pth", "RgbdNet.pth", "rgb-or-depth.pth"])
def test_d3nets_twin_parts_are_never_guessed(name, tmp_path):
    assert "fit both RgbNet.pth and DepthNet.pth" in refusal(saved(RGB, tmp_path / name))


def test_a_refusal_or_a_failed_write_leaves_the_earlier_weights(file, monkeypatch):
    add_checkpoint("d3net", saved(RGB, file))
    with pytest.raises(InputError, match="not finite"):
        add_checkpoint("d3net", saved(RGB | {LAST: torch.tensor([np.nan])}, file))

    def fill_the_disk(tensors, target, metadata):
        target.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(importer, "save_file", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        add_checkpoint("d3net", saved(RGB | {LAST: torch.ones(1)}, file))
    [kept] = (weights_folder() / "d3net").iterdir()
    torch.testing.assert_close(load_file(kept), RGB, rtol=0, atol=0)


@both_formats
@pytest.mark.parametrize(
    "content",
    [
        SMALL,
        prefixed("module."),
        prefixed("_orig_mod.module."),
        {name: torch.nn.Parameter(tensor) for name, tensor in SMALL.items()},
        {"state_dict": prefixed("module."), "epoch": 3, "loss": torch.tensor(0.1)},
        {"model": {"state_dict": SMALL}, "options": argparse.Namespace(rate=np.float32(0.1))},
    ],
)
def test_tensors_are_found_however_they_were_wrapped(content, options, file):
    torch.testing.assert_close(read_tensors(saved(content, file, **options)), SMALL)


def test_a_file_like_that_of_d3nets_trainer_is_read(file, monkeypatch):
    """The legacy format, with CUDA tensors, Adam's state, and scores in an array of NumPy 1."""
    moments = {"state": {0: {"step": 9, "exp_avg": torch.ones(2)}}, "param_groups": [{"lr": 1e-4}]}
    content = {"best_metric": np.array([0.04, 0.9]), "model": SMALL, "optimizer": moments}
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:1")
    written = saved(content, file, **LEGACY).read_bytes()
    assert b"cuda:1" in written
    assert b"numpy._core" in written
    file.write_bytes(written.replace(b"numpy._core", b"numpy.core"))
    torch.testing.assert_close(read_tensors(file), SMALL)


@both_formats
def test_pickled_code_is_refused_and_not_run(options, file, tmp_path):
    copy = tmp_path / "copy"

    class Copier:
        def __reduce__(self):
            return shutil.copyfile, (__file__, str(copy))

    saved({"model": RGB, "extra": Copier()}, file, **options)
    assert "pickled code (shutil.copyfile)" in refusal(file)
    assert not copy.exists()
    assert "pickled code (torch.nn." in refusal(saved(torch.nn.Linear(1, 1), file, **options))


@pytest.mark.parametrize("share", [0.03, 0.5, 0.9999])
@pytest.mark.parametrize("kind", ["zip", "legacy", "safetensors"])
def test_a_cut_off_download_is_refused(kind, share, file):
    if kind == "safetensors":
        whole = save(SMALL)
    else:
        whole = saved(SMALL, file, **(LEGACY if kind == "legacy" else {})).read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    assert "cut off" in refusal(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><title>Too large to scan for viruses</title>", "is a web page"),
        (b"\x89PNG\r\n\x1a\n", "neither a PyTorch checkpoint nor"),
        (pickle.dumps({"weights": [1, 2]}), "neither a PyTorch checkpoint nor"),
    ],
)
def test_what_is_no_checkpoint_is_refused(content, cause, file):
    file.write_bytes(content)
    assert cause in refusal(file)


@pytest.mark.parametrize(
    ("member", "cause"), [("D3Net/RgbNet.pth", "unpack it"), ("a/constants.pkl", "TorchScript")]
)
def test_other_archives_are_refused(member, cause, file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member, "content")
    assert cause in refusal(file)


def test_a_later_pickle_protocol_is_not_called_cut_off(file):
    assert "cannot be read safely" in refusal(saved(SMALL, file, pickle_protocol=4))


def test_an_absent_file_or_a_folder_is_refused(file):
    assert "cannot be read" in refusal(file)
    file.mkdir()
    assert "cannot be read" in refusal(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({name: RGB[name] for name in RGB if name != LAST}, f"d3net (missing: {LAST})"),
        (RGB | {"extra\n.bias": torch.ones(1)}, r"d3net (unexpected: extra\n.bias)"),
        (RGBD | {LAST: torch.ones(2, 3)}, f"d3net (of another shape: {LAST} is 2x3 instead of 1)"),
        (SMALL, "and 63 more; unexpected: a.weight, a.bias)"),
        (RGB | {LAST: torch.tensor([np.inf])}, f"{LAST} holds values that are not finite"),
        (RGB | {LAST: torch.tensor([1e300], dtype=torch.float64)}, "not finite"),
        (RGB | {LAST: torch.tensor([1])}, f"{LAST} is not a plain tensor"),
        (RGB | {LAST: torch.ones(1, device="meta")}, f"{LAST} is not a plain tensor"),
        (RGB | {f"module.{LAST}": torch.ones(1)}, "twice"),
        ([torch.ones(1)], "no named tensors"),
        ({"optimizer": SMALL}, "no named tensors"),
    ],
)
def test_tensors_that_do_not_fit_are_named(content, cause, file):
    assert cause in refusal(saved(content, file))


def test_another_methods_file_is_recognised(file):
    assert "the weights of d3net, not of mirv" in refusal(saved(RGB, file), "mirv")


def test_a_negative_variance_is_refused(file):
    weights = constant_weights(shapes_of("c2dfnet"), -1.0)
    assert "bn1.running_var holds a negative variance" in refusal(saved(weights, file), "c2dfnet")


@pytest.mark.slow
def test_tensors_that_only_training_uses_are_left_out(file):
    weights = constant_weights(shapes_of("c2dfnet"))
    extras = {
        "Res50_rgb.fc.bias": torch.ones(9),
        "Res50_rgb.bn1.num_batches_tracked": torch.ones(1),
    }
    assert importer.accept("c2dfnet", saved(weights | extras, file))[1].keys() == weights.keys()
