"""The dataclasses that describe a paper's table and its results on a project."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from annotation.models import Project
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.models import Run
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.matrix import Coverage
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.truth_sources import TruthSource, source_named
from pipeline.formats.datasets import dataset_key
from pipeline.metrics.profiles import DEFAULT, PROFILES, Profile
from pipeline.reporting import Column
from pipeline.stats.intervals import Estimate

# Beside the schemes of training: whichever models the project has runs of, or those that ship.
EXISTING, SHIPPED = "existing", "shipped"


@dataclass(frozen=True)
class PaperSettings:
    """The ground truth, the ratings and the models with which to reproduce a table.

    `training` is EXISTING, SHIPPED, or the scheme by which to train on `source`. `scenes` selects
    those that are scored, and has no say in the training. `only` has the ids of the listed runs
    that may be used, or is None for all.
    """

    cache: StatisticsCache
    source: TruthSource | None
    training: str = EXISTING
    scenes: SceneFilter = ALL_SCENES
    profile: Profile = DEFAULT
    rating: int | None = None
    provisional: bool = False
    only: Collection[int] | None = None
    _leaderboards: dict[object, Leaderboard] = field(default_factory=dict, init=False, repr=False)

    @property
    def project(self) -> Project:
        return self.cache.project

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that a table may use, the newest first."""
        runs = self.project.runs.order_by("-id")
        return [r for r in runs if self.only is None or r.pk in self.only or not r.is_listed]

    @cached_property
    def runnable(self) -> list[tuple[int, str, str]]:
        """The id, dataset and depth file of each selected scene that methods can run on."""
        selected = set(self.scenes.select(self.project.scenes.order_by()))
        with_pictures = self.project.scenes.exclude(rgb="").values_list("id", "dataset", "depth")
        return [row for row in with_pictures if row[0] in selected]

    def leaderboard(self, runs: Iterable[Run], profile: Profile | None = None) -> Leaderboard:
        """Returns the leaderboard of these runs. Tables of the same runs share it."""
        ids, key = tuple(sorted(run.pk for run in runs)), (profile or self.profile).key
        if (ids, key) not in self._leaderboards:
            self._leaderboards[ids, key] = Leaderboard(
                self.cache,
                truth=self.source.key if self.source else None,
                rating=self.rating,
                runs=ids,
                provisional=self.provisional,
                profile=key,
                scenes=self.scenes,
            )
        return self._leaderboards[ids, key]

    def is_named(self, dataset: str, pattern: str) -> bool:
        """Whether a dataset's name fits a regular expression, ignoring case and separators.

        Scenes without a dataset go by the project's name.
        """
        return bool(re.search(pattern, dataset_key(dataset or self.project.name)))


@dataclass(frozen=True)
class Line:
    """One row of a table on one dataset: our scores, and the paper's where it gives them.

    `dataset` is the heading over its cells, or empty if the table needs none. `is_trained` says
    that the method was declared trained on that dataset.
    """

    label: str
    cells: Sequence[Estimate | None] = ()
    published: Sequence[float | None] = ()
    dataset: str = ""
    badges: Sequence[str] = ()
    is_trained: bool = False


@dataclass(frozen=True)
class Table:
    """The results for one of a paper's tables.

    `samples` has the scenes behind it, under a name for each set if there are several. `lacks`
    names the work that is still to be started, such as "3 runs", or is empty. `hints` tell a
    researcher what to do, so files and snapshots leave them out.
    """

    lines: list[Line]
    samples: Mapping[str, Coverage] = field(default_factory=dict)
    lacks: str = ""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)

    @property
    def has_scores(self) -> bool:
        return any(any(line.cells) for line in self.lines)

    @property
    def coverage(self) -> Coverage | None:
        """All of the samples as one."""
        left_out: dict[str, list[Any]] = defaultdict(list)
        for sample in self.samples.values():
            for reason, scenes in sample.reasons:
                left_out[reason] += scenes
        used = [scene for sample in self.samples.values() for scene in sample.scenes]
        return Coverage(used, dict(left_out)) if self.samples else None

    @cached_property
    def by_dataset(self) -> dict[str, list[Line]]:
        """Each dataset's lines, with one for every row of the table, in the same order."""
        found = {(line.dataset, line.label): line for line in self.lines}
        labels = dict.fromkeys(line.label for line in self.lines)
        return {
            dataset: [found.get((dataset, label), Line(label)) for label in labels]
            for dataset in dict.fromkeys(line.dataset for line in self.lines)
        }

    @property
    def rows(self) -> list[tuple[str, list[str], tuple[Line, ...]]]:
        """Each row's label, its badges, and its line on each dataset."""
        return [
            (lines[0].label, list(dict.fromkeys(b for line in lines for b in line.badges)), lines)
            for lines in zip(*self.by_dataset.values(), strict=True)
        ]


@dataclass(frozen=True)
class Reproduction:
    """One table or figure of a paper, and how to reproduce it.

    `produce` starts the work, and `read` returns the results so far. `published_on` names the
    data behind the paper's own scores, which it prints with `published_digits` decimals.
    """

    key: str
    title: str
    about: str
    columns: Sequence[Column]
    read: Callable[[PaperSettings], Table]
    produce: Callable[[PaperSettings], None]
    published_on: str = ""
    published_digits: int = 3
    # False if the paper has one set of values, which belongs to none of the project's datasets.
    is_published_by_dataset: bool = True
    # The indices of the columns that also get a chart.
    charted: tuple[int, ...] = ()


def paper_choice(cache: StatisticsCache, query: dict[str, Any]) -> PaperSettings:
    """Returns the settings that a validated query asks for."""
    source, scenes = source_named(cache.project, query["truth"]), SceneFilter.of(query)
    scenes.require_known(cache.project)
    # A job that was queued before an upgrade may lack these.
    profile, rating = PROFILES[query.get("profile", DEFAULT.key)], query.get("rating")
    provisional = query.get("provisional", False)
    return PaperSettings(cache, source, query["training"], scenes, profile, rating, provisional)
