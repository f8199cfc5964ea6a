"""Each run's mean opinion score (MOS) in one rating study."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Exists, Max, OuterRef, Sum

from annotation.core.keys import key_of
from annotation.core.revisions import Memory, study_revision
from annotation.models import RatingStudy, Stimulus, Vote
from annotation.models.rating import SCALE
from annotation.studies.counting import counted_votes, usable_answers
from evaluation.models import Run
from evaluation.results.matrix import Coverage, ResultMatrix, cover
from evaluation.results.statistics_cache import StatisticsCache, key_of_arrays
from pipeline.opinion.mos import pooled_opinions
from pipeline.stats.differences import Difference
from pipeline.stats.intervals import Estimate

_votes_keys = Memory(64)


@dataclass(frozen=True)
class VoteStatistics:
    """Everything that is computed from the votes, in the form that is cached.

    `obstacles` gives, by scene id, why a scene is left out. `by_scene` is the MOS as scenes x runs,
    and `distribution` counts the votes as runs x grades.
    """

    obstacles: dict[int, str]
    viewers: int
    estimates: list[Estimate]
    differences: list[Difference]
    by_scene: np.ndarray
    distribution: np.ndarray


@dataclass(frozen=True)
class OpinionScores:
    """The MOS of some runs, on the scenes where all of their summaries were rated."""

    study: RatingStudy
    key: str
    coverage: Coverage
    runs: list[Run]
    statistics: VoteStatistics

    @property
    def viewers(self) -> int:
        return self.statistics.viewers

    @cached_property
    def by_run(self) -> dict[Run, Estimate]:
        return dict(zip(self.runs, self.statistics.estimates, strict=True))

    @cached_property
    def is_simulated(self) -> bool:
        return self.study.has_simulated_answers


def rating_studies(cache: StatisticsCache) -> list[RatingStudy]:
    """Returns the project's rating studies, with the default first.

    The default has the most votes that count, and among equals is the newest.
    """

    def counted(study: Any) -> int:
        if not study.has_votes:
            return 0
        return cache.quick(["votes", study.pk], votes_key(study), lambda: len(counted_votes(study)))

    votes = Vote.objects.filter(participant__study=OuterRef("pk"))
    studies = RatingStudy.objects.filter(project=cache.project).annotate(has_votes=Exists(votes))
    return sorted(studies, key=counted, reverse=True) if len(studies) > 1 else list(studies)


def votes_key(study: RatingStudy) -> str:
    """Returns a key that changes with the usable votes. Votes never change, so ids are enough."""

    def read() -> str:
        ids = usable_answers(study, Vote).aggregate(Count("id"), Max("id"), Sum("id"))
        return key_of(study.viewers, [int(number or 0) for number in ids.values()])

    return _votes_keys.get(study.pk, study_revision(study), read)


def opinion_scores(
    matrix: ResultMatrix, runs: list[Run], study: RatingStudy, votes: str
) -> OpinionScores | None:
    """Returns the runs' MOS in the study, or None until a worker has computed it.

    A vote belongs to the map that was shown, so it counts for a run only while that is the run's
    map. `votes` is the study's `votes_key`.
    """
    conditions = matrix.cache.once(_conditions, study)
    rated = [run for run in runs if run.label in conditions]
    key = key_of_arrays(
        votes,
        [run.label for run in rated],
        matrix.table(rated, "map"),
        matrix.missing_maps(rated),
        matrix.ids,
        matrix.groups,
    )
    slot = ["opinion", study.pk, matrix.scope, [run.pk for run in rated]]
    if (statistics := matrix.cache.get(slot, key, lambda: _count(matrix, rated, study))) is None:
        return None
    coverage = cover(matrix.scenes, statistics.obstacles)
    return OpinionScores(study, key, coverage, rated if statistics.estimates else [], statistics)


def _conditions(study: RatingStudy) -> set[str]:
    summaries = study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()
    return set(summaries.values_list("condition", flat=True).distinct())


def _count(matrix: ResultMatrix, runs: list[Run], study: RatingStudy) -> VoteStatistics:
    summaries = study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()
    shown = {
        (scene, condition): (pk, source)
        for pk, scene, condition, source in summaries.values_list(
            "id", "scene", "condition", "source"
        )
    }
    votes: dict[object, dict[int, int]] = defaultdict(dict)
    for vote in counted_votes(study):
        votes[vote.stimulus][vote.viewer] = vote.score
    missing, pictures = matrix.missing_maps(runs), [matrix.pictures(run) for run in runs]

    def obstacle(scene: int) -> str:
        if any((scene, run.label) not in shown for run in runs):
            return "Not in the rating study"
        if scene in missing:
            return missing[scene]
        for run, current in zip(runs, pictures, strict=True):
            if shown[scene, run.label][1] != current[scene]:
                return f"{run.label} has a new map since it was rated"
        if not all(votes[shown[scene, run.label][0]] for run in runs):
            return "No viewer has scored all of its summaries yet"
        return ""

    obstacles = {scene.pk: reason for scene in matrix.scenes if (reason := obstacle(scene.pk))}
    scenes = [scene for scene in matrix.scenes if runs and scene.pk not in obstacles]
    # The same viewers count for all of a scene's summaries.
    by_summary = [[votes[shown[scene.pk, run.label][0]] for run in runs] for scene in scenes]
    cast = [
        (place, viewer) for place, by_run in enumerate(by_summary) for viewer in sorted(by_run[0])
    ]
    if not cast:
        return VoteStatistics(obstacles, 0, [], [], np.empty((0, 0)), np.empty((0, len(SCALE))))
    scores = np.array(
        [[of_run[viewer] for of_run in by_summary[place]] for place, viewer in cast]
    ).T
    scene_of, people = np.array(cast).T
    # By rank, since the draws must not depend on ids, which change when a project is moved.
    viewer_of = np.unique(people, return_inverse=True)[1].tolist()
    groups = [scenes[place].group_key for place in scene_of]
    estimates, differences = pooled_opinions(scores * 1.0, viewer_of, groups, scene_of.tolist())
    by_scene = np.column_stack([np.bincount(scene_of, row) for row in scores])
    return VoteStatistics(
        obstacles,
        len(set(viewer_of)),
        estimates,
        differences,
        by_scene / np.bincount(scene_of)[:, None],
        (scores[..., None] == list(SCALE)).sum(axis=1),
    )
