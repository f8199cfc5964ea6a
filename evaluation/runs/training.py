"""Trains a method on a project's own ground truth. No group of scenes is split between folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.models import GroundTruth, Scene
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.models import Run, TrainedModel
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.files import store_model
from evaluation.runs.overlap import scene_landmarks
from pipeline.errors import InputError
from pipeline.isolation import Fault
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
from pipeline.overlap.nyu_frames import split_warning
from pipeline.stats.folds import assign_folds

FOLDS, SPLIT = "folds", "split"
# Settings are chosen on groups held out from training, so one group is not enough.
FEWEST_TRAINING_GROUPS = 2
SCENES_PER_TIME_LIMIT = 10


def plan_training(
    source: TruthSource | None,
    scenes: SceneFilter = ALL_SCENES,
    *,
    scheme: str = FOLDS,
    folds: int = 4,
    share: float = 0.25,
    seed: int = 0,
) -> dict[str, Any]:
    """Returns the plan for `Run.training`, which fixes the scenes and masks to learn from.

    They are fixed so that later answers do not change the model. A fixed split trains on the scenes
    of a filter, or else on a seeded `share` of the groups.
    """
    if source is None:
        raise InputError("Training needs ground truth: import masks or run a marking study.")
    complete = source.truths.filter(state=GroundTruth.State.COMPLETE).exclude(mask="")
    complete = complete.exclude(scene__rgb="")
    truths = list(complete.select_related("scene"))
    if scenes:
        usable = source.project.scenes.filter(pk__in=complete.values("scene"))
        lack = "has no complete ground truth to learn, or no picture"
        selected = set(scenes.require(source.project, usable, lack))
        truths = [truth for truth in truths if truth.scene_id in selected]
    groups = sorted({t.scene.group_key for t in truths}, key=lambda group: key_of(seed, group))
    is_chosen_split = scheme == SPLIT and scenes
    needed = FEWEST_TRAINING_GROUPS + (not is_chosen_split)
    if len(groups) < needed:
        raise InputError(
            f"Training needs complete ground truth in at least {needed} groups of scenes; "
            f"{source.label} has it in {len(groups)}."
        )
    if scheme == SPLIT and not scenes:
        count = min(max(FEWEST_TRAINING_GROUPS, round(share * len(groups))), len(groups) - 1)
        truths = [truth for truth in truths if truth.scene.group_key in groups[:count]]
    return {
        "scheme": scheme,
        "folds": min(folds, len(groups)) if scheme == FOLDS else 1,
        "seed": seed,
        "source": source.key,
        "masks": {str(truth.scene_id): truth.mask for truth in truths},
    }


def describe(plan: dict[str, Any]) -> str:
    """Returns a plan's short name for a run's label, such as "4-fold, seed 1"."""
    scheme = f"{plan['folds']}-fold" if plan["scheme"] == FOLDS else "fixed split"
    return f"{scheme}, seed {plan['seed']}" if plan["seed"] else scheme


def train(progress: Progress, run: Run) -> None:
    """Trains and stores the run's models: one for each fold, or one for a fixed split."""
    plan, method = run.training, method_named(run.method)
    assert plan
    chosen = [scene for scene in run.project.scenes.all() if str(scene.pk) in plan["masks"]]
    samples, settings = {}, (plan["seed"], run.parameters)
    for scene in progress.track(chosen, "Reading the training scenes"):
        mask = blobs.load_mask(plan["masks"][str(scene.pk)])
        try:
            frame = scene.load_frame()
            if method.needs_depth:  # also for its no-depth control, which must have the same folds
                frame.require_depth()
            samples[scene] = run_in_subprocess(progress, method.sample, frame, mask, *settings)
        except InputError as error:
            progress.problems.append(f"{scene.full_name} was left out of training: {error}")
        except Fault as fault:  # leaving it out would make the model depend on chance
            raise Fault(f"Training failed on {scene.full_name}: {fault}") from None
    if not samples:
        raise InputError("None of the training scenes could be used.")
    trained = []
    for scenes in progress.track(_training_sets(list(samples), plan), "Training"):
        groups = [scene.group_key for scene in scenes]
        learnt, limits = [samples[s] for s in scenes], 1 + len(scenes) / SCENES_PER_TIME_LIMIT
        model = run_in_subprocess(progress, method.fit, learnt, groups, *settings, limits=limits)
        trained.append(_record(run, model, scenes, method.tuning_scenes))
    with transaction.atomic():
        if Run.objects.filter(pk=run.pk, trained_models=None).exists():
            TrainedModel.objects.bulk_create(trained)


def _training_sets(scenes: list[Scene], plan: dict[str, Any]) -> list[list[Scene]]:
    if plan["scheme"] == SPLIT:
        return [scenes]
    folds = assign_folds([scene.group_key for scene in scenes], plan["folds"], plan["seed"])
    return [
        [scene for scene, fold in zip(scenes, folds, strict=True) if fold != held_out]
        for held_out in sorted(set(folds))
    ]


def _record(run: Run, model: Model, scenes: list[Scene], tuned_on: Sequence[str]) -> TrainedModel:
    """Stores a model's file with the scenes that it was trained on, and returns its unsaved row."""
    fingerprints = (*model.scenes, *tuned_on, *(scene.fingerprint for scene in scenes))
    names = {"Scenes of this project": ", ".join(scene.full_name for scene in scenes)}
    model = replace(
        model,
        card=model.card | names | split_warning(fingerprints),
        scenes=fingerprints,
        landmarks=(*model.landmarks, *scene_landmarks(scene.pk for scene in scenes).values()),
    )
    return TrainedModel(
        run=run,
        file=store_model(model),
        card=list(model.card.items()),  # pairs, since a database may reorder an object's keys
        fingerprints=model.scenes,
        groups=sorted({scene.group_key for scene in scenes}),
    )
