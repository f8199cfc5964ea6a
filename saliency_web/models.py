"""The models that belong to the whole site, not to one project."""

from django.conf import settings
from django.db import models

from annotation.core import blobs
from annotation.models import Membership, Project


class Secret(models.Model):
    """The base of links and tokens. Only the secret's SHA-256 digest is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="%(class)ss")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-id"]


class SignInLink(Secret):
    """A one-time link that signs its user in."""

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class ApiToken(Secret):
    """A token with which a program calls the API as its user."""

    name = models.CharField(max_length=100, help_text="What uses it.")

    def __str__(self) -> str:
        return self.name


class Invitation(Secret):
    """A one-time link that adds someone to a project. `user` is the member who sent it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Membership.Role)

    def __str__(self) -> str:
        return f"Invitation to {self.project}"


class FailedSignIn(models.Model):
    """A recent attempt with a wrong link or token, counted to throttle guessing."""

    caller = models.CharField(max_length=50)
    digest = models.CharField(max_length=64)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["caller", "digest"], name="one_failure")]

    def __str__(self) -> str:
        return f"Failed sign-in from {self.caller}"


class SharedCheckpoint(models.Model):
    """One file of a network's checkpoint, which every host copies from the shared file store."""

    method = models.CharField(max_length=100)
    part = models.CharField(max_length=100)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["method", "part"], name="one_checkpoint")]

    def __str__(self) -> str:
        return f"{self.part} of {self.method}"

    @property
    def file(self) -> str:
        return f"checkpoints/{self.method}/{self.part}/{self.digest}"


class UnusedFile(models.Model):
    """A stored file that no row refers to. `cleanup.collection` deletes it after a delay."""

    name = models.CharField(max_length=blobs.NAME_LENGTH, unique=True)
    since = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
