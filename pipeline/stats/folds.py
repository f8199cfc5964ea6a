"""Splits scenes for cross-validation so that no room is on both sides."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from pipeline.errors import InputError


def assign_folds(
    groups: Sequence[str], folds: int, seed: int, types: Sequence[str] | None = None
) -> list[int]:
    """Each scene's fold, from 0, given each scene's group and optionally its type.

    A group is never split and no fold is empty, so there are at most as many folds as groups.
    Folds are balanced in size, and in each type when `types` is given. The order of the scenes
    makes no difference; the seed orders groups of equal size.
    """
    if folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {folds}")
    kinds = [""] * len(groups) if types is None else types
    members: dict[str, Counter[str]] = defaultdict(Counter)
    for group, kind in zip(groups, kinds, strict=True):
        members[group][kind] += 1
    if len(members) < 2:
        raise InputError(f"cross-validation needs at least 2 groups of scenes, not {len(members)}")

    totals = Counter(kinds)
    filled: list[Counter[str]] = [Counter() for _ in range(min(folds, len(members)))]

    def crowding(fold: Counter[str], group: Counter[str]) -> float:
        """The share of all scenes, and of the group's types, that the fold already holds."""
        by_type = sum(count * fold[kind] / totals[kind] for kind, count in sorted(group.items()))
        return fold.total() / len(groups) + by_type / group.total()

    def largest_first(group: str) -> tuple[int, bytes]:
        return -members[group].total(), hashlib.sha256(f"{seed}:{group}".encode()).digest()

    fold_of = {}
    for group in sorted(members, key=largest_first):
        crowdings = [crowding(fold, members[group]) for fold in filled]
        fold_of[group] = crowdings.index(min(crowdings))
        filled[fold_of[group]].update(members[group])
    return [fold_of[group] for group in groups]
