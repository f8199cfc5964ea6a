"""The rows, columns, notes and phrases that several reports share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from django.template.defaultfilters import pluralize

from annotation.studies.participants.identities import public_name
from evaluation.models import Run
from evaluation.results.columns import KEPT, MOS, SECONDS
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.matrix import Coverage
from pipeline.metrics.dataset import Metric
from pipeline.metrics.profiles import DEFAULT
from pipeline.reporting import Cell, Column, ReportItem, Row
from pipeline.reporting.datasets import for_dataset, score_column
from pipeline.stats.intervals import Estimate

# The method that ignores the picture, which any other should beat.
BASELINE = "centre-prior"
# Below this many groups, intervals are rough.
FEW_GROUPS = 30


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 scene" or "1,200 scenes"."""
    return f"{count:,} {noun}{pluralize(count)}"


def listed(words: Sequence[str], most: int = 6) -> str:
    """Joins words as "a, b and c". A list longer than `most` ends in "and 3 more"."""
    shown = [*words[: most - 1], f"{len(words) - most + 1} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def metric_column(metric: Metric, n: int | None = None, label: str = "") -> Column:
    """Returns the table column for any of the leaderboard's metrics, measured on `n` scenes."""
    column = score_column(metric, n)
    return replace(
        column,
        label=label or column.label,
        digits=2 if metric is MOS else column.digits,
        best="" if metric in (KEPT, SECONDS) else column.best,
    )


def per_dataset(
    leaderboard: Leaderboard, items: Callable[[Leaderboard], Iterable[ReportItem]]
) -> Iterator[ReportItem]:
    """Yields each dataset's items, named after it if there are several datasets."""
    for part in leaderboard.parts:
        for item in items(part):
            yield for_dataset(item, part.dataset) if leaderboard.is_split else item


def declared_training(run: Run) -> str:
    """Returns what the uploader says that the run was trained on. Empty if not declared."""
    if run.trained_on is None:
        return ""
    names = listed(run.trained_on, len(run.trained_on))
    return f"trained on {names}" if names else "trained on no dataset"


def training_badges(run: Run) -> list[str]:
    badge = "training overlap unknown" if run.is_overlap_unknown else declared_training(run)
    return [badge] if badge else []


def run_row(run: Run, cells: Sequence[Cell], is_binary: bool = False, **more: Any) -> Row:
    """Returns a run's table row, with its colour, link and badges."""
    badges = {
        "baseline": bool(run.entry and run.entry.is_baseline),
        "binary": is_binary,
        f"version {run.earlier_version}": bool(run.earlier_version),
    }
    shown = [badge for badge, applies in badges.items() if applies] + training_badges(run)
    return Row(run.label, cells, run.hue, run.dash, run.get_absolute_url(), shown, **more)


def scored_row(
    masks: MaskScores, place: int, cells: Sequence[Cell], metrics: Sequence[Metric]
) -> Row:
    """Returns the row of `masks.runs[place]`, whose cells are scores in `metrics`.

    A binary run gets a dagger on each metric that handicaps binary maps.
    """
    is_binary = masks.runs[place] in masks.binary_runs
    flagged = [n for n, metric in enumerate(metrics) if is_binary and metric.handicaps_binary]
    is_trained = masks.runs[place].was_trained_on(masks.coverage.scenes[0].dataset)
    trained = list(range(len(metrics))) if is_trained else []
    return run_row(masks.runs[place], cells, is_binary, flagged=flagged, trained=trained)


def counting_scenes(found: Estimate, coverage: Coverage) -> Estimate:
    """Returns the estimate with its n counted in scenes, as in all columns, and not in votes."""
    return replace(found, n=len(coverage.scenes))


def caveats(leaderboard: Leaderboard, *, masks: bool = True, votes: bool = False) -> list[str]:
    """Returns the labels, such as "Provisional", of an item that uses masks, votes or both."""
    scored = next(iter(leaderboard.scored_parts), None) if masks else None
    rated = votes and next((part.rated for part in leaderboard.parts if part.rated), None)
    found = {
        "Provisional": scored and scored.is_provisional,
        "Unfinished runs": leaderboard.is_unfinished,
        "Simulated answers": (scored and scored.source.is_simulated)
        or (rated and rated.is_simulated),
        leaderboard.profile.title: scored and leaderboard.profile is not DEFAULT,
        **dict.fromkeys(leaderboard.scene_filter.caveats, True),
    }
    labels = [caveat for caveat, applies in found.items() if applies]
    return [*labels, *study_caveats(leaderboard, masks=bool(scored), votes=bool(rated))]


def study_caveats(leaderboard: Leaderboard, *, masks: bool, votes: bool = False) -> Iterator[str]:
    """Names the study behind an item's masks or votes, if the project has several of its kind.

    The default may be a pilot, whose table must not pass for that of the real study.
    """
    source, name_of = leaderboard.source, partial(leaderboard.cache.once, public_name)
    if masks and source and source.study and sum(bool(s.study) for s in leaderboard.sources) > 1:
        yield f"Ground truth: {name_of(source.study)}"
    if votes and len(leaderboard.rating_studies) > 1:
        yield f"Ratings: {name_of(leaderboard.study)}"


def basis(coverage: Coverage) -> str:
    """Returns the sample size in words, such as "18 scenes in 13 groups"."""
    return f"{counted(len(coverage.scenes), 'scene')} in {counted(coverage.group_count, 'group')}"


def interval_note(coverage: Coverage) -> str:
    """Returns the note that gives the sample size and says how the intervals were made."""
    note = f"{basis(coverage)}; 95% intervals by resampling groups."
    if coverage.group_count < FEW_GROUPS:
        note += f" With fewer than {FEW_GROUPS} groups they are rough."
    return note
