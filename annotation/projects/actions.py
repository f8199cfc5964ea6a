"""Creating a project, and changing its members."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Membership, Project
from pipeline.errors import InputError


@transaction.atomic
def create_project(user: Any, **fields: Any) -> Project:
    """Creates a project with the user as its first researcher."""
    project = Project.objects.create(**fields)
    project.memberships.create(user=user, role=Membership.Role.RESEARCHER)
    return project


@transaction.atomic
def set_member(project: Project, username: str, role: str) -> Membership:
    """Adds the user to the project, or changes their role if they are a member already."""
    user = User.objects.filter(username=username).first()
    if user is None:
        raise InputError(
            f"There is no account named {username!r}: send them an invitation instead."
        )
    membership, _ = project.memberships.update_or_create(user=user, defaults={"role": role})
    _require_researcher(project)
    return membership


@transaction.atomic
def remove_member(membership: Membership) -> None:
    membership.delete()
    _require_researcher(membership.project)


def _require_researcher(project: Project) -> None:
    if not project.memberships.filter(role=Membership.Role.RESEARCHER).exists():
        raise InputError("A project needs at least one researcher.")
