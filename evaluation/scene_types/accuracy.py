"""How often each run's summaries are classified correctly, compared with the whole pictures."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from django.db.models import Count, Max

from annotation.models.scenes import NO_PICTURE
from evaluation.models import Finding, Run
from evaluation.results.matrix import Coverage, ResultMatrix, cover
from evaluation.results.statistics_cache import key_of_arrays
from evaluation.runs.configuration import MapState
from evaluation.scene_types.predictions import (
    WHOLE,
    CrossValidation,
    cross_validations,
    running_classifiers,
)
from pipeline.scene_types import Classifier
from pipeline.stats.intervals import METRIC_LIMITS, Estimate, mean_estimate, share_estimate


@dataclass(frozen=True)
class Accuracy:
    """How well one classifier does on one run's summaries.

    `right` is the share of correct predictions, and `kept` the mean share of pixels kept.
    `confusion` counts scenes by true and predicted type. `hits` says for each scene whether it was
    right.
    """

    right: Estimate
    kept: Estimate
    confusion: Counter[tuple[str, str]]
    hits: np.ndarray


@dataclass(frozen=True)
class ClassifierScores:
    """One classifier's accuracy on the whole pictures and on each run's summaries.

    `missing` are the runs whose summaries are not classified yet, and `is_running` says whether a
    worker has been asked to do that.
    """

    classifier: Classifier
    coverage: Coverage
    whole: Accuracy | None
    by_run: dict[Run, Accuracy]
    error: str
    missing: list[Run]
    is_running: bool

    @property
    def waiting(self) -> list[Run]:
        """The runs whose accuracy is on its way."""
        return self.missing if self.is_running else []

    @property
    def is_complete(self) -> bool:
        return self.whole is not None and not self.missing

    def of(self, run: Run | None) -> Accuracy | None:
        """Returns the accuracy on a run's summaries, or without a run on whole pictures."""
        return self.by_run.get(run) if run else self.whole

    @cached_property
    def commonest(self) -> tuple[str, int]:
        """The type that most of the scenes have, and their number."""
        types = Counter(scene.scene_type for scene in self.coverage.scenes)
        return next(iter(types.most_common(1)), ("", 0))

    @property
    def chance(self) -> float | None:
        """The accuracy of always answering the commonest type."""
        return self.commonest[1] / len(self.coverage.scenes) if self.coverage.scenes else None

    @property
    def chance_note(self) -> str:
        name, count = self.commonest
        return (
            f"Chance is {self.chance or 0:.3f}: always answering “{name}” is right for "
            f"{count:,} of {len(self.coverage.scenes):,} scenes."
        )


def classifier_scores(matrix: ResultMatrix, runs: list[Run]) -> list[ClassifierScores]:
    """Returns each classifier's scores. A run has one once all its summaries are classified.

    A run with no map of any scene that has a type is skipped, since it would leave no scene in
    common for the others.
    """
    if not (found := cross_validations(matrix.all_scenes)):
        return []
    unusable = {
        scene.pk: "No picture" if scene.scene_type else "No scene type"
        for scene in matrix.scenes
        if not scene.scene_type or scene.rgb_key == NO_PICTURE
    }
    typed = matrix.places(scene for scene in matrix.scenes if scene.pk not in unusable)
    runs = [run for run in runs if (matrix.states[run][typed] == MapState.MADE).any()]
    coverage = cover(matrix.scenes, matrix.missing_maps(runs) | unusable)
    # Before the predictions, so that a job which ends in between is not taken for none.
    running = running_classifiers(matrix.project)
    findings = Finding.objects.filter(scene__in=matrix.project.scenes.order_by().values("id"))
    inputs = key_of_arrays(
        matrix.table(runs, "map"),
        findings.aggregate(Count("id"), Max("id")),
        [scene.pk for scene in coverage.scenes],
    )
    errors = dict(matrix.project.type_models.values_list("key", "error"))

    def scores_of(validation: CrossValidation) -> ClassifierScores:
        def compute() -> list[Accuracy | None]:
            whole = {scene.pk: WHOLE for scene in coverage.scenes}
            each = map(matrix.pictures, matrix.cache.track(runs, "Counting predictions"))
            return [_accuracy(validation, coverage, maps) for maps in chain([whole], each)]

        slot = ["types", validation.classifier.name, matrix.scope, [run.pk for run in runs]]
        stored = matrix.cache.get(slot, key_of_arrays(validation.key, inputs), compute) or []
        whole, others = next(iter(stored), None), stored[1:]
        by_run = {run: accuracy for run, accuracy in zip(runs, others, strict=False) if accuracy}
        error = errors.get(validation.key, "")
        expected = runs if coverage.scenes and not error else []
        missing = [run for run in expected if run.is_listed and run not in by_run]
        is_running = validation.classifier.name in running
        return ClassifierScores(
            validation.classifier, coverage, whole, by_run, error, missing, is_running
        )

    return [scores_of(validation) for validation in found]


def _accuracy(
    validation: CrossValidation, coverage: Coverage, pictures: dict[int, str]
) -> Accuracy | None:
    """Returns the accuracy on the summaries of these maps, or None if a prediction is missing."""
    found = validation.predictions({scene: pictures[scene.pk] for scene in coverage.scenes})
    if not found or len(found) < len(coverage.scenes):
        return None
    pairs = [(scene.scene_type, found[scene].value["type"]) for scene in coverage.scenes]
    hits = [true == predicted for true, predicted in pairs]
    kept = [found[scene].value["kept"] for scene in coverage.scenes]
    return Accuracy(
        share_estimate(hits, coverage.groups),
        mean_estimate(kept, coverage.groups, METRIC_LIMITS),
        Counter(pairs),
        np.array(hits),
    )
