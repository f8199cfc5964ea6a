"""Makes a rating study from runs. The study keeps its own copy of each rendered summary."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction

from annotation.core import blobs
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import GroundTruth, Project, RatingStudy, Scene, Stimulus, Study
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.actions import create_study
from annotation.studies.scene_lists import as_stored
from evaluation.results.matrix import ResultMatrix
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from evaluation.results.truth_sources import source_named
from evaluation.runs.configuration import MapState
from evaluation.runs.files import load_map
from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png
from pipeline.parallel import in_threads, thread_count
from pipeline.summary import Rule, summarise_picture

EQUAL_AREAS = "equal areas of "


def create_rating_study(
    project: Project,
    scenes: SceneFilter = ALL_SCENES,
    *,
    run_ids: Collection[int],
    rule: Rule = "adaptive",
    share: float = 0.3,
    **settings: Any,
) -> RatingStudy:
    """Creates the study and queues the rendering of its summaries.

    It uses the selected scenes for which all chosen runs have a map.
    """
    # Outside the transaction, which every participant's save would wait for.
    maps = retry_stale_reads(lambda: _maps_to_rate(project, scenes, run_ids))
    settings |= {"project": project, "kind": Study.Kind.RATING, "scene_filter": as_stored(scenes)}
    with transaction.atomic():
        study = create_study(RatingStudy, len(maps), **settings)
        study.job = render_stimuli.start(
            project,
            f"Make summaries for {study.name}",
            study_id=study.pk,
            maps=maps,
            rule=rule,
            share=share,
        )
        study.save()
    return study


def _maps_to_rate(
    project: Project, scenes: SceneFilter, run_ids: Collection[int]
) -> dict[str, dict[str, str]]:
    """Selects the study's scenes, and returns their maps as `render_stimuli` takes them."""
    runs = list(project.runs.filter(pk__in=run_ids).prefetch_related("trained_models"))
    if not run_ids or len(runs) != len(set(run_ids)):
        raise InputError("Choose one or more of this project's runs.")
    matching = replace(scenes, sample=None).require(project)
    matrix = ResultMatrix(StatisticsCache(project), runs).only(matching, scenes.values)
    for run in runs:
        if run not in matrix.states or MapState.WAITING in matrix.states[run]:
            raise InputError(f"{run.label} has not made all of its maps yet.")
    lack = "lacks a picture, or a map from one of these runs"
    lacking = matrix.missing_maps(runs).keys()
    ids = scenes.require(project, project.scenes.exclude(rgb=""), lack, lacking)
    chosen = matrix.only(ids, "rated")
    pictures = {run.label: chosen.pictures(run) for run in runs}
    return {
        str(scene.pk): {label: own[scene.pk] for label, own in pictures.items()}
        for scene in chosen.scenes
    }


def summary_options(study: RatingStudy) -> dict[str, Any]:
    """Returns the `run_ids`, `rule` and `share` that the study's summaries were made with."""
    summaries = study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()
    if not (rules := dict(summaries.values_list("condition", "rule").distinct())):
        raise InputError(f"The summaries of {study.name} have not been made yet.")
    runs = dict(study.project.runs.filter(label__in=rules).values_list("label", "id"))
    if gone := sorted(rules.keys() - runs.keys()):
        raise InputError(f"The run {gone[0]} is gone, so only the same scenes can be rated again.")
    options: dict[str, Any] = {"run_ids": list(runs.values())}
    if (wording := rules.popitem()[1]).startswith(EQUAL_AREAS):
        options |= {"rule": "equal-area", "share": float(wording[len(EQUAL_AREAS) : -1]) / 100}
    return options


@job_handler("render-summaries", "heavy")
def render_stimuli(
    progress: Progress,
    project: Project,
    study_id: int,
    maps: dict[str, dict[str, str]],
    rule: Rule,
    share: float,
) -> None:
    """Renders and stores the pictures that viewers rate, with repeats and attention checks.

    `maps` gives the file of each map by scene id and then by the run's label.
    """
    wording = "adaptive threshold" if rule == "adaptive" else f"{EQUAL_AREAS}{100 * share:g}%"
    source = source_named(project, None)
    complete = source.truths.filter(state=GroundTruth.State.COMPLETE) if source else ()
    masks = {truth.scene_id: truth.mask for truth in complete if truth.salient_share}
    scenes = [scene for scene in project.scenes.all() if str(scene.pk) in maps]

    def render(scene: Scene) -> tuple[list[bytes], dict[str, bytes]]:
        """Returns the PNG files of a scene's summaries and checks. It uses no database."""
        rgb = blobs.load_picture(scene.rgb)
        greys = (load_map(name, scene) for name in maps[str(scene.pk)].values())
        checks = _obvious_cases(scene, masks.get(scene.pk))
        return (
            [encode_png(summarise_picture(rgb, grey, rule, share)) for grey in greys],
            {check: encode_png(rgb * kept[..., None]) for check, kept in checks.items()},
        )

    stimuli = []
    threads = thread_count(max((scene.width * scene.height for scene in scenes), default=1))
    for scene, (summaries, checks) in zip(
        progress.track(scenes, "Making summaries"), in_threads(render, scenes, threads), strict=True
    ):
        make = partial(Stimulus, study_id=study_id, scene=scene)
        own = [
            {
                "condition": label,
                "source": grey,
                "rule": wording,
                "picture": blobs.store(png, "png"),
            }
            for (label, grey), png in zip(maps[str(scene.pk)].items(), summaries, strict=True)
        ]
        for role in (Stimulus.Role.SUMMARY, Stimulus.Role.REPEAT):
            stimuli += [make(role=role, **fields) for fields in own]
        for check, png in checks.items():
            stimuli.append(make(role=check, picture=blobs.store(png, "png")))
    with transaction.atomic():  # all at once, so that no viewer starts on part of the study
        if project.studies.filter(pk=study_id).exists():
            Stimulus.objects.bulk_create(stimuli, ignore_conflicts=True)


def _obvious_cases(scene: Scene, mask: str | None) -> dict[str, np.ndarray]:
    """Returns the pixels kept by the two attention checks, a clearly good and a bad summary.

    The good one keeps the ground truth, or nearly everything if there is none. The bad one keeps a
    sliver of a corner.
    """
    rows, columns = np.ogrid[0 : 1 : scene.height * 1j, 0 : 1 : scene.width * 1j]
    good = blobs.load_mask(mask) if mask else np.hypot(rows - 0.55, columns - 0.5) < 0.52
    return {Stimulus.Role.GOOD: good, Stimulus.Role.BAD: np.hypot(2 * rows, columns) < 0.16}
