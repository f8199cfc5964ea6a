"""The votes that count as a table, and each condition's score under each opinion model."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from annotation.models import RatingStudy
from annotation.studies.counting import CountedVote
from annotation.studies.export_names import person_names
from pipeline.opinion.models import MODELS


@dataclass(frozen=True)
class VoteTable:
    """Votes as an array of stimuli by viewers, with NaN where there is no vote."""

    stimuli: list[UUID]
    viewers: list[int]
    votes: np.ndarray

    @classmethod
    def of(cls, votes: list[CountedVote]) -> "VoteTable":
        rows = {s: row for row, s in enumerate(sorted({vote.stimulus for vote in votes}))}
        columns = {v: column for column, v in enumerate(sorted({vote.viewer for vote in votes}))}
        table = np.full((len(rows), len(columns)), np.nan)
        for vote in votes:
            table[rows[vote.stimulus], columns[vote.viewer]] = vote.score
        return cls(list(rows), list(columns), table)


@dataclass(frozen=True)
class ModelOpinion:
    """One opinion model's result.

    `scores` has each condition's mean over its summaries, or None if the model gives none.
    """

    key: str
    title: str
    about: str
    scores: dict[str, float | None]
    rejected: list[str]
    warning: str


def model_opinions(study: RatingStudy, counted: list[CountedVote]) -> list[ModelOpinion]:
    """Fits each opinion model (plain MOS, BT.500 and the others) to the votes."""
    table = VoteTable.of(counted)
    if not table.stimuli:
        return []
    condition_of = dict(study.stimuli.values_list("id", "condition"))
    labels = person_names(study)
    rows = defaultdict(list)
    for row, stimulus in enumerate(table.stimuli):
        rows[condition_of[stimulus]].append(row)
    opinions = []
    for key, model in MODELS.items():
        fit = model.fit(table.votes)
        means = {condition: float(fit.scores[rows[condition]].mean()) for condition in sorted(rows)}
        scores = {condition: None if np.isnan(mean) else mean for condition, mean in means.items()}
        rejected = [labels[table.viewers[column]] for column in np.flatnonzero(fit.rejected)]
        opinions.append(ModelOpinion(key, model.title, model.about, scores, rejected, fit.warning))
    return opinions
