"""Uses a sign-in link as a person does: opens it, and presses its button."""

import re
from http.cookiejar import CookieJar
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, OpenerDirector, build_opener


def sign_in(page: Any, link: str) -> None:
    """Signs a Playwright page in, and leaves it on the list of projects."""
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/sign-in/" not in url)


def signed_in_opener(link: str, cookies: CookieJar | None = None) -> OpenerDirector:
    """A urllib opener that holds the session. `cookies` is a jar to keep it in."""
    opener = build_opener(HTTPCookieProcessor(cookies))
    with opener.open(link) as page:
        (token,) = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', page.read().decode())
    opener.open(link, urlencode({"csrfmiddlewaretoken": token}).encode()).close()
    return opener
