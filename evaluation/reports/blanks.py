"""Notes that explain why the ranking has a blank cell, or no row for a run."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from evaluation.models import Run
from evaluation.reports.common import listed
from evaluation.results.columns import ACCURACIES, CLASSIFIED, COLUMNS, MOS, SECONDS
from evaluation.results.leaderboard import Leaderboard, Row
from evaluation.scene_types.accuracy import ClassifierScores
from pipeline.metrics.dataset import METRICS


def blanks(leaderboard: Leaderboard, row: Row, shown: Collection[str]) -> dict[str, str]:
    """Returns the reason for each blank that the row has in these columns, by the score's name."""
    found = {}
    if not leaderboard.scored and METRICS.keys() & shown:
        found["scores against ground truth"] = _why_unscored(leaderboard)
    elif "auc" in shown and row.value("auc") is None:
        found[METRICS["auc"].label] = "every mask is empty or full"
    if MOS.key in shown and row.value(MOS.key) is None:
        found[MOS.label] = _why_unrated(leaderboard)
    if not leaderboard.shown_types:
        why = "it needs scenes of two or more types and groups"
        found |= {COLUMNS[key].label: why for key in CLASSIFIED if key in shown}
    for classified in leaderboard.shown_types:
        metric = ACCURACIES[classified.classifier.name]
        if metric.key in shown and row.run not in classified.by_run:
            found[metric.label] = _why_unclassified(classified, row.run)
    if SECONDS.key in shown and row.value(SECONDS.key) is None:
        found["run time"] = "the maps were made elsewhere"
    return found


def blank_notes(leaderboard: Leaderboard, shown: Collection[str]) -> Iterator[str]:
    """Yields a note for each kind of blank cell. It names the runs, unless all are affected."""
    labels = defaultdict(list)
    for row in leaderboard.rows:
        for blank in blanks(leaderboard, row, shown).items():
            labels[blank].append(row.run.label)
    for (what, why), runs in labels.items():
        whose = "" if len(runs) == len(leaderboard.rows) else f" for {listed(runs, len(runs))}"
        yield f"No {what}{whose}: {why}."


def set_aside_notes(leaderboard: Leaderboard) -> Iterator[str]:
    """Yields a note for each run that is left out of the ranking, with the reason."""
    for run, why in leaderboard.set_aside.items():
        yield f"Not ranked: {without_cause(f'{run.label} {why}')}."


def lacking_notes(part: Leaderboard) -> Iterator[str]:
    """Yields a note for each run that lacks this dataset, unless its upload simply did."""
    for run, why in part.lacking.items():
        if not run.is_uploaded:
            yield f"{without_cause(f'{run.label} {why}')}."


def why_left_out(part: Leaderboard) -> str:
    """Returns why a dataset has no columns."""
    return _why_unscored(part) if part.runs else "no run has a map there"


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
    if run in classified.missing:
        return "not classified yet; Table VI under Papers starts that"
    if not run.is_listed:
        return "runs made only for a paper's figure are not classified"
    return "maps of the scenes with a type are lacking"
