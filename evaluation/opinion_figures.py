"""Each run's mean opinion score in one rating study."""

from collections import defaultdict
from dataclasses import dataclass

from django.core.cache import cache

from annotation.keys import key_of
from annotation.models import Project, RatingStudy, Scene, Stimulus
from annotation.rating import CountedVote, counted_votes
from evaluation.coverage import Coverage, cover, missing_map
from evaluation.models import Run
from evaluation.recipes import Outputs
from pipeline.metrics.intervals import Estimate
from pipeline.opinion.mos import pooled_opinion


@dataclass(frozen=True)
class OpinionFigures:
    study: RatingStudy
    coverage: Coverage
    viewers: int
    by_run: dict[Run, Estimate]


def rating_studies(project: Project) -> list[RatingStudy]:
    """The default comes first: the most votes that count, and among equals the newest."""
    studies = list(RatingStudy.objects.filter(project=project))
    return sorted(studies, key=lambda s: -len(counted_votes(s))) if len(studies) > 1 else studies


def opinion_figures(outputs: Outputs, runs: list[Run], study: RatingStudy) -> OpinionFigures:
    """A vote belongs to the map that was shown: it counts for a run only while that is its map."""
    stimuli = {
        (s.scene_id, s.condition): s
        for s in study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()
    }
    conditions = {condition for _, condition in stimuli}
    rated = [run for run in runs if run.label in conditions]
    votes = defaultdict(list)
    for vote in counted_votes(study):
        votes[vote.stimulus].append(vote)

    def obstacle(scene: Scene) -> str:
        if any((scene.pk, run.label) not in stimuli for run in rated):
            return "Not in the rating study"
        if reason := missing_map(outputs, rated, scene):
            return reason
        for run in rated:
            if stimuli[scene.pk, run.label].source != outputs.of(run)[scene].picture:
                return f"{run.label} has a new map since it was rated"
        if not all(votes[stimuli[scene.pk, run.label].pk] for run in rated):
            return "No viewer has scored all of its summaries yet"
        return ""

    coverage = cover(outputs.scenes, obstacle)
    cast = {
        run: [
            (vote, scene.group_key)
            for scene in coverage.scenes
            for vote in votes[stimuli[scene.pk, run.label].pk]
        ]
        for run in rated
    }
    viewers = {vote.viewer for pairs in cast.values() for vote, _ in pairs}
    by_run = {run: _pooled(pairs) for run, pairs in cast.items() if pairs}
    return OpinionFigures(study, coverage, len(viewers), by_run)


def _pooled(cast: list[tuple[CountedVote, str]]) -> Estimate:
    columns = (
        [vote.score for vote, _ in cast],
        [vote.viewer for vote, _ in cast],
        [group for _, group in cast],
        [str(vote.stimulus) for vote, _ in cast],
    )
    cache_key = key_of("opinion", columns)
    if (pooled := cache.get(cache_key)) is None:
        pooled = pooled_opinion(*columns)
        cache.set(cache_key, pooled)
    return pooled
