"""Notes that explain why the ranking has a blank cell, or no row for a run."""

import re
from collections import defaultdict
from collections.abc import Iterator

from evaluation.models import Run
from evaluation.reports.common import listed
from evaluation.results.leaderboard import ACCURACIES, COLUMNS, KEPT, MOS, SECONDS, Leaderboard, Row
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.metrics.dataset import METRICS


def blanks(leaderboard: Leaderboard, row: Row) -> dict[str, str]:
    """Returns the reason for each score that the row lacks, by the name of that score."""
    found = {}
    if not leaderboard.scored:
        found["scores against ground truth"] = _why_unscored(leaderboard)
    elif "auc" in row.estimates and row.value("auc") is None:
        found[METRICS["auc"].label] = "every mask is empty or full"
    if (leaderboard.study or leaderboard.ranked_by == MOS.key) and row.value(MOS.key) is None:
        found[MOS.label] = _why_unrated(leaderboard)
    if not leaderboard.types and leaderboard.ranked_by in [
        m.key for m in (*ACCURACIES.values(), KEPT)
    ]:
        found[COLUMNS[leaderboard.ranked_by].label] = (
            "it needs scenes of two or more types and groups"
        )
    for classified in leaderboard.types:
        if row.run not in classified.by_run:
            found[ACCURACIES[classified.classifier.name].label] = _why_unclassified(
                classified, row.run
            )
    if row.value(SECONDS.key) is None and any(
        other.value(SECONDS.key) for other in leaderboard.rows
    ):
        found["run time"] = "the maps were made elsewhere"
    return found


def blank_notes(leaderboard: Leaderboard) -> Iterator[str]:
    """Yields a note for each kind of blank cell. It names the runs, unless all are affected."""
    labels = defaultdict(list)
    for row in leaderboard.rows:
        for blank in blanks(leaderboard, row).items():
            labels[blank].append(row.run.label)
    for (what, why), runs in labels.items():
        whose = "" if len(runs) == len(leaderboard.rows) else f" for {listed(runs, len(runs))}"
        yield f"No {what}{whose}: {why}."


def set_aside_notes(leaderboard: Leaderboard) -> Iterator[str]:
    """Yields a note for each run that is left out of the ranking, with the reason."""
    for run, why in leaderboard.set_aside.items():
        yield f"Not ranked: {without_cause(f'{run.label} {why}')}."


def without_cause(reason: str) -> str:
    """Removes an error's details, which can name the server's files: a snapshot may be public."""
    return re.sub(r" failed: .*", " failed", reason, flags=re.DOTALL)


def _why_unscored(leaderboard: Leaderboard) -> str:
    if not leaderboard.source:
        return "the project has none"
    if leaderboard.is_being_scored:
        return "still being computed"
    return "no scene has both a mask and every run's map"


def _why_unrated(leaderboard: Leaderboard) -> str:
    if not leaderboard.study:
        return "there is no rating study"
    if not leaderboard.opinion:
        return "still being computed"
    return (
        "not in the rating study" if leaderboard.rated else "no scene has the votes that it needs"
    )


def _why_unclassified(classified: ClassifierScores, run: Run) -> str:
    if classified.error:
        return "the classifier could not be trained"
    if run in classified.waiting:
        return "still being computed"
    if not run.is_listed:
        return "runs made only for a paper's figure are not classified"
    return "maps of the scenes with a type are lacking"
