"""Reads and validates the environment variables that configure the site.

An error message never quotes a variable's value, since it may hold a password.
"""

import math
import os
import re
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import dj_database_url

from pipeline import extras
from pipeline.errors import InputError

FORMS = {
    "SALIENCY_PUBLIC_URL": "https://HOST[:PORT][/PATH]",
    "DATABASE_URL": "postgresql://USER:PASSWORD@HOST[:PORT]/DATABASE",
    "SALIENCY_REDIS_URL": "redis://[:PASSWORD@]HOST[:PORT][/NUMBER]",
    "SALIENCY_STORE_URL": "https://KEY:SECRET@HOST[:PORT]/BUCKET[/FOLDER][?region=REGION]",
}
USUAL_PORTS = {"http": 80, "https": 443}
SHORTEST_SECRET_KEY = 50


class PublicAddress(NamedTuple):
    """The parts of SALIENCY_PUBLIC_URL. All are empty if it is not set."""

    origin: str = ""
    host: str = ""
    path: str = ""


def public_address() -> PublicAddress:
    """Parses SALIENCY_PUBLIC_URL, and normalises it as browsers do so that their Origin matches."""
    name = "SALIENCY_PUBLIC_URL"
    if not (url := _address(name, "https", "http")):
        return PublicAddress()
    path = url.path.rstrip("/")
    try:
        host = _host(url).encode("idna").decode()
    except UnicodeError:
        host = ""
    if not re.fullmatch(r"[a-z0-9.-]+|\[[0-9a-f:.]+\]", host):
        raise _invalid(name, "has no valid host name")
    if "@" in url.netloc or url.query or url.fragment:
        raise _invalid(name, "has more than a host, a port and a path")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
        raise _invalid(name, "has a path with more than letters, digits and - _ . ~")
    port = "" if url.port in (None, USUAL_PORTS[url.scheme]) else f":{url.port}"
    return PublicAddress(f"{url.scheme}://{host}{port}", host, path)


def database(data_dir: Path) -> dict[str, Any]:
    """Returns Django's database settings: from DATABASE_URL, or SQLite in the data folder."""
    name = "DATABASE_URL"
    url = _address(name, "postgresql", "postgres", "sqlite")
    parsed = dj_database_url.parse(os.environ[name].strip()) if url else {}
    if url and not parsed["NAME"]:
        raise _invalid(name, "names no database")
    if url and url.scheme != "sqlite":
        extras.require("services", f"PostgreSQL in {name}")
        return dict(parsed) | {
            "ENGINE": "saliency_web.services.postgresql",
            "CONN_MAX_AGE": 600,
            "CONN_HEALTH_CHECKS": True,
            "OPTIONS": {"connect_timeout": 10} | (parsed.get("OPTIONS") or {}),
        }
    return {
        "ENGINE": "annotation.core.sqlite",
        "NAME": parsed.get("NAME", str(data_dir / "site.sqlite3")),
        "CONN_MAX_AGE": 600,
        # IMMEDIATE makes writers queue instead of fail; FULL keeps answers through a power cut,
        # for which macOS also needs fullfsync.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
        },
    }


def redis_url() -> str:
    """Returns the validated SALIENCY_REDIS_URL, or "" if it is not set."""
    name = "SALIENCY_REDIS_URL"
    if not (url := _address(name, "redis", "rediss")):
        return ""
    if not url.hostname:
        raise _invalid(name, "names no host")
    if not re.fullmatch(r"/?\d*", url.path):
        raise _invalid(name, "does not end in a database's number")
    extras.require("services", name)
    return url.geturl()


def store_options() -> dict[str, str]:
    """Returns django-storages' options for SALIENCY_STORE_URL, or {} if it is not set."""
    name = "SALIENCY_STORE_URL"
    if not (url := _address(name, "https", "http")):
        return {}
    bucket, _, folder = unquote(url.path).strip("/").partition("/")
    query = dict(parse_qsl(url.query))
    if not (url.username and url.password and url.hostname):
        raise _invalid(name, "lacks the key, its secret or the host")
    if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
        raise _invalid(name, "names no bucket")
    if query.keys() - {"region"}:
        raise _invalid(name, "has an option other than region")
    extras.require("services", name)
    return {
        "endpoint_url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}",
        "access_key": unquote(url.username),
        "secret_key": unquote(url.password),
        "bucket_name": bucket,
        "location": folder,
        "region_name": query.get("region", "us-east-1"),
    }


def secret_key() -> str:
    """Returns the validated SALIENCY_SECRET_KEY, or "" if it is not set."""
    key = os.environ.get("SALIENCY_SECRET_KEY", "").strip()
    if key and (len(key) < SHORTEST_SECRET_KEY or len(set(key)) < 5):
        raise InputError(
            f"SALIENCY_SECRET_KEY needs at least {SHORTEST_SECRET_KEY} random characters: "
            "`openssl rand -hex 32` makes one"
        )
    return key


def seconds(name: str, default: float) -> float:
    """Returns the positive number of seconds in the variable `name`, or else `default`."""
    with suppress(ValueError):
        if 0 < (number := float(os.environ.get(name) or default)) < math.inf:
            return number
    raise InputError(f"{name} must be a number of seconds above 0")


def _address(name: str, *schemes: str) -> SplitResult | None:
    if not (value := os.environ.get(name, "").strip()):
        return None
    try:
        url = urlsplit(value)
        # An unescaped / ? or # in a password ends the host early, and pushes its @ further on.
        is_garbled = url.port == 0 or (":" in url.netloc and "@" in url.path + url.fragment)
    except ValueError:
        is_garbled = True
    if is_garbled:
        raise _invalid(name, "has a bad port, or a password whose / ? # [ ] are not %-escaped")
    if url.scheme not in schemes:
        raise _invalid(name, f"does not begin with {schemes[0]}://")
    return url


def _host(url: SplitResult) -> str:
    host = url.hostname or ""
    return f"[{host}]" if ":" in host else host


def _invalid(name: str, fault: str) -> InputError:
    return InputError(f"{name} {fault}: write it as {FORMS[name]}")


@cache
def stored_secret_key(data_dir: Path) -> str:
    """Returns the secret key in the data folder. It is made on first use, for its owner only."""
    path = data_dir / "secret-key"
    if not path.exists() or not path.read_text():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text()
