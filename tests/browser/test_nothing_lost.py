import pytest
from playwright.sync_api import expect

from tests.support.browser import Annotator, Study, press
from tests.support.rooms import NAMES, write_rooms
from tests.support.server import Server, wait_for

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


@pytest.mark.long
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
    failures = [
        lambda route: route.fulfill(status=200, body="<h1>Welcome to our Wi-Fi</h1>"),
        lambda route: route.fulfill(status=502),
        lambda route: route.fetch() and route.abort(),
        lambda route: route.continue_(),
    ]
    person.page.route("**/markings/", lambda route: failures.pop(0)(route))
    person.save("Nothing stands out")
    person.is_saved()
    assert (study.regions, failures) == ([[]], [])


def test_a_drawing_made_while_the_settings_changed_is_given_back(person, study):
    scene = person.scene
    for left in (0.1, 0.4, 0.7):
        person.draw("box", [(left, 0.2), (left + 0.2, 0.8)])
    study.change(max_regions=2, question="defines")
    person.save()
    expect(person.page.get_by_role("alert")).to_contain_text("The study was changed")
    person.page.get_by_role("link", name="Go on").click()
    person.start()
    person.sees("What defines this scene?")
    assert person.scene == scene
    expect(person.page.get_by_role("button", name="Save and go on")).to_be_disabled()
    press(person.page, "Remove region 3")
    person.save()
    person.is_saved()
    stored = [(len(said["regions"]), said["is_outdated"]) for said in study.answers("markings")]
    assert stored == [(3, True), (2, False)]
    assert person.page.evaluate("localStorage.length") == 0


def test_without_storage_the_page_says_so_and_waits_for_each_answer(new_page, server, study):
    page = new_page()
    page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('Full') }")
    person = Annotator(page, study.link)
    expect(page.get_by_role("alert")).to_contain_text("storage is blocked or full")
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    person.save("Nothing stands out")
    person.sees("Saving your answers")
    expect(page.locator("#saving")).to_have_text("Offline: 1 to send")
    expect(page.locator("#sent-later")).to_be_hidden()
    page.context.set_offline(False)
    person.wait_for_item()
    assert study.regions == [[]]
    server.api(f"participants/{study.people[0]['id']}/link/", {})
    person.save("Nothing stands out")
    expect(page.get_by_text("a new link asks for them again")).to_be_visible()
    expect(page.get_by_text("Leave this page open")).to_be_hidden()


def test_both_sides_hear_of_answers_that_a_revoked_link_could_not_send(person, server, study):
    def flags():
        return server.api(f"studies/{study.id}/monitor/")["records"][0]["flags"]

    person.page.context.set_offline(True)
    answer_both(person)
    new = server.api(f"participants/{study.people[0]['id']}/link/", {})["link"]
    person.page.context.set_offline(False)
    person.sees("This link no longer works")
    expect(person.page.get_by_role("alert")).to_contain_text("have not been stored: 2")
    wait_for(lambda: "Answers refused: 2." in "".join(flags()))
    person.page.reload()
    person.sees("This link has been replaced")
    expect(person.page.get_by_role("alert")).to_contain_text("have not been stored: 2")
    person.page.goto(new)
    wait_for(lambda: len(study.regions) == 2)
    assert flags() == []


def test_someone_who_was_erased_can_delete_what_waits_in_their_browser(person, server, study):
    server.api(f"participants/{study.people[0]['id']}/", method="DELETE")
    person.save("Nothing stands out")
    person.sees("This link no longer works")
    person.page.reload()
    person.page.on("dialog", lambda dialog: dialog.accept())
    press(person.page, "Delete them")
    expect(person.page.get_by_role("alert")).to_be_hidden()
    assert person.page.evaluate("localStorage.length") == 0


def test_a_scene_that_is_removed_meanwhile_does_not_hang_the_page(new_page, server, rooms):
    study = Study(server, server.add_project(rooms, "Shrinking"))
    _, last = server.api(f"tasks/{study.link.split('/')[-2]}/", {})["items"]
    page = new_page()
    page.route(f"**{last['picture']}", lambda route: route.fulfill(status=404))
    person = Annotator(page, study.link)
    server.api(f"scenes/{last['id']}/", method="DELETE")
    person.save("Nothing stands out")
    person.sees("Thank you")


def test_the_open_link_too_sends_what_was_left_unsent(new_page, server, project):
    study, page = Study(server, project, open_places=1), new_page()
    page.goto(study.open_link)
    press(page, "Take part")
    page.wait_for_url("**/task/*/")
    person = Annotator(page, page.url)
    page.route("**/markings/", lambda route: route.abort())
    answer_both(person)
    page.close()
    later = page.context.new_page()
    later.goto(study.open_link)
    wait_for(lambda: len(study.regions) == 2)
    assert [len(regions) for regions in study.regions] == [1, 0]


def test_a_slow_double_click_does_not_answer_the_next_scene(new_page, study):
    page = new_page()
    page.clock.install()
    person = Annotator(page, study.link)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    person.save("Nothing stands out")
    person.wait_for_item()
    page.clock.run_for(1200)
    page.get_by_role("button", name="Nothing stands out").click(force=True)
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


def test_a_tab_sends_what_its_twin_left_unsent_and_does_not_ask_for_it_again(person, study):
    twin = Annotator(person.page.context.new_page(), study.link)
    twin.page.route("**/markings/", lambda route: route.abort())
    twin.draw("box", BOX)
    twin.save()
    person.sees("Answered in another tab")
    twin.page.close()
    press(person.page, "Go on")
    person.wait_for_item()
    person.save("Nothing stands out")
    person.sees("Thank you")
    assert sorted(len(regions) for regions in study.regions) == [0, 1]


def test_a_page_that_waits_for_the_study_says_when_its_link_is_revoked(person, server, study):
    study.change(state="paused")
    person.page.reload()
    person.sees("Paused")
    server.api(f"participants/{study.people[0]['id']}/link/", {})
    person.page.evaluate("dispatchEvent(new Event('online'))")
    person.sees("This link no longer works")


def test_an_answer_in_hand_when_the_study_closes_is_kept(person, study):
    study.change(state="closed")
    person.save("Nothing stands out")
    person.is_saved()
    person.page.reload()
    person.sees("This study has closed")
    assert [found["is_late"] for found in study.answers("markings")] == [True]
