"""Classifiers learn from whole pictures, and guess at summaries from groups they never saw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.apart import apart
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Project, Scene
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


@dataclass(frozen=True)
class CrossValidation:
    """One classifier on a project's typed scenes: models, or a matrix's rows."""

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

    def guesses(self, maps: Mapping[Any, str]) -> dict[Any, Finding]:
        """Each value holds the `type` guessed and the share of pixels `kept`."""
        return Finding.of({scene: key_of(self.key, picture) for scene, picture in maps.items()})


def exams(scenes: Iterable[Any]) -> list[CrossValidation]:
    typed = [scene for scene in scenes if scene.scene_type]
    if min(len({s.scene_type for s in typed}), len({s.group_key for s in typed})) < 2:
        return []
    return [CrossValidation(classifier, typed) for classifier in CLASSIFIERS.values()]


def queue_predictions(project: Project) -> None:
    types = project.scenes.exclude(scene_type="").order_by().values("scene_type").distinct()
    for classifier in CLASSIFIERS.values() if len(types[:2]) > 1 else ():
        _queue(project, classifier)


def _queue(project: Project, classifier: Classifier) -> None:
    guess_missing.start(project, f"Classify scenes: {classifier.title}", classifier=classifier.name)


@job_handler("classify", "heavy-bulk", is_automatic=True)
def guess_missing(progress: Progress, project: Project, classifier: str) -> None:
    retry_stale_reads(lambda: _guess_next(progress, project, classifier))


def _guess_next(progress: Progress, project: Project, classifier: str) -> None:
    """Does one run's summaries and queues the rest, so that a long backlog follows changes."""
    scenes = sorted(project.scenes.exclude(scene_type=""), key=str)
    exam = next((e for e in exams(scenes) if e.classifier.name == classifier), None)
    if exam is None:
        return
    runs = project.runs.filter(is_listed=True).prefetch_related("trained_models")
    matrix, by_id = (
        ResultMatrix(StatisticsCache(project), runs),
        {scene.pk: scene for scene in scenes},
    )
    of_runs = (
        {by_id[pk]: picture for pk, picture in matrix.pictures(run).items() if pk in by_id}
        for run in matrix.entries
    )
    for maps in chain([dict.fromkeys(scenes, WHOLE)], of_runs):
        if missing := sorted(maps.keys() - exam.guesses(maps).keys(), key=str):
            if not (models := _models(progress, project, exam)):
                return
            for scene in progress.track(missing, "Classifying"):
                _guess(progress, exam, models[exam.fold_of[scene]], scene, maps[scene])
            _queue(project, exam.classifier)
            return


def _guess(
    progress: Progress, exam: CrossValidation, model: Model, scene: Scene, picture: str
) -> None:
    rgb = blobs.load_picture(scene.rgb)
    kept = np.ones(rgb.shape[:2], bool)
    if picture != WHOLE:
        kept = kept_pixels(load_map(picture, scene), "adaptive")
    description = apart(progress, exam.classifier.describe, rgb * kept[..., None])
    (guess,) = apart(progress, exam.classifier.classify, model, [description])
    Finding.record(scene, key_of(exam.key, picture), {"type": guess, "kept": float(kept.mean())})


def _models(progress: Progress, project: Project, exam: CrossValidation) -> list[Model]:
    """Without its weights a classifier has none. Pages say why; the next job tries again."""
    stored, _ = project.type_models.get_or_create(key=exam.key)
    if not stored.files:
        try:
            stored.files, stored.error = [store_model(m) for m in _train(progress, exam)], ""
        except InputError as error:
            stored.error = str(error)
        stored.save()
    return [load_model(file) for file in stored.files]


def _train(progress: Progress, exam: CrossValidation) -> list[Model]:
    described = {
        scene: apart(progress, exam.classifier.describe, blobs.load_picture(scene.rgb))
        for scene in progress.track(exam.scenes, "Describing whole pictures")
    }
    models = []
    for fold in progress.track(sorted(set(exam.fold_of.values())), "Training"):
        scenes = [scene for scene in exam.scenes if exam.fold_of[scene] != fold]
        types, groups = [s.scene_type for s in scenes], [s.group_key for s in scenes]
        examples = [described[s] for s in scenes], types, groups
        limits = 1 + len(scenes) / SCENES_PER_TIME_LIMIT
        models.append(apart(progress, exam.classifier.fit, *examples, SEED, limits=limits))
    return models
