"""A comparison is on the same scenes for every run, and says what it left out and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evaluation.models import Run
from evaluation.results.matrix import ResultMatrix, State


@dataclass(frozen=True)
class Coverage:
    """Its scenes are models, or a matrix's rows."""

    scenes: list[Any]
    left_out: dict[str, list[Any]]

    @property
    def left_out_count(self) -> int:
        return sum(map(len, self.left_out.values()))

    @property
    def reasons(self) -> list[tuple[str, list[Any]]]:
        return list(self.left_out.items())

    @cached_property
    def groups(self) -> list[str]:
        return [scene.group_key for scene in self.scenes]

    @cached_property
    def group_count(self) -> int:
        return len(set(self.groups))


def cover(scenes: Iterable[Any], obstacles: Mapping[int, str]) -> Coverage:
    """`obstacles` gives, by id, the reason to leave a scene out."""
    by_reason = defaultdict(list)
    for scene in scenes:
        by_reason[obstacles.get(scene.pk, "")].append(scene)
    return Coverage(by_reason.pop("", []), dict(by_reason))


def overlapping_runs(matrix: ResultMatrix, runs: list[Run]) -> list[tuple[list[Run], int]]:
    """For each run, those that have a map wherever it has one, and on how many scenes.

    The sets with the most runs come first.
    """
    made = {run: matrix.states[run] == State.MADE for run in runs}
    sets = {
        tuple(other for other in runs if made[other][own].all()): int(own.sum())
        for own in made.values()
        if own.any()
    }
    return sorted(((list(s), n) for s, n in sets.items()), key=lambda s: (-len(s[0]), -s[1]))


def comparable_runs(matrix: ResultMatrix) -> tuple[list[Run], dict[Run, str]]:
    """The runs to compare, and why each other one is set aside.

    A run that has only just begun, or failed throughout, would leave no scene for the rest.
    """
    set_aside, unfinished = {}, []
    for run in matrix.runs:
        states = matrix.states.get(run)
        if not matrix.scenes:
            set_aside[run] = "has no scenes"
        elif states is None:
            set_aside[run] = (
                "has no trained model yet"
                if run.training and run.entry
                else "is no longer installed with these parameters"
            )
        elif (states == State.SEEN).all():
            set_aside[run] = "was trained on all of these groups"
        elif not (states == State.MADE).any():
            set_aside[run] = matrix.absence(run, int(np.argmax(states != State.SEEN)))
        elif (states == State.WAITING).any():
            unfinished.append(run)
    if len(set_aside) + len(unfinished) < len(matrix.runs):
        set_aside |= dict.fromkeys(unfinished, "is still making maps")
    set_aside |= {run: "was cancelled" for run in set_aside if run.is_cancelled}
    return [run for run in matrix.runs if run not in set_aside], set_aside
