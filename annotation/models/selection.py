"""What one-click selection works out. All of it can be made again."""

from django.db import models

from annotation import blobs
from annotation.models.scenes import Scene


class Encoding(models.Model):
    scene = models.OneToOneField(Scene, models.CASCADE, related_name="encoding")
    file = models.CharField(max_length=blobs.NAME_LENGTH)

    def __str__(self) -> str:
        return f"Encoding of {self.scene}"


class Selection(models.Model):
    """Carries clicks to the worker and an outline back. It knows nothing of who clicked."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="selections")
    key = models.CharField(max_length=64, unique=True)
    clicks = models.JSONField()
    is_done = models.BooleanField(default=False)
    region = models.JSONField(null=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Selection in {self.scene}"
