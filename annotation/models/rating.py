import uuid

from django.db import models

from annotation import blobs
from annotation.models.jobs import Job
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Study

SCALE = {1: "Bad", 2: "Poor", 3: "Fair", 4: "Good", 5: "Excellent"}


class RatingStudy(Study):
    # The job that makes its pictures.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")


class Stimulus(models.Model):
    """A picture to rate, frozen when the study was made."""

    # Random, so that no address tells one condition from another.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(RatingStudy, models.CASCADE, related_name="stimuli")
    scene = models.ForeignKey(Scene, models.CASCADE, related_name="stimuli")
    condition = models.TextField()
    picture = models.CharField(max_length=blobs.NAME_LENGTH)
    # What the picture was made from, and how.
    source = models.CharField(max_length=blobs.NAME_LENGTH)
    rule = models.CharField(max_length=100)

    class Meta:
        ordering = ["scene__name", "condition"]
        constraints = [
            models.UniqueConstraint(fields=["study", "scene", "condition"], name="one_stimulus")
        ]

    def __str__(self) -> str:
        return f"{self.scene}/{self.condition}"

    @property
    def project_id(self) -> int:
        return self.study.project_id


class Vote(Answer):
    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="votes")
    score = models.PositiveSmallIntegerField(choices=SCALE)

    def __str__(self) -> str:
        return f"{self.participant} on {self.stimulus}: {self.score}"
