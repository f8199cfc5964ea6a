"""A participant's task, with nothing in it of other people, ground truth or methods."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone

from annotation.assignment import assign, note_finishing, place_in_order
from annotation.models import (
    MarkingStudy,
    Participant,
    Pointing,
    RatingStudy,
    Scene,
    Stimulus,
    Study,
    Vote,
)
from annotation.selection import queue_warm_up

Item = dict[str, Any]
PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
PRACTICE_SIZE = {"width": 640, "height": 480}


def take_task(
    participant: Participant, agrees: bool = False, edition: int | None = None
) -> dict[str, Any]:
    """Keeps their share of the scenes for them, once they have agreed to any consent text.

    The status is a state of the study other than open, or "changed" (since the page's `edition`),
    "consent", "work", "waiting" (what is left is with other people) or "finished".
    """
    study = participant.study.specific
    if study.state != Study.State.OPEN and not participant.is_preview:
        status = "finished" if note_finishing(participant) else study.state
        return {"status": status, "done": 0, "items": [], **_reward(participant)}
    if edition not in (None, study.edition):
        return {"status": "changed", "done": 0, "items": []}
    if not (participant.is_preview or participant.started):
        if study.consent and not agrees:
            return {"status": "consent", "done": 0, "items": []}
        Participant.objects.filter(pk=participant.pk).update(started=timezone.now())
    was_working = not participant.has_finished and not participant.exclusion_reason
    done, held, may_get_more = assign(participant)
    scenes = [scene for scene in study.scenes.all() if scene.pk in done or scene.pk in held]
    scenes.sort(key=lambda scene: place_in_order(participant, scene.pk))
    if isinstance(study, MarkingStudy):
        if study.allows_selection and held:
            queue_warm_up(study.project)
        items = [_marking_item(participant, s) | {"is_answered": s.pk in done} for s in scenes]
    else:
        items = list(_rating_items(participant, study, scenes))
    # A scene is done with its last summary, but a hidden check can follow that.
    left = [
        item
        for item in items
        if not item["is_answered"]
        and (item["scene"] in held or (was_working and item["step"] == "votes"))
    ]
    answered = sum(item["is_answered"] for item in items)
    if left:
        if participant.has_finished:
            Participant.objects.filter(pk=participant.pk).update(has_finished=False)
        practice = _practice(study) if study.has_practice and not answered else []
        return {"status": "work", "done": answered, "items": practice + left}
    is_waiting = not participant.has_finished and (may_get_more or not study.scenes.exists())
    status = "waiting" if is_waiting else "finished"
    return {"status": status, "done": answered, "items": [], **_reward(participant)}


def _reward(participant: Participant) -> dict[str, str]:
    """Only for those who have done their share. Being excluded does not take it away."""
    code = participant.study.completion_code
    if not (code and participant.has_finished):
        return {}
    return {"code": code} | ({"exit": PROLIFIC_EXIT + code} if participant.prolific_id else {})


def _about(participant: Participant, scene: Scene, step: str) -> Item:
    picture = reverse("api:task-scene", args=[participant.token, scene.pk])
    size = {"width": scene.width, "height": scene.height}
    return {"step": step, "id": scene.pk, "scene": scene.pk, "picture": picture, **size}


def _marking_item(participant: Participant, scene: Scene) -> Item:
    item = _about(participant, scene, "markings")
    if participant.study.specific.shows_depth and scene.depth:
        item["depth"] = reverse("api:task-depth", args=[participant.token, scene.pk])
    return item


def _rating_items(
    participant: Participant, study: RatingStudy, scenes: list[Scene]
) -> Iterator[Item]:
    """Scene by scene, in blocks of even size. Each block hides one check of each kind."""
    mine = {"participant": participant.pk or 0}
    pointed = set(Pointing.objects.filter(**mine).values_list("scene", flat=True))
    voted = set(Vote.objects.filter(**mine).values_list("stimulus", flat=True))
    stimuli = defaultdict(list)
    for stimulus in sorted(study.stimuli.all(), key=lambda s: place_in_order(participant, s.pk)):
        stimuli[stimulus.scene_id].append(stimulus)
    blocks = -(-len(scenes) // study.block_scenes)
    for number in range(blocks):
        block = scenes[number * len(scenes) // blocks : (number + 1) * len(scenes) // blocks]
        hosts = sorted(block, key=lambda scene: place_in_order(participant, f"check {scene.pk}"))
        checks = [Stimulus.Role.GOOD, Stimulus.Role.BAD, Stimulus.Role.REPEAT] * study.has_checks
        wanted = {(role, hosts[place % len(hosts)].pk) for place, role in enumerate(checks)}
        for scene in block:
            if study.asks_pointing:
                yield _about(participant, scene, "pointings") | {
                    "block": number,
                    "is_answered": scene.pk in pointed,
                }
            roles = {role for role, host in wanted if host == scene.pk}
            for stimulus in _with_checks(stimuli[scene.pk], roles):
                yield _about(participant, scene, "votes") | {
                    "id": stimulus.pk,
                    "block": number,
                    "summary": reverse("api:task-summary", args=[participant.token, stimulus.pk]),
                    "is_answered": stimulus.pk in voted,
                }


def _with_checks(shuffled: list[Stimulus], checks: Collection[str]) -> list[Stimulus]:
    """A repeat is of the summary seen first, and comes last: never before it or right after."""
    roles = {Stimulus.Role.SUMMARY, *checks} - {Stimulus.Role.REPEAT}
    shown = [stimulus for stimulus in shuffled if stimulus.role in roles]
    first = next(stimulus for stimulus in shown if stimulus.role == Stimulus.Role.SUMMARY)
    if Stimulus.Role.REPEAT not in checks or first == shown[-1]:
        return shown
    again = (Stimulus.Role.REPEAT, first.condition)
    return shown + [s for s in shuffled if (s.role, s.condition) == again]


def _practice(study: MarkingStudy | RatingStudy) -> list[Item]:
    """A rendered room that is in no study, so that no real scene is seen twice."""
    room = {"picture": static("practice/room.jpg"), "is_practice": True, **PRACTICE_SIZE}
    if isinstance(study, MarkingStudy):
        depth = {"depth": static("practice/depth.jpg")} if study.shows_depth else {}
        return [{"step": "markings", "id": "practice", **room, **depth}]
    return [{"step": "pointings", "id": "practice", **room}] * study.asks_pointing + [
        {"step": "votes", "id": name, "summary": static(f"practice/{name}.jpg"), **room}
        for name in ("summary-1", "summary-2")
    ]
