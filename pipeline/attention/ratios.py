"""Ratios of sums over viewings, with intervals that resample viewers and groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.stats.resampling import Estimate, Limits, draws, numbered, with_interval

# So that memory does not grow with the study.
VIEWINGS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Ratio:
    """A ratio of sums over viewings, with its bootstrap values. NaN if the denominator is 0.

    `rests_on` marks the viewings that add to the denominator, and `units` counts their viewers or
    their groups, whichever are fewer.
    """

    value: float
    resampled: np.ndarray
    rests_on: np.ndarray
    units: int

    def __sub__(self, other: "Ratio") -> "Ratio":
        """The difference of two ratios. Its interval uses the smaller of their `units`."""
        both, units = self.rests_on | other.rests_on, min(self.units, other.units)
        return Ratio(self.value - other.value, self.resampled - other.resampled, both, units)

    def estimate(self, limits: Limits) -> Estimate:
        """Returns the value with its 95% interval. `n` counts viewings.

        There is no interval with one viewer or group, or if all resamples agree: a few people
        cannot make a value certain.
        """
        n = int(self.rests_on.sum())
        if np.isnan(self.value):
            return Estimate(None, None, None, n)
        resampled = self.resampled[~np.isnan(self.resampled)]
        if self.units < 2 or np.ptp(resampled) < 1e-12:
            return Estimate(self.value, None, None, n)
        return with_interval(self.value, resampled, self.units, n, limits)


class Panel:
    """The viewer and the group of scenes of each viewing, for bootstrapping over both.

    A resample takes viewers and groups with replacement, and a viewing as often as it has both
    (Owen's pigeonhole bootstrap, which errs on the wide side).
    """

    def __init__(self, viewers: Sequence[str], groups: Sequence[str]) -> None:
        self.viewers, self.groups = numbered(viewers), numbered(groups)

    def ratios(self, above: np.ndarray, below: np.ndarray) -> list[Ratio]:
        """Returns sum(above) / sum(below) for each column. Rows are viewings; `below` is
        broadcast.
        """
        below = np.broadcast_to(below, above.shape)
        table = np.hstack([above, below]).astype(np.float64)
        sums = np.vstack([table.sum(axis=0), *self._resampled_sums(table)])
        tops, bottoms = np.hsplit(sums, 2)
        shares = np.divide(tops, bottoms, out=np.full_like(tops, np.nan), where=bottoms != 0)
        return [
            Ratio(float(column[0]), column[1:], rests_on, self._units(rests_on))
            for column, rests_on in zip(shares.T, below.T != 0, strict=True)
        ]

    def estimates(
        self, above: np.ndarray, below: np.ndarray, limits: Limits = (0, np.inf)
    ) -> list[Estimate]:
        return [ratio.estimate(limits) for ratio in self.ratios(above, below)]

    def _units(self, among: np.ndarray) -> int:
        return min(len(np.unique(self.viewers[among])), len(np.unique(self.groups[among])))

    def _resampled_sums(self, table: np.ndarray) -> list[np.ndarray]:
        parts = [slice(at, at + VIEWINGS_AT_ONCE) for at in range(0, len(table), VIEWINGS_AT_ONCE)]
        blocks = zip(
            draws(int(self.viewers.max()) + 1, stream=1),
            draws(int(self.groups.max()) + 1),
            strict=True,
        )
        return [
            np.sum(
                [(people[:, self.viewers[p]] * rooms[:, self.groups[p]]) @ table[p] for p in parts],
                axis=0,
            )
            for people, rooms in blocks
        ]


class OneScene(Panel):
    """The Panel of a single scene, for which only the viewers are resampled."""

    def __init__(self, viewers: Sequence[str]) -> None:
        super().__init__(viewers, ["the scene"] * len(viewers))

    def _units(self, among: np.ndarray) -> int:
        return len(np.unique(self.viewers[among]))
