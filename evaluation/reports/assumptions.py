"""Which maps rest on a camera, a depth unit or a depth range that the import had to assume."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from django.db.models import BooleanField, ExpressionWrapper, Q

from annotation.core.revisions import until_scenes_change
from annotation.models import Project
from evaluation.models import Run
from evaluation.reports.common import counted, listed
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache

# The filter for the scenes with each assumption, under its name in `Method.depends_on`.
ASSUMED = {
    "camera": Q(intrinsics__isnull=True) | Q(intrinsics_assumed=True),
    "depth unit": Q(depth_unit_assumed=True),
    "depth range": Q(depth_settings__near__in=["bright", "dark"]),
}


class Assumptions:
    """Counts the scenes, among the ids in `scenes`, on which each run rests on an assumption."""

    def __init__(
        self, cache: StatisticsCache, runs: Iterable[Run], scenes: Collection[int]
    ) -> None:
        self.cache, self.runs, self.scenes = cache, list(runs), set(scenes)

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> "Assumptions":
        """Returns the assumptions on every scene that is behind any column of the ranking."""
        parts = [
            *leaderboard.scored_parts,
            *(part.rated for part in leaderboard.parts),
            *(classified for classified in leaderboard.shown_types if classified.by_run),
        ]
        scenes = {scene.pk for part in parts if part for scene in part.coverage.scenes}
        return cls(leaderboard.cache, leaderboard.runs, scenes)

    def counts(self, run: Run) -> dict[str, int]:
        """Returns the number of scenes for each assumption that affects the run."""
        return {name: len(self._scenes[name]) for name in _depends_on(run) if self._scenes[name]}

    def of_run(self, run: Run) -> list[str]:
        """Returns notes for a run's row, such as "assumed camera on 12 scenes"."""
        return [f"assumed {name} on {counted(n, 'scene')}" for name, n in self.counts(run).items()]

    def of_map(self, run: Run, scene: int) -> list[str]:
        """Returns notes for a run's map of one scene, such as "assumed camera"."""
        return [f"assumed {name}" for name in _depends_on(run) if scene in self._scenes[name]]

    def sentences(self, metric: str = "") -> Iterator[str]:
        """Yields a sentence for each set of runs that rest on the same assumptions.

        `metric` says whose scenes are counted, for pages that show more than one such count.
        """
        by_runs, total = defaultdict(list), counted(len(self.scenes), "scene")
        which = f" (counting the scenes used for {metric})" if metric else ""
        for name in ASSUMED:
            if labels := [run.label for run in self.runs if name in self.counts(run)]:
                phrase = f"an assumed {name} in {len(self._scenes[name]):,} of {total}"
                by_runs[listed(labels, len(labels))].append(phrase)
        for runs, phrases in by_runs.items():
            yield f"The maps of {runs} were made with {listed(phrases)}{which}."

    @cached_property
    def _scenes(self) -> dict[str, set[int]]:
        assumed = self.cache.once(_assumed_scenes, self.cache.project)
        return {name: self.scenes & ids for name, ids in assumed.items()}


@until_scenes_change
def _assumed_scenes(project: Project) -> dict[str, set[int]]:
    """Returns the ids of the scenes with each assumption."""
    flags = (ExpressionWrapper(rule, BooleanField()) for rule in ASSUMED.values())
    rows = list(project.scenes.exclude(depth="").order_by().values_list("id", *flags))
    return {name: {row[0] for row in rows if row[n]} for n, name in enumerate(ASSUMED, 1)}


def _depends_on(run: Run) -> tuple[str, ...]:
    """Returns the assumptions that can change the run's maps. None are known of uploaded maps."""
    method = run.entry
    return method.depends_on if method and method.uses_depth else ()
