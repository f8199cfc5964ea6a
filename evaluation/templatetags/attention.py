"""The template tag for the dialog that creates a pointer study."""

from typing import Any

from django import template

from annotation.models import PointerStudy, Project
from annotation.studies.pointer.api import NewPointerStudySerializer

register = template.Library()
# With more scenes than this, the dialog offers tags instead of a checkbox for each scene.
MOST_TO_TICK = 500


@register.inclusion_tag("studies/pointer/_new.html")
def new_pointer_dialog(project: Project) -> dict[str, Any]:
    scenes = list(project.scenes.only("project", "name")[: MOST_TO_TICK + 1])
    return {
        "project": project,
        "form": NewPointerStudySerializer(PointerStudy(project=project, name="Free viewing")),
        "scenes": scenes if len(scenes) <= MOST_TO_TICK else [],
    }
