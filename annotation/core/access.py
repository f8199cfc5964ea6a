"""Permissions. Views fetch objects through these functions, which check access as they do.

Someone outside the project gets 404, and a member who lacks the right gets 403.
"""

from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

from annotation.models import Membership, Project, Study, Upload
from annotation.models.uploads import PURPOSES_WITH_NAMES

Owned = TypeVar("Owned", bound=Model)


def projects_of(user: Any, *, edit: bool = False) -> QuerySet[Project]:
    """Returns the projects that the user may see or, with `edit`, may change."""
    roles = [Membership.Role.RESEARCHER] if edit else Membership.Role.values
    return Project.objects.filter(memberships__user=user, memberships__role__in=roles)


def role_in(project_id: int, user: Any) -> str | None:
    """Returns the user's role in the project, or None if they are not a member."""
    memberships = Membership.objects.filter(project=project_id, user=user)
    return memberships.values_list("role", flat=True).first()


def can_edit(project_id: int, user: Any) -> bool:
    return role_in(project_id, user) == Membership.Role.RESEARCHER


def require_researcher(project_id: int, user: Any) -> None:
    """Raises PermissionDenied unless the user may see the names of the project's participants."""
    if not can_edit(project_id, user):
        raise PermissionDenied("Only the project's researchers may see who the participants are.")


def fetch(model: type[Owned], request: HttpRequest, pk: object, *, edit: bool = False) -> Owned:
    """Returns the object if the signed-in user may see its project or, with `edit`, change it.

    The model must have a `project_id`.
    """
    found: Any = model._base_manager.filter(pk=pk).first()
    role = role_in(found.project_id, request.user) if found else None
    if role is None:
        raise Http404("Not found.")
    names_people = isinstance(found, Upload) and found.purpose in PURPOSES_WITH_NAMES
    if (edit or names_people) and role != Membership.Role.RESEARCHER:
        raise PermissionDenied("Only the project's researchers may do this.")
    return found


def study_open_to(token: str) -> Study:
    """Returns the study whose open link has this token, or raises Http404."""
    study = Study.objects.filter(open_token=token).first()
    if study is None or not study.specific.has_links:
        raise Http404("This link no longer works.")
    return study
