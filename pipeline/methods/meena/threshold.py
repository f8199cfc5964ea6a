"""The threshold tau of Eq. 6, and the paper's search for it: the best F-measure on ground truth."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from pipeline.errors import InputError
from pipeline.methods.meena.segments import Segments
from pipeline.methods.model import Model
from pipeline.metrics.dataset import BETA_SQUARED

# Four to a decade, from far below a flat scrap's share of a room.
CANDIDATES = np.logspace(-14, 0, 57)
_CONFIDENCE = 0.95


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


def search_tau(
    samples: Sequence[np.ndarray],
    groups: Sequence[str],
    given_tau: float,
    shipped: Model | None = None,
) -> Model:
    """A model of the candidate with the best mean over scenes' `f_by_candidate`.

    Given the `shipped` model, it moves from that one's tau only as far as the scenes justify. On a
    few scenes the best tau lies just under their objects' volumes, and can exceed all in the next.
    """
    if given_tau:
        raise InputError("training searches for tau, so leave the parameter tau at 0")
    if not np.any(samples):
        raise InputError("tau cannot be searched for: no segment that could be kept is in a mask")
    mean_f = np.mean(samples, axis=0)
    # Of equals, the highest leaves the fewest segments to classify.
    chosen = best = np.flatnonzero(mean_f == mean_f.max())[-1]
    if shipped:
        steps = np.abs(np.log(CANDIDATES / shipped.arrays["tau"]))
        chosen = np.where(_is_worse(np.array(samples), groups, best), np.inf, steps).argmin()
    card = {
        "Threshold tau": float(f"{CANDIDATES[chosen]:.3g}"),
        "Tau searched on": f"{len(samples)} scenes in {len(set(groups))} groups",
        "F-measure in that search": round(float(mean_f[chosen]), 3),
    }
    if mean_f[chosen] < mean_f[best]:
        card["Best tau in that search"] = (
            f"{CANDIDATES[best]:.3g}, with F-measure {mean_f[best]:.3f}. Its lead is not "
            "significant on these groups, so tau stays nearer to the shipped model's."
        )
    return Model({"tau": np.array(CANDIDATES[chosen])}, card)


def _is_worse(f: np.ndarray, groups: Sequence[str], best: int) -> np.ndarray:
    """Whether each candidate is significantly worse than `best`, by a paired t-test over groups.

    `f` is scenes x candidates. One group says nothing of others, so then none is worse.
    """
    names, of_scene = np.unique(groups, return_inverse=True)
    count = len(names)
    if count < 2:
        return np.zeros(len(CANDIDATES), bool)
    losses = np.array([(f[:, [best]] - f)[of_scene == n].mean(axis=0) for n in range(count)])
    error = losses.std(axis=0, ddof=1) / np.sqrt(count)
    return losses.mean(axis=0) > stdtrit(count - 1, _CONFIDENCE) * error
