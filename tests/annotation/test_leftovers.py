import os
import time
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation import scratch
from annotation.jobs.recovery import clear_stray_uploads, recover
from annotation.models import UploadedFile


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


def test_an_uploaded_file_is_cleared_only_if_it_has_long_had_no_row(lab):
    lab.upload(lab.folder)
    kept = UploadedFile.objects.get().stored
    old, new = (default_storage.save(f"uploads/{n}", ContentFile(b"x")) for n in ("old", "new"))
    for name in (kept, old):
        os.utime(default_storage.path(name), (0, time.time() - 7200))
    clear_stray_uploads()
    assert list(map(default_storage.exists, (kept, old, new))) == [True, False, True]
