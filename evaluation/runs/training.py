"""Trains a method on a project's own ground truth. No group of scenes is split between folds."""

import errno
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from annotation.core import blobs, scratch
from annotation.core.keys import key_of
from annotation.core.storage import room_in, sync
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.jobs.recovery import recovered
from annotation.models import GroundTruth, Project, Scene
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from evaluation.models import Run, TrainedModel
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.epochs import NetworkTraining, cpu_seconds
from evaluation.runs.files import store_model
from evaluation.runs.overlap import scene_landmarks
from pipeline.errors import InputError
from pipeline.isolation import Fault
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
from pipeline.methods.training import Network, SampleFiles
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


def estimate(
    project: Project, plan: dict[str, Any], networks: Sequence[Network], chosen: dict[str, Any]
) -> float:
    """Returns roughly how many seconds this machine's CPU needs to train these networks."""
    scenes = [scene for scene in planned_scenes(project, plan) if scene.depth]
    if not scenes:
        raise InputError("None of the scenes to learn from has depth, which the networks need.")
    sizes = [len(learnt) for learnt in _training_sets(scenes, plan, is_network=True)]
    return sum(cpu_seconds(network, len(scenes), sizes, **chosen) for network in networks)


def train(progress: Progress, run: Run) -> None:
    """Trains and stores the run's models: one for each fold, or one for a fixed split.

    The samples and a network's state are kept in the run's folder until then, so that another
    attempt goes on where this one stopped.
    """
    plan, method = run.training, method_named(run.method)
    assert plan
    folder = _folders() / str(run.pk)
    _folders().mkdir(exist_ok=True)  # never the data folder itself, which may have gone
    folder.mkdir(exist_ok=True)
    samples, trained = _write_samples(progress, run, folder), []
    sets = _training_sets(list(samples), plan, is_network=bool(method.network))
    watch = NetworkTraining(progress, run, folder, len(sets))
    for scenes in progress.track(sets, "Training"):
        learnt, groups = SampleFiles([samples[s] for s in scenes]), [s.group_key for s in scenes]
        if method.network:
            model = watch.fit(learnt, groups)
        else:
            limits = 1 + len(scenes) / SCENES_PER_TIME_LIMIT
            inputs = learnt, groups, plan["seed"], run.parameters
            model = run_in_subprocess(progress, method.fit, *inputs, limits=limits)
        if progress.problems:
            model = replace(model, card=model.card | {"Left out": " ".join(progress.problems)})
        trained.append(_record(run, model, scenes))
    with transaction.atomic():
        if Run.objects.filter(pk=run.pk, trained_models=None).exists():
            TrainedModel.objects.bulk_create(trained)
    scratch.remove(folder)


def planned_scenes(project: Project, plan: dict[str, Any]) -> list[Scene]:
    return [scene for scene in project.scenes.all() if str(scene.pk) in plan["masks"]]


def _write_samples(progress: Progress, run: Run, folder: Path) -> dict[Scene, Path]:
    """Writes what the method needs of each usable scene, unless that is there already."""
    plan, method = run.training, method_named(run.method)
    assert plan
    samples, choices = {}, (plan["seed"], run.parameters)
    code = method.name, method.version, method.package
    for scene in progress.track(planned_scenes(run.project, plan), "Reading the training scenes"):
        mask = plan["masks"][str(scene.pk)]
        file = folder / f"{key_of(code, choices, scene.content_key, mask)}.sample"
        try:
            if not file.exists():
                frame, truth = scene.load_frame(), blobs.load_mask(mask)
                if method.needs_depth:  # also for its no-depth control, which needs the same folds
                    frame.require_depth()
                sample = run_in_subprocess(progress, method.sample, frame, truth, *choices)
                if room_in(folder) <= 0:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                sync(SampleFiles.write(sample, file))
            samples[scene] = file
        except InputError as error:
            progress.problems.append(f"{scene.full_name} was left out of training: {error}")
        except Fault as fault:  # leaving it out would make the model depend on chance
            raise Fault(f"Training failed on {scene.full_name}: {fault}") from None
    if not samples:
        raise InputError("None of the training scenes could be used.")
    return samples


def _folders() -> Path:
    """Returns the folder that holds one for each run whose training has begun and not ended."""
    return settings.DATA_DIR / "training"


@receiver(recovered)
def delete_unused_folders(**_: Any) -> None:
    """Deletes the folders of runs that are gone, or that another host has trained."""
    if folders := {int(path.name): path for path in _folders().glob("*") if path.name.isdecimal()}:
        unfinished = Run.objects.filter(pk__in=folders, training__isnull=False, trained_models=None)
        for pk in folders.keys() - set(unfinished.values_list("pk", flat=True)):
            scratch.remove(folders[pk])


def _training_sets(
    scenes: list[Scene], plan: dict[str, Any], is_network: bool
) -> list[list[Scene]]:
    """Returns the scenes that each model learns from."""
    sets = [scenes]
    if plan["scheme"] == FOLDS:
        folds = assign_folds([scene.group_key for scene in scenes], plan["folds"], plan["seed"])
        sets = [
            [scene for scene, fold in zip(scenes, folds, strict=True) if fold != held_out]
            for held_out in sorted(set(folds))
        ]
    # Said now, and not hours later at the fold that has too few.
    if is_network and min(len({s.group_key for s in one}) for one in sets) < FEWEST_TRAINING_GROUPS:
        raise InputError(
            f"Each model of a network needs scenes with depth from {FEWEST_TRAINING_GROUPS} "
            "groups, to hold one out: choose more folds or more scenes."
        )
    return sets


def _record(run: Run, model: Model, scenes: list[Scene]) -> TrainedModel:
    """Stores a model's file with the scenes that it was trained on, and returns its unsaved row."""
    model = method_named(run.method).with_scenes(
        model,
        [scene.fingerprint for scene in scenes],
        scene_landmarks(scene.pk for scene in scenes).values(),
        {"Scenes of this project": ", ".join(scene.full_name for scene in scenes)},
    )
    return TrainedModel(
        run=run,
        file=store_model(replace(model, tensors={})),
        weights=store_model(model) if model.tensors else "",
        card=list(model.card.items()),  # pairs, since a database may reorder an object's keys
        fingerprints=model.scenes,
        groups=sorted({scene.group_key for scene in scenes}),
    )
