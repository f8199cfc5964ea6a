import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.people import Annotator, Viewer, press
from tests.support.rooms import HEIGHT, NAMES, WIDTH, write_rooms

TRIANGLE = [(0.2, 0.2), (0.8, 0.3), (0.5, 0.9)]
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "device_scale_factor": 2}


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:2]), "Rooms")


class Study:
    def __init__(self, server, project, kind="marking", **settings):
        self.server = server
        self.id = server.api(f"projects/{project}/{kind}-studies/", {"name": kind, **settings})[
            "id"
        ]
        self.link = server.api(f"studies/{self.id}/participants/")[0]["link"]

    @property
    def regions(self):
        return [
            found["regions"] for found in self.server.api(f"marking-studies/{self.id}/markings/")
        ]


@pytest.fixture
def study(server, project):
    return Study(server, project)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def assert_drawn(region, tool, shares):
    assert region["tool"] == tool
    np.testing.assert_allclose(region["points"], np.array(shares) * [WIDTH, HEIGHT], atol=0.011)


def test_every_tool_stores_where_the_mouse_was_even_if_the_window_changes(new_page, study):
    person = Annotator(new_page(), study.link)
    drawn = [("polygon", person.draw("polygon", TRIANGLE))]
    person.page.set_viewport_size({"width": 700, "height": 900})
    person.page.wait_for_function("document.querySelector('#canvas').clientWidth < 700")
    drawn += [
        ("box", person.draw("box", TRIANGLE[:2])),
        ("freehand", person.draw("freehand", TRIANGLE)),
    ]
    person.save()
    saved(person.page)
    for region, (tool, shares) in zip(study.regions[0], drawn, strict=True):
        assert_drawn(region, tool, shares)


def test_a_finger_can_tap_a_polygon_and_drag_a_box_past_the_edge(new_page, study):
    person = Annotator(new_page(**PHONE), study.link)
    spots, shares = person.on_screen(TRIANGLE)
    for x, y in [*spots, (spots[0][0] + 12, spots[0][1] + 12)]:
        person.page.touchscreen.tap(x, y)
    press(person.page, "Box")
    (start, end), (corner, _) = person.on_screen([(0.5, 0.5), (1.02, 1.3)])
    touch = person.page.context.new_cdp_session(person.page)
    for phase, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        fingers = [{"x": x, "y": y} for x, y in points]
        touch.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": fingers})
    person.save()
    saved(person.page)
    assert_drawn(study.regions[0][0], "polygon", shares)
    assert_drawn(study.regions[0][1], "box", [corner, (1, 1)])


def test_the_limit_undo_redo_and_removal(new_page, study):
    person = Annotator(new_page(), study.link)
    boxes = [person.draw("box", [(x, 0.1), (x + 0.1, 0.9)]) for x in (0.1, 0.25, 0.4, 0.55, 0.7)]
    expect(person.page.locator("#hint")).to_contain_text("4 of 4 regions. Remove one")
    press(person.page, "Remove region 1")
    person.page.keyboard.press("Control+z")
    person.page.keyboard.press("Control+z")
    expect(person.page.locator("#hint")).to_contain_text("3 of 4")
    press(person.page, "Redo")
    press(person.page, "Remove region 2")
    person.save()
    saved(person.page)
    for region, kept in zip(study.regions[0], (0, 2, 3), strict=True):
        assert_drawn(region, "box", boxes[kept])


def test_unfinished_work_survives_a_reload_and_an_open_polygon_is_saved(new_page, study):
    person = Annotator(new_page(), study.link)
    shares = person.draw("polygon", TRIANGLE, close=False)
    person.page.reload()
    person.start()
    person.save()
    saved(person.page)
    assert_drawn(study.regions[0][0], "polygon", shares)


def test_a_double_click_does_not_answer_the_next_scene(new_page, study):
    page = new_page()
    page.clock.install()
    person = Annotator(page, study.link)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    person.save("Nothing stands out")
    person.wait_for_scene()
    press(page, "Nothing stands out")
    saved(page)
    assert study.regions == [[]]


def test_answers_given_offline_outlive_the_page_and_arrive_later(new_page, study):
    person = Annotator(new_page(), study.link)
    context = person.page.context
    context.route("**/markings/", lambda route: route.abort())
    person.draw("box", TRIANGLE[:2])
    person.save()
    person.wait_for_scene()
    person.save("Nothing stands out")
    expect(person.page.locator("#saving")).to_have_text("Offline: 2 to send")
    expect(person.page.get_by_role("heading", name="Saving your answers")).to_be_visible()
    person.page.close()
    assert study.regions == []
    context.unroute("**/markings/")
    later = context.new_page()
    later.goto(study.link)
    expect(later.get_by_role("heading", name="Thank you")).to_be_visible()
    assert [len(regions) for regions in study.regions] == [1, 0]


def test_neither_a_portal_nor_a_lost_receipt_loses_or_doubles_an_answer(new_page, study):
    person = Annotator(new_page(), study.link)
    mishaps = [
        lambda route: route.fulfill(status=200, body="<h1>Welcome to our Wi-Fi</h1>"),
        lambda route: route.fulfill(status=502),
        lambda route: route.fetch() and route.abort(),
        lambda route: route.continue_(),
    ]
    person.page.route("**/markings/", lambda route: mishaps.pop(0)(route))
    person.save("Nothing stands out")
    saved(person.page)
    assert (study.regions, mishaps) == ([[]], [])


def test_a_refused_answer_is_explained_and_asked_for_again(new_page, study):
    person = Annotator(new_page(), study.link)
    refusal = {"status": 400, "json": {"detail": "there are too many regions"}}
    person.page.route("**/markings/", lambda route: route.fulfill(**refusal), times=1)
    person.save("Nothing stands out")
    expect(person.page.get_by_role("alert")).to_contain_text("There are too many regions")
    for _ in range(2):
        person.wait_for_scene()
        person.save("Nothing stands out")
    expect(person.page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert len(study.regions) == 2


def test_a_viewer_can_change_their_mind_stop_and_carry_on(new_page, server, project):
    (run,) = server.api(f"projects/{project}/runs/", {"methods": ["ft"]})
    server.wait_for_jobs(project)
    study = Study(server, project, "rating", run_ids=[run["id"]], viewers=1)
    server.wait_for_jobs(project)
    page = new_page(**PHONE)
    Viewer(page, study.link)
    expect(page.get_by_role("button", name="Save and go on")).to_be_disabled()
    for word in ("Poor", "Good"):
        page.get_by_label(word).tap()
    press(page, "Save and go on")
    saved(page)
    Viewer(page, study.link).rate(lambda _: 1)
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    votes = server.api(f"rating-studies/{study.id}/votes/")
    assert [vote["score"] for vote in votes] == [4, 1]
    assert len({vote["stimulus"] for vote in votes}) == 2
