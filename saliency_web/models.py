"""The ways in. Only a digest of each secret is stored."""

from django.conf import settings
from django.db import models

from annotation.models import Membership, Project


class Secret(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="%(class)ss")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-id"]


class SignInLink(Secret):
    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class ApiToken(Secret):
    name = models.CharField(max_length=100, help_text="What uses it.")

    def __str__(self) -> str:
        return self.name


class Invitation(Secret):
    """Its `user` is the sender."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=20, choices=Membership.Role)

    def __str__(self) -> str:
        return f"Invitation to {self.project}"
