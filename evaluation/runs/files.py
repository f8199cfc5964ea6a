"""Loads and stores the files of runs: saliency maps and trained models."""

import io
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from annotation.core import blobs
from annotation.models import Scene
from pipeline.methods.model import Model
from pipeline.metrics.levels import count_values, is_binary


def load_map(picture: str, scene: Scene) -> np.ndarray:
    """Returns the map resized to its scene, since an uploaded one may differ in size.

    A binary map stays binary.
    """
    grey = blobs.load_picture(picture)
    if grey.max() == 1:  # would look black
        grey = grey.astype(np.uint8) * 255
    if grey.shape == (scene.height, scene.width):
        return grey
    how = cv2.INTER_NEAREST_EXACT if is_binary(count_values(grey)) else cv2.INTER_LINEAR
    return cv2.resize(grey, (scene.width, scene.height), interpolation=how)


def store_model(model: Model) -> str:
    """Stores the model and returns the name of its file."""
    buffer = io.BytesIO()
    model.save(buffer)
    return blobs.store(buffer.getvalue(), model.extension)


@lru_cache(maxsize=10)
def load_model(file: str) -> Model:
    return Model.load(blobs.load(file))


def load_network(file: str, copies: Path) -> Model:
    """Returns a network's model, whose weights stay on disk in the folder `copies`.

    They are too large to be sent to the method's process with each scene.
    """
    copy = copies / Path(file).name
    if not copy.exists():
        copy.write_bytes(blobs.load(file).getbuffer())
    return Model.load(copy)
