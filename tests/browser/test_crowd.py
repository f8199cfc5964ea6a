"""From an open link to the end page."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, Annotator, Study, Viewer, faults_of, press
from tests.support.rooms import HEIGHT, NAMES, WIDTH, write_rooms

FROM_PROLIFIC = "?PROLIFIC_PID=5f1a&STUDY_ID=60b2&SESSION_ID=71c3"
CONSENT = "You may stop <i>at any time</i>.\nWe keep only your answers."


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:2]), "Rooms")


@pytest.fixture(scope="module")
def runs(server, project):
    started = server.api(f"projects/{project}/runs/", {"methods": ["ft", "nearness"]})
    server.wait_for_jobs(project)
    return [run["id"] for run in started]


def take_part(page, link):
    page.goto(link)
    page.get_by_label("I have read this").check()
    press(page, "Take part")
    page.wait_for_url("**/task/*/")
    return page.url


def test_someone_from_prolific_consents_practises_resumes_elsewhere_and_is_sent_back(
    new_page, server, project
):
    settings = {"consent": CONSENT, "completion_code": "C0DE", "farewell": "Much obliged."}
    study = Study(server, project, open_places=1, has_practice=True, **settings)
    page = new_page()
    page.goto(study.open_link + FROM_PROLIFIC)
    expect(page.locator(".written")).to_have_text(CONSENT)
    press(page, "Take part")
    assert (study.people, faults_of(page)) == ([], [])
    person = Annotator(page, take_part(page, study.open_link + FROM_PROLIFIC))
    expect(page.locator("#practice")).to_be_visible()
    person.draw("box", [(0.2, 0.2), (0.6, 0.6)])
    person.save()
    press(page, "Go on")
    person.wait_for_item()
    person.save("Nothing stands out")
    person.is_saved()
    assert "C0DE" not in page.content()

    latecomer = new_page()
    latecomer.goto(study.open_link)
    expect(latecomer.get_by_role("heading", name="This study is full")).to_be_visible()
    resumed = Annotator(new_page(**PHONE), study.open_link + FROM_PROLIFIC)
    resumed.save("Nothing stands out")
    expect(resumed.page.locator("[data-screen=finished]")).to_contain_text(
        "Much obliged. Your completion code is C0DE", use_inner_text=True
    )
    way_back = resumed.page.get_by_role("link", name="Return to Prolific")
    assert way_back.get_attribute("href") == "https://app.prolific.com/submissions/complete?cc=C0DE"
    assert study.regions == [[], []]
    assert [(p["prolific_id"], p["prolific_session"]) for p in study.people] == [("5f1a", "71c3")]


def test_the_open_link_remembers_a_browser_but_lets_a_lab_pc_serve_the_next_person(
    new_page, server, project
):
    study, page = Study(server, project, open_places=2, consent=CONSENT), new_page()
    own_link = take_part(page, study.open_link)
    page.goto(study.open_link)
    page.get_by_role("link", name="Carry on as Annotator 1").click()
    page.wait_for_url(own_link)
    page.goto(study.open_link)
    page.get_by_text("I am someone else").click()
    page.get_by_label("I have read this").check()
    press(page, "Take part")
    page.wait_for_url(lambda url: "/task/" in url and url != own_link)
    assert len(study.people) == 2


def test_a_rating_study_can_be_finished_by_keyboard_alone(new_page, server, project, runs):
    study = Study(server, project, "rating", run_ids=runs, block_scenes=1, has_practice=True)
    given = Viewer(new_page(), study.link).answer_all(lambda item: 1 + sum(item.encode()) % 5)
    stored = {vote["stimulus"]: vote["score"] for vote in study.answers("votes")}
    assert stored == {
        item: score for item, score in given.items() if not item.startswith("summary")
    }
    assert len(stored) == 2 * (2 + 3)
    assert all(vote["seconds"] > 0 for vote in study.answers("votes"))
    assert [found["points"] for found in study.answers("pointings")] == [
        [[WIDTH / 2 - 4, HEIGHT / 2]]
    ] * 2


def test_by_touch_nothing_is_preselected_nothing_can_be_skipped_and_a_mind_can_change(
    new_page, server, project, runs
):
    study = Study(server, project, "rating", run_ids=runs, has_checks=False)
    viewer = Viewer(new_page(**PHONE), study.link)
    page = viewer.page
    expect(page.get_by_role("button", name="Go on to its")).to_be_disabled()
    page.locator("#marks").tap()
    page.get_by_role("button", name="Go on to its").tap()
    for words in (["Poor", "Good"], ["Bad"]):
        viewer.wait_for_item()
        expect(page.locator("#vote :checked")).to_have_count(0)
        page.keyboard.press("Enter")
        for word in words:
            page.get_by_label(word).tap()
        page.get_by_role("button", name="Save and go on").tap()
    viewer.is_saved()
    assert [vote["score"] for vote in study.answers("votes")] == [4, 1]
    assert study.answers("pointings")[0]["points"][0] == pytest.approx(
        [WIDTH / 2, HEIGHT / 2], abs=1
    )


@pytest.mark.parametrize("screen", [{}, PHONE | {"color_scheme": "dark"}])
def test_every_screen_fits_and_passes_the_accessibility_rules(
    new_page, server, project, runs, screen
):
    page, faults = new_page(**screen), []
    marking = Study(server, project, consent=CONSENT, shows_depth=True)
    page.goto(marking.link)
    page.get_by_label("I have read this").check()
    faults += faults_of(page)
    press(page, "Start")
    page.locator("#work:visible").wait_for()
    faults += faults_of(page)
    press(page, "Help")
    faults += faults_of(page)
    viewer = Viewer(page, Study(server, project, "rating", run_ids=runs).link)
    faults += faults_of(page)
    viewer.answer(int)
    viewer.wait_for_item()
    faults += faults_of(page)
    viewer.answer_all(lambda _: 3)
    assert faults + faults_of(page) == []


def test_someone_who_waited_for_the_study_to_open_is_still_asked_for_consent(
    new_page, server, project
):
    study, page = Study(server, project, state="draft", consent=CONSENT), new_page()
    page.clock.install()
    page.goto(study.link)
    expect(page.get_by_role("heading", name="Not open yet")).to_be_visible()
    study.change(state="open")
    page.clock.fast_forward(11_000)
    page.get_by_role("link", name="Go on").click()
    expect(page.get_by_label("I have read this")).to_be_visible()
    assert study.people[0]["started"] is None


def test_a_press_before_the_scripts_have_come_does_not_drop_prolifics_ids(
    new_page, server, project
):
    link, page = Study(server, project, open_places=1).open_link + FROM_PROLIFIC, new_page()
    page.route("**/forms.js", lambda route: route.abort())
    page.goto(link)
    press(page, "Take part")
    page.wait_for_load_state("networkidle")
    assert page.url == link
