"""What a pointer study asks and flags."""

from collections import Counter
from collections.abc import Collection, Iterator

from django.urls import reverse

from annotation.models import Participant, PointerStudy, Scene, Viewing, ViewingStudy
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
from annotation.studies.pointer import api


class ViewingKind(Kind[ViewingStudy]):
    """The monitor's flags, which pointer studies and gaze studies share."""

    def review(self, records: dict[int, Record]) -> Counter[int]:
        study = self.study
        viewings = study.answers(Viewing).filter(is_interrupted=False)
        empty = Counter(viewings.filter(points=[]).values_list("participant", flat=True))
        twice = Counter(person for person, _ in counting.seen_twice(study))
        spoilt = counting.spoilt_scenes(study)
        voided = counting.disqualified_answers(study, Viewing, counting.VOID)
        for person, scene in voided.values_list("participant", "scene"):
            spoilt.get(person, set()).discard(scene)
        for person, record in records.items():
            # The scene that is on their screen just now has no end yet.
            broken = len(spoilt.get(person, ())) - twice[person] - (record.status == "working")
            counts = {
                "Left the page during a scene, which does not count": broken,
                "Saw a scene twice, which does not count": twice[person],
            }
            if record.scenes >= FEWEST_ANSWERS and empty[person] > record.scenes / 2:
                counts[f"Left no {study.point} on a scene"] = empty[person]
            record.flags += [
                f"{what} ({n} of {record.scenes})." for what, n in counts.items() if n > 0
            ]
        return Counter({scene: len(found) for scene, found in counting.counted_ids(study).items()})


class PointerKind(ViewingKind):
    model, serializer, routes = PointerStudy, api.PointerStudySerializer, api.ROUTES
    locked_settings = LOCKED_SETTINGS | {
        "viewing_seconds": "The time for each scene",
        "window_percent": "The sharp window",
        "blur_percent": "The blur",
    }

    def items(
        self, person: Participant, scenes: list[Scene], done: Collection[int]
    ) -> Iterator[Item]:
        for scene in scenes:
            yield scene_item(person, scene, "viewings") | {
                "blurred": reverse("api:task-blurred", args=[person.token, scene.pk]),
                "is_answered": scene.pk in done,
            }

    def practice(self, person: Participant) -> list[Item]:
        blurred = reverse("api:task-blurred-practice", args=[person.token])
        return [practice_item("viewings") | {"blurred": blurred}]


KIND = PointerKind
