"""Making and removing projects, their members and their scenes."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError

from annotation import uploads
from annotation.models import Membership, Project, Scene
from annotation.signals import scenes_changed
from annotation.studies import delete_study
from pipeline.errors import InputError


@transaction.atomic
def create_project(user: Any, **fields: Any) -> Project:
    project = Project.objects.create(**fields)
    project.memberships.create(user=user, role=Membership.Role.RESEARCHER)
    return project


@transaction.atomic
def delete_project(project: Project) -> None:
    for study in project.studies.all():
        delete_study(study)
    for upload in project.uploads.all():
        uploads.discard(upload)
    project.delete()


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
    Scene.objects.filter(pk=scene.pk).update(**fields)
    scene.refresh_from_db()
    scenes_changed.send(Scene, project=scene.project)


@transaction.atomic
def delete_scene(scene: Scene) -> None:
    try:
        scene.delete()
    except ProtectedError:
        raise InputError(
            f"People have answered on {scene.name}, so it cannot be removed."
        ) from None
    scenes_changed.send(Scene, project=scene.project)
