"""Content keys. A computed result is stored under a digest of all of its inputs.

When an input changes, so does the key, and the outdated result is no longer found.
"""

import hashlib
import json

import numpy as np


def key_of(*parts: object) -> str:
    """Returns the SHA-256 of these JSON values, in hexadecimal."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def key_of_pixels(array: np.ndarray) -> str:
    """Returns a key of the array's shape, type and values."""
    return key_of(array.shape, array.dtype.name, hashlib.sha256(array.tobytes()).hexdigest())
