"""What a rating study asks, shows and flags."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse

from annotation.models import Participant, Pointing, RatingStudy, Scene, Stimulus, Vote
from annotation.studies import counting
from annotation.studies.assignment import place_in_order
from annotation.studies.counting import CountedVote, counted_votes
from annotation.studies.kind import (
    FEWEST_ANSWERS,
    LOCKED_SETTINGS,
    Item,
    Kind,
    Record,
    practice_item,
    scene_item,
)
from annotation.studies.rating import api
from annotation.studies.rating.votes import VoteTable, model_opinions
from pipeline.opinion.models import agreement_with_panel, screen_bt500
from pipeline.opinion.mos import mean_opinion

SCENES_PER_QUERY = 900
LOW_CORRELATION = 0.3
CHECKS = (Stimulus.Role.GOOD, Stimulus.Role.BAD, Stimulus.Role.REPEAT)
# By role, and then by scene and condition.
Scores = dict[str, dict[tuple[int, str], int]]


class RatingKind(Kind[RatingStudy]):
    model, serializer, routes = RatingStudy, api.RatingStudySerializer, api.ROUTES
    locked_settings = LOCKED_SETTINGS | {
        "asks_pointing": "Pointing out objects",
        "has_checks": "The hidden checks",
    }
    hasty_seconds, agreement = 1.0, "correlation"
    correctable = "score"
    answers_name = "votes"

    @cached_property
    def counted(self) -> list[CountedVote]:
        return counted_votes(self.study)

    def items(
        self, person: Participant, scenes: list[Scene], done: Collection[int]
    ) -> Iterator[Item]:
        """Yields the items scene by scene, in blocks of even size, each with its hidden checks."""
        study = self.study
        pointings = counting.current_answers(study, Pointing).filter(participant=person.pk or 0)
        votes = counting.current_answers(study, Vote).filter(participant=person.pk or 0)
        pointed = set(pointings.values_list("scene", flat=True))
        voted = set(votes.values_list("stimulus", flat=True))
        stimuli = self._shuffled_stimuli(person, scenes)
        blocks = -(-len(scenes) // study.block_scenes)
        for number in range(blocks):
            block = scenes[number * len(scenes) // blocks : (number + 1) * len(scenes) // blocks]
            hosts = sorted(block, key=lambda scene: place_in_order(person, f"check {scene.pk}"))
            checks = CHECKS if study.has_checks else ()
            wanted = {(role, hosts[place % len(hosts)].pk) for place, role in enumerate(checks)}
            for scene in block:
                about = scene_item(person, scene, "votes") | {"block": number}
                if study.asks_pointing:
                    yield about | {"step": "pointings", "is_answered": scene.pk in pointed}
                roles = {role for role, host in wanted if host == scene.pk}
                for stimulus in _with_checks(stimuli[scene.pk], roles):
                    yield about | {
                        "id": stimulus.pk,
                        "summary": reverse("api:task-summary", args=[person.token, stimulus.pk]),
                        "is_answered": stimulus.pk in voted,
                        # A scene is done with its last summary, but a hidden check can follow that.
                        "may_trail": True,
                    }

    def _shuffled_stimuli(
        self, person: Participant, scenes: list[Scene]
    ) -> dict[int, list[Stimulus]]:
        stimuli = defaultdict(list)
        for start in range(0, len(scenes), SCENES_PER_QUERY):
            some = self.study.stimuli.filter(scene__in=scenes[start : start + SCENES_PER_QUERY])
            for stimulus in sorted(some.order_by(), key=lambda s: place_in_order(person, s.pk)):
                stimuli[stimulus.scene_id].append(stimulus)
        return stimuli

    def practice(self, person: Participant) -> list[Item]:
        pointing = [practice_item("pointings")] if self.study.asks_pointing else []
        return pointing + [
            practice_item("votes", name) | {"summary": static(f"practice/{name}.jpg")}
            for name in ("summary-1", "summary-2")
        ]

    def page_context(self, request: HttpRequest) -> dict[str, Any]:
        results = partial(self._results, request)
        return {"results": self.rendered(request, "studies/rating/_results.html", results)}

    def _results(self, request: HttpRequest) -> dict[str, Any]:
        study, page = self.study, self.page_of_scenes(request)
        scores, pointings, by_scene = defaultdict(list), defaultdict(list), defaultdict(list)
        for vote in self.counted:
            scores[vote.stimulus].append(vote.score)
        for pointing in counting.usable_answers(study, Pointing).filter(scene__in=list(page)):
            pointings[pointing.scene_id].append(pointing)
        stimuli = list(study.stimuli.filter(role=Stimulus.Role.SUMMARY, scene__in=list(page)))
        for stimulus in stimuli:
            votes = scores[stimulus.pk]
            by_scene[stimulus.scene_id].append((stimulus, mean_opinion(votes) if votes else None))
        models = model_opinions(study, self.counted)
        conditions = models[0].scores if models else {}
        return {
            "study": study,
            "page": page,
            "scenes": [(scene, pointings[scene.pk], by_scene[scene.pk]) for scene in page],
            "rule": stimuli[0].rule if stimuli else "",
            "models": models,
            "conditions": [(name, [model.scores[name] for model in models]) for name in conditions],
        }

    def review(self, records: dict[int, Record]) -> Counter[int]:
        rows = self.study.stimuli.order_by().values_list("id", "role", "scene", "condition")
        stimuli: dict[UUID, tuple[str, int, str]] = {row[0]: row[1:] for row in rows}
        scores: dict[int, Scores] = {person: defaultdict(dict) for person in records}
        for vote in counting.first_votes(self.study):
            role, scene, condition = stimuli[vote.stimulus]
            scores[vote.person][role][scene, condition] = vote.score
        for person, record in records.items():
            record.flags += _flags_of_votes(scores[person])
        table = VoteTable.of(self.counted)
        judged = zip(agreement_with_panel(table.votes), screen_bt500(table.votes), strict=True)
        for person, (agreement, is_rejected) in zip(table.viewers, judged, strict=True):
            records[person].agreement = agreement
            if agreement is not None and agreement < LOW_CORRELATION:
                records[person].flags.append("Their scores hardly follow the others'.")
            if is_rejected:
                records[person].flags.append("Often far above and far below the others (BT.500).")
        panels = {(stimuli[vote.stimulus][1], vote.viewer) for vote in self.counted}
        return Counter(scene for scene, _ in panels)


def _with_checks(shuffled: list[Stimulus], checks: Collection[str]) -> list[Stimulus]:
    """Returns a scene's summaries with the wanted hidden checks among them.

    The repeat shows the first summary again. It comes last, and never straight after the original.
    """
    roles = {Stimulus.Role.SUMMARY, *checks} - {Stimulus.Role.REPEAT}
    shown = [stimulus for stimulus in shuffled if stimulus.role in roles]
    first = next(stimulus for stimulus in shown if stimulus.role == Stimulus.Role.SUMMARY)
    if Stimulus.Role.REPEAT not in checks or first == shown[-1]:
        return shown
    again = (Stimulus.Role.REPEAT, first.condition)
    return shown + [s for s in shuffled if (s.role, s.condition) == again]


def _flags_of_votes(by_role: Scores) -> list[str]:
    """Returns flags for failed hidden checks, and for nearly always giving one score."""
    plain, again = by_role[Stimulus.Role.SUMMARY], by_role[Stimulus.Role.REPEAT]
    misses = {
        "Scored an obviously bad summary 3 or more": [
            s >= 3 for s in by_role[Stimulus.Role.BAD].values()
        ],
        "Scored an obviously good summary 2 or less": [
            s <= 2 for s in by_role[Stimulus.Role.GOOD].values()
        ],
        "Scored a repeated summary 2 or more steps apart": [
            abs(score - plain[shown]) >= 2 for shown, score in again.items() if shown in plain
        ],
    }
    flags = [f"{what} ({sum(each)} of {len(each)})." for what, each in misses.items() if any(each)]
    for score, count in Counter(plain.values()).most_common(1):
        if len(plain) >= 2 * FEWEST_ANSWERS and count >= 0.9 * len(plain):
            flags.append(f"Nearly always gives a {score}.")
    return flags


KIND = RatingKind
