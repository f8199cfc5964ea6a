from django.db import models

from annotation.models import Project


class Memo(models.Model):
    """A statistic that was slow to work out. Deleting one loses nothing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memos")
    slot = models.CharField(max_length=64, help_text="What it answers; a newer one replaces it.")
    key = models.CharField(max_length=64, help_text="All that it came from.")
    made = models.DateTimeField()
    value = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "slot"], name="one_memo")]

    def __str__(self) -> str:
        return f"Memo of {self.project}"
