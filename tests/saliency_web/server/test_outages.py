"""A real site, on a machine that is short of memory or open files, or loses its data folder."""

import resource
import shutil
import sys
import uuid
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

from tests.support.archives import STORED
from tests.support.server import Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits")


def site(data, limits):
    shutil.unpack_archive(max(STORED.glob("*/data-folder.zip")), data)
    within = ["sh", "-c", f'ulimit {limits} && exec "$@"', "sh"]
    return Server(data, options=["--no-workers"], within=within)


def get(server, path):
    request = Request(server.url + path, headers={"Authorization": f"Bearer {server.token}"})
    try:
        with urlopen(request, timeout=60) as response:
            return response.status, response.read()
    except HTTPError as refusal:
        return refusal.code, refusal.read()


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    """It cannot raise its 256 open files, nor reserve the addresses that the renderer wants."""
    with site(tmp_path_factory.mktemp("cramped") / "data", "-n 256 && ulimit -v 12000000") as found:
        yield found


def idle_connections(stack, server, count):
    """Each has had one answer, and is kept alive."""
    opened = []
    for _ in range(count):
        connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
        stack.enter_context(closing(connection)).request("GET", "/healthz")
        assert connection.getresponse().read() == b'{"status": "ok"}'
        opened.append(connection)
    return opened


@pytest.mark.long
def test_a_chart_that_aborts_its_renderer_fails_only_its_request(cramped):
    (project,) = cramped.api("projects/")
    snapshot, *_ = cramped.api(f"projects/{project['id']}/snapshots/")
    shared = cramped.api(f"snapshots/{snapshot['id']}/", {"is_public": True}, "PATCH")
    for place in (f"/api/v1/snapshots/{snapshot['id']}/", urlsplit(shared["public_link"]).path):
        status, body = get(cramped, f"{place}roc.png")
        assert (status, b"The chart renderer failed" in body) == (503, True)
    assert get(cramped, "/healthz")[0] == 200


def test_the_longest_idle_connection_makes_room_when_files_run_short(cramped):
    with ExitStack() as stack:
        first, *_, last = idle_connections(stack, cramped, 300)
        assert first.sock.recv(1) == b""
        last.request("GET", "/healthz")
        assert last.getresponse().status == 200


@pytest.mark.long
def test_two_thousand_idle_connections_stay_open_beside_a_newcomer(tmp_path):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 5000:
        pytest.skip("this machine allows too few open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with site(tmp_path / "data", "-S -n 256") as server, ExitStack() as stack:
        first, *_ = idle_connections(stack, server, 2000)
        assert get(server, "/healthz")[0] == 200
        first.request("GET", "/healthz")
        assert first.getresponse().status == 200


def test_nothing_is_acknowledged_while_the_data_folder_is_gone_or_replaced(cramped):
    (project,) = cramped.api("projects/")
    scene = cramped.api(f"projects/{project['id']}/scenes/")[0]["id"]
    fields = {"name": "Live", "state": "open", "annotators": 1, "min_votes": 1}
    study = cramped.api(f"projects/{project['id']}/marking-studies/", fields)["id"]
    token = cramped.api(f"studies/{study}/participants/")[0]["link"].split("/")[-2]
    answer = {"key": str(uuid.uuid4()), "item": scene, "regions": [], "seconds": 1}

    def require_refusals():
        with pytest.raises(HTTPError, match="503"):
            cramped.api(f"tasks/{token}/markings/", answer)
        for size in (2**20, 2**24):  # kept in a file, and more than a stranger may send
            with pytest.raises(HTTPError, match="503") as refusal:
                cramped.api(f"tasks/{token}/markings/", answer | {"regions": "x" * size})
            assert b"cannot reach its data folder" in refusal.value.read()
        for path in ("/healthz", f"/task/{token}/"):
            status, body = get(cramped, path)
            assert (status, b"cannot reach its data folder" in body) == (503, True)

    away = cramped.data.rename(cramped.data.with_name("away"))
    require_refusals()
    shutil.copytree(away, cramped.data)  # the site's open files are still those that were moved
    require_refusals()
    shutil.rmtree(cramped.data)
    away.rename(cramped.data)
    cramped.api(f"tasks/{token}/markings/", answer)
    assert len(cramped.api(f"marking-studies/{study}/markings/")) == 1
    assert get(cramped, "/healthz")[0] == 200
