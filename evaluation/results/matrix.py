"""Every run's map and scores on every scene as arrays, and the scenes that runs are compared on."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from annotation.scenes.filters import SceneFilter
from evaluation.models import Run, SaliencyMap
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache
from evaluation.results.stored_results import (
    ProjectScenes,
    SceneRow,
    StoredResults,
    project_scenes,
    rows_by_id,
)
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.configuration import ExpectedMaps, MapState, expected_maps
from evaluation.runs.overlap import has_training_scenes, scene_landmarks, scenes_without_landmarks
from pipeline.metrics.profiles import DEFAULT, Profile

# Finding the landmarks of this many scenes takes about a second.
FEW_NEW_SCENES = 100


class ResultMatrix:
    """The maps and scores of some runs on all scenes of a project, against one ground truth.

    `states[run]` (of MapState), `ids`, `groups` and `truth_states` have one element for each of
    `scenes`, in order of dataset and name. A run that cannot make maps (untrained, or no longer
    installed) is not in `states`. Without a `source` there are no scores. Other requests share
    these lists and arrays, so nothing may change them.

    A page that only counts maps sets `can_wait` to False. A trained model's scenes then all count
    as waiting until a worker has checked them against its training scenes.
    """

    def __init__(
        self,
        cache: StatisticsCache,
        runs: Iterable[Run],
        source: TruthSource | None = None,
        profile: Profile = DEFAULT,
        can_wait: bool = True,
    ) -> None:
        self.cache, self.project, self.source, self.profile = cache, cache.project, source, profile
        self.runs, whole = list(runs), project_scenes(cache.project)
        self.scenes, self.ids, self.groups = whole.rows, whole.ids, whole.groups
        self.place = whole.place
        # `only` narrows `scenes` but not these, and says how in `scope`, for the cache's slots.
        self.all_scenes, self.scope = self.scenes, list[object]()
        expected = dict(self._expected_maps(whole, can_wait)) if self.scenes else {}
        self.stored = (
            StoredResults.of(cache, whole, source, profile)
            if expected
            else StoredResults.without_maps(whole, source)
        )
        self.truths, self.truth_states = self.stored.truths, self.stored.truth_states
        self.states: dict[Run, np.ndarray] = {}
        # For each scene, the index of the run's entry in the stored columns.
        self._entries: dict[Run, np.ndarray] = {}
        for run, maps in expected.items():
            self._entries[run], self.states[run] = (
                self.stored.find(maps)
                if maps
                else (np.full(len(self.ids), -1), np.full(len(self.ids), MapState.WAITING))
            )

    @cached_property
    def place(self) -> dict[int, int]:
        """The index in `scenes` of each scene's id."""
        return {pk: place for place, pk in enumerate(self.ids.tolist())}

    def only(self, scene_ids: Iterable[int], scope: object) -> "ResultMatrix":
        """Returns the matrix on these of its scenes. `scope` is JSON that names the choice."""
        places = np.flatnonzero(np.isin(self.ids, list(scene_ids)))
        return self._part(places, [self.scenes[place] for place in places.tolist()], scope)

    def filtered(self, scenes: SceneFilter) -> "ResultMatrix":
        """Returns the matrix on the scenes that a filter selects."""
        return self.only(scenes.ids_in(self.project), scenes.values) if scenes else self

    def by_dataset(self) -> dict[str, "ResultMatrix"]:
        """Returns the matrix of each dataset that its scenes have, by the dataset's name."""
        parts, start = {}, 0
        while start < len(self.scenes):
            name = self.scenes[start].dataset
            own = slice(start, bisect_right(self.scenes, name, key=attrgetter("dataset")))
            parts[name], start = self._part(own, self.scenes[own], ["dataset", name]), own.stop
        return parts

    def _part(self, places: Any, scenes: list[SceneRow], scope: object) -> "ResultMatrix":
        part = copy(self)
        vars(part).pop("place", None)
        part.scenes, part.scope = scenes, [*self.scope, scope]
        part.ids, part.groups = self.ids[places], self.groups[places]
        part.truth_states = self.truth_states[places]
        part._entries = {run: entries[places] for run, entries in self._entries.items()}
        part.states = {run: states[places] for run, states in self.states.items()}
        return part

    def why_empty(self, run: Run) -> str:
        """Returns why the run has no map at all, worded to follow its name. Empty if it has one."""
        states = self.states[run]
        if (states == MapState.SEEN).all():
            return "was trained on all of these groups"
        if (states == MapState.MADE).any():
            return ""
        is_left_out = np.isin(states, [MapState.SEEN, MapState.NOT_RUN])
        return self.absence(run, int(np.argmin(is_left_out)))

    def counts(self, run: Run) -> Counter[str]:
        """Counts the run's scenes by the lower-case name of their MapState."""
        counts = np.bincount(self.states[run]).tolist() if run in self.states else []
        return Counter({MapState(state).name.lower(): n for state, n in enumerate(counts) if n})

    def absence(self, run: Run, place: int) -> str:
        """Returns why the run has no map of `scenes[place]`, worded to follow the run's name."""
        error = self.entry(run, "error", place)
        return MapState(self.states[run][place]).absence(self._errors[error] if error else "")

    def missing_maps(self, runs: Sequence[Run]) -> dict[int, str]:
        """Returns, by scene id, a sentence on the first of these runs that has no map of it."""
        reasons: dict[int, str] = {}
        is_open = np.ones(len(self.scenes), bool)
        for run in runs:
            places = np.flatnonzero(is_open & (self.states[run] != MapState.MADE))
            if not len(places):
                continue
            is_open[places] = False
            # Each cause is put in words once, however many scenes have it.
            causes = self.states[run][places] + self.entry(run, "error", places) * len(MapState)
            _, firsts, kinds = np.unique(causes, return_index=True, return_inverse=True)
            texts = [f"{run.label} {self.absence(run, place)}" for place in places[firsts]]
            reasons.update(zip(self.ids[places].tolist(), (texts[n] for n in kinds), strict=True))
        return reasons

    def places(self, scenes: Iterable[SceneRow]) -> np.ndarray:
        """Returns the index of each of these scenes in `self.scenes`."""
        return np.array([self.place[scene.pk] for scene in scenes], np.intp)

    def entry(self, run: Run, field: str, places: Any = np.s_[:]) -> Any:
        """Returns one field of ENTRY for a run, on the scene or scenes at `places`."""
        return self.stored.column(field)[self._entries[run][places]]

    def entries(self, runs: Sequence[Run], places: Any = np.s_[:]) -> np.ndarray:
        """Returns the entries' indices in the stored columns, as an array of scenes x runs."""
        if not runs:
            return np.empty((len(self.ids[places]), 0), np.intp)
        return np.array([self._entries[run] for run in runs]).T[places].copy()

    def table(self, runs: Sequence[Run], field: str, places: Any = np.s_[:]) -> np.ndarray:
        """Returns one field of ENTRY as an array of scenes x runs, for the scenes at `places`."""
        return self.stored.column(field).take(self.entries(runs, places))

    def pictures(self, run: Run) -> dict[int, str]:
        """Returns the file of each map that the run has made, by scene id."""
        is_made = self.states[run] == MapState.MADE
        found = rows_by_id(SaliencyMap.objects.all(), self.entry(run, "map", is_made), "picture")
        return dict(zip(self.ids[is_made].tolist(), found, strict=True))

    @cached_property
    def _errors(self) -> dict[int, str]:
        """The text of each error, by its digest."""
        errors, maps = (self.table(list(self.states), field) for field in ("error", "map"))
        digests, firsts = np.unique(errors[errors != 0], return_index=True)
        texts = rows_by_id(SaliencyMap.objects.all(), maps[errors != 0][firsts], "error")
        return dict(zip(digests.tolist(), texts, strict=True))

    def _expected_maps(
        self, whole: ProjectScenes, can_wait: bool
    ) -> Iterator[tuple[Run, ExpectedMaps | None]]:
        """Yields each run that can make maps, with None if its scenes have yet to be checked."""
        is_any_trained = any(map(has_training_scenes, self.runs))
        is_checked = not is_any_trained or self._find_landmarks(whole, can_wait)
        for run in self.runs:
            if not (own := expected_maps(run, ())):
                continue
            is_trained = has_training_scenes(run)
            expect = partial(expected_maps, run, whole.rows, whole.set_aside)
            if is_trained and not is_checked:
                yield run, None
            elif is_trained and not whole.has_landmarks:  # a lost picture may yet come back
                yield run, expect()
            else:
                models = [(m.file, m.groups) for m in run.trained_models.all() if run.training]
                inputs = own.keys, len(own.configurations), run.parameters, run.scene_ids, models
                tuned_on = run.entry.tuning_scenes if run.entry and run.training else ()
                yield run, whole.expected.get(run.pk, (inputs, tuned_on), expect)

    def _find_landmarks(self, whole: ProjectScenes, can_wait: bool) -> bool:
        """Computes the landmarks that are needed to recognise training scenes.

        Returns False if that would take too long, so that a worker must do it.
        """
        missing = () if whole.has_landmarks else scenes_without_landmarks(self.project)
        if len(missing) > FEW_NEW_SCENES:
            if not can_wait:
                return False
            if self.cache.max_cost < Cost.SLOW:
                self.cache.deferred.add(Cost.SLOW)
                raise NotReady
        if missing:
            scene_landmarks(self.cache.track(missing, "Looking for training scenes"))
        else:
            whole.has_landmarks = True
        return True


@dataclass(frozen=True)
class Coverage:
    """The scenes that a comparison uses for every run, and those that it leaves out, by reason.

    The scenes are Scene objects or SceneRows.
    """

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
    """Splits scenes into used and left out. `obstacles` has the reasons for the latter, by id."""
    if not obstacles:
        return Coverage(list(scenes), {})
    by_reason = defaultdict(list)
    for scene in scenes:
        by_reason[obstacles.get(scene.pk, "")].append(scene)
    return Coverage(by_reason.pop("", []), dict(by_reason))


def overlapping_runs(matrix: ResultMatrix, runs: list[Run]) -> list[tuple[list[Run], int]]:
    """Suggests sets of runs that can be compared, each with its number of common scenes.

    A set is one run and all those that have a map wherever it has one. The largest come first.
    """
    made = {run: matrix.states[run] == MapState.MADE for run in runs}
    sets = {
        tuple(other for other in runs if made[other][own].all()): int(own.sum())
        for own in made.values()
        if own.any()
    }
    return sorted(((list(s), n) for s, n in sets.items()), key=lambda s: (-len(s[0]), -s[1]))


def comparable_runs(matrix: ResultMatrix) -> tuple[list[Run], dict[Run, str]]:
    """Returns the runs to compare, and the reason why each of the others is set aside.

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
        elif why := matrix.why_empty(run):
            set_aside[run] = why
        elif (states == MapState.WAITING).any():
            unfinished.append(run)
    if len(set_aside) + len(unfinished) < len(matrix.runs):
        set_aside |= dict.fromkeys(unfinished, "is still making maps")
    set_aside |= {run: "was cancelled" for run in set_aside if run.is_cancelled}
    return [run for run in matrix.runs if run not in set_aside], set_aside
