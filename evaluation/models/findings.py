from collections.abc import Mapping

from django.db import models, transaction

from annotation.models import Project, Scene


class Finding(models.Model):
    """Something worked out for one scene, such as its stages or a guess at its type.

    `key` names all that it came from, so it can never be stale.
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
        """Those that exist."""
        found = {(f.scene_id, f.key): f for f in cls.objects.filter(key__in=keys.values())}
        return {s: found[s.pk, key] for s, key in keys.items() if (s.pk, key) in found}

    @classmethod
    def record(cls, scene: Scene, key: str, value: object = (), error: str = "") -> None:
        with transaction.atomic():
            if Scene.objects.filter(pk=scene.pk).exists():
                scene.findings.update_or_create(key=key, defaults={"value": value, "error": error})


class TypeModels(models.Model):
    """A scene classifier's trained models, one for each fold of the project's typed scenes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="type_models")
    key = models.CharField(max_length=64)
    files = models.JSONField(default=list)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_type_models")]

    def __str__(self) -> str:
        return f"Scene classifiers of {self.project}"
