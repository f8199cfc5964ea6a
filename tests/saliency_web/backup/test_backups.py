"""Real sites, in processes of their own."""

import json
import shutil
import threading
import uuid
from urllib.request import Request, urlopen

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.support.archives import STORED, members_of, packed
from tests.support.sample_site import described
from tests.support.server import Server, manage, wait_for

CHECKPOINT = "weights/mirv/Model_50_gen.safetensors"


def succeeds(data, *arguments, **environment):
    ended = manage(data, *arguments, **environment)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def fails(data, *arguments, **environment):
    ended = manage(data, *arguments, **environment)
    assert ended.returncode == 1
    assert ended.stderr.count("\n") == 1, ended.stderr
    return ended.stderr


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A site's data folder, what it tells, and its backup."""
    data = tmp_path_factory.mktemp("original") / "data"
    shutil.unpack_archive(max(STORED.glob("*/data-folder.zip")), data)
    (data / CHECKPOINT).parent.mkdir(parents=True)
    save_file({"weight": np.ones(3)}, data / CHECKPOINT, {"digest": "d" * 64})
    told = described(data)
    succeeds(data, "backup", data.with_suffix(".zip"))
    return data, told, data.with_suffix(".zip")


@pytest.mark.long
def test_a_backup_taken_under_a_stream_of_answers_restores_whole(original, tmp_path):
    data, told, _ = original
    site = shutil.copytree(data, tmp_path / "site")
    stopping, saved = threading.Event(), []
    with Server(site) as server:
        (project,) = server.api("projects/")
        scene = server.api(f"projects/{project['id']}/scenes/")[0]["id"]
        fields = {"name": "Live", "state": "open", "annotators": 1, "min_votes": 1}
        study = server.api(f"projects/{project['id']}/marking-studies/", fields)["id"]
        token = server.api(f"studies/{study}/participants/")[0]["link"].split("/")[-2]

        def answer():
            while not stopping.wait(0.05):
                said = {"key": str(uuid.uuid4()), "item": scene, "regions": []}
                saved.append(server.api(f"tasks/{token}/markings/", said | {"seconds": len(saved)}))

        (answering := threading.Thread(target=answer)).start()
        try:
            before = wait_for(lambda: len(saved))
            backup = succeeds(site, "backup", tmp_path)
            address = f"{server.url}/api/v1/projects/{project['id']}/archive/?identities=true"
            download = Request(address, headers={"Authorization": f"Bearer {server.token}"})
            urlopen(download).close()  # given up
            (tmp_path / "project.zip").write_bytes(urlopen(download).read())
            succeeds(site, "import_project", tmp_path / "project.zip")
            assert answering.is_alive()
        finally:
            stopping.set()
            answering.join()
        assert len(server.api(f"marking-studies/{study}/markings/")) == len(saved)
        assert "the site is running" in fails(site, "restore", backup, "--replace")
        assert "the site is running" in fails(site, "export_project", 1, tmp_path, "--then-delete")
    restored = tmp_path / "restored"
    succeeds(restored, "restore", backup)
    for name in ("secret-key", CHECKPOINT):
        assert (restored / name).read_bytes() == (site / name).read_bytes()
    assert (restored / "secret-key").stat().st_mode & 0o077 == 0
    (found,) = described(restored)
    times = [marking["seconds"] for marking in found["studies"][-1]["markings"]]
    assert before <= len(times) <= len(saved)
    assert times == list(range(len(times)))
    assert found["boards"][:2] == told[0]["boards"][:2]
    assert found["studies"][:-1] == told[0]["studies"]


@pytest.mark.slow
def test_a_site_is_replaced_only_when_asked_and_is_kept(original, tmp_path):
    data, told, backup = original
    site = shutil.copytree(data, tmp_path / "site")
    assert "holds 1 project, 1 checkpoint: add --replace" in fails(site, "restore", backup)
    members = members_of(backup.read_bytes())
    picture = next(name for name in members if name.endswith(".png"))
    (tmp_path / "bad.zip").write_bytes(packed(members | {picture: b"rotten"}))
    assert "backup is damaged" in fails(site, "restore", tmp_path / "bad.zip", "--replace")

    (site / picture).write_bytes(b"rotten")
    assert "without 1 of the site's files" in manage(site, "backup", tmp_path / "new.zip").stderr
    (site / "site.sqlite3").write_bytes(b"rotten" * 1000)
    said = succeeds(site, "restore", backup, "--replace")
    (kept,) = site.glob("backups/before-restore-*/site.sqlite3")
    assert str(kept.parent) in said
    assert described(site) == told
    assert "another database" in fails(site, "collect", "--now"), "the damaged one may be mended"


@pytest.mark.slow
def test_a_restored_copy_collects_nothing_from_the_store_of_its_original(original, tmp_path):
    data, _, backup = original
    site = shutil.copytree(data, tmp_path / "site")
    copy = {"DATABASE_URL": f"sqlite:///{tmp_path}/copy.sqlite3"}
    succeeds(site, "restore", backup, "--replace", **copy)
    assert "another database" in fails(site, "collect", "--now", **copy)


@pytest.mark.long
def test_a_project_imported_twice_is_deleted_into_an_archive(original, tmp_path):
    data, told, _ = original
    site = shutil.copytree(data, tmp_path / "site")
    succeeds(site, "import_project", max(STORED.glob("*/project.zip")))
    archive = succeeds(site, "export_project", 1, tmp_path, "--then-delete")
    succeeds(site, "collect", "--now")
    succeeds(site, "import_project", archive)
    assert described(site) == told * 2


@pytest.mark.long
def test_a_site_moves_to_postgresql_and_s3_and_back(original, postgres, store, tmp_path):
    _, told, backup = original
    shared = {"DATABASE_URL": postgres.new_database(), "SALIENCY_STORE_URL": store.new_url()}
    succeeds(tmp_path / "first", "restore", backup, **shared)
    assert described(tmp_path / "first", **shared) == told
    assert not (tmp_path / "first" / "files").exists()

    # Another host, with nothing of its own.
    host = tmp_path / "second"
    name = told[0]["project"]["name"]
    succeeds(host, "export_project", name, tmp_path / "one.zip", "--identities", **shared)
    succeeds(host, "import_project", tmp_path / "one.zip", **shared)
    second = succeeds(tmp_path / "third", "backup", **shared)
    succeeds(tmp_path / "back", "restore", second)
    assert described(tmp_path / "back") == told * 2
    assert (tmp_path / "back" / CHECKPOINT).exists()

    assert "The site that it replaced" in succeeds(host, "restore", backup, "--replace", **shared)
    assert "waiting" in succeeds(host, "collect", "--now", **shared)
    assert described(host, **shared) == told


@pytest.mark.long
def test_postgresql_is_backed_up_before_it_is_migrated(postgres, tmp_path):
    shared = {"DATABASE_URL": postgres.new_database()}
    succeeds(tmp_path, "migrate", "annotation", "0001", **shared)
    succeeds(tmp_path, "token", **shared)
    (backup,) = (tmp_path / "backups").iterdir()
    migrations = json.loads(members_of(backup.read_bytes())["manifest.json"])["migrations"]
    assert [name for name in migrations if "annotation" in name] == ["annotation.0001_initial"]
