import huggingface_hub as hub
import pytest
import timm
import torch
from safetensors.torch import save_file

from pipeline.errors import InputError
from pipeline.networks.device import best_device
from pipeline.networks.pretrained import FOLDER_VARIABLE, timm_network

NAME = "timm/test_resnet.r160_in1k"


@pytest.fixture
def weights_file(tmp_path, monkeypatch):
    """Where the user's folder would hold the weights, on a machine that is offline."""
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / NAME).mkdir(parents=True)
    return tmp_path / NAME / "model.safetensors"


def test_weights_come_from_the_chosen_folder(weights_file):
    saved = timm.create_model("test_resnet").state_dict()
    save_file(saved, weights_file)
    network = timm_network(NAME)
    assert not network.training
    assert all(torch.equal(saved[key], value.cpu()) for key, value in network.state_dict().items())


def test_offline_the_error_says_where_to_put_the_weights(weights_file):
    with pytest.raises(InputError, match=f"{FOLDER_VARIABLE} to a folder that holds {NAME}/model"):
        timm_network(NAME)


def test_a_cut_off_file_is_refused(weights_file):
    weights_file.write_bytes(b"cut off")
    with pytest.raises(InputError, match="does not hold the weights"):
        timm_network(NAME)


@pytest.mark.parametrize("options", [{}, {"features_only": True}])
def test_other_tensors_never_leave_a_network_untrained(weights_file, options):
    save_file({"other": torch.zeros(3)}, weights_file)
    with pytest.raises(InputError, match="does not hold the weights"):
        timm_network(NAME, **options)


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
