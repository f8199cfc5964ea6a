"""Commands that are killed at their worst moment, and what is left after the next one."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from annotation.jobs.recovery import recover
from annotation.models import Project
from saliency_web.archive.importing import UNFINISHED
from saliency_web.storage.locks import files_in_use
from tests.pipeline.methods.networks.made_weights import flat_d3net, saved
from tests.support.archives import STORED
from tests.support.server import MANAGE, _environment, manage

# Runs a command, which sends itself a signal in place of calling one of its functions.
DYING = """
import importlib, os, sys, django
from saliency_web.cli import main
os.environ["DJANGO_SETTINGS_MODULE"] = "saliency_web.settings"
django.setup()
module, function, number = sys.argv.pop(1).split()
module = importlib.import_module(module, "saliency_web")
setattr(module, function, lambda *_, **__: os.kill(os.getpid(), int(number)))
main()
"""


def killed(data, moment, *arguments, by=signal.SIGKILL):
    command = [sys.executable, "-c", DYING, f"{moment} {by:d}", *map(str, arguments)]
    ended = subprocess.run(command, env=_environment(data), cwd=MANAGE.parent, capture_output=True)
    assert ended.returncode in (-by, 128 + by), ended.stderr


def leftovers(folder):
    return [*folder.rglob(".partial-*"), *folder.glob("*/scratch/*/*")]


def project_names(data):
    with closing(sqlite3.connect(data / "site.sqlite3")) as database:
        return [name for (name,) in database.execute("SELECT name FROM annotation_project")]


@pytest.fixture
def data(tmp_path):
    shutil.unpack_archive(max(STORED.glob("*/data-folder.zip")), tmp_path / "data")
    return tmp_path / "data"


@pytest.mark.slow
def test_a_stopped_backup_clears_its_own_draft_and_that_of_a_killed_one(data, tmp_path):
    killed(data, ".storage.zip_files sync", "backup", tmp_path / "site.zip")
    assert list(tmp_path.glob(".partial-*/*"))
    assert list(data.glob("scratch/*/*/site.sqlite3"))
    killed(data, ".storage.zip_files sync", "backup", by=signal.SIGTERM)
    assert leftovers(tmp_path) == list(tmp_path.rglob("*.zip")) == []


@pytest.mark.long
def test_a_killed_restore_or_import_leaves_nothing_after_the_next_command(data, tmp_path):
    assert manage(data, "export_project", 1, tmp_path / "project.zip").returncode == 0
    assert manage(data, "backup", tmp_path / "site.zip").returncode == 0
    before = project_names(data)
    killed(data, ".backup.restoring _put_database", "restore", tmp_path / "site.zip", "--replace")
    assert leftovers(tmp_path)
    killed(data, ".archive.importing _hand_over", "import_project", tmp_path / "project.zip")
    assert project_names(data) == [*before, UNFINISHED]
    assert manage(data, "link").returncode == 0
    assert (leftovers(tmp_path), project_names(data)) == ([], before)


@pytest.mark.long
def test_a_killed_checkpoint_leaves_nothing_after_the_next_command(data, tmp_path):
    checkpoint = saved(flat_d3net("RgbNet.pth", 0.5), tmp_path / "RgbNet.pth")
    moment = "pipeline.methods.networks.importer save_file"
    killed(data, moment, "weights", "add", "d3net", checkpoint)
    assert list(data.glob("weights/d3net/*"))
    assert manage(data, "link").returncode == 0
    assert not list(data.glob("weights/d3net/*"))


def test_a_worker_deletes_a_killed_imports_project_but_not_a_running_ones(db):
    Project.objects.create(name=UNFINISHED)
    with files_in_use():
        recover()
        assert Project.objects.exists()
    recover()
    assert not Project.objects.exists()
