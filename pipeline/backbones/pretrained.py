"""Pretrained weights, by their publisher's name on the Hugging Face hub or from a folder.

Each is pinned by its checksum, because our models were fitted to these weights and no others.
"""

import hashlib
import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub as hub

from pipeline.backbones.device import best_device
from pipeline.errors import InputError

FOLDER_VARIABLE = "SALIENCY_WEIGHTS_DIR"
_FILENAME = "model.safetensors"
_PATIENCE_S = 10

logger = logging.getLogger(__name__)


class Pin(NamedTuple):
    """The checksum of a model's weights, and a commit on the hub that holds them."""

    sha256: str
    revision: str


PINS = {
    "facebook/dinov2-base": Pin(
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    ),
    "facebook/dinov2-small": Pin(
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ),
    "facebook/sam2.1-hiera-tiny": Pin(
        "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        "de431c4043854a71d8101e17995dfe596bf101a5",
    ),
    "timm/inception_v3.tv_in1k": Pin(
        "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    ),
    "timm/resnet50.tv_in1k": Pin(
        "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
        "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    ),
    "timm/vgg16.tv_in1k": Pin(
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    ),
}


def pretrained_file(name: str) -> Path:
    """The weights of one of PINS, such as "timm/inception_v3.tv_in1k".

    Looks for $SALIENCY_WEIGHTS_DIR/NAME/model.safetensors, then among earlier downloads, and only
    then uses the network. Raises InputError if the file is nowhere to be had, or is another one.
    """
    pin, folder = PINS[name], os.environ.get(FOLDER_VARIABLE)
    if folder and (chosen := Path(folder).expanduser() / name / _FILENAME).is_file():
        return _checked(chosen, name)
    for revision in (pin.revision, "main"):
        downloaded = hub.try_to_load_from_cache(name, _FILENAME, revision=revision)
        if isinstance(downloaded, str) and _sha256(Path(downloaded)) == pin.sha256:
            return Path(downloaded)
    return _checked(_download(name), name)


def _download(name: str) -> Path:
    pin = PINS[name]
    try:
        # Asked once first, because the download would retry an unreachable hub for half a minute.
        latest = hub.get_hf_file_metadata(hub.hf_hub_url(name, _FILENAME), timeout=_PATIENCE_S)
        # A mirror may serve only the main branch. The hub's ETag of a large file is its SHA-256.
        revision = "main" if latest.etag == pin.sha256 else pin.revision
        return Path(hub.hf_hub_download(name, _FILENAME, revision=revision))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower base.
        logger.warning("Could not download %s: %r", name, error)
        raise InputError(
            f"the weights of {name} could not be downloaded: go online, free some disk space, "
            f"or set {FOLDER_VARIABLE} to a folder that holds {name}/{_FILENAME} "
            f"of revision {pin.revision}"
        ) from error


def _checked(weights: Path, name: str) -> Path:
    pin = PINS[name]
    if (found := _sha256(weights)) != pin.sha256:
        raise InputError(
            f"{weights} does not hold the weights of {name}: its SHA-256 checksum is {found}, "
            f"not {pin.sha256}. Replace it with {_FILENAME} of revision {pin.revision}"
        )
    return weights


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def transformers_network(name: str, model_class: Any, config: Any) -> Any:
    """The transformers model `name` with its weights, ready for inference on the best device.

    With `config` given, someone who is offline has one file to bring.
    """
    from transformers.utils import logging as output  # slow to load, and few need it

    weights = pretrained_file(name)
    output.disable_progress_bar()
    try:
        network, loading = model_class.from_pretrained(
            weights.parent, config=config, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # A cut-off file and tensors of other sizes fail differently.
        raise _wrong_file(weights, name) from error
    if loading["missing_keys"]:  # They would be left random.
        raise _wrong_file(weights, name)
    return network.eval().requires_grad_(False).to(best_device())


def _wrong_file(weights: Path, name: str) -> InputError:
    return InputError(f"{weights} does not hold the weights of {name}")
