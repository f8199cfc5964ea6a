from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import Any, ClassVar, Generic, TypeVar

from django.templatetags.static import static
from django.urls import reverse

from annotation.models import Answer, Participant, Scene, Study
from annotation.studies.assignment import is_present

Item = dict[str, Any]
Own = TypeVar("Own", bound=Study)

PRACTICE_ROOM = "practice/room.jpg"
# A flag rests on at least this many answers.
FEWEST_ANSWERS = 5


@dataclass
class Record:
    """What the monitor says of one participant."""

    participant: Participant
    scenes: int
    seconds: list[float] = field(default_factory=list)
    agreement: float | None = None
    flags: list[str] = field(default_factory=list)

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None

    @property
    def status(self) -> str:
        person = self.participant
        if person.is_imported:
            return "imported"
        if person.has_finished or person.is_simulated:
            return "finished"
        if is_present(person):
            return "working"
        return "away" if person.started or self.scenes else "not started"


class Kind(Generic[Own]):
    # The answers whose times the monitor shows.
    answer: ClassVar[type[Answer]]
    # Neither applies where the study sets the pace, and answers are not compared.
    hasty_seconds: ClassVar[float] = 0
    agreement: ClassVar[str] = ""

    def __init__(self, study: Own) -> None:
        self.study = study

    def items(
        self, person: Participant, scenes: list[Scene], done: Collection[int]
    ) -> Iterable[Item]:
        """In order, each with `is_answered`, and `may_trail` if it can outlast its scene."""
        return ()

    def practice(self, person: Participant) -> list[Item]:
        """On a rendered room that is in no study, so that no real scene is seen twice."""
        return []

    def prepare(self) -> None:
        """Someone is about to work."""

    def review(self, records: dict[int, Record]) -> Counter[int]:
        """Adds agreement and flags to the records. By scene, how many people's answers count."""
        raise NotImplementedError


def scene_item(person: Participant, scene: Scene, step: str) -> Item:
    picture = reverse("api:task-scene", args=[person.token, scene.pk])
    size = {"width": scene.width, "height": scene.height}
    return {"step": step, "id": scene.pk, "scene": scene.pk, "picture": picture, **size}


def practice_item(step: str, name: str = "practice") -> Item:
    room = {"picture": static(PRACTICE_ROOM), "width": 640, "height": 480}
    return {"step": step, "id": name, "is_practice": True, **room}
