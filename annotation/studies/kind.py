"""The base class of the kinds of study, and the registry through which shared code finds them.

Each value of `Study.Kind` has a folder of that name, whose `kind.py` sets `KIND` to its class.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from statistics import median
from typing import Any, ClassVar, Generic, TypeVar

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from rest_framework.serializers import ModelSerializer

from annotation.core.access import can_edit
from annotation.core.revisions import Memory, study_revision
from annotation.models import Participant, Scene, Study
from annotation.studies import quality
from annotation.studies.participants import questionnaire

Item = dict[str, Any]
Own = TypeVar("Own", bound=Study)
Value = TypeVar("Value")

PRACTICE_ROOM = "practice/room.jpg"
# A flag rests on at least this many answers.
FEWEST_ANSWERS = 5
SCENES_PER_PAGE = 48
LOCKED_SETTINGS = {
    "consent": "The consent text",
    "instructions": "The instructions",
    "language": "The language",
    "own_question": "The question",
    "has_practice": "The practice round",
    **dict.fromkeys(questionnaire.SETTINGS, "The questionnaire"),
}
_results = Memory(64)


@dataclass
class Record:
    """One participant's row in the monitor."""

    participant: Participant
    scenes: int
    seconds: list[float] = field(default_factory=list)
    agreement: float | None = None
    gold_kappa: float | None = None
    flags: list[str] = field(default_factory=list)

    @cached_property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None

    @property
    def status(self) -> str:
        person = self.participant
        if person.is_imported:
            return "imported"
        if person.withheld == Participant.Withheld.SCREENED_OUT:
            return "screened out"
        if person.has_declined:
            return "declined"
        if person.has_finished or person.is_simulated:
            return "finished"
        if person.is_present:
            return "working"
        return "away" if person.started or self.scenes else "not started"


class Kind(Generic[Own]):
    """The behaviour of one kind of study. Its templates are in `templates/studies/KIND/`."""

    model: ClassVar[type[Study]]
    serializer: ClassVar[type[ModelSerializer]]
    # Its addresses in the API, as {name: (route, view)}.
    routes: ClassVar[dict[str, tuple[str, Any]]]
    # The settings that change what an answer means, and so are locked by the first answer.
    # Each has the words by which an error message names it.
    locked_settings: ClassVar[dict[str, str]] = LOCKED_SETTINGS
    # The settings with which the browser's form starts, where the API's default is another.
    form_defaults: ClassVar[dict[str, Any]] = {}
    # The monitor flags a median time per answer below this. 0 if the study sets the pace.
    hasty_seconds: ClassVar[float] = 0
    # The name of the monitor's measure of agreement. Empty if answers are not compared.
    agreement: ClassVar[str] = ""
    # What the protocol calls the answers.
    answers_name: ClassVar[str] = "answers"
    # The field of an answer that its participant may correct. Empty if only a first look counts.
    correctable: ClassVar[str] = ""

    def __init__(self, study: Own) -> None:
        self.study = study

    @cached_property
    def revision(self) -> object:
        """A value that changes with anything about the study, also when a lease runs out."""
        present = self.study.participants.filter(held_until__gt=timezone.now())
        return study_revision(self.study), present.count()

    def remembered(self, name: Hashable, make: Callable[[], Value]) -> Value:
        """Returns `make()`, which this process keeps until the study's revision changes."""
        return _results.get((self.study.pk, name), self.revision, make)

    def rendered(
        self, request: HttpRequest, template: str, context: Callable[[], dict[str, Any]]
    ) -> str:
        """Returns a large part of the study's page, which is polled and seldom changes.

        Apart from the study, it may depend only on the address and on `can_edit`.
        """
        may_edit = can_edit(self.study.project_id, request.user)
        return self.remembered(
            (template, may_edit, request.build_absolute_uri()),
            lambda: render_to_string(template, context() | {"can_edit": may_edit}, request),
        )

    def items(
        self, person: Participant, scenes: list[Scene], done: Collection[int]
    ) -> Iterable[Item]:
        """Returns what the person is asked on these scenes, in order.

        Each item has `is_answered`, and `may_trail` if it may be left when its scene is done.
        One with `is_final` is not offered for correction. One with `feedback` is of the
        qualification round, which comes before all others are given out.
        """
        return ()

    def practice(self, person: Participant) -> list[Item]:
        """Returns the practice items. They show a rendered room, so no real scene is seen twice."""
        return []

    def prepare(self) -> None:
        """Called when a participant is about to work, to start anything that loads slowly."""

    def update_results(self) -> None:
        """Updates what is stored from the answers, after a change to which of them count."""
        quality.update_withheld(self.study)

    def apply_settings(self) -> None:
        """Called when the study has been created or changed, in the same transaction."""
        self.update_results()

    def copy_parts(self, source: Own) -> None:
        """Gives a duplicate those of its source's settings that are not fields of the model."""

    def review(self, records: dict[int, Record]) -> Counter[int]:
        """Adds agreement and flags to the monitor's records.

        Returns, by scene, how many people's answers count.
        """
        raise NotImplementedError

    def describe_checks(self) -> Iterable[str]:
        """Returns the protocol's sentences on how participants were tested."""
        return ()

    def describe_agreement(self) -> Iterable[str]:
        """Returns the protocol's sentences on how well participants agreed."""
        return ()

    def page_context(self, request: HttpRequest) -> dict[str, Any]:
        """Returns what the kind's `study.html` needs beyond the shared context."""
        return {}

    def page_of_scenes(self, request: HttpRequest) -> Page:
        scenes = self.study.specific.scenes
        return Paginator(scenes, SCENES_PER_PAGE).get_page(request.GET.get("page"))


def kind_class(name: str) -> type[Kind[Any]]:
    """Returns the class of the kind with this name, such as "marking"."""
    return import_module(f"annotation.studies.{name}.kind").KIND


def all_kinds() -> dict[str, type[Kind[Any]]]:
    """Returns every kind's class by its name."""
    return {name: kind_class(name) for name in Study.Kind.values}


def kind_of(study: Study) -> Kind[Any]:
    """Returns the object with the behaviour of this study's kind."""
    return kind_class(study.kind)(study.specific)


def scene_item(person: Participant, scene: Scene, step: str) -> Item:
    """Returns a task's item that shows a scene. `step` is where its answer is posted."""
    picture = reverse("api:task-scene", args=[person.token, scene.pk])
    size = {"width": scene.width, "height": scene.height}
    return {"step": step, "id": scene.pk, "scene": scene.pk, "picture": picture, **size}


def practice_item(step: str, name: str = "practice") -> Item:
    """Returns a task's item that shows the practice room."""
    room = {"picture": static(PRACTICE_ROOM), "width": 640, "height": 480}
    return {"step": step, "id": name, "is_practice": True, **room}
