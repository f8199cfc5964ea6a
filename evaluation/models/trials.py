"""A picture that someone summarises on the Try page, outside any project of theirs."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.models import Project, Upload

LIFETIME = timedelta(hours=1)


class Trial(models.Model):
    """One user's picture and its summaries, which are deleted after `LIFETIME`.

    Its `project` has no members, so no list or page shows it. That project holds a job for each
    method, and one upload with all of the trial's files.
    """

    # Without its user it stays until it expires, so that its files are deleted with it.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="trials"
    )
    project = models.OneToOneField(Project, models.CASCADE, related_name="trial")
    name = models.CharField(max_length=255, help_text="Of the picture's file.")
    options = models.JSONField(default=dict, help_text="How to read the depth, and the camera.")
    scene = models.JSONField(null=True, help_text="What the files hold. Null until they are read.")
    problem = models.JSONField(null=True, help_text="Why the files cannot be read as they are.")
    summaries = models.JSONField(default=dict, help_text="The objects and scene type, by method.")
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("trial", args=[self.pk])

    @property
    def expires(self) -> datetime:
        return self.created + LIFETIME

    @property
    def upload(self) -> Upload:
        return self.project.uploads.get()
