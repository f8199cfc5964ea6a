"""Where one run's map of one scene agrees and disagrees with the ground truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.models import Scene
from evaluation.models import Run
from evaluation.runs.configuration import Output, Outputs
from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png
from pipeline.metrics.cuts import Cuts
from pipeline.metrics.profiles import Profile
from pipeline.metrics.scoring import fit_map, rates

# Pictures for the browser are subsampled to this side. Scores always use every pixel.
SHOWN_SIDE = 1280
# The depth for the browser's point cloud is subsampled to this side.
CLOUD_SIDE = 640


def made_output(run: Run, scene: Scene) -> Output:
    """Returns the run's output on the scene. Raises InputError if it has no map there."""
    output = Outputs(run.project, [run], [scene]).of(run).get(scene)
    if not (output and output.picture):
        raise InputError(f"{run.label} {output.absence if output else 'has no map yet'}.")
    return output


def stride_within(shape: tuple[int, ...], side: int) -> int:
    """Returns the smallest n for which every n-th row and column fits within `side` pixels."""
    return -(-max(shape) // side)


@dataclass(frozen=True)
class MapErrors:
    """A map compared with a mask, pixel by pixel.

    `picture` and `mask` name stored files. `mask` is empty where there is no ground truth.
    """

    scene: Scene
    picture: str
    mask: str
    profile: Profile

    @property
    def key(self) -> str:
        return key_of(self.scene.rgb_key, self.picture, self.mask, self.profile.protocol)

    def by_threshold(self) -> dict[str, object]:
        """Returns the pixel counts and the precision, recall and F at each threshold."""
        cuts = Cuts.of(self._grey)
        hits, salient = cuts.kept(self._salient), int(self._salient.sum())
        false_alarms = cuts.kept(~self._salient)
        curves = rates(hits, false_alarms)
        by_threshold = {
            "hits": hits,
            "false_alarms": false_alarms,
            "misses": salient - hits,
        } | {name: curves[name] for name in ("precision", "recall", "f")}
        return {
            "adaptive_threshold": cuts.adaptive,
            "pixels": self._grey.size,
            "kept": cuts.kept(np.ones_like(self._salient)).tolist(),
        } | {name: row.tolist() if self.mask else None for name, row in by_threshold.items()}

    def layers(self) -> bytes:
        """Returns a PNG: red is the highest threshold that keeps the pixel, green is the mask."""
        levels, step = Cuts.of(self._grey).levels, stride_within(self._grey.shape, SHOWN_SIDE)
        layers = np.dstack([levels, self._salient * np.uint8(255), np.zeros_like(levels)])
        return encode_png(layers[::step, ::step])

    @cached_property
    def _salient(self) -> np.ndarray:
        if self.mask:
            return blobs.load_mask(self.mask)
        return np.zeros((self.scene.height, self.scene.width), bool)

    @cached_property
    def _grey(self) -> np.ndarray:
        return fit_map(blobs.load_picture(self.picture), self._salient.shape, self.profile)
