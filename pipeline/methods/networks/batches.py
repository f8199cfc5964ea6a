"""The training scenes, read from their samples one batch at a time."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from pipeline.errors import InputError
from pipeline.methods.networks.layers import shrunk
from pipeline.methods.networks.learner import Learner
from pipeline.methods.networks.pictures import Sample

Inputs = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Batches:
    """Gives the backbones' features and the masks of some scenes, which are named by their index.

    Frozen backbones see each scene once. Their features are kept in `cache`, in half precision,
    under a digest of the scene and of `purpose`.
    """

    def __init__(
        self,
        learner: Learner,
        inputs: Inputs,
        samples: Sequence[Sample],
        side: int,
        cache: Path,
        purpose: str,
    ) -> None:
        self.learner, self.inputs, self.samples = learner, inputs, samples
        self.side, self.cache = side, cache
        self.device = next(learner.parameters()).device
        self.digests: list[str] = []
        for sample in samples:
            digest = hashlib.sha256(f"{purpose} {side}".encode())
            for picture in sample:
                digest.update(picture.tobytes())
            self.digests.append(digest.hexdigest())

    def read(
        self, scenes: Sequence[int], random: np.random.Generator | None = None
    ) -> tuple[list[Tensor], Tensor]:
        """Returns the features and the masks. With `random`, they may be mirrored and rescaled."""
        samples = [self.samples[scene] for scene in scenes]
        truth = self._batch([sample.truth[None] / np.float32(255) for sample in samples])
        mirrored = random.random(len(scenes)) < 0.5 if random else np.zeros(len(scenes), bool)
        if self.learner.is_frozen:
            levels = zip(*map(self._cached, scenes), strict=True)
            features = [_mirror(torch.cat(level).to(self.device), mirrored) for level in levels]
            return features, shrunk(_mirror(truth, mirrored), self.side)
        scale = random.choice(self.learner.scales) if random else 1
        side = 32 * round(self.side * scale / 32)
        squares = *self._fed(samples), truth
        rgb, depth, truth = (shrunk(_mirror(x, mirrored), side) for x in squares)
        return self.learner.encode(rgb, depth), truth

    def uncached(self) -> list[int]:
        """The scenes whose features are still to be computed."""
        scenes = range(len(self.samples)) if self.learner.is_frozen else ()
        return [scene for scene in scenes if not self._file(scene).exists()]

    def store(self, scene: int) -> None:
        """Computes a scene's features and adds them to the cache."""
        with torch.no_grad():
            fed = (shrunk(x, self.side) for x in self._fed([self.samples[scene]]))
            features = self.learner.encode(*map(_channels_last, fed))
        halves = {f"{n:02}": x.half().contiguous().cpu() for n, x in enumerate(features)}
        self.cache.mkdir(parents=True, exist_ok=True)
        draft = self._file(scene).with_suffix(".part")
        draft.write_bytes(save(halves))
        draft.replace(self._file(scene))

    def require_space(self, stored: int) -> None:
        """Raises InputError unless the other scenes' features fit beside those of `stored`."""
        needed = len(self.uncached()) * self._file(stored).stat().st_size
        if needed > (free := shutil.disk_usage(self.cache).free):
            raise InputError(
                f"the scenes' features need {needed / 1e9:.1f} GB while the training lasts, "
                f"and the disk has {free / 1e9:.1f} GB free"
            )

    def _file(self, scene: int) -> Path:
        return self.cache / f"{self.digests[scene]}.safetensors"

    def _cached(self, scene: int) -> list[Tensor]:
        if not self._file(scene).exists():
            self.store(scene)
        return [level for _, level in sorted(load_file(self._file(scene)).items())]

    def _fed(self, samples: Sequence[Sample]) -> list[Tensor]:
        pairs = (self.inputs(sample.rgb, sample.depth) for sample in samples)
        return [self._batch(planes) for planes in zip(*pairs, strict=True)]

    def _batch(self, planes: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(planes)).to(self.device)


def _mirror(batch: Tensor, mirrored: np.ndarray) -> Tensor:
    for scene in np.flatnonzero(mirrored):
        batch[scene] = batch[scene].flip(-1)
    return _channels_last(batch)


def _channels_last(batch: Tensor) -> Tensor:
    """In float32, and in the layout in which convolutions are fastest."""
    return batch.to(torch.float32, memory_format=torch.channels_last)
