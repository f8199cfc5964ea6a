from typing import Any

from django.db import transaction

from annotation.core.signals import scenes_changed
from annotation.models import Scene
from pipeline.formats.spellings import DETAILS, Spellings


@transaction.atomic
def change_scene(scene: Scene, **fields: Any) -> None:
    """A group, type, split or tag that other scenes have takes their spelling, as in an import."""
    others = Scene.objects.filter(project=scene.project_id).exclude(pk=scene.pk)
    edited = {name: value for name, value in fields.items() if value != getattr(scene, name)}
    fields |= Spellings(others.values(*DETAILS)).respell(edited)
    Scene.objects.filter(pk=scene.pk).update(**fields)
    scene.refresh_from_db()
    scenes_changed.send(Scene, project=scene.project)
