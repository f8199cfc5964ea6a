"""The real processes. Looking into them needs Linux's /proc."""

import os
import signal
import sys
from contextlib import closing
from http.client import HTTPConnection
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import urlopen

import pytest

from benchmarks.signing_in import signed_in_opener
from tests.support.rooms import write_rooms
from tests.support.server import Server, is_gone, manage, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def two_workers(server):
    return [server.worker(queue) for queue in ("quick", "heavy")]


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "data") as started:
        yield started


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_the_site_ends_its_workers_end_too(server, stop):
    assert urlopen(f"{server.url}/healthz").status == 200
    workers = two_workers(server)
    server.process.send_signal(stop)
    assert server.process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
    wait_for(lambda: all(map(is_gone, workers)), 30)
    assert "Traceback" not in server.log.read_text()


def test_a_busy_port_is_one_line(server):
    ended = manage(server.data, "serve", "--port", server.port)
    assert ended.returncode == 1
    assert ended.stderr.count("\n") == 1
    assert f"cannot listen on port {server.port}" in ended.stderr


def test_only_an_account_may_send_a_large_body(server):
    def status(body=b"", **headers):
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
            headers = {"Content-Length": len(body) or len(large)} | headers
            connection.request("POST", "/nowhere/", body, headers)
            return connection.getresponse().status

    large, cookies = bytes(9 * 2**20), CookieJar()
    signed_in_opener(server.link, cookies)
    signed_in = "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)
    assert status(large, Cookie=signed_in) == 404
    assert status(large, Authorization=f"Bearer {server.token}") == 404
    assert status(bytes(4 * 2**20)) == 404
    # These are refused on their headers, before any of the body has been sent.
    assert status() == status(Authorization="Bearer revoked") == 413
    assert status(Cookie=f"saliency_session={'a' * 32}") == 413


def test_a_dead_worker_is_replaced_and_the_web_process_stays_light(server, tmp_path):
    for worker in two_workers(server):
        os.kill(worker, signal.SIGKILL)
    project = server.add_project(write_rooms(tmp_path / "rooms"), "Rooms")
    server.api(f"projects/{project}/runs/", {"methods": ["rc", "depth3d", "volume-only"]})
    server.wait_for_jobs(project)
    assert len(server.api(f"projects/{project}/leaderboard/")["masks"]["coverage"]["scenes"]) == 3
    browser = signed_in_opener(server.link)
    for page in ("", "runs/", "papers/", "gallery/"):
        browser.open(f"{server.url}/projects/{project}/{page}")
    for page in ("methods/", "scenes/1/", "api/v1/scenes/1/depth/", "api/v1/maps/1/summary/"):
        browser.open(f"{server.url}/{page}")
    browser.open(f"{server.url}/api/v1/projects/{project}/reports/curves/roc.png")
    libraries = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "numpy" in libraries
    assert not [
        name for name in ("/torch/", "/numba/", "/open3d/", "/vl_convert/") if name in libraries
    ]
