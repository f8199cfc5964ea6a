"""Reads a project's scenes, ground truth, maps and scores, and keeps them until they change.

Results are cached in pages of a few scenes. Their revisions show which pages differ, and only those
are read again, so a view of a large project costs little more than one of a small project.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse

from annotation.core import revisions
from annotation.core.keys import key_of
from annotation.models import GroundTruth, Project
from annotation.models.scenes import NO_PICTURE, group_key
from evaluation.models import SaliencyMap, Score
from evaluation.results.statistics_cache import StaleRead, StatisticsCache
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.configuration import ExpectedMaps
from evaluation.runs.overlap import set_aside_in_groups
from pipeline.formats.datasets import full_name
from pipeline.metrics.dataset import METRICS, score_table
from pipeline.metrics.profiles import Profile

# SQLite takes at most 32,766 values in a query.
IDS_PER_QUERY = 30_000
# One map of one scene. `map` and `score` are ids; `configuration` and `error` are digests; `scene`
# is the scene's index in its page. Each is 0 where there is none. A missing metric is NaN.
ENTRY = np.dtype(
    [
        *((name, "i8") for name in ("scene", "configuration", "map", "error", "score")),
        *((name, "f8") for name in ("seconds", *METRICS)),
        ("is_binary", "?"),
        ("s_departs", "?"),
    ]
)
UNSCORED = (*[np.nan] * len(METRICS), False, False)
NO_ENTRY = np.array([(0, 0, 0, 0, 0, np.nan, *UNSCORED)], ENTRY)
# For each project, ground truth and metric profile in use. 200,000 maps take 50 to 90 MB.
_pages, _results = revisions.Memory(6), revisions.Memory(6)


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


class ProjectScenes:
    """A project's scenes in order of dataset and name. A scene's place is its index in `rows`.

    `ids` and `groups` (digests of the groups' keys) are arrays in that order. The result
    matrix keeps each run's maps of these scenes in `expected`, and sets `has_landmarks` once no
    scene lacks them.
    """

    def __init__(self, project: Project) -> None:
        found = project.scenes.order_by("id").values_list(*SceneRow._fields[:-1])
        by_id = [SceneRow._make((*row, group_key(*row[1:4]))) for row in found]
        self.rows = sorted(by_id, key=attrgetter("dataset", "name"))
        self.place = {scene.pk: place for place, scene in enumerate(self.rows)}
        self.ids = np.array([scene.pk for scene in self.rows], np.int64)
        self.groups = np.array([_digest(scene.group_key) for scene in self.rows], np.int64)
        self.set_aside = set_aside_in_groups(project)
        self.pages: dict[int, list[SceneRow]] = defaultdict(list)
        for scene in by_id:
            self.pages[scene.pk // revisions.SCENES_PER_PAGE].append(scene)
        self.page_keys = {
            number: key_of([(scene.pk, scene.content_key, scene.rgb_key) for scene in page])[:32]
            for number, page in self.pages.items()
        }
        self.places_by_id = np.argsort(self.ids)
        self.expected, self.has_landmarks = revisions.Memory(256), False


project_scenes = revisions.until_scenes_change(ProjectScenes)


class Page(NamedTuple):
    """A few scenes' ground truth by scene id, and their entries as an array for each field."""

    truths: dict[int, TruthRow]
    entries: dict[str, np.ndarray]


class StoredResults:
    """The ground truth of a project's scenes, and an entry for each of their current maps."""

    def __init__(self, scenes: ProjectScenes, pages: list[Page]) -> None:
        self._scenes, self._pages = scenes, pages
        self.truths: dict[int, TruthRow] = {}
        for page in pages:
            self.truths.update(page.truths)
        self._columns: dict[str, np.ndarray] = {}
        self._found: WeakKeyDictionary[ExpectedMaps, tuple[np.ndarray, np.ndarray]]
        self._found = WeakKeyDictionary()

    @classmethod
    def of(
        cls,
        cache: StatisticsCache,
        scenes: ProjectScenes,
        source: TruthSource | None,
        profile: Profile,
    ) -> "StoredResults":
        """Returns the current ones. Without a `source` there is no ground truth and no score."""
        project = cache.project
        tables = [SaliencyMap, GroundTruth, Score] if source else [SaliencyMap]
        current = revisions.page_revisions(project.pk, tables)
        slot = "matrix", ENTRY.names, source and source.key, profile.protocol

        def read_page(number: int) -> Page:
            return _read_page(scenes.pages[number], source, profile)

        def read() -> StoredResults:
            keys = {n: f"{key}{key_of(current.get(n))[:32]}" for n, key in scenes.page_keys.items()}
            return cls(scenes, cache.parts(slot, keys, read_page, _pages))

        return _results.get((project.pk, slot), (scenes, current), read)

    @classmethod
    def without_maps(cls, scenes: ProjectScenes, source: TruthSource | None) -> "StoredResults":
        """Returns the ground truth alone, which one query reads."""
        return cls(scenes, [Page(_truth_rows(source.truths) if source else {}, {})])

    @cached_property
    def truth_states(self) -> np.ndarray:
        """The state of the ground truth at each place. Empty where there is none."""
        found = map(self.truths.get, self._scenes.ids.tolist())
        return np.array([truth.state if truth else "" for truth in found], "U12")

    @cached_property
    def states_present(self) -> set[str]:
        """The states that the ground truth of any scene has."""
        return {state for state in GroundTruth.State.values if state in self.truth_states}

    def column(self, field: str) -> np.ndarray:
        """Returns one field of all the entries, followed by that of NO_ENTRY."""
        if field not in self._columns:
            parts = [page.entries[field] for page in self._pages if page.entries]
            self._columns[field] = np.concatenate([*parts, NO_ENTRY[field]])
        return self._columns[field]

    def find(self, expected: ExpectedMaps) -> tuple[np.ndarray, np.ndarray]:
        """Returns, for each place, the index of a run's entry in the columns, and its MapState."""
        if expected not in self._found:
            chosen = np.full(len(expected.indices), -1)  # NO_ENTRY
            for index, key in enumerate(expected.keys):
                own = np.flatnonzero(self.column("configuration") == _digest(key))
                places = self._places[own]
                is_expected = expected.indices[places] == index
                chosen[places[is_expected]] = own[is_expected]
            has_failed = self.column("error")[chosen] != 0
            self._found[expected] = chosen, expected.states(chosen >= 0, has_failed)
        return self._found[expected]

    @cached_property
    def _places(self) -> np.ndarray:
        """The place of each entry's scene."""
        sizes = [len(page) for page in self._scenes.pages.values()]
        counts = [len(page.entries["map"]) for page in self._pages]
        starts = np.repeat(np.cumsum([0, *sizes[:-1]]), counts)
        return self._scenes.places_by_id[starts + self.column("scene")[:-1]]


def _read_page(scenes: list[SceneRow], source: TruthSource | None, profile: Profile) -> Page:
    index_of = {scene.pk: index for index, scene in enumerate(scenes)}
    # Not `source.truths`, which would depend on whether a scene has just been set aside.
    own = GroundTruth.objects.filter(scene__in=index_of)
    truths = _truth_rows(own.filter(study=source.study)) if source else {}
    masks = {scene: mask for scene, truth in truths.items() if (mask := scored_mask(truth))}
    ids, found = {}, []
    for pk, scene, mask, picture, values, curves in Score.objects.filter(
        scene__in=masks, protocol=profile.protocol
    ).values_list("id", "scene", "mask", "picture", "values", "curves"):
        if mask == masks[scene]:
            ids[scene, picture] = pk
            found.append(Score.unpack(values, curves))
    table = score_table(found).tolist()
    scored = {
        key: (pk, *values, scores.is_binary, scores.s_departs)
        for (key, pk), scores, values in zip(ids.items(), found, table, strict=True)
    }
    rows = []
    for pk, scene, content, key, picture, error, seconds in SaliencyMap.objects.filter(
        scene__in=index_of
    ).values_list("id", "scene", "content_key", "recipe", "picture", "error", "seconds"):
        index = index_of[scene]
        if content in (scenes[index].content_key, scenes[index].rgb_key, NO_PICTURE):
            score, *metrics = scored.get((scene, picture), (0, *UNSCORED))
            digests = _digest(key), pk, _digest(error) if error else 0
            rows.append((index, *digests, score, seconds, *metrics))
    entries = np.array(rows, ENTRY)
    return Page(truths, {field: entries[field].copy() for field in ENTRY.names or ()})


def _truth_rows(truths: QuerySet[GroundTruth]) -> dict[int, TruthRow]:
    rows: Iterable[Any] = truths.order_by().values_list(*TruthRow._fields)
    return {row[0]: TruthRow(*row) for row in rows}


@lru_cache(maxsize=1024)
def _digest(text: str) -> int:
    """Returns a positive 64-bit number that stands for the text in an array."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) + 1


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
