"""The models of rating studies: the pictures to rate, the votes and the pointed-out objects."""

import uuid

from django.db import models
from django.utils.translation import gettext_noop

from annotation.core import blobs
from annotation.models.jobs import Job
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Study, between

SCALE = {
    # Translators: Grade 1 of ITU-T's five-grade quality scale. Use its usual wording for all five.
    1: gettext_noop("Bad"),
    2: gettext_noop("Poor"),
    3: gettext_noop("Fair"),
    4: gettext_noop("Good"),
    5: gettext_noop("Excellent"),
}


class RatingStudy(Study):
    """Viewers score summaries of each scene, without knowing which method made them."""

    role = "Viewer"
    scale = SCALE

    # The job that makes its pictures.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    viewers = models.PositiveSmallIntegerField(
        default=15, validators=between(1, 500), help_text="How many people score each scene."
    )
    block_scenes = models.PositiveSmallIntegerField(
        default=10, validators=between(1, 1000), help_text="The most scenes between breaks."
    )
    asks_pointing = models.BooleanField(default=True, help_text="Before a scene's summaries.")
    has_checks = models.BooleanField(default=True)

    @property
    def answer_model(self) -> type[Answer]:
        return Vote

    @property
    def people_per_scene(self) -> int:
        return self.viewers

    @property
    def all_scenes(self) -> models.QuerySet[Scene]:
        has_summaries = models.Exists(self.stimuli.filter(scene=models.OuterRef("pk")))
        return Scene.all_objects.filter(has_summaries, project=self.project_id)


class Stimulus(models.Model):
    """A picture to rate. It is rendered when the study is made, and never changes."""

    class Role(models.TextChoices):
        SUMMARY = "summary"
        GOOD = "good", "Check: obviously good"
        BAD = "bad", "Check: obviously bad"
        REPEAT = "repeat", "Check: a summary again"

    # Random, so that no address tells one condition from another.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(RatingStudy, models.CASCADE, related_name="stimuli")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="stimuli")
    condition = models.TextField(blank=True)
    role = models.CharField(max_length=10, choices=Role, default=Role.SUMMARY)
    picture = models.CharField(max_length=blobs.NAME_LENGTH)
    # What the picture was made from, and how.
    source = models.CharField(max_length=blobs.NAME_LENGTH)
    rule = models.CharField(max_length=100)

    class Meta:
        ordering = ["scene__name", "condition"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "scene", "condition", "role"], name="one_stimulus"
            )
        ]

    def __str__(self) -> str:
        return f"{self.scene}/{self.condition}"

    @property
    def project_id(self) -> int:
        return self.study.project_id


class Vote(Answer):
    """One viewer's score for one picture."""

    item_field, scene_lookup = "stimulus", "stimulus__scene"

    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="votes")
    score = models.PositiveSmallIntegerField(choices=SCALE)

    def __str__(self) -> str:
        return f"{self.participant} on {self.stimulus}: {self.score}"


class Pointing(Answer):
    """The objects that a viewer says define a scene, before they see its summaries."""

    scene = models.ForeignKey(Scene, models.PROTECT, related_name="pointings")
    points = models.JSONField()
    names = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return f"{self.participant} on {self.scene}"
