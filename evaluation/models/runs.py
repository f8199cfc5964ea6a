from typing import Any

import numpy as np
from django.db import models
from django.urls import reverse

from annotation.core import blobs
from annotation.models import Job, Project, Scene
from pipeline.methods.method import Method
from pipeline.methods.registry import METHODS
from pipeline.metrics.dataset import CURVES, THRESHOLDS, Scores

# In place of a method's name. No method may have a colon in its own.
UPLOADED = ":uploaded"
# Okabe and Ito's colours for colour-blind readers: those that read on light and on dark pages.
# No more colours stay apart for them, so further runs differ by their dashes.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7")
DASHES = ("", "8 4", "2 3", "10 3 2 3", "16 4")


class Run(models.Model):
    """A method with its settings on all of a project's scenes: one row of the leaderboard."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=100)
    label = models.TextField()
    parameters = models.JSONField(default=dict)
    # Null for a method as it ships. Otherwise scheme, seed, folds and {scene id: mask}.
    training = models.JSONField(null=True)
    is_listed = models.BooleanField(
        default=True, help_text="False: made only for a paper's figure."
    )
    colour = models.PositiveSmallIntegerField(help_text="Its place in the palette.")
    is_cancelled = models.BooleanField(
        default=False, help_text="Its missing maps are not made until it is resumed."
    )
    kept_recipe = models.CharField(
        max_length=64,
        blank=True,
        default="",
        help_text="Of maps from an archive, which stand in while this site cannot run the method.",
    )
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "label"], name="one_run_label")]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def hue(self) -> str:
        return PALETTE[self.colour % len(PALETTE)]

    @property
    def dash(self) -> str:
        """As SVG's stroke-dasharray."""
        return DASHES[self.colour // len(PALETTE) % len(DASHES)]

    @property
    def entry(self) -> Method | None:
        """None for uploaded maps, and if the method is no longer installed."""
        return METHODS.get(self.method)

    @property
    def is_uploaded(self) -> bool:
        return self.method == UPLOADED

    @property
    def upload_key(self) -> str:
        """The recipe under which uploaded maps are stored."""
        return f"{UPLOADED} {self.pk}"

    @property
    def external_key(self) -> str:
        """The recipe of its maps if this site did not make them, or else empty."""
        if self.kept_recipe and not (self.entry and self.entry.is_ready):
            return self.kept_recipe
        return self.upload_key if self.is_uploaded else ""

    @property
    def is_overlap_unknown(self) -> bool:
        """Whether it may have been trained on these scenes without the site knowing."""
        entry = self.entry
        return entry is None or bool(entry.checkpoint or entry.package)


class TrainedModel(models.Model):
    """One per fold of a cross-validated run; the only one of a run on a fixed split."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="trained_models")
    file = models.CharField(max_length=blobs.NAME_LENGTH)
    card = models.JSONField()
    # What it has seen: by content, and by group in case a scene is later removed or regrouped.
    fingerprints = models.JSONField()
    groups = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Model of {self.run}"


class SceneLandmarks(models.Model):
    """What recognises a scene as a crop of a training picture. Deleting one loses nothing."""

    scene = models.OneToOneField(Scene, models.CASCADE, primary_key=True, related_name="landmarks")
    points = models.BinaryField()

    def __str__(self) -> str:
        return f"Landmarks of {self.scene}"


class SaliencyMap(models.Model):
    """What one recipe made of a scene's content: a picture, or the reason why there is none."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="maps")
    content_key = models.CharField(max_length=64)
    recipe = models.CharField(max_length=64, db_index=True)
    picture = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    error = models.TextField(blank=True)
    seconds = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scene", "content_key", "recipe"], name="one_map")
        ]

    def __str__(self) -> str:
        return f"Map of {self.scene}"

    @classmethod
    def current(cls, project: Project | None = None) -> models.QuerySet["SaliencyMap"]:
        """Those of the scenes as they are now. An uploaded map is keyed by the colours alone."""
        keys = [models.F("scene__content_key"), models.F("scene__rgb_key")]
        current = cls.objects.filter(content_key__in=keys)
        return current.filter(scene__project=project) if project else current

    @property
    def project_id(self) -> int:
        return self.scene.project_id


class Score(models.Model):
    """Keyed by the two pictures' content and the protocol, so it can never be stale."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="scores")
    picture = models.CharField(max_length=blobs.NAME_LENGTH)
    mask = models.CharField(max_length=blobs.NAME_LENGTH)
    protocol = models.CharField(max_length=60)
    values = models.JSONField()
    curves = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["scene", "picture", "mask", "protocol"], name="one_score"
            )
        ]

    def __str__(self) -> str:
        return f"Score on {self.scene}"

    @staticmethod
    def fields_from(scores: Scores) -> dict[str, object]:
        values = {name: value for name, value in vars(scores).items() if name != "curves"}
        return {"values": values, "curves": scores.curves.astype("<f8").tobytes()}

    @staticmethod
    def unpack(values: dict[str, Any], curves: bytes | memoryview) -> Scores:
        return Scores(**values, curves=Score.unpack_curves(curves)[0])

    @staticmethod
    def unpack_curves(curves: bytes | memoryview) -> np.ndarray:
        """Scores x curves x thresholds, from the bytes of one or more."""
        return np.frombuffer(curves, "<f8").reshape(-1, len(CURVES), THRESHOLDS)

    def as_scores(self) -> Scores:
        return self.unpack(self.values, self.curves)
