"""The threshold tau of Eq. 6, and the paper's search for it: the best F-measure on ground truth."""

from collections.abc import Sequence

import numpy as np

from pipeline.errors import InputError
from pipeline.methods.meena.segments import Segments
from pipeline.methods.model import Model
from pipeline.metrics.dataset import BETA_SQUARED

# Four to a decade, from far below a flat scrap's share of a room.
CANDIDATES = np.logspace(-14, 0, 57)


def chosen_tau(tau: float, model: Model) -> float:
    return tau or float(model.arrays["tau"])


def truth_overlaps(segments: Segments, truth: np.ndarray) -> np.ndarray:
    """Nx2: each segment's pixels outside and inside the HxW bool `truth`."""
    if truth.shape != segments.shape:
        raise InputError(f"the mask is {truth.shape}, but its scene is {segments.shape}")
    return segments.overlaps(truth, 2)


def f_by_candidate(volumes: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """One scene's F-measure at each of CANDIDATES. A volume of 0 is never kept."""
    false_alarms, hits = ((volumes >= CANDIDATES[:, None]) @ overlaps).T
    balance = BETA_SQUARED * overlaps[:, 1].sum() + hits + false_alarms
    return (1 + BETA_SQUARED) * hits / np.maximum(balance, 1)


def search_tau(samples: Sequence[np.ndarray], groups: Sequence[str], given_tau: float) -> Model:
    """A model of the candidate with the best mean over scenes' `f_by_candidate`."""
    if given_tau:
        raise InputError("training searches for tau, so leave the parameter tau at 0")
    if not np.any(samples):
        raise InputError("tau cannot be searched for: no segment that could be kept is in a mask")
    mean_f = np.mean(samples, axis=0)
    # Of equals, the highest leaves the fewest segments to classify.
    best = np.flatnonzero(mean_f == mean_f.max())[-1]
    card = {
        "Threshold tau": float(f"{CANDIDATES[best]:.3g}"),
        "Tau searched on": f"{len(samples)} scenes in {len(set(groups))} groups",
        "F-measure in that search": round(float(mean_f[best]), 3),
    }
    return Model({"tau": np.array(CANDIDATES[best])}, card)
