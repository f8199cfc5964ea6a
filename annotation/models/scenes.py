"""The model of an RGB-D scene."""

import numpy as np
from django.db import models
from django.urls import reverse

from annotation.core import blobs
from annotation.models.projects import Project
from pipeline.errors import InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.depth import DepthSettings, to_metres
from pipeline.formats.listing import blank_picture
from pipeline.frame import Frame, Intrinsics

# The `rgb_key` of a scene that has only a mask.
NO_PICTURE = "no picture"


def group_key(name: str, group: str, dataset: str) -> str:
    """Returns the key shared by scenes that splits and resampling must keep together.

    Trained models store these keys, and folds are drawn from them, so their form is fixed.
    """
    key = f"group {group}" if group else f"scene {name}"
    return f"dataset {dataset}/{key}" if dataset else key


class ScenesInUse(models.Manager["Scene"]):
    """Leaves out the scenes that are set aside."""

    def get_queryset(self) -> models.QuerySet["Scene"]:
        return super().get_queryset().filter(is_set_aside=False)


class Scene(models.Model):
    """A colour picture with its depth, camera and metadata. Picture fields name stored files.

    `Scene.objects` and `project.scenes` leave out the scenes that are set aside, and so does all
    that is built on them. `Scene.all_objects` and `project.all_scenes` have every scene.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="scenes")
    dataset = models.TextField(
        blank=True, default="", help_text="Names and groups are unique within it. May be empty."
    )
    name = models.TextField()
    group = models.TextField(blank=True, help_text="The room. Empty: the scene stands alone.")
    scene_type = models.TextField(blank=True)
    tags = models.JSONField(default=list, blank=True, help_text="Free words, for breakdowns.")
    split = models.TextField(blank=True, help_text="The data set's own, such as train or test.")
    # The group, type, split and tags that files last gave. What differs was edited on the site.
    imported_details = models.JSONField(default=dict, blank=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    # Empty if only a mask was imported.
    rgb = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    source_bytes = models.PositiveBigIntegerField(
        null=True, help_text="Of the picture's own file. Null if that was not recorded."
    )
    thumbnail = models.CharField(max_length=blobs.NAME_LENGTH)
    # As the file held it; `depth_settings` turns it into metres.
    depth = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    depth_settings = models.JSONField(null=True)
    # Outside `depth_settings`, so that stating the unit that was assumed keeps the content key.
    depth_unit_assumed = models.BooleanField(
        null=True,
        help_text="Whether the unit of metric depth was inferred from its values. "
        "Null without metric depth, and for scenes imported before this was recorded.",
    )
    median_depth_m = models.FloatField(null=True, help_text="Null unless the depth is metric.")
    intrinsics = models.JSONField(null=True, help_text="Null where a camera is assumed.")
    intrinsics_assumed = models.BooleanField(
        default=False, help_text="The intrinsics are a data set's usual ones, not the scene's own."
    )
    labels = models.CharField(max_length=blobs.NAME_LENGTH, blank=True)
    rgb_key = models.CharField(max_length=64)
    # Of all that a method sees: pixels, depth, depth settings and intrinsics.
    content_key = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64)
    is_set_aside = models.BooleanField(
        default=False, help_text="It is kept with its answers, but is in no study, run or score."
    )

    objects = ScenesInUse()
    all_objects = models.Manager()  # noqa: DJ012 (the first manager is the default)

    class Meta:
        ordering = ["dataset", "name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "dataset", "name"], name="one_scene_name")
        ]
        # With it, counting a project's scenes reads none of their rows.
        indexes = [models.Index(fields=["project", "is_set_aside"], name="scenes_in_use")]

    def __str__(self) -> str:
        return self.full_name

    def get_absolute_url(self) -> str:
        return reverse("scene", args=[self.pk])

    @property
    def full_name(self) -> str:
        """The name with its dataset, such as `DES/1`. No other scene of the project has it."""
        return full_name(self.dataset, self.name)

    @property
    def group_key(self) -> str:
        return group_key(self.name, self.group, self.dataset)

    @property
    def is_camera_assumed(self) -> bool:
        return not self.intrinsics or self.intrinsics_assumed

    @property
    def camera(self) -> Intrinsics:
        if self.intrinsics:
            return Intrinsics(**self.intrinsics)
        return Intrinsics.assumed(self.width, self.height)

    @property
    def has_metric_depth(self) -> bool:
        return bool(self.depth_settings and self.depth_settings["scale"])

    @property
    def has_picture(self) -> bool:
        return bool(self.rgb)

    def load_picture(self) -> np.ndarray:
        """Reads the colour picture. Raises InputError for a scene that has only a mask."""
        if not self.rgb:
            raise InputError("the scene has a mask but no picture: import its picture first")
        return blobs.load_picture(self.rgb)

    def shown_picture(self) -> np.ndarray:
        """Reads the picture to show things on, which is blank for a scene that has only a mask."""
        return self.load_picture() if self.rgb else blank_picture(self.width, self.height)

    def load_frame(self) -> Frame:
        """Reads the picture, the depth in metres and the camera, as methods take them."""
        metres = None
        if self.depth_settings:
            metres = to_metres(blobs.load_array(self.depth), DepthSettings(**self.depth_settings))
        return Frame(self.load_picture(), metres, self.camera)
