from django.db import models

from annotation.core import blobs


class UnusedFile(models.Model):
    """A stored file that no row has needed, and nobody has stored again, since it was listed."""

    name = models.CharField(max_length=blobs.NAME_LENGTH, unique=True)
    since = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
