"""The trained weights that the administrator adds, for methods that cannot fetch their own.

Each part of a method is one safetensors file, whose header carries the digest of its tensors.
This module reads those headers without torch. `networks.importer` adds the files.
"""

import hashlib
from functools import lru_cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from pipeline.data_folder import site_data_folder

# The files that each method needs, under the names that its authors gave them.
PARTS = {
    "d3net": ("RgbNet.pth", "RgbdNet.pth", "DepthNet.pth"),
    "bianet": ("BiANet_vgg16.pth",),
    "c2dfnet": ("best_epoch.pth",),
    "mirv": ("Model_50_gen.pth",),
}


def weights_folder() -> Path:
    """Returns the folder, within the site's data folder, that holds the checkpoints."""
    return site_data_folder() / "weights"


def stored_file(method_name: str, part: str) -> Path:
    """Returns the path at which one part of a method's checkpoint is stored."""
    return (weights_folder() / method_name / part).with_suffix(".safetensors")


def checkpoint_digest(method_name: str) -> str:
    """64 hex digits that change with any stored tensor; "" until the method has all its parts."""
    digests = [part_digest(method_name, part) for part in PARTS.get(method_name, ())]
    if not digests or not all(digests):
        return ""
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def missing_parts(method_name: str) -> list[str]:
    """The authors' names for the files still to be added. A damaged copy counts as missing."""
    return [part for part in PARTS.get(method_name, ()) if not part_digest(method_name, part)]


def part_digest(method_name: str, part: str) -> str:
    """Returns the digest in a stored part's header, or "" if it is missing or damaged."""
    path = stored_file(method_name, part)
    try:
        found = path.stat()
        return _digest_in(path, (found.st_ino, found.st_size, found.st_ctime_ns))
    except (OSError, SafetensorError):
        return ""


@lru_cache(maxsize=32)
def _digest_in(path: Path, edition: tuple[int, ...]) -> str:
    """`edition` only keys the cache, so that a file which another process replaced is read anew."""
    with safe_open(path, framework="numpy") as stored:
        return (stored.metadata() or {}).get("digest", "")
