"""Reads the tensors in a checkpoint file, without running any code that it holds."""

import pickle
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from pipeline.errors import InputError

_WRAPPERS = ("state_dict", "model_state_dict", "model", "net")
# What DataParallel and torch.compile put before every name.
_PREFIX = re.compile(r"^(module\.|_orig_mod\.)+")
# What trainers save beside the weights. D3Net's keeps its best scores in a NumPy array.
_NOTES = (
    "argparse.Namespace",
    "numpy.dtype",
    "numpy.ndarray",
    "numpy.core.multiarray._reconstruct",
    "numpy.core.multiarray.scalar",
    "numpy._core.multiarray._reconstruct",
    "numpy._core.multiarray.scalar",
)
_LEGACY_START = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)
_CUT_OFF = "the file is cut off or damaged: download it again"


class _Skipped:
    """Stands in for a trainer's note, so that not even NumPy is called with the file's data."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def read_tensors(file: Path) -> dict[str, Tensor]:
    """The model's tensors by name, on the CPU, from safetensors or either of torch's formats."""
    content = _load(file)
    while isinstance(content, dict) and (inner := _wrapped_in(content)):
        content = inner
    entries = content if isinstance(content, dict) else {}
    tensors = {str(name): value for name, value in entries.items() if isinstance(value, Tensor)}
    if not tensors:
        raise InputError(
            f"the file holds no named tensors, at its top or under any of {', '.join(_WRAPPERS)}"
        )
    bare = {_PREFIX.sub("", name): tensor for name, tensor in tensors.items()}
    if len(bare) < len(tensors):
        raise InputError('the file holds some tensors twice, with and without "module."')
    return bare


def _wrapped_in(content: dict[Any, Any]) -> dict[Any, Any] | None:
    # Popped, so that a dictionary which holds itself is not opened for ever.
    return next((content.pop(k) for k in _WRAPPERS if isinstance(content.get(k), dict)), None)


def _load(file: Path) -> object:
    """Loads the file by the format of its first bytes, since a failed download keeps its name."""
    with file.open("rb") as stream:
        start = stream.read(512)
    if not start:
        raise InputError("the file is empty: download it again")
    if start.startswith(b"PK\x03\x04"):
        _refuse_other_archives(file)
        return _unpickle(file)
    if re.match(rb'(?s).{4}\0{4}\{\s*"', start):  # the header's length, then its JSON
        try:
            return load_file(file)
        except SafetensorError as error:
            raise InputError(_CUT_OFF) from error
    if start.startswith(_LEGACY_START):
        return _unpickle(file)
    if re.search(rb"(?i)<(!doctype|html|head|body)", start):
        raise InputError(
            "the file is a web page, not a checkpoint: open the link in a browser and download "
            "from there"
        )
    raise InputError("the file is neither a PyTorch checkpoint nor a safetensors file")


def _refuse_other_archives(file: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(_CUT_OFF) from error
    if any(name.endswith("/constants.pkl") for name in names):
        raise InputError("the file is a TorchScript program, and only plain tensors are loaded")
    if not any(name.endswith("/data.pkl") for name in names):
        raise InputError("the file is a ZIP archive: unpack it, and add the checkpoints inside")


def _unpickle(file: Path) -> object:
    skipping = torch.serialization.safe_globals([(_Skipped, name) for name in _NOTES])
    try:
        with file.open("rb") as stream, skipping, warnings.catch_warnings(action="ignore"):
            # Latin-1 takes any bytes, as files from Python 2 need.
            return torch.load(stream, map_location="cpu", weights_only=True, encoding="latin1")
    except Exception as error:  # Damage surfaces as almost any kind of error.
        if code := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(
                f"the file holds pickled code ({code[1]}), which is never run: "
                "it must hold tensors only, as a saved state_dict() does"
            ) from error
        if "Unsupported operand" in str(error):
            raise InputError(
                "the file is damaged, or pickled in a way that cannot be read safely"
            ) from error
        raise InputError(_CUT_OFF) from error
