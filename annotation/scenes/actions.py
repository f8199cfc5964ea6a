"""Editing a scene's details."""

from typing import Any

from django.db import transaction

from annotation.core.signals import scenes_changed
from annotation.models import Scene
from annotation.scenes.corrections import rename_scene, set_aside
from annotation.scenes.datasets import move_scenes, require_groups_apart
from pipeline.formats.spellings import DETAILS, Spellings, spelling_key


@transaction.atomic
def change_scene(scene: Scene, **fields: Any) -> None:
    """Saves these fields of the scene.

    As in an import, a group, type, split or tag is spelt the way that other scenes already spell
    it.
    """
    if "name" in fields:
        rename_scene(scene, fields.pop("name"))
    if "is_set_aside" in fields:
        set_aside(scene.project, [scene.pk], fields.pop("is_set_aside"))
    if (dataset := fields.pop("dataset", scene.dataset)) != scene.dataset:
        # The page's form sends the group even if it was not edited.
        if spelling_key(fields.get("group", scene.group)) == spelling_key(scene.group):
            require_groups_apart(scene.project, {scene.pk}, dataset)
        move_scenes(scene.project, [scene.pk], dataset)
    others = Scene.objects.filter(project=scene.project_id).exclude(pk=scene.pk)
    edited = {name: value for name, value in fields.items() if value != getattr(scene, name)}
    fields |= Spellings(others.values(*DETAILS)).respell(edited)
    Scene.all_objects.filter(pk=scene.pk).update(**fields)
    scene.refresh_from_db()
    scenes_changed.send(Scene, project=scene.project)
