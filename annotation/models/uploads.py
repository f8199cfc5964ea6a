from django.db import models

from annotation.models.jobs import Job
from annotation.models.projects import Project


class Upload(models.Model):
    """Files that wait to be imported. They stay after a refusal, so that an answer to the
    import's question needs no second upload.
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

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class UploadedFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    path = models.TextField()
    stored = models.CharField(max_length=80)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "path"], name="one_upload_path")]

    def __str__(self) -> str:
        return self.path
