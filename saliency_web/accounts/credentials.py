"""Creates and looks up accounts, one-time sign-in links and API tokens."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from pipeline.errors import InputError
from saliency_web.models import ApiToken, SignInLink

ADMINISTRATOR = "admin"
LINK_LIFETIME = timedelta(days=7)
LOCAL_ADDRESS = "http://127.0.0.1:8000"


def account(username: str = ADMINISTRATOR) -> User:
    """Returns the user with this name, creating it if it is new. No account has a password."""
    username = User.normalize_username(username)  # as it will be stored
    try:
        User(username=username).clean_fields(exclude=["password"])
    except ValidationError:
        raise InputError(
            f"{username!r} cannot name an account: use up to 150 letters, digits and @ . + - _"
        ) from None
    return User.objects.filter(username=username).first() or User.objects.create_user(
        username, is_superuser=username == ADMINISTRATOR
    )


def new_link(user: User, local_address: str = LOCAL_ADDRESS) -> str:
    """Creates a one-time sign-in link for the user, and returns its full URL."""
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(user=user, digest=digest_of(secret))
    return (settings.PUBLIC_URL or local_address) + reverse("use-link", args=[secret])


def unused_links_of(user: Any) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(user=user, created__gt=timezone.now() - LINK_LIFETIME)


def link_with(secret: str) -> SignInLink | None:
    """Returns the sign-in link with this secret, unless it was used or has expired."""
    return SignInLink.objects.filter(
        digest=digest_of(secret), created__gt=timezone.now() - LINK_LIFETIME, user__is_active=True
    ).first()


def consume_link(link: SignInLink) -> bool:
    """Deletes the link. If several requests use it at once, only one of them gets True."""
    return bool(link.delete()[0])


def new_token(user: User, name: str) -> tuple[ApiToken, str]:
    """Creates an API token, and returns it with its secret, which is not stored."""
    secret = secrets.token_urlsafe(32)
    return ApiToken.objects.create(user=user, name=name, digest=digest_of(secret)), secret


def tokens_of(user: Any) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user=user)


def user_with_token(secret: str) -> User | None:
    return User.objects.filter(apitokens__digest=digest_of(secret), is_active=True).first()


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
