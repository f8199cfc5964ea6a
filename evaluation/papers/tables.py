"""The dataclasses that describe a paper's table and its results on a project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotation.models import Project
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.results.matrix import Coverage
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import TruthSource, source_named
from evaluation.runs.training import plan_training
from pipeline.stats.intervals import Estimate

SHIPPED = "shipped"


@dataclass(frozen=True)
class PaperSettings:
    """The ground truth and the models with which to reproduce a table.

    `training` is SHIPPED, or the scheme by which to train on `source`. `scenes` selects those
    that are scored, and has no say in the training.
    """

    cache: StatisticsCache
    source: TruthSource | None
    training: str = SHIPPED
    scenes: SceneFilter = ALL_SCENES

    @property
    def project(self) -> Project:
        return self.cache.project

    @cached_property
    def scene_ids(self) -> list[int]:
        """The selected scenes that methods can run on."""
        selected = set(self.scenes.select(self.project.scenes.order_by()))
        with_pictures = self.project.scenes.exclude(rgb="").values_list("id", flat=True)
        return [pk for pk in with_pictures if pk in selected]

    @cached_property
    def plan(self) -> dict[str, Any] | None:
        """The training plan for the present ground truth, or None for the shipped models."""
        return (
            None if self.training == SHIPPED else plan_training(self.source, scheme=self.training)
        )


@dataclass(frozen=True)
class Line:
    """One row of a table: our scores, and the paper's where it gives them."""

    label: str
    cells: Sequence[Estimate | None]
    published: Sequence[float | None] = ()


@dataclass(frozen=True)
class Table:
    """The results for one of a paper's tables.

    `lacks` names the work that is still to be started, such as "3 runs", or is empty.
    """

    lines: list[Line]
    coverage: Coverage | None = None
    lacks: str = ""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reproduction:
    """One table or figure of a paper, and how to reproduce it.

    `produce` starts the work, and `read` returns the results so far. `published_on` names the
    dataset behind the paper's own scores.
    """

    key: str
    title: str
    about: str
    columns: tuple[str, ...]
    published_on: str
    read: Callable[[PaperSettings], Table]
    produce: Callable[[PaperSettings], None]
    # The indices of the columns that also get a chart.
    charted: tuple[int, ...] = ()


def paper_choice(cache: StatisticsCache, query: dict[str, Any]) -> PaperSettings:
    """Returns the settings that a validated query asks for."""
    source, scenes = source_named(cache.project, query["truth"]), SceneFilter.of(query)
    scenes.require_known(cache.project)
    return PaperSettings(cache, source, query["training"], scenes)
