"""Keys name derived things by all that they came from."""

import hashlib
import json

import numpy as np


def key_of(*parts: object) -> str:
    """A digest of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def key_of_pixels(array: np.ndarray) -> str:
    return key_of(array.shape, array.dtype.name, hashlib.sha256(array.tobytes()).hexdigest())
