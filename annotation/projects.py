"""Making projects, and changing their members and scenes."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Membership, Project, Scene
from annotation.signals import scenes_changed
from pipeline.errors import InputError
from pipeline.formats.spellings import DETAILS, Spellings


@transaction.atomic
def create_project(user: Any, **fields: Any) -> Project:
    project = Project.objects.create(**fields)
    project.memberships.create(user=user, role=Membership.Role.RESEARCHER)
    return project


@transaction.atomic
def set_member(project: Project, username: str, role: str) -> Membership:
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


@transaction.atomic
def change_scene(scene: Scene, **fields: Any) -> None:
    """A group, type, split or tag that other scenes have takes their spelling, as in an import."""
    others = Scene.objects.filter(project=scene.project_id).exclude(pk=scene.pk)
    edited = {name: value for name, value in fields.items() if value != getattr(scene, name)}
    fields |= Spellings(others.values(*DETAILS)).respell(edited)
    Scene.objects.filter(pk=scene.pk).update(**fields)
    scene.refresh_from_db()
    scenes_changed.send(Scene, project=scene.project)
