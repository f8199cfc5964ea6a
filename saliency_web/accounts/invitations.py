"""Invitations: one-time links that add someone to a project, creating their account if need be."""

import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.models import Membership, Project
from pipeline.errors import InputError
from saliency_web.accounts.credentials import ADMINISTRATOR, LINK_LIFETIME, account, digest_of
from saliency_web.models import Invitation


def invite(user: Any, project: Project, role: str) -> tuple[Invitation, str]:
    """Creates an invitation from `user`, and returns it with its secret, which is not stored."""
    secret = secrets.token_urlsafe(32)
    fields = {"user": user, "project": project, "role": role, "digest": digest_of(secret)}
    return Invitation.objects.create(**fields), secret


def invitation_with(secret: str) -> Invitation | None:
    """Returns the invitation, unless it has expired or its sender is no longer a researcher."""
    recent = Invitation.objects.filter(created__gt=timezone.now() - LINK_LIFETIME)
    return recent.filter(
        digest=digest_of(secret),
        project__memberships__user=F("user"),
        project__memberships__role=Membership.Role.RESEARCHER,
    ).first()


@transaction.atomic
def accept(secret: str, user: Any, username: str) -> tuple[User, Project]:
    """Adds the signed-in `user`, or else a new account named `username`, to the project.

    Someone who is already a member never gets a lower role.
    """
    invitation = invitation_with(secret)
    if invitation is None:
        raise InputError("This invitation was used or withdrawn, or is over a week old.")
    if not user.is_authenticated:
        username = User.normalize_username(username)
        if username.casefold() == ADMINISTRATOR or User.objects.filter(username__iexact=username):
            raise InputError(f"The name {username} is taken. If it is yours, sign in first.")
        user = account(username)
    project, role = invitation.project, {"role": invitation.role}
    raised = role if invitation.role == Membership.Role.RESEARCHER else {}
    project.memberships.update_or_create(user=user, defaults=raised, create_defaults=role)
    invitation.delete()
    return user, project
