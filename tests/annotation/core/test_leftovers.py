import fcntl
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from annotation.core import scratch
from annotation.core.storage import DurableStorage
from annotation.jobs.recovery import recover


def test_a_partial_file_is_cleared_only_once_its_writer_is_gone(db):
    default_storage.partial_folder.mkdir(parents=True, exist_ok=True)
    with scratch.held(default_storage.partial_folder, Path.touch) as being_written:
        left = being_written.with_name("left")
        left.touch()
        recover()
        assert (being_written.exists(), left.exists()) == (True, False)


def test_a_write_that_fails_halfway_leaves_nothing(db):
    class Failing(ContentFile):
        def chunks(self):
            yield b"half"
            raise OSError("no more")

    with pytest.raises(OSError, match="no more"):
        default_storage.save("halves/file", Failing(b"whole"))
    assert not default_storage.exists("halves/file")
    assert not list(default_storage.partial_folder.iterdir())


def test_no_file_is_stored_in_place_of_a_data_folder_that_has_gone(tmp_path):
    with pytest.raises(FileNotFoundError):
        DurableStorage(tmp_path / "gone" / "files").save("ab/cd", ContentFile(b"whole"))
    assert not list(tmp_path.iterdir())


def test_on_macos_a_file_is_flushed_past_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    DurableStorage(tmp_path).save("ab/cd", ContentFile(b"whole"))
    assert asked == [51, 51]  # the file, and its name in the folder


@pytest.mark.sqlite_only
def test_sqlite_commits_are_flushed_past_the_drives_cache(db):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA fullfsync").fetchone() == (1,)
