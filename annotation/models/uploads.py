"""The models of files that have been uploaded but not yet imported."""

from django.db import models
from django.urls import reverse

from annotation.models.jobs import Job
from annotation.models.projects import Project

# The uploads whose files name participants, and the kinds of job that read them.
PURPOSES_WITH_NAMES = ("answers", "fixations")
JOBS_WITH_NAMES = ("check-answers", "import-answers", "read-fixations", "store-fixations")


class Upload(models.Model):
    """A set of files that wait to be imported.

    They are kept when an import is refused, so that it can be tried with other options without a
    second upload.
    """

    class Purpose(models.TextChoices):
        SCENES = "scenes"
        MAPS = "maps"
        ANSWERS = "answers"
        FIXATIONS = "fixations"

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.SCENES)
    name = models.CharField(max_length=255, help_text="Of the folder or archive.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    preview = models.JSONField(null=True, editable=False, help_text="What accepting would add.")
    # Running totals, so that a limit is checked without adding up every file.
    file_count = models.PositiveIntegerField(default=0, editable=False)
    size = models.PositiveBigIntegerField(default=0, editable=False, help_text="In bytes.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])


class UploadedFile(models.Model):
    """One file of an upload: its path as sent, and the name under which it is stored."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    path = models.TextField()
    stored = models.CharField(max_length=80)
    size = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "path"], name="one_upload_path")]

    def __str__(self) -> str:
        return self.path
