"""Why a run has no row in the ranking, or no figure in one of its columns."""

import re
from collections import defaultdict
from collections.abc import Iterator

from evaluation.models import Run
from evaluation.reports.parts import listed
from evaluation.results.leaderboard import ACCURACIES, COLUMNS, KEPT, MOS, SECONDS, Leaderboard, Row
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.metrics.dataset import METRICS


def blanks(board: Leaderboard, row: Row) -> dict[str, str]:
    """By what the row lacks: the reason."""
    found = {}
    if not board.scored:
        found["scores against ground truth"] = _why_unscored(board)
    elif "auc" in row.estimates and row.value("auc") is None:
        found[METRICS["auc"].label] = "every mask is empty or full"
    if (board.study or board.ranked_by == MOS.key) and row.value(MOS.key) is None:
        found[MOS.label] = _why_unrated(board)
    if not board.types and board.ranked_by in [m.key for m in (*ACCURACIES.values(), KEPT)]:
        found[COLUMNS[board.ranked_by].label] = "it needs scenes of two or more types and groups"
    for told in board.types:
        if row.run not in told.by_run:
            found[ACCURACIES[told.classifier.name].label] = _why_unclassified(told, row.run)
    if row.value(SECONDS.key) is None and any(other.value(SECONDS.key) for other in board.rows):
        found["run time"] = "the maps were made elsewhere"
    return found


def blank_notes(board: Leaderboard) -> Iterator[str]:
    """A sentence for each kind of blank, which names its runs unless it is in every row."""
    labels = defaultdict(list)
    for row in board.rows:
        for blank in blanks(board, row).items():
            labels[blank].append(row.run.label)
    for (what, why), runs in labels.items():
        whose = "" if len(runs) == len(board.rows) else f" for {listed(runs, len(runs))}"
        yield f"No {what}{whose}: {why}."


def set_aside_notes(board: Leaderboard) -> Iterator[str]:
    for run, why in board.set_aside.items():
        yield f"Not ranked: {without_cause(f'{run.label} {why}')}."


def without_cause(reason: str) -> str:
    """An error can name the server's files, and a snapshot may be made public."""
    return re.sub(r" failed: .*", " failed", reason, flags=re.DOTALL)


def _why_unscored(board: Leaderboard) -> str:
    if not board.source:
        return "the project has none"
    if board.is_being_scored:
        return "still being computed"
    return "no scene has both a mask and every run's map"


def _why_unrated(board: Leaderboard) -> str:
    if not board.study:
        return "there is no rating study"
    if not board.opinion:
        return "still being computed"
    return "not in the rating study" if board.rated else "no scene has the votes that it needs"


def _why_unclassified(told: ClassifierScores, run: Run) -> str:
    if told.error:
        return "the classifier could not be trained"
    if run in told.waiting:
        return "still being computed"
    if not run.is_listed:
        return "runs made only for a paper's figure are not classified"
    return "maps of the scenes with a type are lacking"
