"""The trained weights that the administrator adds, for methods that cannot fetch their own.

Each part of a method is one safetensors file, whose header carries the digest of its tensors.
Only `add_checkpoint` loads torch.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors import SafetensorError, safe_open

from pipeline.data_folder import site_data_folder
from pipeline.errors import InputError
from pipeline.formats.problems import blaming

# The files that each method needs, under the names that its authors gave them.
PARTS = {
    "d3net": ("RgbNet.pth", "RgbdNet.pth", "DepthNet.pth"),
    "bianet": ("BiANet_vgg16.pth",),
    "c2dfnet": ("best_epoch.pth",),
    "mirv": ("Model_50_gen.pth",),
}
# Gives a free path on a target's disk, and removes what is left there afterwards.
DraftMaker = Callable[[Path], AbstractContextManager[Path]]


def weights_folder() -> Path:
    return site_data_folder() / "weights"


def stored_file(method_name: str, part: str) -> Path:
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
    from pipeline.methods.networks.intake import accept, store

    with blaming(file, file.parent):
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


def part_digest(method_name: str, part: str) -> str:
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
