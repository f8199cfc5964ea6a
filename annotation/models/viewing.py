"""The models of studies that record where people look, with an eye tracker or a pointer."""

from typing import ClassVar

from django.db import models

from annotation.models.scenes import Scene
from annotation.models.studies import Answer, Study, between


class ViewingStudy(Study):
    """The base of pointer and gaze studies.

    Its settings only affect the analyses, so they can change at any time.
    """

    role = "Viewer"
    # What its points are, and what one of them is called.
    source: ClassVar[str]
    point: ClassVar[str]

    depth_levels = models.PositiveSmallIntegerField(
        default=5, validators=between(2, 10), help_text="Equal steps over the scenes' range."
    )
    foreground_m = models.FloatField(
        null=True,
        blank=True,
        validators=between(0.01, 1000),
        help_text="Where the foreground ends in scenes that are not blurred. Null: with level 1.",
    )
    density_sigma = models.FloatField(
        null=True,
        blank=True,
        validators=between(0.5, 500),
        help_text="The density's blur in pixels. Null: a thirtieth of the longer side.",
    )
    repeat_radius = models.FloatField(
        null=True,
        blank=True,
        validators=between(0.5, 5000),
        help_text="Pixels within which a point repeats an earlier one. Null: as density_sigma's.",
    )

    class Meta:
        abstract = True

    @property
    def answer_model(self) -> type[Answer]:
        return Viewing


class PointerStudy(ViewingStudy):
    """Viewers see each scene for a set time, blurred except around the pointer."""

    source, point = "pointer", "dwell point"

    viewers = models.PositiveSmallIntegerField(
        default=8, validators=between(1, 500), help_text="How many people see each scene."
    )
    viewing_seconds = models.FloatField(default=6, validators=between(0.5, 60))
    window_percent = models.FloatField(
        default=8,
        validators=between(1, 50),
        help_text="The sharp window's radius, in percent of the picture's longer side.",
    )
    blur_percent = models.FloatField(
        default=1.5,
        validators=between(0.1, 10),
        help_text="The sigma of the blur around it, in percent of the longer side.",
    )

    @property
    def people_per_scene(self) -> int:
        return self.viewers

    @property
    def all_scenes(self) -> models.QuerySet[Scene]:
        return Scene.all_objects.filter(study_lists__study=self)


class GazeStudy(ViewingStudy):
    """An eye tracker's recordings. It is always closed, and its participants have no links."""

    source, point = "gaze", "fixation"
    has_links = False

    imports = models.JSONField(
        default=list, editable=False, help_text="How each upload was read, and what it left out."
    )

    @property
    def people_per_scene(self) -> int:
        return self.participants.filter(exclusion_reason="").count()

    @property
    def all_scenes(self) -> models.QuerySet[Scene]:
        return Scene.all_objects.filter(pk__in=self.answers(Viewing).values("scene"))


class Showing(Answer):
    """A record that a scene appeared, so that a viewing that never arrives is noticed."""

    is_announcement = True

    scene = models.ForeignKey(Scene, models.PROTECT, related_name="showings")

    def __str__(self) -> str:
        return f"{self.scene} shown to {self.participant}"


class Viewing(Answer):
    """One person's look at one scene. Places are in pixels, times in ms since it appeared."""

    scene = models.ForeignKey(Scene, models.PROTECT, related_name="viewings")
    points = models.JSONField(help_text="x, y, onset and duration of each fixation or dwell point.")
    path = models.JSONField(
        default=list, help_text="The pointer's time, x and y; a time alone where it left."
    )
    device = models.CharField(max_length=10, blank=True, help_text="mouse, pen or touch.")
    shown_width = models.PositiveIntegerField(null=True, help_text="In the browser's pixels.")
    is_interrupted = models.BooleanField(
        default=False, help_text="The page went out of view, so it does not count."
    )

    def __str__(self) -> str:
        return f"{self.participant} on {self.scene}"


class Blur(models.Model):
    """How a scene was made from another, by blurring what lies beyond a depth."""

    scene = models.OneToOneField(Scene, models.CASCADE, related_name="blur")
    original = models.ForeignKey(Scene, models.SET_NULL, null=True, related_name="blurs")
    beyond_m = models.FloatField()
    kernel = models.PositiveSmallIntegerField(help_text="The Gaussian's width in pixels.")

    def __str__(self) -> str:
        return f"{self.original} blurred beyond {self.beyond_m:g} m"
