"""What a marking study asks, shows and flags."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean
from typing import Any

from django.db.models import Avg, Count
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse

from annotation.models import GroundTruth, Marking, MarkingStudy, Participant, Scene
from annotation.studies import counting
from annotation.studies.kind import (
    FEWEST_ANSWERS,
    LOCKED_SETTINGS,
    Item,
    Kind,
    Record,
    practice_item,
    scene_item,
)
from annotation.studies.marking import api
from annotation.studies.marking.click_segmentation import queue_encodings, queue_warm_up
from annotation.studies.marking.ground_truth import refresh_truth
from annotation.studies.scene_lists import take_later_scenes
from pipeline.consensus.agreement import is_low_agreement, usual_agreement


class MarkingKind(Kind[MarkingStudy]):
    model, serializer, routes = MarkingStudy, api.MarkingStudySerializer, api.ROUTES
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
        for scene in scenes:
            item = scene_item(person, scene, "markings") | {"is_answered": scene.pk in done}
            if self.study.shows_depth and scene.depth:
                item["depth"] = reverse("api:task-depth", args=[person.token, scene.pk])
            yield item

    def practice(self, person: Participant) -> list[Item]:
        depth = {"depth": static("practice/depth.jpg")} if self.study.shows_depth else {}
        return [practice_item("markings") | depth]

    def prepare(self) -> None:
        if self.study.allows_selection:
            queue_warm_up(self.study.project)

    def update_results(self) -> None:
        refresh_truth(self.study.pk)

    def apply_settings(self) -> None:
        take_later_scenes(self.study)
        self.update_results()
        queue_encodings(self.study.project)

    def copy_parts(self, source: MarkingStudy) -> None:
        for gold in source.gold_scenes.values("scene_id", "role", "mask"):
            self.study.gold_scenes.create(**gold)
        self.apply_settings()

    def page_context(self, request: HttpRequest) -> dict[str, Any]:
        study, page = self.study, self.page_of_scenes(request)
        truths = {truth.scene_id: truth for truth in study.truths.filter(scene__in=list(page))}
        complete = study.truths.filter(state=GroundTruth.State.COMPLETE)
        return {
            "page": page,
            "scenes": [(scene, truths.get(scene.pk)) for scene in page],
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
        for person, record in records.items():
            record.agreement = fmean(own[person]) if own[person] else None
            if len(own[person]) >= FEWEST_ANSWERS and is_low_agreement(own[person], usual[person]):
                record.flags.append("Marks other things than the others do.")
            if record.scenes >= FEWEST_ANSWERS and empty[person] > record.scenes / 2:
                record.flags.append(f"Said that nothing stands out {empty[person]} times.")
        return Counter({scene: len(counted) for scene, counted, _ in truths})


KIND = MarkingKind
