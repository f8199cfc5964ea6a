"""Every run's map and scores on every scene, as arrays: what the dashboards read.

Maps and scores are never changed, only added and deleted. So counting their rows shows which
scenes have changed, and only the page of the matrix that holds those is read again.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max, QuerySet
from django.urls import reverse

from annotation.core.keys import key_of
from annotation.models import GroundTruth, Project, Scene
from annotation.models.scenes import group_key
from evaluation.models import Run, SaliencyMap, Score
from evaluation.results.statistics_cache import Cost, NotReady, StaleRead, StatisticsCache
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.configuration import ABSENCES, configurations_of
from evaluation.runs.overlap import has_training_scenes, scene_landmarks, scenes_without_landmarks
from pipeline.metrics.dataset import METRICS
from pipeline.metrics.profiles import DEFAULT, Profile

SCENES_PER_PAGE = 32
# Finding the landmarks of this many scenes takes about a second.
FEW_NEW_SCENES = 100
# `recipe` and `error` are digests. A `map` or `score` of 0 is none; so is a figure of NaN.
ENTRY = np.dtype(
    [
        *((name, "i8") for name in ("scene", "recipe", "map", "error", "score")),
        *((name, "f8") for name in ("seconds", *METRICS)),
        ("is_binary", "?"),
        ("s_departs", "?"),
    ],
    align=True,
)
UNSCORED = (*[np.nan] * len(METRICS), False, False)
NO_ENTRY = np.array([(0, 0, 0, 0, 0, np.nan, *UNSCORED)], ENTRY)


class State(IntEnum):
    """As `Output.state`."""

    MADE = 0
    FAILED = 1
    WAITING = 2
    SEEN = 3
    NOT_SENT = 4


class SceneRow(NamedTuple):
    """What figures need of a scene. Ten thousand models would take too long to build."""

    pk: int
    name: str
    group: str
    scene_type: str
    fingerprint: str
    content_key: str
    rgb_key: str
    group_key: str

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.pk])


class TruthRow(NamedTuple):
    scene: int
    state: str
    key: str
    mask: str
    salient_share: float | None


def scored_mask(truth: GroundTruth | TruthRow | None) -> str:
    return truth.mask if truth and truth.state != GroundTruth.State.TOO_FEW else ""


class ResultMatrix:
    """`entries[run]` and `states[run]` have one element for each of `scenes`, in order of name.

    A run that cannot make maps (untrained, or no longer installed) is in neither. Without a
    `source` nothing is scored. A page that only counts maps sets `can_wait` to False: a trained
    model's scenes are then all waiting until a worker has checked them against its training scenes.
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
        by_id = [SceneRow._make((*row, group_key(row[1], row[2]))) for row in scenes]
        self.scenes = sorted(by_id, key=attrgetter("name"))
        self.place = {scene.pk: place for place, scene in enumerate(self.scenes)}
        truths = source.truths.order_by().values_list(*TruthRow._fields) if source else ()
        self.truths = {row[0]: TruthRow(*row) for row in truths}
        self.entries: dict[Run, np.ndarray] = {}
        self.states: dict[Run, np.ndarray] = {}
        if self.scenes and self.runs:
            unchecked = self._find_landmarks(can_wait)
            self._sort_by_run(self._read(by_id), unchecked)

    def counts(self, run: Run) -> Counter[str]:
        """Scenes by their state, in lower case."""
        states, counts = np.unique(self.states.get(run, []), return_counts=True)
        return Counter({State(s).name.lower(): int(n) for s, n in zip(states, counts, strict=True)})

    def absence(self, run: Run, place: int) -> str:
        """Why there is no picture, worded to follow the run's name."""
        state = State(self.states[run][place])
        if state == State.FAILED:
            return f"failed: {self._errors[self.entries[run]['error'][place]]}"
        return ABSENCES.get(state.name.lower(), "")

    def missing_maps(self, runs: Sequence[Run]) -> dict[int, str]:
        """By scene: the first of these runs that has no map there, and why."""
        reasons: dict[int, str] = {}
        is_open = np.ones(len(self.scenes), bool)
        for run in runs:
            for place in np.flatnonzero(is_open & (self.states[run] != State.MADE)).tolist():
                reasons[self.scenes[place].pk] = f"{run.label} {self.absence(run, place)}"
            is_open &= self.states[run] == State.MADE
        return reasons

    def places(self, scenes: Iterable[SceneRow]) -> np.ndarray:
        return np.array([self.place[scene.pk] for scene in scenes], np.intp)

    def table(self, runs: Sequence[Run], field: str, places: Any = np.s_[:]) -> np.ndarray:
        """Scenes x runs."""
        if not runs:
            return np.empty((len(np.arange(len(self.scenes))[places]), 0), ENTRY[field])
        return np.column_stack([self.entries[run][field][places] for run in runs])

    def pictures(self, run: Run) -> dict[int, str]:
        """By scene, where there is one."""
        made = self.entries[run].compress(self.states[run] == State.MADE)
        found = rows_by_id(SaliencyMap.objects.all(), made["map"], "picture")
        return dict(zip(made["scene"].tolist(), found, strict=True))

    @cached_property
    def _errors(self) -> dict[int, str]:
        failed = np.concatenate([found[found["error"] != 0] for found in self.entries.values()])
        digests, firsts = np.unique(failed["error"], return_index=True)
        texts = rows_by_id(SaliencyMap.objects.all(), failed["map"][firsts], "error")
        return dict(zip(digests.tolist(), texts, strict=True))

    def _find_landmarks(self, can_wait: bool) -> list[Run]:
        """Returns the runs that must wait for a worker to do it."""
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
        ids = np.array([scene.pk for scene in self.scenes])
        order = np.argsort(ids)
        places = order[np.searchsorted(ids[order], entries["scene"])]
        recipes, groups = entries["recipe"].copy(), [scene.group_key for scene in self.scenes]
        for run in self.runs:
            scenes = () if run in unchecked else self.scenes
            options = [(recipe.key, seen) for recipe, seen in configurations_of(run, scenes)]
            if not (options := [(run.external_key, set())] if run.external_key else options):
                continue
            if run in unchecked:
                self.entries[run] = NO_ENTRY.repeat(len(ids))
                self.states[run] = np.full(len(ids), State.WAITING)
                continue
            chosen = np.full(len(ids), len(entries) - 1)
            is_free = np.ones(len(ids), bool)
            for key, seen in options:
                takes = is_free & ([group not in seen for group in groups] if seen else True)
                rows = np.flatnonzero(recipes == _digest(key))
                rows = rows[takes[places[rows]]]
                chosen[places[rows]] = rows
                is_free &= ~takes
            found = self.entries[run] = entries.take(chosen)
            lacking = State.NOT_SENT if run.external_key else State.WAITING
            self.states[run] = np.select(
                [found["error"] != 0, found["map"] != 0, is_free],
                [State.FAILED, State.MADE, State.SEEN],
                lacking,
            )

    def _read(self, by_id: list[SceneRow]) -> np.ndarray:
        """All current maps, and then NO_ENTRY."""
        maps = tally(SaliencyMap, self.project)
        scores = tally(Score, self.project) if self.source else {}
        pages = defaultdict(list)
        for scene in by_id:
            mask = scored_mask(self.truths.get(scene.pk))
            tallies = maps.get(scene.pk, NO_ROWS), scores.get(scene.pk, NO_ROWS)
            pages[scene.pk // SCENES_PER_PAGE].append(
                _Line(scene.pk, scene.content_key, scene.rgb_key, mask, *tallies)
            )
        slot = ["matrix", self.source and self.source.key, self.profile.protocol]
        keys = {number: key_of(lines) for number, lines in pages.items()}
        found = self.cache.parts(slot, keys, lambda number: self._read_page(pages[number]))
        return np.frombuffer(b"".join([*found, NO_ENTRY.tobytes()]), ENTRY)

    def _read_page(self, lines: list["_Line"]) -> bytes:
        """Rows that came after the tally are left for the next one, whose key they change."""
        line_of = {line.scene: line for line in lines}
        scored = {}
        stored = Score.objects.filter(
            scene__in=[line.scene for line in lines if line.mask], protocol=self.profile.protocol
        )
        for pk, scene, mask, picture, values, curves in stored.values_list(
            "id", "scene", "mask", "picture", "values", "curves"
        ):
            if mask == line_of[scene].mask and pk <= line_of[scene].scores[0]:
                scored[scene, picture] = pk, Score.unpack(values, curves)
        entries = []
        for pk, scene, content, recipe, picture, error, seconds in SaliencyMap.objects.filter(
            scene__in=line_of
        ).values_list("id", "scene", "content_key", "recipe", "picture", "error", "seconds"):
            line = line_of[scene]
            if content in (line.content_key, line.rgb_key) and pk <= line.maps[0]:
                score, found = scored.get((scene, picture), (0, None))
                figures = (
                    (*map(found.value, METRICS), found.is_binary, found.s_departs)
                    if found
                    else UNSCORED
                )
                digests = _digest(recipe), pk, _digest(error) if error else 0
                entries.append((scene, *digests, score, seconds, *figures))
        return np.array(entries, ENTRY).tobytes()


class _Line(NamedTuple):
    scene: int
    content_key: str
    rgb_key: str
    mask: str
    maps: tuple[int, ...]
    scores: tuple[int, ...]


@lru_cache(maxsize=1024)
def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) + 1


# SQLite takes at most 32,766 values in a query.
IDS_PER_QUERY = 30_000
NO_ROWS = (0, 0)
Model = type[SaliencyMap] | type[Score]


def tally(model: Model, project: Project) -> dict[int, tuple[int, int]]:
    """By scene: its last row's id, and its number of rows.

    Rows are never changed, and ids only rise, so any change shows in those two. The same goes for
    the whole table, which is far quicker to count.
    """
    rows = model._default_manager
    whole = rows.aggregate(last=Max("id"))["last"], rows.count()
    return _tally(model, project.pk, project.created, whole)


@lru_cache(maxsize=8)
def _tally(
    model: Any, project: int, created: datetime, whole: object
) -> dict[int, tuple[int, int]]:
    own = model.objects.filter(scene__in=Scene.objects.filter(project=project).values("id"))
    counted = own.values_list("scene").annotate(Max("id"), count=Count("*")).order_by()
    return {scene: (last, count) for scene, last, count in counted}


def rows_by_id(rows: QuerySet[Any], ids: np.ndarray, field: str) -> list[Any]:
    """One field of each row, in the order of `ids`."""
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
