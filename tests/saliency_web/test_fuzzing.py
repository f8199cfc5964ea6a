"""Odd requests to our own site, with real objects behind the ids: none may give a 500."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.core.servers.basehttp import WSGIRequestHandler

from annotation.core.sqlite.base import DatabaseWrapper
from evaluation.reports.catalogue import REPORTS
from saliency_web.accounts.credentials import new_token
from tests.support.rooms import box
from tests.support.route_fixtures import RouteFixtures, routes

HOOKS = Path(__file__).parents[1] / "support" / "fuzzing_hooks.py"
BRIEFLY = "--phases fuzzing --max-examples 4 --generation-deterministic"
AT_LENGTH = "--phases coverage,fuzzing --max-examples 40"
# Deleting takes no input, would empty the fixtures, and is tried in test_access.py.
ALWAYS = (
    "--checks not_a_server_error --exclude-method DELETE --suppress-health-check all --no-shrink "
    "--request-timeout 120 --generation-with-security-parameters false --warnings off"
)
HUGE = "9" * 30
QUERY_NAMES = ("page", "truth", "rating", "runs", "run", "sort", "scene", "metric", "show", "q")


@pytest.fixture(autouse=True)
def closing_connections(monkeypatch):
    """Django never closes one to an in-memory database, so an export would keep its lock."""
    monkeypatch.setattr(DatabaseWrapper, "is_in_memory_db", lambda self: self.alias == "default")


@pytest.fixture(autouse=True)
def prompt_replies(monkeypatch):
    """The test server sends headers and body apart, so each reply would wait 40 ms for an ACK."""
    monkeypatch.setattr(WSGIRequestHandler, "disable_nagle_algorithm", True)


def real_values(fixtures, route):
    ids = fixtures.ids
    fields = {
        "item": ids["summaries" if route.endswith("/votes/") else "scenes"],
        "regions": [box(1, 1, 50, 50)],
        "edition": None,
        "scene_ids": [ids["scenes"]],
        "run_ids": [ids["runs"]],
        "runs": [ids["runs"]],
        "methods": ["ft"],
        "truth": "imported",
        "rating": ids["rating-studies"],
        "username": "colleague",
    }
    paths = {tuple(map(str, fixtures.values(route, reports=report))) for report in REPORTS}
    return {"paths": sorted(paths), "fields": fields}


@pytest.mark.long
@pytest.mark.parametrize("effort", [BRIEFLY, AT_LENGTH], ids=["brief", "long"])
def test_schemathesis_finds_no_server_error(
    transactional_db, live_server, project, tmp_path, effort
):
    """The server has no workers, so what a request queues costs nothing."""
    fixtures = RouteFixtures(project, tmp_path)
    real = {route: real_values(fixtures, route) for route, _ in routes()}
    (tmp_path / "real.json").write_text(json.dumps(real))
    bearer = f"Authorization: Bearer {new_token(project.api.user, 'Fuzzing')[1]}"
    schema = f"{live_server.url}/api/v1/schema/"
    options = ["--header", bearer, *effort.split(), *ALWAYS.split()]
    ended = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), "run", schema, *options],
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": str(HOOKS)},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    answers = [line.split(" ", 1) for line in (tmp_path / "statuses").read_text().splitlines()]
    asked = {operation for _, operation in answers}
    succeeded = {operation for status, operation in answers if status.startswith("2")}
    assert len(succeeded) > len(asked) / 2 > 50, f"too few requests got in: {asked - succeeded}"


@pytest.mark.slow
def test_junk_in_an_address_or_a_pages_query(project, tmp_path):
    """The schema describes neither."""
    fixtures, client, addresses = RouteFixtures(project, tmp_path), project.api.client, []
    client.raise_request_exception = False
    for route, methods in routes():
        values = fixtures.values(route)
        for place, junk in itertools.product(range(len(values)), (HUGE, f"preview-{HUGE}")):
            changed = [*values[:place], junk, *values[place + 1 :]]
            addresses.append((methods[0], fixtures.address(route, changed)))
        if not route.startswith("/api/"):
            for junk in (HUGE, "²'%_"):
                query = urlencode(dict.fromkeys(QUERY_NAMES, junk))
                addresses.append(("GET", f"{fixtures.address(route)}?{query}"))
    assert [asked for asked in addresses if client.generic(*asked).status_code >= 500] == []
