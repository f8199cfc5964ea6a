"""Stored files, named by their content: a name always means the same bytes."""

import hashlib
import io

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image

from pipeline.formats.pictures import encode_png

NAME_LENGTH = 80


def store(content: bytes, extension: str) -> str:
    digest = hashlib.sha256(content).hexdigest()
    name = f"{digest[:2]}/{digest[2:]}.{extension}"
    if not default_storage.exists(name):
        default_storage.save(name, ContentFile(content))
    return name


def load(name: str) -> io.BytesIO:
    with default_storage.open(name) as file:
        return io.BytesIO(file.read())


def store_picture(pixels: np.ndarray) -> str:
    return store(encode_png(pixels), "png")


def load_picture(name: str) -> np.ndarray:
    return np.array(Image.open(load(name)))


def load_mask(name: str) -> np.ndarray:
    return load_picture(name) > 0


def store_array(array: np.ndarray) -> str:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, array=array)
    return store(buffer.getvalue(), "npz")


def load_array(name: str) -> np.ndarray:
    with np.load(load(name), allow_pickle=False) as stored:
        return stored["array"]
