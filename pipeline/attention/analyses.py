"""Computes Figures 3 and 4 of Desingh et al., each with what chance alone would give.

Chance means a viewer who is equally likely to look at any pixel that has depth.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.attention.blurring import POSITIONS
from pipeline.attention.depth_levels import PointDepths
from pipeline.attention.ratios import OneScene, Panel
from pipeline.stats.resampling import Estimate

MOST_PERIODS = 10
PERCENT = (0.0, 100.0)
MILLION = 1e6


@dataclass(frozen=True)
class Look:
    """One viewing of one scene: who saw it, in which condition, and the depth at its points."""

    viewer: str
    scene: str
    group: str
    depths: PointDepths
    is_blurred: bool = False
    position: str = ""


@dataclass(frozen=True)
class Level:
    """The results for one depth level. Counts are means per viewing.

    `pull` is the number of points in this level, divided by the number that chance would give.
    """

    unique: Estimate
    repeated: Estimate
    unique_by_chance: float
    repeated_by_chance: float
    pull: Estimate


@dataclass(frozen=True)
class Period:
    """A span of viewing time. `shares` is each depth level's percentage of its points."""

    start_s: int
    end_s: int
    # The last also takes the few that began after its end.
    has_later: bool
    shares: list[Estimate]


@dataclass(frozen=True)
class Effective:
    """Points per viewing and million pixels, in the foreground and in the background.

    `share` is the foreground's percentage of their sum.
    """

    foreground: Estimate
    background: Estimate
    share: Estimate


@dataclass(frozen=True)
class Position:
    """The result for one position of the near object: left, centre or right.

    It holds the foreground's percentage of the points, that by chance, and their difference.
    """

    share: Estimate
    by_chance: float
    excess: Estimate


def by_level(looks: Sequence[Look]) -> list[Level]:
    """Figures 3a and 3b: the unique and repeated points in each depth level."""
    panel, all_depths = _panel(looks), [look.depths for look in looks]
    areas = np.array([depths.areas for depths in all_depths])
    unique = np.array([_count_levels(depths, ~depths.is_repeat) for depths in all_depths])
    repeated = np.array([_count_levels(depths, depths.is_repeat) for depths in all_depths])
    chances = [counts.sum(axis=1, keepdims=True) * areas for counts in (unique, repeated)]
    columns = zip(
        panel.estimates(unique, np.ones(1)),
        panel.estimates(repeated, np.ones(1)),
        chances[0].mean(axis=0).tolist(),
        chances[1].mean(axis=0).tolist(),
        panel.estimates(unique + repeated, chances[0] + chances[1]),
        strict=True,
    )
    return [Level(*column) for column in columns]


def over_time(looks: Sequence[Look]) -> list[Period]:
    """Figure 3c: the depth levels' shares of the points, in periods of whole seconds.

    The latest 1% of onsets count towards the last period, so that strays add no periods.
    """
    panel, all_depths = _panel(looks), [look.depths for look in looks]
    onsets = np.concatenate([depths.onsets for depths in all_depths])
    if not onsets.size:
        return []
    seconds = int(np.quantile(onsets, 0.99, method="higher") // 1000) + 1
    step = math.ceil(seconds / MOST_PERIODS)
    periods = []
    for start in range(0, seconds, step):
        end = start + step
        until = math.inf if end >= seconds else end * 1000
        counts = np.array(
            [_count_levels(t, (t.onsets >= start * 1000) & (t.onsets < until)) for t in all_depths]
        )
        shares = panel.estimates(100 * counts, counts.sum(axis=1, keepdims=True), PERCENT)
        has_strays = end >= seconds and onsets.max() >= end * 1000
        periods.append(Period(start, end, bool(has_strays), shares))
    return periods


def has_both_grounds(look: Look) -> bool:
    """Whether the viewing's scene has both foreground and background pixels."""
    return all(look.depths.pixels)


def effective(looks: Sequence[Look], *, of_one_scene: bool = False) -> Effective:
    """Figure 4a: the density of points in the foreground and in the background.

    Each viewing is divided by its own scene's areas before they are summed. Otherwise scenes with
    large foregrounds and many points would look like a preference for the foreground.
    """
    panel = OneScene([look.viewer for look in looks]) if of_one_scene else _panel(looks)
    counts = np.array([[k.depths.is_near.sum(), (~k.depths.is_near).sum()] for k in looks])
    rates = MILLION * counts / np.array([look.depths.pixels for look in looks])
    near, far = panel.estimates(rates, np.ones(1))
    (share,) = panel.estimates(100 * rates[:, :1], rates.sum(axis=1, keepdims=True), PERCENT)
    return Effective(near, far, share)


def by_position(looks: Sequence[Look]) -> tuple[dict[str, Position], Estimate]:
    """Figure 4b, and by how many percentage points the centre's excess is above the sides'."""
    panel = _panel(looks)
    at = np.array([[look.position == position for position in POSITIONS] for look in looks])
    at = np.column_stack([at, at[:, 0] | at[:, 2]])
    points = at * np.array([[len(look.depths.is_near)] for look in looks])
    near = at * np.array([[100 * look.depths.is_near.sum()] for look in looks])
    chance = points * np.array([[100 * k.depths.pixels[0] / sum(k.depths.pixels)] for k in looks])
    shares, excesses = panel.estimates(near, points, PERCENT), panel.ratios(near - chance, points)
    positions = {
        position: Position(
            shares[n],
            float(chance[:, n].sum() / points[:, n].sum()),
            excesses[n].estimate((-100, 100)),
        )
        for n, position in enumerate(POSITIONS)
        if points[:, n].any()
    }
    centre, sides = excesses[1], excesses[3]
    return positions, (centre - sides).estimate((-200, 200))


def _panel(looks: Sequence[Look]) -> Panel:
    return Panel([look.viewer for look in looks], [look.group for look in looks])


def _count_levels(depths: PointDepths, among: np.ndarray) -> np.ndarray:
    return np.bincount(depths.levels[among], minlength=len(depths.areas))
