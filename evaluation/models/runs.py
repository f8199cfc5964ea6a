"""Runs, their trained models, the maps that they make and the scores of those maps."""

from typing import Any

import numpy as np
from django.db import models
from django.urls import reverse

from annotation.core import blobs
from annotation.models import Job, Project, Scene
from annotation.models.scenes import NO_PICTURE
from pipeline.formats.datasets import dataset_key
from pipeline.methods.method import Method
from pipeline.methods.registry import METHODS
from pipeline.metrics.dataset import CURVES, THRESHOLDS, Scores
from pipeline.reporting.chart_specs import Series

# `Run.method` for uploaded maps. No real method may have a colon in its name.
UPLOADED = ":uploaded"
# In the label of every network that was trained on a project, which is not its authors' model.
TRAINED_HERE = "trained here"


class Run(models.Model):
    """A method with its settings on a project's scenes: one row of the leaderboard."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=100)
    label = models.TextField()
    parameters = models.JSONField(default=dict)
    # Null for a method as it ships. Otherwise scheme, seed, folds and {scene id: mask}.
    training = models.JSONField(null=True)
    training_settings = models.JSONField(
        default=dict, help_text="Of a network: `epochs` and `backbones`, where they were chosen."
    )
    training_status = models.JSONField(
        null=True, default=None, help_text="Of a network: its settings and each fold's curve."
    )
    trained_on = models.JSONField(
        null=True,
        default=None,
        help_text="The datasets that its uploader says it was trained on. Null: not declared.",
    )
    scene_ids = models.JSONField(
        null=True, default=None, help_text="Its scenes. Null: all, including those added later."
    )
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
    # Null, or the method's `version` that made its maps, and their `keys`, one for each model.
    made_by = models.JSONField(null=True, default=None)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "label"], name="one_run_label")]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def series(self) -> Series:
        return Series(self.label, self.colour)

    @property
    def hue(self) -> str:
        """The run's colour in charts."""
        return self.series.hue

    @property
    def dash(self) -> str:
        """The run's line pattern in charts, as SVG's stroke-dasharray."""
        return self.series.dash

    @property
    def entry(self) -> Method | None:
        """The run's method from the registry. None for uploaded maps or an uninstalled method."""
        return METHODS.get(self.method)

    @property
    def is_uploaded(self) -> bool:
        return self.method == UPLOADED

    @property
    def is_network_trained_here(self) -> bool:
        return bool(self.training and self.entry and self.entry.network)

    @property
    def awaits_training(self) -> bool:
        return bool(self.training) and not self.trained_models.exists()

    @property
    def earlier_version(self) -> int | None:
        """The method's version that made its maps, if this site can no longer run that version.

        Such a run keeps its maps, with their scores and votes, and makes no more.
        """
        if self.made_by and self.entry and self.made_by["version"] != self.entry.version:
            return int(self.made_by["version"])
        return None

    @property
    def upload_key(self) -> str:
        """The value of `SaliencyMap.recipe` for maps that were uploaded for this run."""
        return f"{UPLOADED} {self.pk}"

    @property
    def external_key(self) -> str:
        """The value of `SaliencyMap.recipe` if the run's maps were made outside this site.

        They were uploaded, or came in an archive with a method that cannot run here. Empty for all
        other runs.
        """
        if self.kept_recipe and not (self.entry and self.entry.is_ready):
            return self.kept_recipe
        return self.upload_key if self.is_uploaded else ""

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether its maps, weights or code came from outside, without a record of training."""
        entry = self.entry
        return entry is None or bool(entry.package or (entry.checkpoint and not self.training))

    @property
    def is_overlap_unknown(self) -> bool:
        """Whether it may have been trained on these scenes without the site knowing."""
        return self.is_from_elsewhere and self.trained_on is None

    def was_trained_on(self, dataset: str) -> bool:
        """Whether it is declared trained on this dataset, so that its scores there must be marked.

        Scenes without a dataset go by the project's name.
        """
        declared = {dataset_key(name) for name in self.trained_on or ()}
        return bool(declared) and dataset_key(dataset or self.project.name) in declared


class TrainedModel(models.Model):
    """A model trained on this project: one for each fold of a run, or one for a fixed split."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="trained_models")
    file = models.CharField(max_length=blobs.NAME_LENGTH)
    # A network's whole model, as safetensors. `file` then has all but the tensors, for the pages.
    weights = models.CharField(max_length=blobs.NAME_LENGTH, blank=True, default="")
    card = models.JSONField()
    # Its training scenes: by content, and by group in case a scene is later removed or regrouped.
    fingerprints = models.JSONField()
    groups = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Model of {self.run}"

    @property
    def project_id(self) -> int:
        return self.run.project_id

    @property
    def whole_file(self) -> str:
        """The stored file that is needed to run the model."""
        return self.weights or self.file


class SceneLandmarks(models.Model):
    """Keypoints that recognise a scene as a crop of a training picture. Safe to delete."""

    scene = models.OneToOneField(Scene, models.CASCADE, primary_key=True, related_name="landmarks")
    points = models.BinaryField()

    def __str__(self) -> str:
        return f"Landmarks of {self.scene}"


class SaliencyMap(models.Model):
    """The map that one method configuration made of a scene, or the error if it failed."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="maps")
    content_key = models.CharField(max_length=64)
    # The key of a MethodConfiguration, or a run's `external_key`.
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
        """Returns the maps whose scene has not changed since they were made.

        An uploaded map depends only on the colour picture, so a change of depth leaves it current.
        So does the arrival of the picture, for a scene that had only a mask.
        """
        keys = [models.F("scene__content_key"), models.F("scene__rgb_key")]
        current = cls.objects.filter(
            models.Q(content_key__in=keys) | models.Q(content_key=NO_PICTURE)
        )
        return current.filter(scene__project=project) if project else current

    @property
    def project_id(self) -> int:
        return self.scene.project_id


class Score(models.Model):
    """All metrics of one map against one mask.

    It is keyed by the content of both pictures and by the protocol, so it can never be stale.
    """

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
        """Returns the `values` and `curves` fields that store these scores."""
        values = {name: value for name, value in vars(scores).items() if name != "curves"}
        return {"values": values, "curves": scores.curves.astype("<f8").tobytes()}

    @staticmethod
    def unpack(values: dict[str, Any], curves: bytes | memoryview) -> Scores:
        """Returns the scores that these two fields store."""
        return Scores(**values, curves=Score.unpack_curves(curves)[0])

    @staticmethod
    def unpack_curves(curves: bytes | memoryview) -> np.ndarray:
        """Decodes the joined `curves` of one or more rows, as rows x curves x thresholds."""
        return np.frombuffer(curves, "<f8").reshape(-1, len(CURVES), THRESHOLDS)

    def as_scores(self) -> Scores:
        return self.unpack(self.values, self.curves)
