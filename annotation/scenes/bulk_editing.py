"""Editing the details of many scenes at once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction

from annotation.core.signals import scenes_changed
from annotation.models import Project, Scene
from annotation.scenes.corrections import SCENES_PER_QUERY, set_aside
from annotation.scenes.datasets import move_scenes, require_groups_apart
from pipeline.formats.spellings import DETAILS, Spellings, spelling_key


@transaction.atomic
def change_scenes(
    project: Project,
    scene_ids: Collection[int],
    *,
    add_tags: Sequence[str] = (),
    remove_tags: Sequence[str] = (),
    dataset: str | None = None,
    is_set_aside: bool | None = None,
    **details: str,
) -> None:
    """Gives all of these scenes the same details, and keeps the tags that are not named.

    A new value is spelt the way that the project's other scenes already spell it.
    """
    if dataset is not None:
        if "group" not in details:
            require_groups_apart(project, set(scene_ids), dataset)
        move_scenes(project, scene_ids, dataset)
    if details or add_tags or remove_tags:
        _change_details(project, set(scene_ids), details, add_tags, remove_tags)
        scenes_changed.send(Scene, project=project)
    if is_set_aside is not None:
        set_aside(project, scene_ids, is_set_aside)


def _change_details(
    project: Project,
    ids: set[int],
    details: dict[str, str],
    add_tags: Sequence[str],
    remove_tags: Sequence[str],
) -> None:
    rows = list(project.all_scenes.order_by().values("id", *DETAILS))
    own, unwanted = [row for row in rows if row["id"] in ids], set(map(spelling_key, remove_tags))
    for row in own:
        # What is being replaced has no say in the spelling, so that a spelling can be changed.
        row |= dict.fromkeys(details, "")
        row["tags"] = [tag for tag in row["tags"] if spelling_key(tag) not in unwanted]
    new: dict[str, Any] = Spellings(rows).respell({**details, "tags": add_tags})
    by_tags = defaultdict(list)
    for row in own:
        by_tags[tuple(row["tags"])].append(row["id"])
    for tags, alike in by_tags.items():
        present = set(map(spelling_key, tags))
        fields = new | {
            "tags": [*tags, *(t for t in new["tags"] if spelling_key(t) not in present)]
        }
        for start in range(0, len(alike), SCENES_PER_QUERY):
            Scene.all_objects.filter(pk__in=alike[start : start + SCENES_PER_QUERY]).update(
                **fields
            )
