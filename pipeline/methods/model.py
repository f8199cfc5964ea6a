"""A trained model: plain arrays and a card, stored without pickled code."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import safetensors.numpy

from pipeline.errors import InputError

_LANDMARKS = "_landmarks"


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model's arrays, its description, and the scenes that it has seen.

    `card` maps labels that people read to JSON values: what was learnt, from what, how well.
    `scenes` holds the fingerprint of every scene that was trained or tuned on. `landmarks`
    recognises crops of them, but may leave out the frames in `pipeline.overlap.nyu_frames`.
    `method` and `parameters` say what it was trained for, unless it is of release 0.2.0 or older.

    A network's weights are in `tensors`, and make the file safetensors in place of NumPy's NPZ.
    When such a model is loaded from a path they stay on disk, so it is cheap to hold and to pickle.
    """

    arrays: dict[str, np.ndarray]
    card: dict[str, Any] = field(default_factory=dict)
    scenes: tuple[str, ...] = ()
    landmarks: tuple[bytes, ...] = ()
    method: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    tensors: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def extension(self) -> str:
        return "safetensors" if self.tensors else "npz"

    def save(self, target: Path | IO[bytes]) -> None:
        from pipeline.overlap.landmarks import (
            join_landmarks,  # listing classifiers must not load OpenCV
        )

        if isinstance(target, Path):
            with target.open("wb") as stream:
                self.save(stream)
            return
        about: dict[str, Any] = {"card": self.card, "scenes": self.scenes}
        if self.method:
            about |= {"method": self.method, "parameters": self.parameters}
        landmarks = {_LANDMARKS: join_landmarks(self.landmarks)} if self.landmarks else {}
        if self.tensors:
            about["arrays"] = {name: array.tolist() for name, array in self.arrays.items()}
            tensors = {**self.tensors, **{k: rows.view(np.uint8) for k, rows in landmarks.items()}}
            target.write(safetensors.numpy.save(tensors, {"about": json.dumps(about)}))
        else:
            arrays = self.arrays | {"_about": np.array(json.dumps(about))} | landmarks
            np.savez_compressed(target, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, source: Path | IO[bytes]) -> "Model":
        from pipeline.overlap.landmarks import LANDMARK, split_landmarks

        tensors: Mapping[str, np.ndarray] = {}
        if _is_safetensors(source):
            about, tensors, rows = _read_safetensors(source)
            arrays = {name: np.array(value) for name, value in about["arrays"].items()}
        else:
            with np.load(source, allow_pickle=False) as stored:
                arrays = dict(stored)
            about, rows = json.loads(str(arrays.pop("_about"))), arrays.pop(_LANDMARKS, None)
        landmarks = () if rows is None else split_landmarks(rows.view(LANDMARK))
        purpose = about.get("method", ""), about.get("parameters", {})
        return cls(arrays, about["card"], tuple(about["scenes"]), landmarks, *purpose, tensors)


def read_model(file: Path) -> Model:
    """Loads a model that a user has trained, or raises InputError."""
    if not file.is_file():
        raise InputError(f"there is no model file {file}")
    found = file.stat()
    model = _read_once(file.absolute(), (found.st_ino, found.st_size, found.st_ctime_ns))
    if not (model and model.method):
        raise InputError(
            f"{file} is cut off, or is not a model that was trained here. "
            "A network's published checkpoint is added with ./run weights add"
        )
    return model


@lru_cache(maxsize=4)
def _read_once(file: Path, edition: tuple[int, ...]) -> Model | None:
    """`edition` only keys the cache, so that a file which was replaced is read anew."""
    try:
        return Model.load(file)
    except PermissionError:
        raise
    except Exception:  # Other files and damaged ones fail in almost any way.
        return None


class _StoredTensors(Mapping[str, np.ndarray]):
    """The tensors of a safetensors file, each read when it is asked for."""

    def __init__(self, file: Path, names: list[str]) -> None:
        self.file, self.names = file, dict.fromkeys(names)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.names:
            raise KeyError(name)
        with safetensors.safe_open(self.file, framework="numpy") as stored:
            return stored.get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def _is_safetensors(source: Path | IO[bytes]) -> bool:
    if isinstance(source, Path):
        with source.open("rb") as stream:
            return _is_safetensors(stream)
    start = source.read(9)
    source.seek(0)
    return start[4:] == b"\0\0\0\0{"  # the end of the header's length, and then its JSON


def _read_safetensors(
    source: Path | IO[bytes],
) -> tuple[dict[str, Any], Mapping[str, np.ndarray], np.ndarray | None]:
    """Returns the description, the weights and the landmarks. A damaged file raises ValueError."""
    try:
        if isinstance(source, Path):
            with safetensors.safe_open(source, framework="numpy") as stored:
                metadata, names = stored.metadata() or {}, stored.keys()
                rows = stored.get_tensor(_LANDMARKS) if _LANDMARKS in names else None
            weights = _StoredTensors(source.absolute(), [n for n in names if n != _LANDMARKS])
            return json.loads(metadata["about"]), weights, rows
        content = source.read()
        tensors = safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise ValueError(str(error)) from error
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return json.loads(header["__metadata__"]["about"]), tensors, tensors.pop(_LANDMARKS, None)
