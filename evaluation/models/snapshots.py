"""Frozen copies of a project's reports, which can be made public."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.models import Project


class Snapshot(models.Model):
    """A frozen copy of a project's reports. It refers to no run and names no participant."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)
    public_token = models.CharField(
        max_length=32, blank=True, db_index=True, editable=False, help_text="Empty while private."
    )
    # A list of [heading, report items].
    sections = models.JSONField(editable=False)
    scene_scores = models.BinaryField(help_text="The per-scene CSV, gzipped.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("snapshot", args=[self.pk])

    @property
    def is_public(self) -> bool:
        return bool(self.public_token)

    @property
    def public_link(self) -> str:
        if not self.public_token:
            return ""
        return settings.PUBLIC_URL + reverse("public-snapshot", args=[self.public_token])
