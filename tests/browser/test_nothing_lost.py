import pytest
from playwright.sync_api import expect

from tests.support.people import Annotator, press
from tests.support.rooms import NAMES, write_rooms
from tests.support.server import Server
from tests.support.studies import Study

BOX = [(0.2, 0.2), (0.8, 0.6)]


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:2])


@pytest.fixture(scope="module")
def project(server, rooms):
    return server.add_project(rooms, "Rooms")


@pytest.fixture
def study(server, project):
    return Study(server, project)


@pytest.fixture
def person(new_page, study):
    person = Annotator(new_page(), study.link)
    person.page.wait_for_load_state("networkidle")
    return person


def answer_both(person):
    person.draw("box", BOX)
    person.save()
    person.wait_for_item()
    person.save("Nothing stands out")
    expect(person.page.locator("#saving")).to_have_text("Offline: 2 to send")
    person.sees("Saving your answers")


def test_answers_given_offline_outlive_the_tab_and_are_stored_once(person, study):
    context = person.page.context
    context.set_offline(True)
    answer_both(person)
    person.page.close()
    assert study.regions == []
    context.set_offline(False)
    later = context.new_page()
    later.goto(study.link)
    later.locator("#start").click()
    expect(later.get_by_role("heading", name="Thank you")).to_be_visible()
    assert [len(regions) for regions in study.regions] == [1, 0]


def test_answers_wait_while_the_server_restarts(new_page, rooms, tmp_path):
    with Server(tmp_path / "data") as first:
        study = Study(first, first.add_project(rooms, "Rooms"))
        person = Annotator(new_page(), study.link)
        person.page.wait_for_load_state("networkidle")
        first.process.kill()
    answer_both(person)
    with Server(tmp_path / "data", first.port):
        person.sees("Thank you")
        assert [len(regions) for regions in study.regions] == [1, 0]


def test_neither_a_portal_nor_a_lost_receipt_loses_or_doubles_an_answer(person, study):
    mishaps = [
        lambda route: route.fulfill(status=200, body="<h1>Welcome to our Wi-Fi</h1>"),
        lambda route: route.fulfill(status=502),
        lambda route: route.fetch() and route.abort(),
        lambda route: route.continue_(),
    ]
    person.page.route("**/markings/", lambda route: mishaps.pop(0)(route))
    person.save("Nothing stands out")
    person.is_saved()
    assert (study.regions, mishaps) == ([[]], [])


def test_a_refused_answer_is_explained_and_asked_for_again(person, study):
    refusal = {"status": 400, "json": {"detail": "there are too many regions"}}
    person.page.route("**/markings/", lambda route: route.fulfill(**refusal), times=1)
    person.save("Nothing stands out")
    expect(person.page.get_by_role("alert")).to_contain_text("There are too many regions")
    for _ in range(2):
        person.wait_for_item()
        person.save("Nothing stands out")
    person.sees("Thank you")
    assert len(study.regions) == 2


def test_a_double_click_does_not_answer_the_next_scene(new_page, study):
    page = new_page()
    page.clock.install()
    person = Annotator(page, study.link)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    person.save("Nothing stands out")
    person.wait_for_item()
    press(page, "Nothing stands out")
    person.is_saved()
    assert study.regions == [[]]


def test_two_tabs_answer_each_scene_once(person, study):
    twin = Annotator(person.page.context.new_page(), study.link)
    assert twin.scene == person.scene
    twin.save("Nothing stands out")
    person.sees("Answered in another tab")
    press(person.page, "Go on")
    person.wait_for_item()
    person.save("Nothing stands out")
    person.sees("Thank you")
    assert len({found["scene"] for found in study.answers("markings")}) == len(study.regions) == 2


def test_an_answer_in_hand_when_the_study_closes_is_kept(person, study):
    study.change(state="closed")
    person.save("Nothing stands out")
    person.is_saved()
    person.page.reload()
    person.sees("This study has closed")
    assert [found["is_late"] for found in study.answers("markings")] == [True]
