"""Every run's map and scores on every scene as arrays, and the scenes that runs are compared on.

The matrix is cached in pages of a few scenes. Rows of maps and scores are added and deleted but
never changed, so `row_versions` shows which scenes differ, and only their pages are read again.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max, QuerySet
from django.urls import reverse

from annotation.core.keys import key_of
from annotation.models import GroundTruth, Project, Scene
from annotation.models.scenes import NO_PICTURE, group_key
from annotation.scenes.filters import SceneFilter
from evaluation.models import Run, SaliencyMap, Score
from evaluation.results.statistics_cache import Cost, NotReady, StaleRead, StatisticsCache
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.configuration import MapState, expected_maps
from evaluation.runs.overlap import (
    has_training_scenes,
    scene_landmarks,
    scenes_without_landmarks,
    set_aside_in_groups,
)
from pipeline.formats.datasets import full_name
from pipeline.metrics.dataset import METRICS, score_table
from pipeline.metrics.profiles import DEFAULT, Profile

SCENES_PER_PAGE = 32
# Finding the landmarks of this many scenes takes about a second.
FEW_NEW_SCENES = 100
# SQLite takes at most 32,766 values in a query.
IDS_PER_QUERY = 30_000
# The row version of a scene that has no rows.
NO_ROWS = (0, 0)
# One run on one scene. `scene`, `map` and `score` are ids; `configuration` and `error` are digests.
# Each is 0 where there is none. A missing metric is NaN.
ENTRY = np.dtype(
    [
        *((name, "i8") for name in ("scene", "configuration", "map", "error", "score")),
        *((name, "f8") for name in ("seconds", *METRICS)),
        ("is_binary", "?"),
        ("s_departs", "?"),
    ],
    align=True,
)
UNSCORED = (*[np.nan] * len(METRICS), False, False)
NO_ENTRY = np.array([(0, 0, 0, 0, 0, np.nan, *UNSCORED)], ENTRY)


class SceneRow(NamedTuple):
    """The fields of a Scene that statistics need. Ten thousand model objects would be too slow."""

    pk: int
    name: str
    group: str
    dataset: str
    scene_type: str
    fingerprint: str
    content_key: str
    rgb_key: str
    group_key: str

    def __str__(self) -> str:
        return self.full_name

    @property
    def full_name(self) -> str:
        return full_name(self.dataset, self.name)

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.pk])


class TruthRow(NamedTuple):
    """The fields of a GroundTruth that statistics need."""

    scene: int
    state: str
    key: str
    mask: str
    salient_share: float | None


def scored_mask(truth: GroundTruth | TruthRow | None) -> str:
    """Returns the mask that maps are scored against. Empty if too few people have answered."""
    return truth.mask if truth and truth.state != GroundTruth.State.TOO_FEW else ""


class ResultMatrix:
    """The maps and scores of some runs on all scenes of a project, against one ground truth.

    `entries[run]` (of ENTRY) and `states[run]` (of MapState) have one element for each of `scenes`,
    in order of dataset and name. A run that cannot make maps (untrained, or no longer installed) is
    in neither. Without a `source` there are no scores.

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
        self.runs = list(runs)
        scenes = self.project.scenes.order_by("id").values_list(*SceneRow._fields[:-1])
        by_id = [SceneRow._make((*row, group_key(*row[1:4]))) for row in scenes]
        self.scenes = sorted(by_id, key=attrgetter("dataset", "name"))
        self.place = {scene.pk: place for place, scene in enumerate(self.scenes)}
        # `only` narrows `scenes` but not these, and says how in `scope`, for the cache's slots.
        self.all_scenes, self.scope = self.scenes, list[object]()
        truths = source.truths.order_by().values_list(*TruthRow._fields) if source else ()
        self.truths = {row[0]: TruthRow(*row) for row in truths}
        self.entries: dict[Run, np.ndarray] = {}
        self.states: dict[Run, np.ndarray] = {}
        if self.scenes and self.runs:
            unchecked = self._find_landmarks(can_wait)
            self._sort_by_run(self._read(by_id), unchecked)

    def only(self, scene_ids: Iterable[int], scope: object) -> "ResultMatrix":
        """Returns the matrix on these of its scenes. `scope` is JSON that names the choice."""
        places = sorted(self.place[pk] for pk in scene_ids if pk in self.place)
        # A dataset's scenes are neighbours, and a slice of them copies nothing.
        is_slice = places and places[-1] - places[0] + 1 == len(places)
        taken = np.s_[places[0] : places[-1] + 1] if is_slice else np.array(places, np.intp)
        part = copy(self)
        part.scenes, part.scope = [self.scenes[place] for place in places], [*self.scope, scope]
        part.place = {scene.pk: place for place, scene in enumerate(part.scenes)}
        part.entries = {run: entries[taken] for run, entries in self.entries.items()}
        part.states = {run: states[taken] for run, states in self.states.items()}
        return part

    def filtered(self, scenes: SceneFilter) -> "ResultMatrix":
        """Returns the matrix on the scenes that a filter selects."""
        if not scenes:
            return self
        return self.only(scenes.select(self.project.scenes.order_by()), scenes.values)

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
        states, counts = np.unique(self.states.get(run, []), return_counts=True)
        return Counter(
            {MapState(s).name.lower(): int(n) for s, n in zip(states, counts, strict=True)}
        )

    def absence(self, run: Run, place: int) -> str:
        """Returns why the run has no map of `scenes[place]`, worded to follow the run's name."""
        error = self.entries[run]["error"][place]
        return MapState(self.states[run][place]).absence(self._errors[error] if error else "")

    def missing_maps(self, runs: Sequence[Run]) -> dict[int, str]:
        """Returns, by scene id, a sentence on the first of these runs that has no map of it."""
        reasons: dict[int, str] = {}
        is_open = np.ones(len(self.scenes), bool)
        for run in runs:
            for place in np.flatnonzero(is_open & (self.states[run] != MapState.MADE)).tolist():
                reasons[self.scenes[place].pk] = f"{run.label} {self.absence(run, place)}"
            is_open &= self.states[run] == MapState.MADE
        return reasons

    def places(self, scenes: Iterable[SceneRow]) -> np.ndarray:
        """Returns the index of each of these scenes in `self.scenes`."""
        return np.array([self.place[scene.pk] for scene in scenes], np.intp)

    def table(self, runs: Sequence[Run], field: str, places: Any = np.s_[:]) -> np.ndarray:
        """Returns one field of ENTRY as an array of scenes x runs, for the scenes at `places`."""
        if not runs:
            return np.empty((len(np.arange(len(self.scenes))[places]), 0), ENTRY[field])
        return np.column_stack([self.entries[run][field][places] for run in runs])

    def pictures(self, run: Run) -> dict[int, str]:
        """Returns the file of each map that the run has made, by scene id."""
        made = self.entries[run].compress(self.states[run] == MapState.MADE)
        found = rows_by_id(SaliencyMap.objects.all(), made["map"], "picture")
        return dict(zip(made["scene"].tolist(), found, strict=True))

    @cached_property
    def _errors(self) -> dict[int, str]:
        """The text of each error, by its digest."""
        failed = np.concatenate([found[found["error"] != 0] for found in self.entries.values()])
        digests, firsts = np.unique(failed["error"], return_index=True)
        texts = rows_by_id(SaliencyMap.objects.all(), failed["map"][firsts], "error")
        return dict(zip(digests.tolist(), texts, strict=True))

    def _find_landmarks(self, can_wait: bool) -> list[Run]:
        """Computes the landmarks that are needed to recognise training scenes.

        If that would take too long, returns the runs that must wait for a worker to do it.
        """
        trained = [run for run in self.runs if has_training_scenes(run)]
        missing = scenes_without_landmarks(self.project) if trained else ()
        if len(missing) > FEW_NEW_SCENES:
            if not can_wait:
                return trained
            if self.cache.max_cost < Cost.SLOW:
                self.cache.deferred.add(Cost.SLOW)
                raise NotReady
        if missing:
            scene_landmarks(self.cache.track(missing, "Looking for training scenes"))
        return []

    def _sort_by_run(self, entries: np.ndarray, unchecked: list[Run]) -> None:
        """Fills `self.entries` and `self.states` with the entries that each run expects."""
        ids = np.array([scene.pk for scene in self.scenes])
        order = np.argsort(ids)
        places = order[np.searchsorted(ids[order], entries["scene"])]
        configurations = entries["configuration"].copy()
        aside = set_aside_in_groups(self.project)
        for run in self.runs:
            is_known = run not in unchecked
            expected = (
                expected_maps(run, self.scenes, aside) if is_known else expected_maps(run, ())
            )
            if not expected:
                continue
            if not is_known:
                self.entries[run] = NO_ENTRY.repeat(len(ids))
                self.states[run] = np.full(len(ids), MapState.WAITING)
                continue
            chosen = np.full(len(ids), len(entries) - 1)  # NO_ENTRY
            for index, key in enumerate(expected.keys):
                rows = np.flatnonzero(configurations == _digest(key))
                rows = rows[expected.indices[places[rows]] == index]
                chosen[places[rows]] = rows
            found = self.entries[run] = entries.take(chosen)
            self.states[run] = expected.states(found["map"] != 0, found["error"] != 0)

    def _read(self, by_id: list[SceneRow]) -> np.ndarray:
        """Returns an entry for each current map of the project, followed by NO_ENTRY."""
        maps = row_versions(SaliencyMap, self.project)
        scores = row_versions(Score, self.project) if self.source else {}
        pages = defaultdict(list)
        for scene in by_id:
            mask = scored_mask(self.truths.get(scene.pk))
            rows = maps.get(scene.pk, NO_ROWS), scores.get(scene.pk, NO_ROWS)
            pages[scene.pk // SCENES_PER_PAGE].append(
                _SceneVersion(scene.pk, scene.content_key, scene.rgb_key, mask, *rows)
            )
        slot = ["matrix", ENTRY.names, self.source and self.source.key, self.profile.protocol]
        keys = {number: key_of(page) for number, page in pages.items()}
        found = self.cache.parts(slot, keys, lambda number: self._read_page(pages[number]))
        return np.frombuffer(b"".join([*found, NO_ENTRY.tobytes()]), ENTRY)

    def _read_page(self, page: list["_SceneVersion"]) -> bytes:
        """Reads the entries of one page of scenes from the database.

        Rows newer than the page's row versions are skipped, so that the page matches its cache key.
        """
        version_of = {version.scene: version for version in page}
        ids, found = {}, []
        stored = Score.objects.filter(
            scene__in=[version.scene for version in page if version.mask],
            protocol=self.profile.protocol,
        )
        for pk, scene, mask, picture, values, curves in stored.values_list(
            "id", "scene", "mask", "picture", "values", "curves"
        ):
            if mask == version_of[scene].mask and pk <= version_of[scene].scores[0]:
                ids[scene, picture] = pk
                found.append(Score.unpack(values, curves))
        scored = {
            key: (pk, *values, own.is_binary, own.s_departs)
            for (key, pk), own, values in zip(ids.items(), found, score_table(found), strict=True)
        }
        entries = []
        for pk, scene, content, key, picture, error, seconds in SaliencyMap.objects.filter(
            scene__in=version_of
        ).values_list("id", "scene", "content_key", "recipe", "picture", "error", "seconds"):
            version = version_of[scene]
            if (
                content in (version.content_key, version.rgb_key, NO_PICTURE)
                and pk <= version.maps[0]
            ):
                score, *metrics = scored.get((scene, picture), (0, *UNSCORED))
                digests = _digest(key), pk, _digest(error) if error else 0
                entries.append((scene, *digests, score, seconds, *metrics))
        return np.array(entries, ENTRY).tobytes()


class _SceneVersion(NamedTuple):
    """Everything that a scene's entries depend on. `maps` and `scores` are row versions."""

    scene: int
    content_key: str
    rgb_key: str
    mask: str
    maps: tuple[int, ...]
    scores: tuple[int, ...]


@lru_cache(maxsize=1024)
def _digest(text: str) -> int:
    """Returns a positive 64-bit number that stands for the text in an array."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) + 1


def row_versions(
    model: type[SaliencyMap] | type[Score], project: Project
) -> dict[int, tuple[int, int]]:
    """Returns, by scene id, the id of the scene's last row in this table and its number of rows.

    Rows are never changed and ids only rise, so any change shows in that pair. The same pair for
    the whole table is far quicker to get, so the answer is cached in memory under it.
    """
    rows = model._default_manager
    whole = rows.aggregate(last=Max("id"))["last"], rows.count()
    return _row_versions(model, project.pk, project.created, whole)


@lru_cache(maxsize=8)
def _row_versions(
    model: Any, project: int, created: datetime, whole: object
) -> dict[int, tuple[int, int]]:
    own = model.objects.filter(scene__in=Scene.all_objects.filter(project=project).values("id"))
    counted = own.values_list("scene").annotate(Max("id"), count=Count("*")).order_by()
    return {scene: (last, count) for scene, last, count in counted}


def rows_by_id(rows: QuerySet[Any], ids: np.ndarray, field: str) -> list[Any]:
    """Returns one field of each row, in the order of `ids`. Raises StaleRead if a row is gone."""
    wanted = ids.tolist()
    found: dict[int, Any] = {}
    for start in range(0, len(wanted), IDS_PER_QUERY):
        some = rows.filter(pk__in=wanted[start : start + IDS_PER_QUERY])
        found.update(some.values_list("id", field))
    if not found.keys() >= set(wanted):
        raise StaleRead
    return [found[pk] for pk in wanted]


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
