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
    """Made on first use. No account has a password."""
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
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(user=user, digest=digest_of(secret))
    return (settings.PUBLIC_URL or local_address) + reverse("use-link", args=[secret])


def unused_links_of(user: Any) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(user=user, created__gt=timezone.now() - LINK_LIFETIME)


def link_with(secret: str) -> SignInLink | None:
    """The sign-in link with this secret, if it still works."""
    return SignInLink.objects.filter(
        digest=digest_of(secret), created__gt=timezone.now() - LINK_LIFETIME, user__is_active=True
    ).first()


def spend_link(link: SignInLink) -> bool:
    """True for only one of those who use a link at the same moment."""
    return bool(link.delete()[0])


def new_token(user: User, name: str) -> tuple[ApiToken, str]:
    secret = secrets.token_urlsafe(32)
    return ApiToken.objects.create(user=user, name=name, digest=digest_of(secret)), secret


def tokens_of(user: Any) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user=user)


def user_with_token(secret: str) -> User | None:
    return User.objects.filter(apitokens__digest=digest_of(secret), is_active=True).first()


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
