"""Stored files, named by the SHA-256 of their content: a name always means the same bytes."""

import hashlib
import io
import re

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.dispatch import Signal
from PIL import Image

from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png

NAME_LENGTH = 80
NAME = re.compile(r"[0-9a-f]{2}/[0-9a-f]{62}\.[a-z0-9]{1,11}")
# Sent with `name` before a file is stored, so that the clean-up of unused files leaves it alone.
wanted = Signal()


def store(content: bytes, extension: str) -> str:
    """Stores the bytes, unless they are stored already, and returns their name."""
    digest = hashlib.sha256(content).hexdigest()
    name = f"{digest[:2]}/{digest[2:]}.{extension}"
    wanted.send(None, name=name)
    if not default_storage.exists(name):
        default_storage.save(name, ContentFile(content))
    return name


def load(name: str) -> io.BytesIO:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} names no stored file.")
    with default_storage.open(name) as file:
        return io.BytesIO(file.read())


def store_picture(pixels: np.ndarray) -> str:
    return store(encode_png(pixels), "png")


def load_picture(name: str) -> np.ndarray:
    return np.array(Image.open(load(name), formats=("PNG", "JPEG")))


def load_mask(name: str) -> np.ndarray:
    """Returns a stored picture as a boolean array that is true wherever it is not black."""
    return load_picture(name) > 0


def store_array(array: np.ndarray) -> str:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, array=array)
    return store(buffer.getvalue(), "npz")


def load_array(name: str) -> np.ndarray:
    with np.load(load(name), allow_pickle=False) as stored:
        return stored["array"]
