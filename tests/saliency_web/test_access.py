"""Every address and method, tried by every kind of caller."""

import copy
import re
import uuid

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from annotation.models import Participant, Study
from annotation.studies.task.api import RETURN_COOKIE
from tests.saliency_web.access_table import (
    FORBIDDEN,
    LET_IN,
    NOT_FOUND,
    ROLES,
    RULES,
    SIGN_IN,
    TABLE,
)
from tests.support.client import Api
from tests.support.rooms import NAMES
from tests.support.route_fixtures import RouteFixtures, routes

RULE_OF = {
    (route, method): cell.split(":")[1]
    for route, *cells in map(str.split, TABLE.strip().splitlines())
    for cell in cells
    for method in cell.split(":")[0].split(",")
}
OPEN_RULES = ("anyone", "link")


@pytest.fixture
def fixtures(project, tmp_path):
    return RouteFixtures(project, tmp_path)


def ask(client, method, address):
    """Nothing that a request does is left for the next. Its body is empty, so 400 is a way in."""
    cookies = copy.deepcopy(client.cookies)
    with transaction.atomic():
        answer = client.generic(method, address)
        transaction.set_rollback(True)
    client.cookies = cookies
    status = answer.status_code
    if status == 401 or answer.get("Location", "").startswith("/sign-in/"):
        return SIGN_IN
    if status < 400 or (status == 400 and method not in ("GET", "HEAD")):
        return LET_IN
    return {403: FORBIDDEN, 404: NOT_FOUND}.get(status, status)


def callers(fixtures, make_project):
    project, participant, reader = fixtures.project, APIClient(), Api("reader")
    participant.get(f"/task/{fixtures.participant.token}/")
    person = Participant.objects.get(token=fixtures.participant.token)
    participant.cookies[f"{RETURN_COOKIE}_{person.study_id}"] = person.token
    project.api.post(f"{project.at}/members", username="reader", role="reader")
    members = [make_project(NAMES[3:4], "outsider").api, Api("admin"), reader, project.api]
    return [APIClient(), participant, *(api.client for api in members)]


def test_the_table_has_every_address_and_method():
    assert {(route, method) for route, methods in routes() for method in methods} == set(RULE_OF)


@pytest.mark.slow
def test_each_role_gets_what_the_table_says(fixtures, make_project):
    wrong = []
    for column, client in enumerate(callers(fixtures, make_project)):
        for (route, method), rule in RULE_OF.items():
            expected = RULES[rule][column]
            if (found := ask(client, method, fixtures.address(route))) != expected:
                wrong.append(f"{method} {route}: {ROLES[column]} is {found}, not {expected}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
def test_no_other_method_and_no_other_site_gets_in(fixtures):
    """A browser sends its cookie with another site's request, but not the CSRF token."""
    forged, outsider = APIClient(enforce_csrf_checks=True), Api("outsider").client
    forged.force_login(fixtures.project.api.user)
    wrong = []
    for route in {route for route, _ in RULE_OF}:
        address = fixtures.address(route)
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            rule = RULE_OF.get((route, method))
            if rule not in OPEN_RULES and ask(forged, method, address) not in (FORBIDDEN, 405):
                wrong.append((method, route))
        if RULE_OF.get((route, "GET")) not in (*OPEN_RULES, "signed-in"):
            wrong += [
                (m, route) for m in ("HEAD", "OPTIONS") if ask(outsider, m, address) == LET_IN
            ]
    assert wrong == []


def test_fetching_a_link_changes_nothing(fixtures):
    """Mail scanners and chat programs fetch every link that passes through them."""
    for (route, method), rule in RULE_OF.items():
        if (method, rule) == ("GET", "link"):
            address, scanner = fixtures.address(route), APIClient()
            with CaptureQueriesContext(connection) as queries:
                scanner.get(address)
            writes = [q["sql"] for q in queries if re.match("INSERT|UPDATE|DELETE", q["sql"])]
            assert (writes, "saliency_session" in scanner.cookies) == ([], False), route


@pytest.mark.slow
def test_a_wrong_link_lets_nobody_in(fixtures):
    for (route, method), rule in RULE_OF.items():
        if rule == "link":
            address = fixtures.address(route, [uuid.uuid4().hex, *fixtures.values(route)[1:]])
            assert ask(APIClient(), method, address) in (FORBIDDEN, NOT_FOUND), (method, route)


@pytest.mark.slow
def test_a_reader_is_shown_no_participants_link(fixtures, make_project):
    reader = callers(fixtures, make_project)[ROLES.index("reader")]
    links = [
        *Participant.objects.values_list("token", flat=True),
        *Study.objects.values_list("open_token", flat=True),
    ]
    for (route, method), rule in RULE_OF.items():
        if (method, rule) == ("GET", "members"):
            shown = reader.get(fixtures.address(route)).getvalue()
            assert [link for link in links if link.encode() in shown] == [], route


def test_a_participant_reaches_only_their_own_task(project, make_project):
    other = make_project(NAMES[3:4], username="other")
    foreign_scene, scenes = other.scenes[NAMES[3]], project.scenes
    runs = project.run("ft")
    _, (annotator, *_) = project.study("marking")
    _, (viewer,) = project.study("rating", run_ids=runs, viewers=1, scene_ids=[scenes[NAMES[0]]])
    _, (second_viewer,) = project.study("rating", run_ids=runs, viewers=1)
    foreign_summary = second_viewer.items[-1]["id"]
    for person in (annotator, viewer):
        person.api.get(person.items[0]["picture"])
        person.api.get(f"{person.at}/scenes/{foreign_scene}", 404)
        person.api.get(f"{person.at}/summaries/{foreign_summary}", 404)
        person.mark(foreign_scene, status=400)
        person.vote(foreign_summary, 3, status=400)
    viewer.api.get(f"{viewer.at}/scenes/{scenes[NAMES[1]]}", 404)
    viewer.mark(scenes[NAMES[0]], status=400)
    viewer.api.client.credentials(HTTP_AUTHORIZATION=f"Bearer {viewer.token}")
    viewer.api.get("projects", 401)


def test_another_projects_objects_cannot_be_named_in_ones_own(project, make_project):
    other = make_project(NAMES[3:4], username="other")
    (run,), (foreign_run,) = project.run("depth3d"), other.run("ft")
    marking, _ = other.study("marking")
    rating, _ = other.study("rating", run_ids=[foreign_run])
    project.api.get(f"{project.at}/leaderboard", 400, truth=marking)
    project.api.get(f"{project.at}/leaderboard", 400, rating=rating)
    project.api.post(f"runs/{run}/scenes/{other.scenes[NAMES[3]]}/stages", 404)
    # The refusal does not tell another project's run from one that does not exist.
    for unknown in (foreign_run, foreign_run + 1000):
        cause = f"This project has no run {unknown}. It may have been deleted."
        assert project.api.get(f"{project.at}/leaderboard", 400, runs=[unknown]) == {
            "detail": cause
        }
