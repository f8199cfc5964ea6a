import io
import threading
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotation.core import blobs
from annotation.models import GroundTruth, Job, Project, Scene
from pipeline.errors import InputError
from saliency_web.archive.importing import UNFINISHED
from saliency_web.cleanup import collection
from saliency_web.cleanup.collection import collect
from saliency_web.models import UnusedFile
from saliency_web.storage import ownership
from saliency_web.storage.locks import files_in_use
from tests.support.client import finish_jobs
from tests.support.description import describe
from tests.support.rooms import NAMES, box


@pytest.fixture(autouse=True)
def own_store(db, settings, tmp_path):
    store = {
        "BACKEND": "annotation.core.storage.DurableStorage",
        "OPTIONS": {"location": tmp_path / "f"},
    }
    settings.STORAGES = settings.STORAGES | {"default": store}
    migrated(days_ago=100)
    ownership.claim_store()


def migrated(days_ago):
    records = MigrationRecorder(connection).migration_qs
    last = records.filter(pk=records.latest("id").pk) if days_ago < 100 else records
    last.update(applied=timezone.now() - timedelta(days=days_ago))


def a_day_passes():
    UnusedFile.objects.update(since=timezone.now() - timedelta(hours=25))


def collect_over_a_day():
    collect()
    a_day_passes()
    return collect()


@pytest.mark.slow
def test_a_deleted_projects_files_go_after_a_day_but_not_those_that_another_shares(
    project, make_project
):
    project.run("ft")
    collect(at_once=True)  # in a test no commit comes to clear an upload away
    told, needed = describe(project.api, project.id), set(ownership.stored_names())
    other = make_project(NAMES[2:4], username="other")
    other.run("ft", "lc")
    other.api.delete(other.at)
    unused = set(ownership.stored_names()) - needed
    assert len(unused) == 1 + 4 + 3, "its upload, the files of its own scene, and three maps"
    assert collect() == collection.Collected(deleted=0, waiting=8)
    a_day_passes()
    assert collect() == collection.Collected(deleted=8, waiting=0)
    assert set(ownership.stored_names()) == needed
    assert describe(project.api, project.id) == told


@pytest.mark.slow
def test_every_mask_that_shows_an_erased_persons_outlines_goes(project, memo):
    study, (first, second) = project.study("marking", annotators=2, min_votes=1)
    for number, scene in enumerate(project.scenes.values()):
        first.mark(scene, box(1, 1, 50, 50 + number))
        second.mark(scene, box(70, 70, 100, 100 + number))
    finish_jobs()
    project.run(memo, training={"folds": 3, "truth": str(study)})
    drawn = GroundTruth.objects.filter(study=study).values_list("mask", "votes")
    theirs = {name for names in drawn for name in names}
    project.api.delete(f"participants/{second.id}")
    told = describe(project.api, project.id)
    collect_over_a_day()
    assert len(theirs) == 6
    assert not any(map(default_storage.exists, theirs))
    assert describe(project.api, project.id) == told


def test_masks_stay_for_a_run_that_has_yet_to_learn_from_them(project, memo):
    project.api.post(f"{project.at}/runs", methods=[memo], training={"folds": 3})
    masks = list(GroundTruth.objects.values_list("mask", flat=True))
    GroundTruth.objects.all().delete()
    collect_over_a_day()
    assert list(map(default_storage.exists, masks)) == [True] * 3


def test_a_file_that_is_stored_again_stays_although_no_row_names_it_yet(monkeypatch):
    name = blobs.store(b"wanted again", "png")
    collect()
    a_day_passes()

    def store_just_before_it_goes(due=collection._due):
        entries = due()
        assert [entry.name for entry in entries] == [name]
        blobs.store(b"wanted again", "png")
        return entries

    monkeypatch.setattr(collection, "_due", store_just_before_it_goes)
    assert collect().deleted == 0
    assert default_storage.exists(name)


def test_a_long_job_keeps_what_it_may_have_stored(make_project):
    job = Job.objects.create(project_id=make_project(()).id, state="running")
    Job.objects.update(created=timezone.now() - timedelta(days=3))
    blobs.store(b"its first scene", "png")
    assert collect_over_a_day().deleted == 0
    job.delete()
    assert collect().deleted == 1


def test_nothing_goes_during_a_backup_or_an_import():
    blobs.store(b"unused", "png")
    hidden = Project.objects.create(name=UNFINISHED)
    with files_in_use():
        assert collect_over_a_day().deleted == 0
        assert Project.objects.contains(hidden)
    assert collect().deleted == 1
    assert not Project.objects.exists()


def test_the_backup_from_before_a_migration_keeps_its_files_for_two_weeks(monkeypatch):
    name = blobs.store(b"from before", "png")
    monkeypatch.setattr(collection, "_stored_at", lambda _: timezone.now() - timedelta(days=50))
    migrated(days_ago=13)
    assert collect_over_a_day().deleted == 0
    migrated(days_ago=15)
    collect()
    assert not default_storage.exists(name)


def test_waiting_uploads_and_files_that_are_not_ours_stay(project):
    collect(at_once=True)
    upload = project.upload(project.folder)
    default_storage.save("notes/readme.txt", io.BytesIO(b"Mine"))
    assert collect_over_a_day().deleted == 0
    assert project.finished(project.api.post(f"{upload}/import"))["state"] == "done"


@pytest.mark.slow
def test_nothing_goes_from_a_store_that_another_database_has_filled(project):
    default_storage.delete(ownership.site_mark())
    Scene.objects.all().delete()  # as with a wrong DATABASE_URL
    ownership.mark_foreign_files()
    ownership.claim_store()
    with pytest.raises(InputError, match="another database has used this store"):
        collect(at_once=True)


def test_the_site_starts_the_command_by_itself(monkeypatch):
    started, has_started = [], threading.Event()
    monkeypatch.setattr(collection, "FIRST_SECONDS", 0)
    monkeypatch.setattr(
        collection.subprocess, "run", lambda args, **_: (started.append(args), has_started.set())
    )
    with collection.collecting_files():
        assert has_started.wait(30)
    assert started[0][-1] == "collect"
