"""The model of the small copies of pictures that participants download."""

from django.db import models

from annotation.core import blobs
from annotation.models.rating import Stimulus
from annotation.models.scenes import Scene


class Rendition(models.Model):
    """A picture as it is sent to participants. It is made when it is first asked for."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="renditions")
    # Only for a summary, whose copy is deleted with its study.
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, null=True, related_name="+")
    part = models.TextField(help_text="Which of the scene's pictures it is, such as its depth.")
    # Of all that it was made from.
    key = models.CharField(max_length=64)
    file = models.CharField(max_length=blobs.NAME_LENGTH)

    def __str__(self) -> str:
        return f"Rendition of {self.scene}: {self.part}"
