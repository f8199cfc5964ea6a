import hashlib
from types import SimpleNamespace

import huggingface_hub as hub
import pytest
import torch

from pipeline.backbones.device import best_device
from pipeline.backbones.pretrained import FOLDER_VARIABLE, PINS, Pin, pretrained_file
from pipeline.errors import InputError
from pipeline.methods.registry import METHODS
from pipeline.scene_types import CLASSIFIERS

NAME = "timm/test_resnet.r160_in1k"
PINNED, LATER = "a" * 40, "b" * 40


def pin_of(content):
    return Pin(hashlib.sha256(content).hexdigest(), PINNED)


@pytest.fixture
def weights_file(tmp_path, monkeypatch):
    """Where the user's folder would hold the weights, on a machine that is offline."""
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setitem(PINS, NAME, pin_of(b"published"))
    (tmp_path / NAME).mkdir(parents=True)
    return tmp_path / NAME / "model.safetensors"


def test_weights_come_from_the_chosen_folder(weights_file):
    weights_file.write_bytes(b"published")
    assert pretrained_file(NAME) == weights_file


def test_offline_the_error_says_where_to_put_the_weights(weights_file):
    with pytest.raises(InputError, match=f"{FOLDER_VARIABLE} to a folder that holds {NAME}/model"):
        pretrained_file(NAME)


def test_a_cut_off_file_is_refused(weights_file):
    weights_file.write_bytes(b"cut off")
    with pytest.raises(InputError, match="does not hold the weights"):
        pretrained_file(NAME)


def test_weights_of_the_right_size_but_other_values_are_refused(weights_file):
    weights_file.write_bytes(b"retrained")
    with pytest.raises(InputError, match=f"checksum is .*, not {PINS[NAME].sha256}.* {PINNED}"):
        pretrained_file(NAME)


def test_of_earlier_downloads_only_the_pinned_weights_are_used(weights_file, tmp_path):
    def download(commit, content):
        (model / "snapshots" / commit).mkdir(parents=True, exist_ok=True)
        (model / "snapshots" / commit / "model.safetensors").write_bytes(content)

    model = tmp_path / "downloads" / "models--timm--test_resnet.r160_in1k"
    (model / "refs").mkdir(parents=True)
    (model / "refs" / "main").write_text(LATER)
    download(LATER, b"published")
    assert pretrained_file(NAME).parent.name == LATER
    download(LATER, b"retrained")
    with pytest.raises(InputError, match="could not be downloaded: go online"):
        pretrained_file(NAME)
    download(PINNED, b"published")
    assert pretrained_file(NAME).parent.name == PINNED


def test_a_download_is_of_the_pinned_weights_or_is_refused(weights_file, tmp_path, monkeypatch):
    def download(name, filename, revision):
        (tmp_path / revision).write_bytes(served[revision])
        return tmp_path / revision

    def metadata(url, timeout):
        return SimpleNamespace(etag=pin_of(served["main"]).sha256)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "get_hf_file_metadata", metadata)
    served = {"main": b"published"}
    assert pretrained_file(NAME).read_bytes() == b"published"
    served = {"main": b"retrained", PINNED: b"published"}
    assert pretrained_file(NAME).read_bytes() == b"published"
    served = {"main": b"retrained", PINNED: b"retrained"}
    with pytest.raises(InputError, match="checksum"):
        pretrained_file(NAME)


def test_every_network_that_a_method_names_is_pinned():
    users = [*METHODS.values(), *CLASSIFIERS.values()]
    # The colour-name table has a checksum of its own.
    assert {name for user in users for name in user.weights} - set(PINS) == {"w2c.mat"}
    assert {method.network.backbone for method in METHODS.values() if method.network} < set(PINS)


@pytest.mark.parametrize(("has_cuda", "device"), [(True, "cuda"), (False, "cpu")])
def test_cuda_is_used_where_there_is_one(monkeypatch, has_cuda, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert best_device().type == device


def test_cuda_computes_in_full_precision_and_repeatably(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    cudnn = torch.backends.cudnn
    with cudnn.flags(enabled=True, benchmark=True, deterministic=False, allow_tf32=True):
        best_device()
        assert (cudnn.benchmark, cudnn.deterministic, cudnn.allow_tf32) == (False, True, False)
