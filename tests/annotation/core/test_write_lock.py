"""Writers to a real SQLite file, which never wait inside SQLite itself."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier

import pytest
from django.db import IntegrityError
from django.db.utils import ConnectionHandler


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    options = {
        "timeout": 0,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA synchronous=0",
    }
    given = {"ENGINE": "annotation.core.sqlite", "NAME": str(tmp_path / "db"), "OPTIONS": options}

    def connection():
        return closing(ConnectionHandler({"default": given})["default"])

    with django_db_blocker.unblock(), connection() as first:
        first.cursor().execute("PRAGMA journal_mode=WAL")
        first.cursor().execute("CREATE TABLE counts (n INTEGER UNIQUE)")
        first.cursor().execute("INSERT INTO counts VALUES (0)")
        yield connection


def begin(connection):
    connection.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    connection.cursor().execute("UPDATE counts SET n = n + 1")


def test_no_writer_finds_the_database_locked_however_the_last_one_ended(connect):
    together = Barrier(6, timeout=60)

    def write(ending):
        with connect() as connection:
            connection.cursor().execute("SELECT n FROM counts").fetchall()
            together.wait()  # opening and closing take locks of their own
            for _ in range(25):
                with suppress(IntegrityError):
                    connection.cursor().execute("INSERT INTO counts SELECT n FROM counts")
                begin(connection)
                getattr(connection, ending)()
                connection.set_autocommit(True)
            together.wait()

    with connect() as abandoned:
        begin(abandoned)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, ["commit", "rollback"] * 3))
    with connect() as connection:
        assert connection.cursor().execute("SELECT n FROM counts").fetchall() == [(75,)]
