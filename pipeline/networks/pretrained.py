"""Pretrained weights, by their publisher's name on the Hugging Face hub or from a folder."""

import os
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from pipeline.errors import InputError
from pipeline.networks.device import best_device

FOLDER_VARIABLE = "SALIENCY_WEIGHTS_DIR"
_PATIENCE_S = 10


def pretrained_file(name: str, filename: str = "model.safetensors") -> Path:
    """One file of the model `name`, such as "timm/inception_v3.tv_in1k".

    Looks for $SALIENCY_WEIGHTS_DIR/NAME/FILENAME, then among earlier downloads, and only then
    uses the network. Raises InputError if the file is nowhere to be had.
    """
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and (chosen := Path(folder).expanduser() / name / filename).is_file():
        return chosen
    if isinstance(downloaded := hub.try_to_load_from_cache(name, filename), str):
        return Path(downloaded)
    try:
        # Asked once first, because the download would retry an unreachable hub for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, filename), timeout=_PATIENCE_S)
        return Path(hub.hf_hub_download(name, filename))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower base.
        raise InputError(
            f"the weights of {name} could not be downloaded ({type(error).__name__}): go online, "
            f"or set {FOLDER_VARIABLE} to a folder that holds {name}/{filename}"
        ) from error


def timm_network(name: str, **options: Any) -> torch.nn.Module:
    """The timm model `name` with its weights, ready for inference on the best device."""
    weights = pretrained_file(name)
    network = timm.create_model(name.removeprefix("timm/"), **options)
    # timm's own loader passes over missing tensors in some models, and leaves them untrained.
    try:
        missing, _ = network.load_state_dict(load_file(weights), strict=False)
    except (SafetensorError, RuntimeError) as error:
        raise _wrong_file(weights, name) from error
    if missing:
        raise _wrong_file(weights, name)
    return network.eval().requires_grad_(False).to(best_device())


def transformers_network(name: str, model_class: Any, config: Any) -> Any:
    """As `timm_network`. With `config` given, someone who is offline has one file to bring."""
    from transformers.utils import logging  # here, so that timm's users do not load it

    weights = pretrained_file(name)
    logging.disable_progress_bar()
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
