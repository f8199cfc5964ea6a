"""Adds a checkpoint: checks that a file's tensors fit the network, and stores those that it uses.

This module loads torch. `pipeline.methods.checkpoints` reads what is stored, and does not.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.problems import file_errors
from pipeline.methods.checkpoints import (
    PARTS,
    missing_parts,
    part_digest,
    stored_file,
    weights_folder,
)
from pipeline.methods.networks.inference import blank_network, code_of, of_parts
from pipeline.methods.networks.tensor_files import read_tensors

Tensors = dict[str, Tensor]
# Yields a temporary path on the target's disk, and removes whatever is left there afterwards.
DraftMaker = Callable[[Path], AbstractContextManager[Path]]

# D3Net's colour and depth networks have the same layers: only a file's name tells them apart.
_SIGNS_IN_NAME = {"RgbNet.pth": r"rgb(?!d)", "DepthNet.pth": r"depth"}


@dataclass(frozen=True)
class _Fit:
    """How a file's tensors compare with those of one part."""

    part: str
    missing: list[str]
    unexpected: list[str]
    misshapen: list[str]

    @property
    def faults(self) -> int:
        return len(self.missing) + len(self.unexpected) + len(self.misshapen)

    def __str__(self) -> str:
        kinds = (
            ("missing", self.missing),
            ("unexpected", self.unexpected),
            ("of another shape", self.misshapen),
        )
        return "; ".join(f"{kind}: {some_of(names, most=3)}" for kind, names in kinds if names)


@contextmanager
def _temporary_draft(target: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=target.parent) as folder:
        yield Path(folder, target.name)


def add_checkpoint(method_name: str, file: Path, draft_of: DraftMaker = _temporary_draft) -> str:
    """Stores the tensors in `file`, and says what was stored and what is still missing.

    A file that does not fit raises InputError and changes nothing. Keep the name that the file
    came with: messages give it, and nothing else tells two of D3Net's parts apart.
    """
    if method_name not in PARTS:
        raise InputError(f"{method_name!r} takes no checkpoint; these do: {', '.join(PARTS)}")
    with file_errors(file, file.parent):
        part, tensors = accept(method_name, file)
    earlier = part_digest(method_name, part)
    store(tensors, stored_file(method_name, part), draft_of)
    stored = f"Stored {len(tensors)} tensors as {method_name}'s {Path(part).stem}"
    if earlier:
        is_same = earlier == part_digest(method_name, part)
        stored += ", the same as before" if is_same else ", in place of the earlier ones"
    if missing := missing_parts(method_name):
        return f"{stored}; it still needs {' and '.join(missing)}."
    return f"{stored}; it is ready to run."


def accept(method_name: str, file: Path) -> tuple[str, Tensors]:
    """Returns the part that `file` is and the float32 tensors to keep, or raises InputError."""
    tensors = read_tensors(file)
    if of_parts(tensors):
        raise InputError(
            "this model was trained here, and must not pass for the authors': "
            "give it to ./run predict --model"
        )
    fits = _fits(method_name, tensors)
    parts = [fit.part for fit in fits if not fit.faults]
    if not parts:
        for other in PARTS:
            if any(not fit.faults for fit in _fits(other, tensors)):
                raise InputError(f"these are the weights of {other}, not of {method_name}")
        closest = min(fits, key=lambda fit: fit.faults)
        raise InputError(f"the tensors do not fit {method_name} ({closest})")
    part = parts[0] if len(parts) == 1 else _named_part(parts, file)
    return part, {name: _checked(name, tensors[name]) for name in _shapes(method_name, part)}


def store(tensors: Tensors, target: Path, draft_of: DraftMaker) -> None:
    """Writes the tensors atomically: even after a crash, the file is the old one or the new one."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.numpy().data)
    # The data folder is private, also when this is the first thing that it holds.
    weights_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(target) as whole:
        try:
            save_file(tensors, whole, metadata={"digest": digest.hexdigest()})
        except SafetensorError as error:
            raise InputError(f"{target} could not be written ({error})") from error
        with whole.open("r+b") as written:
            os.fsync(written)
        whole.replace(target)


@cache
def _shapes(method_name: str, part: str) -> dict[str, torch.Size]:
    return {name: x.shape for name, x in blank_network(method_name, part).state_dict().items()}


def _fits(method_name: str, tensors: Tensors) -> list[_Fit]:
    unused = (*code_of(method_name).UNUSED, "*.num_batches_tracked")
    used = [name for name in tensors if not any(fnmatchcase(name, each) for each in unused)]
    fits = []
    for part in PARTS[method_name]:
        shapes = _shapes(method_name, part)
        missing = [name for name in shapes if name not in tensors]
        # Names come from the file, and the message must stay one short line.
        unexpected = [ascii(name[:80])[1:-1] for name in used if name not in shapes]
        misshapen = [
            f"{name} is {_written(tensors[name].shape)} instead of {_written(shape)}"
            for name, shape in shapes.items()
            if name in tensors and tensors[name].shape != shape
        ]
        fits.append(_Fit(part, missing, unexpected, misshapen))
    return fits


def _written(shape: torch.Size) -> str:
    return "x".join(map(str, shape)) or "one number"


def _named_part(parts: list[str], file: Path) -> str:
    named = [part for part in parts if re.search(_SIGNS_IN_NAME[part], file.stem.casefold())]
    if len(named) != 1:
        raise InputError(
            f"the tensors fit both {' and '.join(parts)}, and the file's name does not say which "
            "it is: give it the name that the authors gave it"
        )
    return named[0]


def _checked(name: str, tensor: Tensor) -> Tensor:
    if tensor.is_meta or tensor.layout != torch.strided or not tensor.is_floating_point():
        raise InputError(f"{name} is not a plain tensor of floating-point numbers")
    # A copy, since safetensors refuses tensors that share memory.
    values = tensor.detach().to(torch.float32, copy=True, memory_format=torch.contiguous_format)
    if not values.isfinite().all():
        raise InputError(f"{name} holds values that are not finite")
    if name.endswith(".running_var") and values.min() < 0:
        raise InputError(f"{name} holds a negative variance")
    return values
