"""The jobs that keep every current map scored against every current mask."""

from collections import defaultdict
from itertools import product
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from annotation.core import blobs
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import GroundTruth, Project, Scene
from evaluation.models import SaliencyMap, Score
from pipeline.metrics.profiles import DEFAULT, PROFILES, Profile
from pipeline.metrics.scoring import Truth

SCENES_AT_ONCE = 100


def score_project(project: Project) -> None:
    """Queues the scoring of every map of the project that has no score yet."""
    score_all.start(project, "Score maps", scene_id=None, profile=DEFAULT.key)


def ask_for(project: Project, profile: Profile) -> None:
    """Queues the scoring of the project in a metric profile that is not scored by default."""
    if profile is not DEFAULT:
        score_all.ask_for(project, "Score maps", scene_id=None, profile=profile.key)


@job_handler("score", "quick", is_automatic=True)
def score_missing(
    progress: Progress, project: Project, scene_id: int | None, profile: str = DEFAULT.key
) -> None:
    """Scores the maps that have no score yet: of one scene, or of all if `scene_id` is None."""
    scene_ids = [scene_id] if scene_id else _unscored(progress, project, PROFILES[profile])
    for scene in progress.track(scene_ids, "Scoring"):
        # Asked only now, since an answer may have changed the mask while others were scored.
        if missing := _missing([scene], PROFILES[profile]):
            _score(scene, missing[scene])
    if not scene_id:
        project_scored.send(Project, project=project)


@job_handler("score-all", "quick-bulk", is_automatic=True)
def score_all(progress: Progress, project: Project, **arguments: Any) -> None:
    """The same at the lowest priority, so that the scene of a new answer does not wait for it."""
    score_missing(progress, project, **arguments)


def _unscored(progress: Progress, project: Project, profile: Profile) -> list[int]:
    """Returns the ids of the scenes that have a map without a score."""
    ids = list(project.scenes.values_list("id", flat=True))
    starts = progress.track(range(0, len(ids), SCENES_AT_ONCE), "Looking for new maps")
    return [pk for at in starts for pk in _missing(ids[at : at + SCENES_AT_ONCE], profile)]


def _missing(scenes: list[int], asked: Profile) -> dict[int, dict[tuple[str, Profile], set[str]]]:
    """Returns the maps to score, by scene id and then by mask and profile.

    It also deletes the scores of masks and protocols that are no longer current.
    """
    masks, pictures, scored = defaultdict(set), defaultdict(set), defaultdict(set)
    # Read before the masks, or a score that another job stores meanwhile would look outdated.
    scores = list(
        Score.objects.filter(scene__in=scenes).values_list(
            "id", "scene", "mask", "picture", "protocol"
        )
    )
    truths = GroundTruth.objects.filter(scene__in=scenes).exclude(mask="")
    for scene, mask in truths.exclude(state=GroundTruth.State.TOO_FEW).values_list("scene", "mask"):
        masks[scene].add(mask)
    maps = SaliencyMap.current().filter(scene__in=scenes, error="")
    for scene, picture in maps.values_list("scene", "picture"):
        pictures[scene].add(picture)
    by_protocol = {profile.protocol: profile for profile in PROFILES.values()}
    profiles: dict[int, set[Profile]] = defaultdict(lambda: {DEFAULT, asked})
    outdated = []
    for pk, scene, mask, picture, protocol in scores:
        if protocol in by_protocol:
            profiles[scene].add(by_protocol[protocol])
            scored[scene, mask, protocol].add(picture)
        # Each answer replaces a provisional mask, whose scores would otherwise pile up.
        if protocol not in by_protocol or mask not in masks[scene]:
            outdated.append(pk)
    if outdated:
        Score.objects.filter(pk__in=outdated).delete()
    missing: dict[int, dict[tuple[str, Profile], set[str]]] = defaultdict(dict)
    for scene in scenes:
        for mask, profile in product(masks[scene], profiles[scene]):
            if unscored := pictures[scene] - scored[scene, mask, profile.protocol]:
                missing[scene][mask, profile] = unscored
    return missing


def _score(scene_id: int, missing: dict[tuple[str, Profile], set[str]]) -> None:
    scores = []
    for (mask, profile), pictures in missing.items():
        truth = Truth(blobs.load_mask(mask), profile)
        scores += [
            Score(
                scene_id=scene_id,
                picture=picture,
                mask=mask,
                protocol=profile.protocol,
                **Score.fields_from(truth.score(blobs.load_picture(picture))),
            )
            for picture in sorted(pictures)
        ]
    with transaction.atomic():
        if Scene.objects.filter(pk=scene_id).exists():
            Score.objects.bulk_create(scores, ignore_conflicts=True)


# Sent with `project`, once all of its maps have been scored.
project_scored = Signal()
