"""The models that every kind of study shares: the study, its participants and their answers."""

import secrets
from typing import Any, ClassVar

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.models.projects import Project
from annotation.models.scenes import Scene
from annotation.studies.participants.identities import pseudonym

CODE_ALONE = RegexValidator(r"\A[\w-]*\Z", "Give the code alone, not its address.")


def new_token() -> str:
    return secrets.token_hex(16)


def between(low: float, high: float) -> list[Any]:
    """Returns validators for a number from `low` to `high`, both included."""
    return [MinValueValidator(low), MaxValueValidator(high)]


class Study(models.Model):
    """The settings that all kinds of study share. Each kind's model inherits from this one."""

    # What its participants are called, and whether they answer on the site.
    role: ClassVar[str]
    has_links: ClassVar[bool] = True

    class Kind(models.TextChoices):
        MARKING = "marking"
        RATING = "rating"
        POINTER = "pointer"
        GAZE = "gaze"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    kind = models.CharField(max_length=20, choices=Kind, editable=False)
    name = models.CharField(max_length=100)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    language = models.CharField(
        max_length=35, default="en", help_text="Of the standard texts that participants read."
    )
    consent = models.TextField(blank=True, max_length=20000, help_text="To agree to before all.")
    own_question = models.CharField(
        max_length=200, blank=True, help_text="Asked in place of the standard question."
    )
    instructions = models.TextField(
        blank=True, max_length=20000, help_text="Shown after those on how the task works."
    )
    # False only where people answered while `instructions` still replaced the standard ones.
    has_standard_instructions = models.BooleanField(default=True, editable=False)
    asks_age = models.BooleanField(default=False)
    asks_gender = models.BooleanField(default=False)
    asks_vision = models.BooleanField(default=False)
    questionnaire = models.TextField(
        blank=True, max_length=5000, help_text='Further questions, each as "Question | A | B".'
    )
    needs_approval = models.BooleanField(
        default=False, help_text="A person's answers count only once they are approved."
    )
    farewell = models.TextField(blank=True, max_length=5000, help_text="For the end page.")
    has_practice = models.BooleanField(default=True)
    scenes_per_person = models.PositiveIntegerField(
        null=True, blank=True, validators=between(1, 100_000), help_text="Null: no limit."
    )
    open_places = models.PositiveIntegerField(
        default=0, validators=between(0, 100_000), help_text="The open link's cap; 0 turns it off."
    )
    open_token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    completion_code = models.CharField(max_length=60, blank=True, validators=[CODE_ALONE])
    screen_out_code = models.CharField(
        max_length=60,
        blank=True,
        validators=[CODE_ALONE],
        help_text="For those who fail a qualification round.",
    )
    # The SceneFilter's values by which its scenes were chosen. Null if they were ticked.
    scene_filter = models.JSONField(default=dict, null=True, editable=False)
    # Rises with each change to what answers mean, so that a page from before it is noticed.
    edition = models.PositiveIntegerField(default=1, editable=False)
    # Numbers the participants, so that an erased person's label is never given again.
    people_ever = models.PositiveIntegerField(default=0, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(f"{self.kind}-study", args=[self.pk])

    @property
    def specific(self) -> Any:
        """This study as an instance of its kind's model, such as `MarkingStudy`."""
        return getattr(self, f"{self.kind}study") if type(self) is Study else self

    @property
    def open_link(self) -> str:
        return settings.PUBLIC_URL + reverse("join", args=[self.open_token])

    @property
    def preview_link(self) -> str:
        return reverse("task", args=[f"preview-{self.pk}"])

    @property
    def has_simulated_answers(self) -> bool:
        return self.participants.filter(is_simulated=True, exclusion_reason="").exists()

    @property
    def later_open_studies(self) -> models.QuerySet["Study"]:
        """The project's newer studies of this kind that are open or paused, as after a pilot."""
        later = Study.objects.filter(project=self.project_id, kind=self.kind, pk__gt=self.pk)
        return later.filter(state__in=[self.State.OPEN, self.State.PAUSED])

    def has_answers_by(self, participant: "Participant") -> bool:
        theirs = (
            self.answers(kind).filter(participant=participant) for kind in Answer.__subclasses__()
        )
        return any(answers.exists() for answers in theirs)

    @property
    def answer_model(self) -> type["Answer"]:
        """The model of the answers that the study collects on each scene."""
        raise NotImplementedError

    def check_settings(self) -> None:
        """Raises InputError if settings that are valid alone conflict with each other."""

    def disposable_participants(self) -> models.QuerySet["Participant"]:
        """Returns the people whose answers may be deleted with the study.

        They are simulated, imported from a file, previews on Prolific, or visitors to the demo.
        """
        if self.project.is_demo:
            return self.participants.all()
        return self.participants.filter(
            models.Q(is_simulated=True)
            | models.Q(is_imported=True)
            | models.Q(withheld=Participant.Withheld.PREVIEW)
        )

    def people_needed(self, scene_count: int) -> int:
        """Returns how many participants it takes to complete this many scenes."""
        per_scene = self.specific.people_per_scene
        share = self.scenes_per_person or scene_count or 1
        return max(per_scene, -(-scene_count * per_scene // share))

    @property
    def scenes(self) -> models.QuerySet[Any]:
        """Its kind's `all_scenes`, without those that are set aside."""
        return self.specific.all_scenes.filter(is_set_aside=False)

    def scene_ids(self) -> list[int]:
        return list(self.specific.scenes.values_list("id", flat=True))

    def answers(self, model: type["Answer"]) -> models.QuerySet[Any]:
        """Returns all of the study's stored answers, whether or not they count."""
        return model._default_manager.filter(participant__study=self)


class StudyScene(models.Model):
    """A scene on the list of a marking or pointer study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="listed_scenes")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="study_lists")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "scene"], name="one_study_scene")]

    def __str__(self) -> str:
        return f"{self.scene} in {self.study}"


class Participant(models.Model):
    """One person in one study. An unsaved instance stands for a member's preview."""

    class Withheld(models.TextChoices):
        """Why a person's answers do not count. `studies/quality.py` decides it."""

        PENDING = "pending", "Has gold scenes left to do"
        APPROVAL = "approval", "Awaits approval"
        SCREENED_OUT = "screened-out", "Failed the qualification round"
        FAILED = "failed", "Failed the gold scenes"
        CORNER = "corner", "Marks the same corner of every scene"
        PREVIEW = "preview", "Looks like a preview on Prolific"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    label = models.CharField(max_length=100)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    # Fixes this person's order of scenes.
    seed = models.CharField(max_length=32, default=new_token, editable=False)
    is_simulated = models.BooleanField(default=False, editable=False)
    is_imported = models.BooleanField(
        default=False, editable=False, help_text="Their answers came in a file."
    )
    came_by_open_link = models.BooleanField(default=False, editable=False)
    prolific_id = models.CharField(max_length=100, blank=True, editable=False)
    prolific_study = models.CharField(max_length=100, blank=True, editable=False)
    prolific_session = models.CharField(max_length=100, blank=True, editable=False)
    is_prolific_preview = models.BooleanField(default=False, editable=False)
    started = models.DateTimeField(null=True, editable=False, help_text="And gave any consent.")
    has_declined = models.BooleanField(default=False, editable=False)
    # Their choice for each question of the questionnaire. Null until they have answered it.
    demographics = models.JSONField(null=True, editable=False)
    withheld = models.CharField(
        max_length=20,
        choices=Withheld,
        blank=True,
        editable=False,
        help_text="Why their answers do not count, unless a researcher approves them.",
    )
    is_approved = models.BooleanField(
        default=False, help_text="Their answers count, whatever the quality checks say."
    )
    # The scenes that are kept for this person, for as long as they keep answering.
    held = models.JSONField(default=list, editable=False)
    held_until = models.DateTimeField(null=True, editable=False)
    # The most scenes that they were ever given: doing that many is finishing.
    share = models.PositiveIntegerField(default=0, editable=False)
    has_finished = models.BooleanField(default=False, editable=False)
    exclusion_reason = models.CharField(
        max_length=300, blank=True, help_text="While it is set, their answers do not count."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return settings.PUBLIC_URL + reverse("task", args=[self.token])

    @property
    def project_id(self) -> int:
        return self.study.project_id

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.label, self.seed)

    @property
    def is_preview(self) -> bool:
        return self.pk is None

    @property
    def is_present(self) -> bool:
        """Whether their lease on their scenes is still running."""
        return bool(self.held_until and self.held_until > timezone.now())

    @property
    def has_link(self) -> bool:
        return not (self.is_simulated or self.is_imported)


class RevokedLink(models.Model):
    """A link that was replaced: a participant's, or else the study's open link.

    It no longer opens the task. It is kept because browsers store unsent answers under it.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="revoked_links")
    participant = models.ForeignKey(
        Participant, models.CASCADE, null=True, related_name="revoked_links"
    )
    token = models.CharField(max_length=32, unique=True)

    def __str__(self) -> str:
        return f"Revoked link of {self.participant or self.study}"


class Refusal(models.Model):
    """Records that an answer was not stored, and why, so that the researchers hear of it."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="refusals")
    key = models.UUIDField()
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "key"], name="one_refusal")]

    def __str__(self) -> str:
        return f"Refused answer of {self.participant}"


class Answer(models.Model):
    """A stored answer, whose content never changes. `studies/counting.py` says if it counts."""

    # The field that says what was answered, and the lookup that leads to its scene.
    item_field: ClassVar[str] = "scene"
    scene_lookup: ClassVar[str] = "scene"
    # True if it only announces the answer that follows, and so is left out of totals.
    is_announcement: ClassVar[bool] = False

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="%(class)ss")
    key = models.UUIDField(help_text="Chosen by the sender: sending twice stores once.")
    seconds = models.FloatField(null=True, help_text="How long the item was in view.")
    is_late = models.BooleanField(
        default=False, help_text="It came while the study was closed; reopening makes it count."
    )
    is_outdated = models.BooleanField(
        default=False,
        help_text="It was given to an earlier edition of the study, and never counts.",
    )
    # A key and no foreign key, since a correction may arrive before the answer that it corrects.
    replaces = models.UUIDField(null=True, help_text="The key of the answer that it corrects.")
    voided = models.DateTimeField(null=True, help_text="When a researcher voided it.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "key"], name="one_%(class)s_per_key")
        ]

    @property
    def project_id(self) -> int:
        return self.participant.project_id

    @property
    def item_id(self) -> Any:
        return getattr(self, f"{self.item_field}_id")

    @property
    def is_correction(self) -> bool:
        return self.replaces is not None

    @property
    def is_void(self) -> bool:
        return self.voided is not None
