"""Each condition's score under plain MOS and under the models that correct for viewers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotation.exchange.names import person_names
from annotation.models import RatingStudy
from annotation.rating import CountedVote, VoteTable
from pipeline.opinion.models import MODELS


@dataclass(frozen=True)
class ModelOpinion:
    """`scores` is by condition: the mean over its summaries, or None if the model lacks one."""

    key: str
    title: str
    about: str
    scores: dict[str, float | None]
    rejected: list[str]
    warning: str


def model_opinions(study: RatingStudy, counted: list[CountedVote]) -> list[ModelOpinion]:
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
