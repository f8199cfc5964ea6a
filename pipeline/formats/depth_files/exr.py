"""Reads depth from OpenEXR files, as renderers write them."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.pictures import read_bytes, require_few_pixels
from pipeline.formats.problems import parsing
from pipeline.formats.stored import StoredArray

SIGNATURES = (b"v/1\x01",)
# In order of preference: a render's depth pass, the format's own name, a grey picture.
DEPTH_CHANNELS = (r"(.*\.)?depth(\.[zvy])?", "z", "[yv]")


def read(path: Path) -> StoredArray:
    import OpenEXR

    data = read_bytes(path)
    # The library prints a warning for a part that it cannot read, and leaves that part out.
    with parsing("EXR"), redirect_stdout(io.StringIO()):
        # The library reads every channel of every part.
        headers = OpenEXR.File(io.BytesIO(data), header_only=True)
        for part in headers.parts:
            low, high = (corner.astype(int) for corner in part.header["dataWindow"])
            require_few_pixels((*(high - low + 1), len(part.header["channels"])))
        file = OpenEXR.File(io.BytesIO(data), separate_channels=True)
        channels = {
            name: channel.pixels for part in file.parts for name, channel in part.channels.items()
        }
    if not channels or len(file.parts) < len(headers.parts):
        raise InputError("the EXR file is truncated or damaged")
    return StoredArray(_depth_of(channels))


def _depth_of(channels: dict[str, np.ndarray]) -> np.ndarray:
    for pattern in (*DEPTH_CHANNELS, ".*"):
        if len(found := [name for name in channels if re.fullmatch(pattern, name, re.I)]) == 1:
            return channels[found[0]]
    if {*"RGB"} <= channels.keys():
        return np.dstack([channels[name] for name in "RGB"])
    raise InputError(f"any of the channels {some_of([*channels])} could be the depth: call one Z")
