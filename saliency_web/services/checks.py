"""Checks the configured services at start-up, and reports what is wrong in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files.storage import default_storage, storages
from django.db import DatabaseError, NotSupportedError, connection
from django.utils import timezone

from annotation.core.revisions import install_triggers
from annotation.jobs.queues import require_queues
from annotation.models import Scene
from pipeline.errors import InputError
from saliency_web.storage.databases import applied_migrations, known_migrations
from saliency_web.storage.locks import starting_lock
from saliency_web.storage.ownership import site_mark
from saliency_web.weights.sharing import exchange_checkpoints

# Workers judge each other's heartbeats by their own clocks.
MOST_CLOCK_SKEW_SECONDS = 15


def require_services() -> None:
    """Raises InputError unless each configured service answers and accepts our credentials."""
    if connection.vendor == "postgresql":
        with _blaming("DATABASE_URL", DatabaseError, NotSupportedError):
            _require_postgresql()
    with _blaming("SALIENCY_REDIS_URL", OSError):
        require_queues()
    if settings.STORE:
        with _blaming("SALIENCY_STORE_URL", OSError, ValueError):
            storages["default"].require_bucket()  # type: ignore[attr-defined]


@contextmanager
def starting_site() -> Iterator[None]:
    """Wraps the migrations at start-up: checks the services, and admits one host at a time."""
    require_services()
    with starting_lock():
        yield
        if settings.STORE or connection.vendor == "postgresql":
            _require_pictures()
            exchange_checkpoints()


def require_running_site() -> None:
    """Raises InputError unless this worker has the site's release, database and files."""
    if connection.vendor == "sqlite" and not settings.DATA_DIR.is_dir():
        raise InputError(
            f"there is no site in {settings.DATA_DIR}: set DATABASE_URL as the site has it"
        )
    require_services()
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with starting_lock():
        if not (applied := applied_migrations()):
            raise InputError(
                "the database holds no site: start the site first, and set DATABASE_URL as it does"
            )
        if applied != known_migrations():
            raise InputError("the site runs another release than this worker: install the same")
        if connection.vendor == "postgresql" and not default_storage.exists(site_mark()):
            raise InputError(
                f"the site keeps its files elsewhere than in {_files()}: "
                "set SALIENCY_STORE_URL to the same on every host"
            )
        install_triggers()  # after a restore, a worker may start before the site does


def _require_postgresql() -> None:
    with connection.cursor() as cursor:
        before = timezone.now()
        cursor.execute("SELECT clock_timestamp(), current_setting('server_encoding')")
        theirs, encoding = cursor.fetchone()
    skew = max(before - theirs, theirs - timezone.now()).total_seconds()
    if encoding != "UTF8":
        raise InputError(f"DATABASE_URL: the database's encoding is {encoding}; make it in UTF8")
    if skew > MOST_CLOCK_SKEW_SECONDS:
        raise InputError(f"this host's clock is {skew:.0f} seconds off the database's: set it")


def _require_pictures() -> None:
    with _blaming("SALIENCY_STORE_URL", OSError):
        pictures = Scene.objects.order_by("id").values_list("rgb", flat=True)[:5]
        if pictures and not any(map(default_storage.exists, pictures)):
            raise InputError(
                f"this database's pictures are not in {_files()}: check SALIENCY_STORE_URL, "
                "or move them there with backup and restore"
            )


def _files() -> str:
    return str(storages["default"] if settings.STORE else settings.DATA_DIR / "files")


@contextmanager
def _blaming(setting: str, *errors: type[Exception]) -> Iterator[None]:
    """Turns these errors into an InputError that names the environment variable at fault."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"{setting}: {str(error).strip().splitlines()[0]}") from None
