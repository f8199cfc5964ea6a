from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from annotation import blobs
from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Study

ONE_TO_HUNDRED = [MinValueValidator(1), MaxValueValidator(100)]


class MarkingStudy(Study):
    class Question(models.TextChoices):
        ATTRACTS = "attracts", "What attracts you in this scene?"
        DEFINES = "defines", "What defines this scene?"

    question = models.CharField(max_length=20, choices=Question, default=Question.ATTRACTS)
    annotators = models.PositiveSmallIntegerField(
        default=8, validators=ONE_TO_HUNDRED, help_text="How many answers to a scene count."
    )
    min_votes = models.PositiveSmallIntegerField(
        default=2, validators=ONE_TO_HUNDRED, help_text="How many of them make a pixel salient."
    )
    max_regions = models.PositiveSmallIntegerField(default=4, validators=ONE_TO_HUNDRED)

    @property
    def has_answers(self) -> bool:
        return Marking.objects.filter(participant__study=self).exists()


class Marking(Answer):
    """One person's outlines on one scene. No regions means "nothing stands out"."""

    scene = models.ForeignKey(Scene, models.PROTECT, related_name="markings")
    regions = models.JSONField()

    def __str__(self) -> str:
        return f"{self.participant} on {self.scene}"

    @property
    def polygons(self) -> list[list[list[float]]]:
        """Each region's corners; a box is stored as only two of its four."""
        return [
            [a, [b[0], a[1]], b, [a[0], b[1]]] if region["tool"] == "box" else region["points"]
            for region in self.regions
            for a, b in [region["points"][:2]]
        ]


class GroundTruth(models.Model):
    """A scene's mask from one source: a marking study's vote, or (no study) an imported file."""

    class State(models.TextChoices):
        TOO_FEW = "too-few", "Too few answers to vote"
        PROVISIONAL = "provisional"
        COMPLETE = "complete"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="truths")
    study = models.ForeignKey(MarkingStudy, models.CASCADE, null=True, related_name="truths")
    state = models.CharField(max_length=20, choices=State, default=State.COMPLETE)
    marking_ids = models.JSONField(default=list)
    key = models.CharField(max_length=64, blank=True)
    # Emptied together with any change of `key`, until the worker has drawn them again.
    mask = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    votes = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    salient_share = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["scene", "study"], name="one_truth_per_study"),
            models.UniqueConstraint(
                fields=["scene"], condition=models.Q(study=None), name="one_imported_mask"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.scene}: {self.study or 'imported mask'}"

    @property
    def project_id(self) -> int:
        return self.scene.project_id
