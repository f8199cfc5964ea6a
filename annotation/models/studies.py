"""What every kind of study shares."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.models.projects import Project


def new_token() -> str:
    return secrets.token_hex(16)


class Study(models.Model):
    class Kind(models.TextChoices):
        MARKING = "marking"
        RATING = "rating"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    kind = models.CharField(max_length=20, choices=Kind, editable=False)
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(f"{self.kind}-study", args=[self.pk])

    @property
    def has_simulated_answers(self) -> bool:
        return self.participants.filter(is_simulated=True, exclusion_reason="").exists()


class Participant(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    label = models.CharField(max_length=100)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    # Fixes this person's order of scenes.
    seed = models.CharField(max_length=32, default=new_token, editable=False)
    is_simulated = models.BooleanField(default=False, editable=False)
    exclusion_reason = models.CharField(
        max_length=300, blank=True, help_text="While it is set, their answers do not count."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return settings.PUBLIC_URL + reverse("task", args=[self.token])

    @property
    def project_id(self) -> int:
        return self.study.project_id


class Answer(models.Model):
    """Never changed once stored. Of a person's answers to one item, the first counts."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="%(class)ss")
    key = models.UUIDField(help_text="Chosen by the sender: sending twice stores once.")
    seconds = models.FloatField(null=True, help_text="From showing the item to the answer.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "key"], name="one_%(class)s_per_key")
        ]
