"""What every reproduced table is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotation.models import Project
from evaluation.results.matrix import Coverage
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import TruthSource, source_named
from evaluation.runs.training import plan_training
from pipeline.stats.intervals import Estimate

SHIPPED = "shipped"


@dataclass(frozen=True)
class Choice:
    """`training` is SHIPPED, or the scheme by which to train on `source`."""

    cache: StatisticsCache
    source: TruthSource | None
    training: str = SHIPPED

    @property
    def project(self) -> Project:
        return self.cache.project

    @cached_property
    def plan(self) -> dict[str, Any] | None:
        """On the ground truth as it is now."""
        return (
            None if self.training == SHIPPED else plan_training(self.source, scheme=self.training)
        )


@dataclass(frozen=True)
class Line:
    """Our figures, and the paper's where it gives them."""

    label: str
    cells: Sequence[Estimate | None]
    published: Sequence[float | None] = ()


@dataclass(frozen=True)
class Table:
    """`lacks` says what producing it would add; empty once nothing is left to start."""

    lines: list[Line]
    coverage: Coverage | None = None
    lacks: str = ""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reproduction:
    """`published_on` names the data behind the paper's own figures."""

    key: str
    title: str
    about: str
    columns: tuple[str, ...]
    published_on: str
    read: Callable[[Choice], Table]
    produce: Callable[[Choice], None]
    # The columns that are also drawn.
    charted: tuple[int, ...] = ()


def paper_choice(cache: StatisticsCache, given: dict[str, Any]) -> Choice:
    return Choice(cache, source_named(cache.project, given["truth"]), given["training"])
