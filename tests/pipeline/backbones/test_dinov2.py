import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file

from pipeline.backbones import dinov2, pretrained
from pipeline.errors import InputError
from pipeline.scene_types import CLASSIFIERS
from tests.pipeline.box_rooms import noise
from tests.pipeline.dinov2_stand_in import require_weights


@pytest.fixture
def weights_file(tmp_path, monkeypatch):
    """Where the user's own copy would be. The network is loaded anew."""
    monkeypatch.setenv(pretrained.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(dinov2, "network", dinov2.network.__wrapped__)
    (tmp_path / dinov2.SMALL).mkdir(parents=True)
    return tmp_path / dinov2.SMALL / "model.safetensors"


def timm_dinov2():
    """The same weights in timm's implementation, which shares no code with transformers'."""
    tensors = load_file(pretrained.pretrained_file(dinov2.SMALL))
    renamed = {
        "embeddings.patch_embeddings.projection": "patch_embed.proj",
        "embeddings.position_embeddings": "pos_embed",
        "embeddings.": "",
        "encoder.layer": "blocks",
        "attention.output.dense": "attn.proj",
        "attention.attention.query": "attn.qkv",
        "layer_scale": "ls",
        "lambda1": "gamma",
        "layernorm": "norm",
    }
    state = {}
    for name, tensor in tensors.items():
        if "query" in name:
            parts = ("query", "key", "value")
            tensor = torch.cat([tensors[name.replace("query", part)] for part in parts])
        for old, new in renamed.items():
            name = name.replace(old, new)
        state[name] = tensor
    network = timm.create_model("vit_small_patch14_dinov2")
    assert not network.load_state_dict(state, strict=False).missing_keys
    return network.eval()


@pytest.mark.slow
def test_features_agree_with_timm():
    require_weights(dinov2.SMALL)
    rgb = dinov2.resized(noise((20, 20)), (518, 518))
    pixels = (
        torch.tensor(rgb) / 255 - torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN)
    ) / torch.tensor(timm.data.IMAGENET_DEFAULT_STD)
    with torch.inference_mode():
        last, ninth = timm_dinov2().forward_intermediates(
            pixels.permute(2, 0, 1)[None], [8], norm=True
        )
    token, patches = dinov2.describe(rgb, (37, 37), (9, 12), dinov2.SMALL)
    np.testing.assert_allclose(token[384:], last[0, 0], atol=0.02)
    np.testing.assert_allclose(patches[..., :384], ninth[0][0].permute(1, 2, 0), atol=0.02)
    np.testing.assert_allclose(patches[..., 384:], last[0, 1:].reshape(37, 37, -1), atol=0.02)


@pytest.mark.parametrize(
    ("shape", "grid"),
    [((480, 640), (24, 32)), ((1920, 1440), (32, 24)), ((1, 1), (28, 27)), ((1, 9000), (1, 768))],
)
def test_the_grid_keeps_proportions_and_its_number_of_patches(shape, grid):
    assert dinov2.patch_grid(shape, 768) == grid


def test_one_file_in_a_folder_is_enough(request):
    require_weights(dinov2.SMALL)
    expected, _ = dinov2.describe(noise((28, 28)), (2, 2), name=dinov2.SMALL)
    original = pretrained.pretrained_file(dinov2.SMALL)
    request.getfixturevalue("weights_file").symlink_to(original)
    np.testing.assert_allclose(
        dinov2.describe(noise((28, 28)), (2, 2), name=dinov2.SMALL)[0], expected, atol=1e-4
    )


def test_a_cut_off_file_and_missing_tensors_are_refused(weights_file):
    weights_file.write_bytes(b"cut off")
    with pytest.raises(InputError, match="does not hold the weights of facebook/dinov2-small"):
        dinov2.network(dinov2.SMALL)
    save_file({"layernorm.weight": torch.ones(384)}, weights_file)
    with pytest.raises(InputError, match="does not hold the weights"):
        dinov2.network(dinov2.SMALL)


@pytest.mark.usefixtures("weights_file")
def test_offline_without_weights_the_classifier_says_what_to_do(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(pretrained.hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(pretrained.hub, "get_hf_file_metadata", offline)
    assert CLASSIFIERS["dinov2"].weights == (dinov2.SMALL,)
    advice = "go online, free some disk space, or set SALIENCY_WEIGHTS_DIR"
    with pytest.raises(InputError, match=advice):
        CLASSIFIERS["dinov2"].describe(noise((30, 40)))
