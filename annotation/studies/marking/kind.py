"""What a marking study asks, shows and flags."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean
from typing import Any

from django.db.models import Avg, Count
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse

from annotation.models import GoldScene, GroundTruth, Marking, MarkingStudy, Participant, Scene
from annotation.studies import counting, quality
from annotation.studies.assignment import place_in_order
from annotation.studies.kind import (
    FEWEST_ANSWERS,
    LOCKED_SETTINGS,
    Item,
    Kind,
    Record,
    practice_item,
    scene_item,
)
from annotation.studies.marking import api, gold_api
from annotation.studies.marking.click_segmentation import queue_encodings, queue_warm_up
from annotation.studies.marking.description import agreement_sentences, gold_sentences
from annotation.studies.marking.gold import require_other_scenes
from annotation.studies.marking.ground_truth import refresh_truth
from annotation.studies.marking.later_scenes import take_later_scenes
from pipeline.backbones import lazy_sam
from pipeline.consensus.agreement import is_low_agreement, usual_agreement


class MarkingKind(Kind[MarkingStudy]):
    model, serializer = MarkingStudy, api.MarkingStudySerializer
    routes = api.ROUTES | gold_api.ROUTES
    # A program that sends the same outlines for every scene would see them withheld unasked.
    form_defaults = {"checks_corners": True}
    locked_settings = LOCKED_SETTINGS | {
        "question": "The question",
        "max_regions": "The limit on regions",
        "shows_depth": "The depth view",
        "allows_selection": "One-click selection",
    }
    hasty_seconds, agreement = 3.0, "Dice"
    correctable = "regions"

    def items(
        self, person: Participant, scenes: list[Scene], done: Collection[int]
    ) -> Iterator[Item]:
        """Yields the qualification round, and then the scenes with the hidden ones among them."""
        roles = quality.gold_roles(self.study)
        if roles:
            scenes, done = self._with_gold(person, scenes, done, roles)
        for scene in scenes:
            item = scene_item(person, scene, "markings") | {"is_answered": scene.pk in done}
            item["may_trail"] = scene.pk in roles
            if roles.get(scene.pk) == GoldScene.Role.QUALIFICATION:
                item["feedback"] = reverse("api:task-feedback", args=[person.token])
                item["is_final"] = True
            if self.study.shows_depth and scene.depth:
                item["depth"] = reverse("api:task-depth", args=[person.token, scene.pk])
            yield item

    def _with_gold(
        self, person: Participant, scenes: list[Scene], done: Collection[int], roles: dict[int, str]
    ) -> tuple[list[Scene], set[int]]:
        """Adds the gold scenes to the person's scenes, and those answered to the ones done."""
        answered = counting.begun_scenes(self.study, person) & roles.keys()
        own = [scene for scene in scenes if scene.pk not in roles]
        # Someone without scenes of their own has nothing to be tested for.
        gold = Scene.objects.filter(pk__in=roles if own else answered)

        def place(scene: Scene) -> tuple[bool, str]:
            is_later = roles.get(scene.pk) != GoldScene.Role.QUALIFICATION
            return is_later, place_in_order(person, scene.pk)

        return sorted([*own, *gold], key=place), answered.union(done)

    def practice(self, person: Participant) -> list[Item]:
        depth = {"depth": static("practice/depth.jpg")} if self.study.shows_depth else {}
        return [practice_item("markings") | depth]

    def prepare(self) -> None:
        if self.study.allows_selection:
            queue_warm_up(self.study.project)

    def update_results(self) -> None:
        super().update_results()
        refresh_truth(self.study.pk)

    def apply_settings(self) -> None:
        take_later_scenes(self.study)
        self.update_results()
        queue_encodings(self.study.project)

    def copy_parts(self, source: MarkingStudy) -> None:
        for gold in source.gold_scenes.values("scene_id", "role", "mask"):
            self.study.gold_scenes.create(**gold)
        require_other_scenes(self.study)
        self.apply_settings()

    def describe_checks(self) -> Iterator[str]:
        return gold_sentences(self.study)

    def describe_agreement(self) -> Iterator[str]:
        return agreement_sentences(self.study)

    def page_context(self, request: HttpRequest) -> dict[str, Any]:
        study, page = self.study, self.page_of_scenes(request)
        truths = {truth.scene_id: truth for truth in study.truths.filter(scene__in=list(page))}
        complete = study.truths.filter(state=GroundTruth.State.COMPLETE)
        return {
            "page": page,
            "gold_scenes": study.gold_scenes.select_related("scene"),
            "gold_form": gold_api.NewGoldScenesSerializer(),
            "gold_sources": _gold_sources(study),
            "scenes": [(scene, truths.get(scene.pk)) for scene in page],
            "lacking": study.allows_selection and lazy_sam.lacking(),
            "unencoded": study.allows_selection and study.scenes.filter(encoding=None).count(),
            **complete.aggregate(mean_kappa=Avg("kappa"), kappa_scenes=Count("kappa")),
        }

    def review(self, records: dict[int, Record]) -> Counter[int]:
        truths = list(self.study.truths.values_list("scene", "marking_ids", "agreement"))
        markings = self.study.answers(Marking)
        authors = dict(markings.values_list("id", "participant"))
        latest = set(counting.latest_ids(self.study, Marking))
        blank = markings.filter(regions=[]).values_list("id", "participant")
        empty = Counter(person for pk, person in blank if pk in latest)
        own, usual = defaultdict(list), defaultdict(list)
        for _, _, agreement in truths:
            for marking, dice in agreement.items():
                if dice is not None and (person := authors.get(int(marking))):
                    others = [value for pk, value in agreement.items() if pk != marking]
                    own[person].append(dice)
                    usual[person].append(usual_agreement(others))
        evidence = quality.evidence_of(self.study)
        for person, record in records.items():
            record.gold_kappa = evidence[person].mean_kappa
            is_said = record.participant.withheld == Participant.Withheld.CORNER
            if evidence[person].marks_one_corner and not is_said:
                record.flags.append("Marks the same corner of nearly every scene.")
            record.agreement = fmean(own[person]) if own[person] else None
            if len(own[person]) >= FEWEST_ANSWERS and is_low_agreement(own[person], usual[person]):
                record.flags.append("Marks other things than the others do.")
            if record.scenes >= FEWEST_ANSWERS and empty[person] > record.scenes / 2:
                record.flags.append(f"Said that nothing stands out {empty[person]} times.")
        return Counter({scene: len(counted) for scene, counted, _ in truths})


def _gold_sources(study: MarkingStudy) -> list[MarkingStudy | None]:
    """Returns the other studies that have complete ground truth. None is the imported masks."""
    truths = GroundTruth.objects.filter(scene__project=study.project_id)
    complete = truths.filter(state=GroundTruth.State.COMPLETE).order_by()
    owners = set(complete.values_list("study", flat=True).distinct()) - {study.pk}
    imported = [None] if None in owners else []
    return [*imported, *MarkingStudy.objects.filter(pk__in=owners - {None})]


KIND = MarkingKind
