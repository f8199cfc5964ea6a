from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation import scratch
from annotation.jobs.recovery import recover


def test_a_partial_file_is_cleared_only_once_its_writer_is_gone(db):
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
