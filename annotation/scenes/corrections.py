"""Setting scenes aside and bringing them back."""

from collections.abc import Collection

from django.db import transaction

from annotation.core.signals import scenes_changed
from annotation.models import Project, Scene
from annotation.studies.kind import kind_of

SCENES_PER_QUERY = 5000


@transaction.atomic
def set_aside(project: Project, scene_ids: Collection[int], is_set_aside: bool = True) -> int:
    """Sets these scenes aside, or brings them back, and returns how many that changed.

    A scene that is set aside leaves all studies, runs, scores and downloads. Its answers, maps and
    imported mask are kept, and count again when it is brought back.
    """
    ids, changed = list(scene_ids), 0
    others = project.all_scenes.exclude(is_set_aside=is_set_aside)
    for start in range(0, len(ids), SCENES_PER_QUERY):
        some = others.filter(pk__in=ids[start : start + SCENES_PER_QUERY])
        changed += some.update(is_set_aside=is_set_aside)
    if changed:
        for study in project.studies.all():
            kind_of(study).update_results()
        scenes_changed.send(Scene, project=project)
    return changed
