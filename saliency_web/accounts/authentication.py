"""Authenticates API tokens, and throttles callers who keep trying wrong links or tokens.

Failures are counted in the database, so the limit applies across all processes and hosts.
"""

from collections.abc import Callable
from datetime import timedelta
from ipaddress import IPv6Network
from typing import TypeVar

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from saliency_web.accounts.credentials import digest_of, user_with_token
from saliency_web.models import FailedSignIn
from saliency_web.server.proxy import client_address, is_nearby

Found = TypeVar("Found")
MOST_FAILURES = 20
WINDOW = timedelta(minutes=10)


class TooManyAttempts(Throttled):
    default_detail = "Too many wrong links or tokens came from your address."


def attempt(request: HttpRequest, secret: str, look_up: Callable[[str], Found]) -> Found:
    """Returns `look_up(secret)`, and records a failure if that finds nothing.

    Raises TooManyAttempts once the caller has failed too often. A local or private address may be a
    proxy that all users share, so correct secrets from such an address always work.
    """
    address = client_address(request)
    # One subscriber has a whole IPv6 network.
    caller = str(address if address.version == 4 else IPv6Network((int(address), 64), strict=False))
    began = timezone.now() - WINDOW
    recent = FailedSignIn.objects.filter(caller=caller, created__gt=began).order_by("-created")
    limiting = recent[MOST_FAILURES - 1 :].first()
    if (not limiting or is_nearby(address)) and (found := look_up(secret)):
        return found
    if limiting:
        raise TooManyAttempts((limiting.created - began).total_seconds())
    FailedSignIn.objects.filter(created__lte=began).delete()
    # A program that keeps sending its revoked token is not guessing, and counts once.
    FailedSignIn.objects.get_or_create(caller=caller, digest=digest_of(secret))
    return found


class BearerAuthentication(TokenAuthentication):
    """Authenticates a request by its `Authorization: Bearer SECRET` header."""

    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        self.request = request  # each request has an authenticator of its own
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := attempt(self.request, key, user_with_token):
            return user, None
        raise AuthenticationFailed("This token is unknown or was revoked.")
