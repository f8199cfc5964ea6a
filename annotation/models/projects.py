"""Projects, the users who are members of them, and the revisions of their rows."""

from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse


class Project(models.Model):
    """A set of scenes, with all the studies and runs on them."""

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True, max_length=2000)
    licence = models.TextField(blank=True, max_length=50000, help_text="For benchmark downloads.")
    citation = models.TextField(blank=True, max_length=5000, help_text="For benchmark downloads.")
    is_demo = models.BooleanField(default=False, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dashboard", args=[self.pk])

    @property
    def all_scenes(self) -> models.QuerySet[Any]:
        """Its scenes, including those that are set aside."""
        return self.scenes(manager="all_objects").all()

    @property
    def project_id(self) -> int:
        """Its own id. The access check reads `project_id` from any object."""
        return self.pk


class Membership(models.Model):
    """A user's role in a project. Researchers can change it, and readers can only look."""

    class Role(models.TextChoices):
        RESEARCHER = "researcher"
        READER = "reader"

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class Revision(models.Model):
    """A token that changes with some rows of a table. See `annotation/core/revisions.py`."""

    table = models.CharField(max_length=63)
    number = models.BigIntegerField(help_text="Which rows: an owner's id, or a page of scenes.")
    token = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "number"], name="one_revision")]

    def __str__(self) -> str:
        return f"Revision of {self.table} {self.number}"
