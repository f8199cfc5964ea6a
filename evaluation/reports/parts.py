"""What the reports' tables and charts have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evaluation.models import Run
from evaluation.results.leaderboard import KEPT, MOS, SECONDS, Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.matrix import Coverage
from pipeline.metrics.dataset import Metric
from pipeline.metrics.profiles import DEFAULT
from pipeline.reporting import Cell, Column, Row
from pipeline.stats.intervals import Estimate

FLOOR = "centre-prior"
# Below this many groups, intervals are rough.
FEW_GROUPS = 30


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: Sequence[str], most: int = 6) -> str:
    shown = [*words[: most - 1], f"{len(words) - most + 1} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def metric_column(metric: Metric, n: int | None = None, label: str = "") -> Column:
    return Column(
        label or metric.label,
        digits=2 if metric is MOS else 3,
        best="" if metric in (KEPT, SECONDS) else "high" if metric.higher_is_better else "low",
        basis="" if n is None else f"n = {n:,}",
        help=metric.help,
        key=metric.key,
    )


def run_row(run: Run, cells: Sequence[Cell], is_binary: bool = False, **more: Any) -> Row:
    badges = {
        "floor": bool(run.entry and run.entry.is_floor),
        "binary": is_binary,
        "training overlap unknown": run.is_overlap_unknown,
    }
    shown = [badge for badge, applies in badges.items() if applies]
    return Row(run.label, cells, run.hue, run.dash, run.get_absolute_url(), shown, **more)


def scored_row(
    masks: MaskScores, place: int, cells: Sequence[Cell], metrics: Sequence[Metric]
) -> Row:
    """`metrics` are those of its cells: a binary run gets a dagger where they handicap it."""
    is_binary = masks.runs[place] in masks.binary_runs
    flagged = [n for n, metric in enumerate(metrics) if is_binary and metric.handicaps_binary]
    return run_row(masks.runs[place], cells, is_binary, flagged=flagged)


def dagger_note(rows: Sequence[Row]) -> list[str]:
    note = "† A binary map has a single threshold, which lowers this figure."
    return [note] * any(row.flagged for row in rows)


def counting_scenes(found: Estimate, coverage: Coverage) -> Estimate:
    """The n of a MOS is votes, but a table and its files count scenes in every column."""
    return replace(found, n=len(coverage.scenes))


def caveats(board: Leaderboard, *, masks: bool = True, votes: bool = False) -> list[str]:
    """Of an item that rests on the masks, the votes or both."""
    scored, rated = board.scored if masks else None, board.rated if votes else None
    found = {
        "Provisional": scored and scored.is_provisional,
        "Unfinished runs": board.is_unfinished,
        "Simulated answers": (scored and scored.source.is_simulated)
        or (rated and rated.is_simulated),
        board.profile.title: scored and board.profile is not DEFAULT,
    }
    return [caveat for caveat, applies in found.items() if applies]


def basis(coverage: Coverage) -> str:
    return f"{counted(len(coverage.scenes), 'scene')} in {counted(coverage.group_count, 'group')}"


def interval_note(coverage: Coverage) -> str:
    rough = f" With fewer than {FEW_GROUPS} groups they are rough." * (
        coverage.group_count < FEW_GROUPS
    )
    return f"{basis(coverage)}; 95% intervals by resampling groups.{rough}"
