"""With `--ds tests.settings_postgresql`, the tests that use the database run on PostgreSQL."""

import os

import pytest

from tests.conftest import is_slow

WITHOUT_DATABASE = ("benchmarks", "browser", "pipeline", "tools")
# The slow tests here spend their time on networks, statistics, charts and files, or on checks that
# come before any query. Only --all repeats them.
LITTLE_SQL = (
    "tests/annotation/core/test_form_fields.py",
    "tests/evaluation/",
    "tests/saliency_web/archive/test_identities.py",
    "tests/saliency_web/archive/test_round_trip.py",
    "tests/saliency_web/management/",
    "tests/saliency_web/test_access.py",
    "tests/saliency_web/test_fuzzing.py",
    "tests/saliency_web/test_unknown_input.py",
    "tests/saliency_web/weights/",
)


def is_on_postgresql():
    from django.db import connection

    return connection.vendor == "postgresql"


def pytest_configure(config):
    for name in ("sqlite", "postgresql"):
        config.addinivalue_line("markers", f"{name}_only: is about that database alone")


def pytest_ignore_collect(collection_path, config):
    left_out = [config.rootpath / "tests" / name for name in WITHOUT_DATABASE]
    return (collection_path in left_out and is_on_postgresql()) or None


def pytest_collection_modifyitems(config, items):
    def belongs(item):
        if not is_on_postgresql():
            return not item.get_closest_marker("postgresql_only")
        if item.nodeid.startswith(LITTLE_SQL) and is_slow(item) and not config.getoption("--all"):
            return False
        fixtures = {"db", "transactional_db"} & set(item.fixturenames)
        uses_database = fixtures or item.get_closest_marker("django_db")
        return uses_database and not item.get_closest_marker("sqlite_only")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """SQLite's test database stays in memory, so it needs no name for each worker."""
    from django.db import connection

    if is_on_postgresql():
        from tests.support.services import LOOPBACK, PASSWORD

        request.getfixturevalue("django_db_modify_db_settings_parallel_suffix")
        port = request.getfixturevalue("postgres").port
        connection.settings_dict.update(
            HOST=LOOPBACK, PORT=port, USER="site", PASSWORD=PASSWORD, NAME="postgres"
        )
        os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # for processes that tests start
