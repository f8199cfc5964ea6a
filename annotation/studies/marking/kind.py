from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean

from django.templatetags.static import static
from django.urls import reverse

from annotation.models import Marking, MarkingStudy, Participant, Scene
from annotation.studies.kind import FEWEST_ANSWERS, Item, Kind, Record, practice_item, scene_item
from annotation.studies.marking.click_segmentation import queue_warm_up
from pipeline.consensus.agreement import is_low_agreement, usual_agreement


class MarkingKind(Kind[MarkingStudy]):
    answer, hasty_seconds, agreement = Marking, 3.0, "Dice"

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

    def review(self, records: dict[int, Record]) -> Counter[int]:
        truths = list(self.study.truths.values_list("scene", "marking_ids", "agreement"))
        markings = self.study.answers(Marking)
        authors = dict(markings.values_list("id", "participant"))
        empty = Counter(markings.filter(regions=[]).values_list("participant", flat=True))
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
