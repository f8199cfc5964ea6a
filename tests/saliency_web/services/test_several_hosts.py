"""A site and its workers, each with a data folder of its own, on PostgreSQL, Redis and S3."""

import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import numpy as np
import psycopg
import pytest
import requests

from pipeline.methods.checkpoints import PARTS
from tests.support import waiting_method
from tests.support.rooms import NAMES, read_picture, write_rooms, zipped
from tests.support.server import Process, Server, manage, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.fixture(scope="module")
def shared(postgres, redis, store, tmp_path_factory):
    return waiting_method.install(tmp_path_factory.mktemp("packages")) | {
        "DATABASE_URL": postgres.new_database(),
        "SALIENCY_REDIS_URL": redis.url,
        "SALIENCY_STORE_URL": store.new_url(),
    }


@pytest.fixture(scope="module")
def site(shared, tmp_path_factory):
    """Another host migrates the empty database at the same moment."""
    folder = tmp_path_factory.mktemp("site")
    with ThreadPoolExecutor() as pool:
        rival = pool.submit(manage, folder / "rival", "link", **shared)
        with Server(folder / "data", options=["--no-workers"], **shared) as started:
            assert rival.result().returncode == 0, rival.result().stderr
            yield started
    assert "Traceback" not in started.log.read_text()


def call(site, method, path, **content):
    bearer = {"Authorization": f"Bearer {site.token}"}
    answer = requests.request(method, site.url + path, headers=bearer, **content)
    assert answer.ok, answer.text
    return answer


def upload_rooms(site, folder, names):
    project = site.api("projects/", {"name": "Rooms"})["id"]
    upload = site.api(f"projects/{project}/uploads/", {"name": "rooms.zip"})["id"]
    files = {"files": ("rooms.zip", zipped(write_rooms(folder, names)))}
    call(site, "POST", f"/api/v1/uploads/{upload}/files/", files=files)
    site.api(f"uploads/{upload}/import/", {})
    site.wait_for_jobs(project)
    return project


def maps_of(site, run):
    found = site.api(f"runs/{run}/maps/")
    return [read_picture(call(site, "GET", one["picture"]).content) for one in found]


def test_two_hosts_share_a_run_and_one_finishes_it_when_the_other_is_killed(
    site, shared, redis, tmp_path
):
    with (
        Process(tmp_path / "one", "worker", **shared) as one,
        Process(tmp_path / "two", "worker", **shared) as two,
        psycopg.connect(shared["DATABASE_URL"], autocommit=True) as database,
    ):
        project = upload_rooms(site, tmp_path / "rooms", NAMES[:8])
        (run,) = site.api(f"projects/{project}/runs/", {"methods": ["waiting"]})
        wait_for(lambda: waiting_method.begun(one.data) == waiting_method.begun(two.data) == 3)
        ((holder,),) = database.execute("SELECT worker FROM annotation_job WHERE kind = 'run'")
        killed, left = (one, two) if (one.data / "scratch" / holder).exists() else (two, one)
        killed.kill()
        for table in ("annotation_job", "annotation_claim"):  # in place of waiting out the lease
            aged = f"UPDATE {table} SET heartbeat = now() - interval '1 hour' WHERE worker = %s"
            database.execute(aged, [holder])
        (left.data / "gate").touch()
        site.wait_for_jobs(project)

    assert waiting_method.begun(left.data) == 8 - 2, "the killed host's two maps are not made again"
    for name, found in zip(NAMES[:8], maps_of(site, run["id"]), strict=True):
        red = read_picture(tmp_path / "rooms" / "rgb" / f"{name}.png")[..., 0]
        np.testing.assert_array_equal(found, (red > 127) * 255)
    (row,) = site.api(f"projects/{project}/leaderboard/")["rows"]
    assert row["figures"]["auc"]["n"] == 8
    assert redis.client().info("commandstats")["cmdstat_zadd"]["calls"] > 0
    for host in (site, one, two):
        assert not any(host.data.glob("*.sqlite3"))
        assert not (host.data / "files").exists()
    assert "Traceback" not in left.log.read_text()


@pytest.mark.long
def test_the_site_and_a_worker_outlast_the_databases_restart(site, shared, postgres, tmp_path):
    with Process(tmp_path / "worker", "worker", "heavy", **shared) as host:
        wait_for(lambda: (host.data / "scratch").exists())
        postgres.stop()
        try:
            with pytest.raises(HTTPError, match="503"):
                site.api("projects/")
        finally:
            postgres.start()
        project = site.api("projects/", {"name": "After"})["id"]
        upload = site.api(f"projects/{project}/uploads/", {"name": "Nothing"})["id"]
        job = site.api(f"uploads/{upload}/import/", {})["id"]
        wait_for(lambda: site.api(f"jobs/{job}/")["state"] == "failed")  # a worker has read it


def test_a_worker_with_another_store_is_refused_in_one_line(site, shared, store, tmp_path):
    for wrong in ("", store.new_url()):
        ended = manage(tmp_path, "worker", **shared | {"SALIENCY_STORE_URL": wrong})
        assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
        assert "set SALIENCY_STORE_URL to the same on every host" in ended.stderr


@pytest.mark.long
def test_a_network_runs_on_one_host_with_the_checkpoints_added_on_others(site, shared, tmp_path):
    from tests.pipeline.methods.networks.made_weights import flat_d3net, saved

    def make(part, level):
        return saved(flat_d3net(part, level), tmp_path / part)

    with Process(tmp_path / "worker", "worker", **shared):
        project = upload_rooms(site, tmp_path / "rooms", NAMES[:1])
        files = [make(part, 0.5) for part in PARTS["d3net"]]
        assert manage(tmp_path / "laptop", "weights", "add", "d3net", *files, **shared).stdout
        wait_for(
            lambda: [m for m in site.api("methods/") if m["name"] == "d3net" and m["is_ready"]]
        )
        (run,) = site.api(f"projects/{project}/runs/", {"methods": ["d3net"]})
        site.wait_for_jobs(project)
        assert np.unique(maps_of(site, run["id"])).tolist() == [127]
        for part in ("RgbNet.pth", "RgbdNet.pth"):
            with make(part, 0.9).open("rb") as file:
                call(site, "POST", "/api/v1/methods/d3net/weights/", files={"file": file})
        site.wait_for_jobs(project)
        assert np.unique(maps_of(site, run["id"])).tolist() == [229]
