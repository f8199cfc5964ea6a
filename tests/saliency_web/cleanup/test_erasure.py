"""Once an erasure has finished, a search of the site's bytes finds nothing of the person."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from django.core.files.storage import default_storage

from annotation.core import blobs
from annotation.jobs.progress import JobProgress
from annotation.jobs.worker import perform
from annotation.models import GroundTruth, Job, Marking, Participant, Project, Upload
from saliency_web.cleanup import erasure
from saliency_web.storage.locks import files_in_use
from tests.support.answers import accept, check
from tests.support.archives import STORED
from tests.support.client import finish_jobs
from tests.support.identities import PROLIFIC, coco_file, found_in
from tests.support.sample_site import printed_by
from tests.support.server import manage

# Quirino is not erased, and so shows that the search works and that others stay.
ONLY_THE_ONE_WHO_STAYS = {"missed": [], "left": ["quirino"], "pictures": [], "jobs": []}


@pytest.mark.slow
def test_nothing_of_the_erased_is_in_the_data_folder_and_its_backup_still_restores(tmp_path):
    assert printed_by("erasing", tmp_path / "data", "named") == ONLY_THE_ONE_WHO_STAYS
    (backup,) = (tmp_path / "data" / "backups").glob("saliency-web-*.zip")
    restored = manage(tmp_path / "new", "restore", backup)
    assert restored.returncode == 0, restored.stderr
    with closing(sqlite3.connect(tmp_path / "new" / "site.sqlite3")) as database:
        labels = database.execute("SELECT label FROM annotation_participant ORDER BY id").fetchall()
        assert labels == [("Quirino",), ("p2",)]
        assert database.execute("SELECT count(*) FROM annotation_marking").fetchone() == (3,)


@pytest.mark.long
def test_nor_is_anything_in_postgresqls_tables_or_the_s3_store(tmp_path, postgres, store):
    shared = {"DATABASE_URL": postgres.new_database(), "SALIENCY_STORE_URL": store.new_url()}
    assert printed_by("erasing", tmp_path / "data", "named", **shared) == ONLY_THE_ONE_WHO_STAYS
    postgres.execute("CHECKPOINT")
    tables = [path.read_bytes() for path in (postgres.folder / "data" / "base").glob("*/*")]
    assert found_in(*tables, wanted={"quirino", "zelinda", *PROLIFIC.values()}) == {"quirino"}


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", pytest.param("0.2.0", marks=pytest.mark.long)])
def test_the_backup_from_before_an_upgrade_loses_only_them(tmp_path, release):
    data = tmp_path / "data"
    shutil.unpack_archive(STORED / release / "data-folder.zip", data)
    count = "SELECT count(*), (SELECT count(*) FROM django_migrations) FROM annotation_participant"
    with closing(sqlite3.connect(data / "site.sqlite3")) as database:
        people, migrations = database.execute(count).fetchone()
    assert printed_by("erasing", data, "first") == {"before": 1, "left": 0}
    (backup,) = (data / "backups").glob("before-migration-*.zip")
    with zipfile.ZipFile(backup) as packed:
        kept = packed.extract("site.sqlite3", tmp_path)
    with closing(sqlite3.connect(kept)) as database:
        assert database.execute(count).fetchone() == (people - 1, migrations)


@pytest.fixture
def zelinda(project, tmp_path):
    answers, _ = check(
        project, tmp_path / "zelinda", {"Zelinda.json": coco_file(project.scenes, 10)}
    )
    accept(project, answers)
    return Participant.objects.get()


def test_the_pages_and_jobs_forget_an_imported_name_at_once(project, zelinda):
    assert "Zelinda" in project.api.page(f"/{project.at}/files/")
    project.api.delete(f"participants/{zelinda.pk}")
    assert "Zelinda" not in project.api.page(f"/{project.at}/files/")
    assert found_in(str(list(Job.objects.values())).encode()) == set()


def test_an_upload_that_is_being_read_holds_an_erasure_up_and_is_then_discarded(project, zelinda):
    project.api.post(f"{project.upload(project.folder, 'answers')}/answers")
    scenes = project.upload(project.folder)
    assert "is being read" in project.api.delete(f"participants/{zelinda.pk}", 400)["detail"]
    assert Marking.objects.count() == 3
    finish_jobs()
    project.api.delete(f"participants/{zelinda.pk}")
    assert [f"uploads/{upload.pk}" for upload in Upload.objects.all()] == [scenes]


def test_it_waits_for_jobs_and_backups_and_keeps_the_files_that_they_stored(
    project, zelinda, monkeypatch
):
    noise = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
    of_job, of_command = (blobs.store_picture(pixels[..., 0]) for pixels in noise[:2])
    of_request, theirs = blobs.store_picture(noise[2]), zelinda.study.specific.truths.first().votes
    first, second = GroundTruth.objects.filter(study=None)[:2]
    running = Job.objects.create(project_id=project.id, state="running")
    project.api.delete(f"participants/{zelinda.pk}")
    command = files_in_use()
    command.__enter__()

    def another_process_ends(_):
        if running.pk:
            GroundTruth.objects.filter(pk=first.pk).update(mask=of_job)
            running.delete()
        else:
            GroundTruth.objects.filter(pk=second.pk).update(mask=of_command)
            command.__exit__(None, None, None)

    monkeypatch.setattr(JobProgress, "wait_for_other_workers", another_process_ends)
    perform(Job.objects.get(kind=erasure.finish_erasure.name).pk)
    kept = map(default_storage.exists, (of_job, of_command, of_request, theirs))
    assert list(kept) == [True, True, True, False]


def test_a_file_among_the_backups_that_cannot_be_changed_is_named(
    project, zelinda, monkeypatch, tmp_path
):
    monkeypatch.setattr(erasure, "backup_folder", lambda: tmp_path / "backups")
    (tmp_path / "backups" / "before-restore-1").mkdir(parents=True)
    (tmp_path / "backups" / "cut-short.zip").write_bytes(b"PK")
    project.api.delete(f"participants/{zelinda.pk}")
    finish_jobs()
    job = Job.objects.get(kind=erasure.finish_erasure.name)
    assert job.state == "failed"
    assert [problem.split()[0] for problem in job.problems] == [
        "backups/before-restore-1",
        "backups/cut-short.zip",
    ]


def test_it_is_finished_although_the_project_is_deleted_first(project, zelinda):
    theirs = zelinda.study.specific.truths.first().votes
    project.api.delete(f"participants/{zelinda.pk}")
    project.api.delete(project.at)
    assert project.api.get("projects") == []
    assert default_storage.exists(theirs)
    finish_jobs()
    assert not default_storage.exists(theirs)
    assert not Project.objects.exists()
