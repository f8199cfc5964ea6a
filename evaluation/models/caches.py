"""Results that are stored to save time. Any of them can be computed again."""

from collections.abc import Mapping

from django.db import models, transaction

from annotation.models import Project, Scene


class Finding(models.Model):
    """A result computed for one scene, such as a method's stages or the predicted scene type.

    `key` is a digest of all of its inputs, so a stale one is never found.
    """

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="findings")
    key = models.CharField(max_length=64, db_index=True)
    value = models.JSONField(default=list)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scene", "key"], name="one_finding")]

    def __str__(self) -> str:
        return f"Finding on {self.scene}"

    @classmethod
    def of(cls, keys: Mapping[Scene, str]) -> dict[Scene, "Finding"]:
        """Returns, by scene, the finding with that scene's key, where there is one."""
        found = {(f.scene_id, f.key): f for f in cls.objects.filter(key__in=keys.values())}
        return {s: found[s.pk, key] for s, key in keys.items() if (s.pk, key) in found}

    @classmethod
    def record(cls, scene: Scene, key: str, value: object = (), error: str = "") -> None:
        """Stores a result or its error, unless the scene has been deleted in the meantime."""
        with transaction.atomic():
            if Scene.objects.filter(pk=scene.pk).exists():
                scene.findings.update_or_create(key=key, defaults={"value": value, "error": error})


class TypeModels(models.Model):
    """A scene classifier's trained models, one for each fold of the scenes that have a type."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="type_models")
    key = models.CharField(max_length=64)
    files = models.JSONField(default=list)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_type_models")]

    def __str__(self) -> str:
        return f"Scene classifiers of {self.project}"


class Memo(models.Model):
    """One entry of the StatisticsCache. Deleting it loses nothing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memos")
    slot = models.CharField(max_length=64, help_text="What it answers; a newer one replaces it.")
    key = models.CharField(max_length=64, help_text="All that it came from.")
    made = models.DateTimeField()
    value = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "slot"], name="one_memo")]

    def __str__(self) -> str:
        return f"Memo of {self.project}"
