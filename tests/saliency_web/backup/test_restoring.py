import io

import pytest

from annotation.jobs.progress import Progress
from pipeline.errors import InputError
from saliency_web.backup.restoring import restore
from tests.support.archives import STORED


def test_a_project_archive_is_not_restored_as_a_backup(project):
    scenes = project.scenes
    archive = io.BytesIO(max(STORED.glob("*/project.zip")).read_bytes())
    with pytest.raises(InputError, match="backup"):
        restore(Progress(), archive, replaces=True)
    assert project.scenes == scenes
