"""The browser sessions in which a user is signed in, as the Account page lists them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY, login
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from saliency_web.accounts.credentials import digest_of

# The order matters: Edge's User-Agent also names Chrome, and Chrome's also names Safari.
PROGRAMS = {"Edg": "Edge", "Firefox|FxiOS": "Firefox", "Chrom|CriOS": "Chrome", "Safari": "Safari"}
SYSTEMS = {
    "Android": "Android",
    "iPhone|iPad": "iOS",
    "Windows": "Windows",
    "Mac OS": "macOS",
    "Linux": "Linux",
}


@dataclass(frozen=True)
class Browser:
    """One signed-in session, with a name such as "Firefox on Linux"."""

    session: Session
    name: str

    @property
    def id(self) -> str:
        """A public id. The session key itself would let anyone who reads it sign in."""
        return digest_of(self.session.session_key)[:16]

    @property
    def signed_in(self) -> datetime:
        return self.session.expire_date - timedelta(seconds=settings.SESSION_COOKIE_AGE)


def sign_in(request: HttpRequest, user: User) -> None:
    """Signs the user in, and names the session after the browser's User-Agent."""
    request.session.clear_expired()
    login(request, user)
    agent = request.headers.get("User-Agent", "")
    program, system = _first_in(agent, PROGRAMS) or "A browser", _first_in(agent, SYSTEMS)
    request.session["browser"] = f"{program} on {system}" if system else program


def browsers_of(user: Any) -> list[Browser]:
    """Returns the user's current sessions.

    The session table has no user column, so this decodes every row. Only members have sessions.
    """
    current = Session.objects.filter(expire_date__gt=timezone.now()).order_by("-expire_date")
    return [
        Browser(session, data.get("browser", "A browser"))
        for session in current
        if (data := session.get_decoded()).get(SESSION_KEY) == str(user.pk)
    ]


def _first_in(agent: str, names: dict[str, str]) -> str:
    return next((name for pattern, name in names.items() if re.search(pattern, agent)), "")
