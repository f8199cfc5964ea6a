"""A project's scenes by type, tag and split."""

import json
from collections import defaultdict

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Project

TYPE, TAG, SPLIT = "scene type", "tag", "split"


def scene_kinds(project: Project) -> dict[str, dict[str, list[int]]]:
    """By TYPE, TAG or SPLIT and then by its value: the ids of the scenes."""
    alike = defaultdict(list)
    # As text, so that each set of tags is parsed once and not for every scene.
    columns = "id", "scene_type", Cast("tags", TextField()), "split"
    for row in project.scenes.order_by().values_list(*columns):
        alike[row[1:]].append(row[0])
    kinds: dict[str, dict[str, list[int]]] = {
        name: defaultdict(list) for name in (TYPE, TAG, SPLIT)
    }
    for (scene_type, tags, split), ids in alike.items():
        for name, values in ((TYPE, {scene_type}), (TAG, set(json.loads(tags))), (SPLIT, {split})):
            for value in values - {""}:
                kinds[name][value] += ids
    return kinds
