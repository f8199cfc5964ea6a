import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, Annotator, Study, faults_of
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms
from tests.support.server import wait_for

HIDE_THE_TAB = """() => {
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
  delete document.hidden;
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:3]), "Rooms")


class Viewer:
    """On a clock that stands still, so that a busy machine changes no time."""

    def __init__(self, page, link):
        self.page = page
        page.clock.install(time=0)
        page.goto(link)
        page.clock.pause_at(3600)
        page.locator("#start").click()

    def begin(self, by="click"):
        expect(self.page.locator("#work:not([aria-busy]) #cross")).to_be_visible()
        self.rest(500)
        getattr(self.page.locator("#cross"), by)()
        expect(self.page.locator("#picture img")).to_have_count(2)
        return self.page.locator("#work").get_attribute("data-item")

    def on_screen(self, x, y):
        box = self.page.locator("#picture").bounding_box()
        return box["x"] + x / WIDTH * box["width"], box["y"] + y / HEIGHT * box["height"]

    def rest(self, milliseconds):
        self.page.clock.run_for(milliseconds)

    def sees(self, heading):
        expect(self.page.get_by_role("heading", name=heading)).to_be_visible()


def test_a_scene_is_sharp_round_the_mouse_for_its_time_and_outlives_an_outage(
    new_page, server, project
):
    study = Study(server, project, "pointer", viewers=1)
    viewer = Viewer(page := new_page(), study.link)
    viewer.begin()
    viewer.rest(400)
    page.mouse.move(*viewer.on_screen(30, 90))
    before = read_picture(page.locator("#picture").screenshot()).astype(int)
    viewer.rest(1600)
    page.mouse.move(*viewer.on_screen(120, 40))
    after = read_picture(page.locator("#picture").screenshot()).astype(int)
    changed = np.argwhere(np.abs(after - before).max(axis=2) > 2) * WIDTH / after.shape[1]
    distances = np.linalg.norm(changed[:, None] - [(90, 30), (40, 120)], axis=2)
    assert set(distances.argmin(axis=1)) == {0, 1}
    assert 0.06 * WIDTH < distances.min(axis=1).max() < 0.081 * WIDTH
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    viewer.rest(3999)
    expect(page.locator("#picture img")).to_have_count(2)
    viewer.rest(1)
    expect(page.locator("#picture img")).to_have_count(0)
    for _ in range(2):
        viewer.begin()
        viewer.rest(6000)
    viewer.sees("Saving your answers")
    expect(page.locator("#saving")).to_have_text("Offline: 3 to send")
    assert study.answers("viewings") == []
    page.context.set_offline(False)
    viewer.sees("Thank you")
    first, *still = study.answers("viewings")
    assert np.allclose(first["points"], [[30, 90, 400, 1600], [120, 40, 2000, 4000]], atol=0.3)
    assert (first["device"], first["seconds"], first["is_interrupted"]) == ("mouse", 6, False)
    assert [viewing["points"] for viewing in still] == [[], []]


def test_neither_a_hidden_tab_nor_a_reload_gives_a_second_look(new_page, server, project):
    study = Study(server, project, "pointer", viewers=1)
    viewer = Viewer(page := new_page(), study.link)
    seen = [viewer.begin()]
    page.evaluate(HIDE_THE_TAB)
    expect(page.get_by_text("The last scene ended when you left")).to_be_visible()
    seen.append(viewer.begin())
    page.on("dialog", lambda asked: asked.accept())
    page.reload()
    page.locator("#start").click()
    seen.append(viewer.begin())
    viewer.rest(6000)
    viewer.sees("Thank you")
    assert len(set(seen)) == 3
    assert server.api(f"studies/{study.id}/monitor/")["coverage"] == [2, 1]


def test_a_finger_moves_a_window_above_itself(new_page, server, project):
    study = Study(server, project, "pointer", viewers=1, scenes_per_person=1)
    viewer = Viewer(page := new_page(**PHONE), study.link)
    viewer.begin("tap")
    touch, (x, y) = page.context.new_cdp_session(page), viewer.on_screen(40, 115)
    for event, fingers in (("touchStart", [{"x": x, "y": y + 48}]), ("touchEnd", [])):
        viewer.rest(1000)
        touch.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": fingers})
        expect(page.locator("#picture img:visible")).to_have_count(1 + len(fingers))
    viewer.rest(4000)
    viewer.sees("Thank you")
    (viewing,) = study.answers("viewings")
    assert viewing["device"] == "touch"
    assert np.allclose(viewing["points"], [[40, 115, 1000, 1000]], atol=0.6)


def test_space_opens_the_window_and_a_finger_slides_on_from_the_cross(new_page, server, project):
    study = Study(server, project, "pointer", viewers=1, scenes_per_person=2)
    viewer = Viewer(page := new_page(**PHONE), study.link)
    expect(page.locator("#cross")).to_be_focused()
    page.mouse.move(1, 1)
    viewer.rest(500)
    page.keyboard.press("Space")
    expect(page.locator("#picture img:visible")).to_have_count(2)
    viewer.rest(6000)
    expect(page.locator("#work:not([aria-busy]) #cross")).to_be_visible()
    touch = page.context.new_cdp_session(page)
    for event, place, below in (("touchStart", (80, 60), 0), ("touchMove", (40, 100), 48)):
        viewer.rest(500)
        x, y = viewer.on_screen(*place)
        fingers = [{"x": x, "y": y + below}]
        touch.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": fingers})
        page.screenshot()  # a move is delivered with the next frame
    viewer.rest(5500)
    viewer.sees("Thank you")
    by_key, by_finger = study.answers("viewings")
    assert by_key["path"] == [[0, 80, 60]]
    assert np.allclose(by_finger["points"], [[40, 100, 500, 5500]], atol=0.6)


def test_answers_that_wait_offline_arrive_through_the_link_that_replaced_theirs(
    new_page, researcher, server, project
):
    study = Study(server, project, annotators=1, min_votes=1)
    person = Annotator(page := new_page(), study.link)
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    person.draw("box", [(0.2, 0.2), (0.8, 0.6)])
    person.save()
    researcher.goto(f"/marking-studies/{study.id}/")
    researcher.on("dialog", lambda asked: asked.accept())
    with researcher.expect_navigation():
        researcher.get_by_role("button", name="Replace").click()
    page.context.set_offline(False)
    person.sees("This link no longer works")
    expect(page.locator("#saving")).to_have_text("1 to send")
    expect(page.locator("#count")).to_be_empty()
    assert study.regions == []
    page.goto(study.link)
    assert [len(regions) for regions in wait_for(lambda: study.regions)] == [1]


@pytest.mark.long
def test_a_researcher_blurs_tags_imports_and_reads_the_figures(researcher, server, tmp_path):
    page, name = researcher, NAMES[0]
    project = server.add_project(write_rooms(tmp_path / "rooms", NAMES[:2]), "Gaze")
    page.goto(f"/projects/{project}/attention/stimuli/")
    page.get_by_label(f"Near object of {name}").select_option("centre")
    expect(page.get_by_text("Saved")).to_be_visible()
    page.get_by_role("button", name=f"Blur background of {name}").click()
    expect(page.locator("#blur-preview")).to_be_visible()
    page.get_by_label("Blur beyond").fill("3")
    expect(page.locator("#blur-preview[src*='beyond_m=3&']")).to_be_visible()
    assert faults_of(page) == []
    page.get_by_role("button", name="Add as a scene").click()
    expect(page.get_by_text("Blurred beyond 3 m")).to_be_visible()

    rows = [
        f"p{n},{name}-blur-300cm.png,{500 + 40 * n},{y},{y},200"
        for n in range(3)
        for y in (200, 700)
    ]
    (tmp_path / "eyes.csv").write_text("\n".join(["participant,scene,U,y,onset,duration", *rows]))
    page.get_by_role("link", name="Import fixations").click()
    page.get_by_label("CSV, TSV or XLSX").set_input_files(tmp_path / "eyes.csv")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("no column is called x")).to_be_visible()
    page.locator("[name='columns/x']").select_option("U")
    page.get_by_label("The picture on the tracker's screen").select_option("fit")
    page.get_by_label("Screen width").fill("1280")
    page.get_by_label("Screen height").fill("960")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator(".pointed circle")).to_have_count(6)
    assert faults_of(page) == []
    page.get_by_role("button", name="Accept").click()
    page.get_by_role("link", name="See the results").click()
    expect(page.locator(".chart svg")).to_have_count(5)
    expect(page.locator("#figure-4b")).to_contain_text("Gaze data")
    assert faults_of(page) == []
