"""What SQLite gives for nothing, and our PostgreSQL backend must keep."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from safetensors.numpy import save_file

from annotation.core.signals import job_starting
from annotation.models import Job, Marking, Membership, Project, Scene
from pipeline.errors import InputError
from pipeline.methods.checkpoints import part_digest, stored_file
from saliency_web.models import SharedCheckpoint
from saliency_web.services.checks import require_running_site, require_services, starting_site
from saliency_web.weights.sharing import changing_checkpoints, exchange_checkpoints
from tests.support.client import Api, finish_jobs
from tests.support.rooms import box

pytestmark = pytest.mark.postgresql_only


def at_once(*actions):
    together = threading.Barrier(len(actions))

    def act(action):
        try:
            connection.ensure_connection()
            together.wait()
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))


def test_text_sorts_by_code_point_whatever_the_servers_language(db):
    names = ["b", "B", "a10", "a_2", "a-3", "é", "Z"]
    Project.objects.bulk_create([Project(name=name) for name in names])
    assert list(Project.objects.order_by("name").values_list("name", flat=True)) == sorted(names)
    with connection.cursor() as cursor:
        cursor.execute("SELECT 'a' < 'B'")
        assert cursor.fetchone() == (True,), "the server itself should sort as English does"
        cursor.execute(
            "SELECT table_name, column_name FROM information_schema.columns"
            " WHERE table_schema = 'public' AND data_type IN ('text', 'character varying')"
            " AND collation_name IS DISTINCT FROM 'C'"
        )
        assert cursor.fetchall() == []


def test_no_write_falls_between_a_transactions_check_and_its_own_write(transactional_db):
    project = Project.objects.create(name="0")
    rows = Project.objects.filter(pk=project.pk)

    def count_up():
        for _ in range(20):
            with transaction.atomic():
                before = rows.get()
                rows.update(name=str(int(before.name) + 1))
                assert rows.get().description == before.description

    def describe():
        for number in range(100):
            rows.update(description=str(number))

    at_once(count_up, count_up, count_up, describe)
    assert rows.get().name == "60"


def test_two_researchers_who_leave_at_once_do_not_both_go(transactional_db, make_project):
    project, colleague = make_project(()), Api("colleague")
    project.api.post(f"{project.at}/members", username="colleague", role="researcher")
    first, second = (
        f"/api/v1/members/{m['id']}/" for m in project.api.get(f"{project.at}/members")
    )
    answers = at_once(
        lambda: project.api.client.delete(first), lambda: colleague.client.delete(second)
    )
    assert sorted(answer.status_code for answer in answers) == [204, 400]
    assert Membership.objects.count() == 1


def test_a_crowd_and_a_researcher_at_once_lose_and_double_nothing(transactional_db, project):
    study, people = project.study("marking", annotators=6, min_votes=2)
    scenes = list(project.scenes.values())

    def answer(person):
        for scene in person.scenes:
            key = uuid.uuid4()
            for status in (201, 200):
                person.mark(scene, box(1, 1, 50, 50), key=key, status=status)

    def meddle():
        for votes in (3, 1, 2):
            project.api.patch(f"marking-studies/{study}", min_votes=votes)
            project.api.patch(f"participants/{people[0].id}", label=f"Annotator of {votes}")
            project.api.post(f"{project.at}/runs", methods=["centre-prior"])

    at_once(meddle, meddle, *(lambda person=person: answer(person) for person in people))
    waiting = [(job.kind, str(job.arguments)) for job in Job.objects.filter(state="queued")]
    assert len(waiting) == len(set(waiting))
    finish_jobs()
    assert Marking.objects.count() == 6 * len(scenes)
    assert len(project.api.get(f"{project.at}/runs")) == 1
    for scene in scenes:
        assert project.api.get(f"scenes/{scene}/truths")[-1]["state"] == "complete"


def test_a_checkpoint_follows_from_the_host_that_added_it_last(db, tmp_path, monkeypatch):
    part = ("mirv", "Model_50_gen.pth")

    def on(host):
        monkeypatch.setenv("SALIENCY_DATA_DIR", str(tmp_path / host))

    def add(digest):
        with changing_checkpoints():
            stored_file(*part).parent.mkdir(exist_ok=True)
            save_file({"weight": np.ones(3)}, stored_file(*part), {"digest": digest})

    on("one")
    add("first")
    on("two")
    job_starting.send(Job)
    assert part_digest(*part) == "first"
    add("second")
    on("one")
    exchange_checkpoints()
    assert part_digest(*part) == "second"
    default_storage.delete(SharedCheckpoint.objects.get().file)  # as after a restore
    exchange_checkpoints()
    on("three")
    job_starting.send(Job)
    assert part_digest(*part) == "second"


def test_a_host_with_a_wrong_clock_is_refused(db, monkeypatch):
    require_services()
    now = timezone.now
    for minutes in (1, -1):
        monkeypatch.setattr(timezone, "now", lambda off=minutes: now() + timedelta(minutes=off))
        with pytest.raises(InputError, match="seconds off the database's"):
            require_services()


def test_a_worker_of_another_release_is_refused(db):
    MigrationRecorder(connection).record_applied("annotation", "9999_from_a_later_release")
    with pytest.raises(InputError, match="another release"):
        require_running_site()


def test_a_site_does_not_start_without_its_pictures(project):
    Scene.objects.update(rgb="in/another-store.png")
    with pytest.raises(InputError, match="pictures are not in"), starting_site():
        pass
