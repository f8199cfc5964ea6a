"""The colour-name table of van de Weijer, Schmid and Verbeek (2007), which is not ours to ship."""

import hashlib
import logging
import os
from functools import lru_cache
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
from platformdirs import user_cache_path
from scipy.io import loadmat

from pipeline.errors import InputError

FILE_VARIABLE = "SALIENCY_COLOUR_NAMES"
SOURCE = (
    "https://raw.githubusercontent.com/jinglou/p2019-cns-sod/"
    "dc131fe6afa9af1a55ffc499e5f82acff86f09da/CNS/w2c.mat"
)
SHA256 = "97b1f0ecd0fbecd122de319eacf3b5e23293defb06c40aa37a0446fb11d9cf45"
_FILENAME = "w2c.mat"
_MOST_BYTES = 8_000_000
_PATIENCE_S = 10

logger = logging.getLogger(__name__)

# The table's columns, each with a typical RGB colour.
PROTOTYPES = {
    "black": (0, 0, 0),
    "blue": (0, 0, 1),
    "brown": (0.5, 0.4, 0.25),
    "grey": (0.5, 0.5, 0.5),
    "green": (0, 1, 0),
    "orange": (1, 0.8, 0),
    "pink": (1, 0.5, 1),
    "purple": (1, 0, 1),
    "red": (1, 0, 0),
    "white": (1, 1, 1),
    "yellow": (1, 1, 0),
}


def table_rows(rgb: np.ndarray) -> np.ndarray:
    """The row of the table for each 8-bit colour along the last axis."""
    return (rgb >> 3) @ np.array([1, 32, 1024])


def colour_name_table() -> np.ndarray:
    """32768x11 float64: the probability of each name for each colour.

    Looks at $SALIENCY_COLOUR_NAMES, $SALIENCY_WEIGHTS_DIR/w2c.mat and the user's cache, and only
    then uses the network. Any other table is refused, because it would give other maps.
    """
    if named := os.environ.get(FILE_VARIABLE):
        if not (file := Path(named).expanduser()).is_file():
            raise InputError(f"{FILE_VARIABLE} is {named}, which is not a file")
        return _load(file)
    folder = os.environ.get("SALIENCY_WEIGHTS_DIR")
    if folder and (file := Path(folder).expanduser() / _FILENAME).is_file():
        return _load(file)
    cached = user_cache_path("saliency-web", appauthor=False) / _FILENAME
    if not (cached.is_file() and _is_the_table(cached.read_bytes())):
        _download(cached)
    return _load(cached)


def _is_the_table(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


@lru_cache(maxsize=1)
def _load(file: Path) -> np.ndarray:
    if not _is_the_table(file.read_bytes()):
        raise InputError(f"{file} is not the colour-name table at {SOURCE}: its checksum differs")
    return loadmat(file)["w2c"]


def _download(target: Path) -> None:
    cause = "there is no connection"
    try:
        with urlopen(SOURCE, timeout=_PATIENCE_S) as response:
            content = response.read(_MOST_BYTES)
        if not _is_the_table(content):
            cause = "its checksum differs"
            raise OSError(cause)
        cause = f"{target.parent} cannot be written to"
        target.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that another worker never reads half a file.
        with TemporaryDirectory(dir=target.parent) as scratch:
            (whole := Path(scratch, _FILENAME)).write_bytes(content)
            whole.replace(target)
    except (OSError, HTTPException) as error:
        logger.warning("Could not download %s: %r", SOURCE, error)
        if isinstance(error, HTTPError):
            cause = f"the server answered {error.code}"
        raise InputError(
            f"the colour-name table of cns could not be downloaded ({cause}): go online, or set "
            f"{FILE_VARIABLE} to a copy of {SOURCE}"
        ) from error
