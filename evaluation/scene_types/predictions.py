"""Trains scene classifiers on a project's pictures, and predicts the type of each summary.

Cross-validation makes sure that no prediction comes from a model that saw the scene's group.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.models import Job, Project, Scene
from annotation.models.scenes import NO_PICTURE
from evaluation.models import Finding
from evaluation.results.matrix import ResultMatrix
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from evaluation.runs.files import load_map, load_model, store_model
from evaluation.runs.training import SCENES_PER_TIME_LIMIT
from pipeline.errors import InputError
from pipeline.methods.model import Model
from pipeline.scene_types import CLASSIFIERS, Classifier
from pipeline.stats.folds import assign_folds
from pipeline.summary import kept_pixels

FOLDS, SEED = 4, 0
# In place of a map: nothing is blacked out.
WHOLE = "whole"
NEEDS_TYPES = "This needs scenes of two or more types, in two or more groups."


@dataclass(frozen=True)
class CrossValidation:
    """One classifier's folds over the scenes that have a type (Scenes or SceneRows)."""

    classifier: Classifier
    scenes: list[Any]

    @cached_property
    def key(self) -> str:
        learnt = [(scene.rgb_key, scene.group_key, scene.scene_type) for scene in self.scenes]
        return key_of(self.classifier.name, self.classifier.version, FOLDS, SEED, learnt)

    @cached_property
    def fold_of(self) -> dict[Scene, int]:
        groups, types = zip(*((s.group_key, s.scene_type) for s in self.scenes), strict=True)
        return dict(zip(self.scenes, assign_folds(groups, FOLDS, SEED, types), strict=True))

    def predictions(self, maps: Mapping[Any, str]) -> dict[Any, Finding]:
        """Returns the stored predictions for these maps, by scene.

        Each value holds the predicted `type` and the share of pixels `kept`.
        """
        return Finding.of({scene: key_of(self.key, picture) for scene, picture in maps.items()})


def cross_validations(scenes: Iterable[Any]) -> list[CrossValidation]:
    """Returns one for each classifier, or none without two types and two groups of scenes."""
    typed = [scene for scene in scenes if scene.scene_type and scene.rgb_key != NO_PICTURE]
    if min(len({s.scene_type for s in typed}), len({s.group_key for s in typed})) < 2:
        return []
    typed.sort(key=attrgetter("dataset", "name"))  # the key depends on their order
    return [CrossValidation(classifier, typed) for classifier in CLASSIFIERS.values()]


def queue_predictions(project: Project) -> None:
    """Queues a job for each classifier. They are slow, so only a researcher's request calls it."""
    if not (found := cross_validations(project.scenes.exclude(scene_type=""))):
        raise InputError(NEEDS_TYPES)
    for validation in found:
        _queue(project, validation.classifier)


def running_classifiers(project: Project) -> set[str]:
    """Returns the names of the classifiers that have a job queued or running."""
    jobs = project.jobs.filter(kind=predict_missing.name, state__in=Job.ACTIVE)
    return {arguments["classifier"] for arguments in jobs.values_list("arguments", flat=True)}


def _queue(project: Project, classifier: Classifier) -> None:
    predict_missing.start(
        project, f"Classify scenes: {classifier.title}", classifier=classifier.name
    )


@job_handler("classify", "heavy-bulk", is_automatic=True)
def predict_missing(progress: Progress, project: Project, classifier: str) -> None:
    """Classifies the summaries that have no prediction yet."""
    retry_stale_reads(lambda: _predict_next(progress, project, classifier))


def _predict_next(progress: Progress, project: Project, classifier: str) -> None:
    """Classifies one run's summaries and queues the rest, which may change in the meantime."""
    scenes = project.scenes.exclude(scene_type="")
    validation = next(
        (e for e in cross_validations(scenes) if e.classifier.name == classifier), None
    )
    if validation is None:
        return
    runs = project.runs.filter(is_listed=True).prefetch_related("trained_models")
    matrix = ResultMatrix(StatisticsCache(project), runs)
    by_id = {scene.pk: scene for scene in validation.scenes}
    of_runs = (
        {by_id[pk]: picture for pk, picture in matrix.pictures(run).items() if pk in by_id}
        for run in matrix.states
    )
    for maps in chain([dict.fromkeys(validation.scenes, WHOLE)], of_runs):
        if missing := sorted(maps.keys() - validation.predictions(maps).keys(), key=str):
            if not (models := _models(progress, project, validation)):
                return
            for scene in progress.track(missing, "Classifying"):
                model = models[validation.fold_of[scene]]
                _predict(progress, validation, model, scene, maps[scene])
            _queue(project, validation.classifier)
            return


def _predict(
    progress: Progress, validation: CrossValidation, model: Model, scene: Scene, picture: str
) -> None:
    """Stores the predicted type of the summary that this map cuts from the scene."""
    rgb = blobs.load_picture(scene.rgb)
    kept = np.ones(rgb.shape[:2], bool)
    if picture != WHOLE:
        kept = kept_pixels(load_map(picture, scene), "adaptive")
    description = run_in_subprocess(progress, validation.classifier.describe, rgb * kept[..., None])
    (prediction,) = run_in_subprocess(
        progress, validation.classifier.classify, model, [description]
    )
    Finding.record(
        scene, key_of(validation.key, picture), {"type": prediction, "kept": float(kept.mean())}
    )


def _models(progress: Progress, project: Project, validation: CrossValidation) -> list[Model]:
    """Returns a model for each fold, training them first if needed.

    If training fails, as without the classifier's weights, it stores the error for the pages and
    returns none. The next job tries again.
    """
    stored, _ = project.type_models.get_or_create(key=validation.key)
    if not stored.files:
        try:
            stored.files, stored.error = [store_model(m) for m in _train(progress, validation)], ""
        except InputError as error:
            stored.error = str(error)
        stored.save()
    return [load_model(file) for file in stored.files]


def _train(progress: Progress, validation: CrossValidation) -> list[Model]:
    describe = validation.classifier.describe_for_training
    described = {
        scene: run_in_subprocess(progress, describe, blobs.load_picture(scene.rgb))
        for scene in progress.track(validation.scenes, "Describing whole pictures")
    }
    models = []
    for fold in progress.track(sorted(set(validation.fold_of.values())), "Training"):
        scenes = [scene for scene in validation.scenes if validation.fold_of[scene] != fold]
        types, groups = [s.scene_type for s in scenes], [s.group_key for s in scenes]
        examples = [described[s] for s in scenes], types, groups
        limits = 1 + len(scenes) / SCENES_PER_TIME_LIMIT
        models.append(
            run_in_subprocess(progress, validation.classifier.fit, *examples, SEED, limits=limits)
        )
    return models
