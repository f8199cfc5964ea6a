"""The whole site behind nginx, over TLS and under a sub-path, set up by one variable."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from benchmarks.signing_in import sign_in
from tests.support.browser import Annotator, Study, press
from tests.support.proxy import PREFIX, Proxy
from tests.support.rooms import NAMES, write_rooms
from tests.support.server import Server


@pytest.fixture(scope="module")
def proxy():
    with Proxy() as started:
        yield started


@pytest.fixture(scope="module")
def server(proxy, tmp_path_factory):
    data = tmp_path_factory.mktemp("site") / "data"
    with Server(data, proxy.site_port, SALIENCY_PUBLIC_URL=proxy.url) as started:
        assert started.link.startswith(f"{proxy.url}/sign-in/")
        started.url = f"http://127.0.0.1:{proxy.site_port}"  # a script on the same host
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    project = server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:2]), "Rooms")
    server.api(f"projects/{project}/runs/", {"methods": ["centre-prior"]})
    server.wait_for_jobs(project)
    return project


@pytest.fixture
def visit(new_page, proxy):
    """A browser, none of whose requests may leave the sub-path, fail or say where it came from."""
    faults = []

    def check(response):
        origin = proxy.url.removesuffix(PREFIX)
        is_inside = response.url.startswith((f"{proxy.url}/", "blob:"))
        referrer = response.request.headers.get("referer", "")
        is_discreet = referrer in ("", f"{origin}/") or referrer.startswith(f"{proxy.url}/static/")
        if response.status >= 400 or not (is_inside and is_discreet):
            faults.append((response.status, response.url, referrer))

    def open_page():
        page = new_page(ignore_https_errors=True)
        page.on("response", check)
        return page

    yield open_page
    assert faults == []


def test_a_researcher_signs_in_reads_every_page_and_changes_things(visit, proxy, server, project):
    page = visit()
    page.goto(f"{proxy.url}/account/")
    assert page.url.startswith(f"{proxy.url}/sign-in/")
    sign_in(page, server.link)
    assert page.url == f"{proxy.url}/"
    page.goto(f"{proxy.url}/projects/{project}/")
    expect(page.locator("[data-run=centre-prior] [data-metric=auc] .value")).to_be_visible()
    tabs = [tab.get_attribute("href") for tab in page.locator(".tabs a").all()]
    assert len(tabs) > 5
    for path in [*tabs, *(f"{PREFIX}/{name}/" for name in ("scenes/1", "runs/1", "methods"))]:
        page.goto(proxy.url.removesuffix(PREFIX) + path)
        addresses = page.locator("[href], [src], [action], [hx-get], [data-api]").evaluate_all(
            "all => all.flatMap(e => [...e.attributes].map(a => a.value.replace(/^[A-Z]+ /, '')))"
        )
        assert [a for a in addresses if a[:1] == "/" and not a.startswith(f"{PREFIX}/")] == []
    page.goto(f"{proxy.url}/account/")
    press(page, "Make a sign-in link")
    expect(page.locator("[data-show=link]")).to_contain_text(f"{proxy.url}/sign-in/")
    cookies = {(c["path"], c["secure"], c["httpOnly"]) for c in page.context.cookies()}
    assert cookies == {(PREFIX, True, True)}
    page.on("dialog", lambda asked: asked.accept())
    press(page, "Sign out")
    page.wait_for_url(f"{proxy.url}/sign-in/")


def test_a_participant_joins_and_answers_and_no_log_holds_their_link(visit, proxy, server, project):
    study = Study(server, project, open_places=1)
    assert study.open_link.startswith(f"{proxy.url}/join/")
    page = visit()
    page.goto(f"{study.open_link}?PROLIFIC_PID=someone42")
    page.locator("button.primary").click()
    page.wait_for_url(f"{proxy.url}/task/*/")
    link = page.url
    person = Annotator(page, link)
    person.draw("box", [(0.2, 0.2), (0.8, 0.6)])
    person.save()
    person.wait_for_item()
    person.is_saved()
    assert [regions[0]["tool"] for regions in study.regions] == ["box"]
    assert study.link == link
    page.close()

    server.stop()  # so that nginx has a failure to tell of
    with pytest.raises(HTTPError, match="502"):
        urlopen(link, context=proxy.trust)
    server.start()
    server.url = f"http://127.0.0.1:{proxy.site_port}"
    assert f"GET {PREFIX}/task/... 502" in proxy.logs
    for secret in (link.split("/")[-2], study.open_link.split("/")[-2], "someone42"):
        assert secret not in proxy.logs + server.log.read_text()


def test_the_schema_names_the_public_address_and_plain_http_leads_there(proxy, server):
    plain = f"http://127.0.0.1:{proxy.plain_port}{PREFIX}/api/v1/schema"
    answer = urlopen(plain, context=proxy.trust)
    assert answer.url == f"{proxy.url}/api/v1/schema/"
    assert "max-age=" in answer.headers["Strict-Transport-Security"]
    schema = json.load(answer)
    assert schema["servers"] == [{"url": proxy.url}]
    assert "/api/v1/projects/" in schema["paths"]


def test_a_guesser_cannot_hide_behind_a_header_nor_lock_others_out(proxy, server):
    def guess(number):
        claim = {"X-Forwarded-For": f"203.0.113.{number}"}
        with pytest.raises(HTTPError) as refusal:
            urlopen(Request(f"{proxy.url}/sign-in/{number}/", headers=claim), context=proxy.trust)
        return refusal.value.code

    assert [guess(number) for number in range(22)] == [403] * 20 + [429] * 2
    assert urlopen(server.new_link(), context=proxy.trust).status == 200
