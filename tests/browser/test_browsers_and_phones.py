"""The three tasks in real Firefox and WebKit, on small screens, and in older browsers."""

import subprocess
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.support import webdrivers
from tests.support.browser import SETTLING_MS, Annotator, Participant, Study, faults_of, press
from tests.support.rooms import HEIGHT, NAMES, ROOMS, WIDTH, read_picture, write_rooms
from tests.support.server import wait_for

ENTER = "\ue007"
PHONES = [(320, 500), (360, 560), (375, 553), (740, 304)]
OLDEST = "safari15.4,ios15.4,chrome105,firefox121"
# esbuild rewrites these in Konva, although what Konva does with them is far older.
HARMLESS = ("function-or-class-property-access", "regexp-unicode-property-escapes")


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:1]), "Room")


@pytest.fixture(scope="module")
def runs(server, project):
    made = server.api(f"projects/{project}/runs/", {"methods": ["centre-prior"]})
    server.wait_for_jobs(project)
    return [run["id"] for run in made]


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def window(request, tmp_path_factory):
    with getattr(webdrivers, request.param)(tmp_path_factory.mktemp(request.param)) as opened:
        yield opened


def start(window, link=None):
    if link:
        window.open(link)
    window.click("#start")
    window.box("#work[data-item]")
    time.sleep(SETTLING_MS / 1000)


def placing(window, selector):
    """Returns the function from the picture's pixels to the screen's, and the screen's per one."""
    left, top, width, height = window.box(selector)
    scale = min(width / WIDTH, height / HEIGHT)
    middle = np.array([left + width / 2, top + height / 2])
    return lambda x, y: middle + scale * np.array([x - WIDTH / 2, y - HEIGHT / 2]), scale


def test_an_annotator_joins_and_draws(window, server, project):
    study = Study(server, project, open_places=2)
    window.open(study.open_link)
    window.click("form button")
    start(window)
    at, _ = placing(window, "#frame")

    def painted():
        shown = window.screenshot()
        x, y = at(80, 10).astype(int)
        return [shown] if np.abs(shown[y, x] - wall).max() < 15 else None

    wall = read_picture(ROOMS / "rgb" / f"{NAMES[0]}.jpg")[40, 320].astype(int)
    (bare,) = wait_for(painted, 30)
    corners = [(20, 20), (70, 25), (40, 70)]
    for corner in [*corners, corners[0]]:
        window.mouse(at(*corner), "down", "up")
    window.type("b")
    window.mouse(at(90, 40), "down", at(120, 80), at(150, 110), "up")
    window.click("[data-do=eraser]")
    window.mouse(at(120, 75), "down", "up")
    spots = [(40, 35), (100, 100), (120, 75), (20, 100)]
    columns, rows = np.array([at(*spot) for spot in spots], int).T
    marked = [True, True, False, False]

    def tinted():
        return (window.screenshot() != bare)[rows, columns].any(axis=1).tolist()

    wait_for(lambda: tinted() == marked, 30)
    window.click("[data-do=save]")
    window.box("[data-screen=finished]")
    ((polygon, box),) = study.regions
    np.testing.assert_allclose(polygon["points"], corners, atol=0.3)
    np.testing.assert_allclose(box["points"], [(90, 40), (150, 110)], atol=0.3)
    assert [study.masks[0][y, x] for x, y in spots] == marked


def test_a_researcher_signs_in_and_opens_a_project(window, server, project):
    window.open(server.new_link())
    window.click("form button")
    window.click(f"a[href^='/projects/{project}/']")
    window.box(".tabs")


def test_a_viewer_points_enlarges_and_scores(window, server, project, runs):
    study = Study(server, project, "rating", run_ids=runs, has_checks=False, viewers=1)
    start(window, study.link)
    at, _ = placing(window, "#marks")
    window.mouse(at(30, 90), "down", "up")
    window.click("#point button.primary")
    window.click("#summary")
    _, _, fitted, _ = window.box("#enlarged img")
    window.click("[data-zoom='+']")
    assert window.box("#enlarged img")[2] == pytest.approx(1.5 * fitted, abs=1)
    window.click("#enlarged .primary")
    window.type(f"4{ENTER}")
    window.box("[data-screen=finished]")
    np.testing.assert_allclose(study.answers("pointings")[0]["points"], [(30, 90)], atol=0.4)
    assert [vote["score"] for vote in study.answers("votes")] == [4]


def test_a_pointer_scene_is_sharp_only_in_the_window(window, server, project):
    study = Study(server, project, "pointer", viewers=1, viewing_seconds=60)
    start(window, study.link)
    at, scale = placing(window, "#picture")
    window.click("#cross")
    places = np.array([at(30, 90), at(120, 40)])

    def is_sharp_only_there():
        """The screen may lag, so this is tried until it holds."""
        shown = []
        for place in places:
            window.mouse(place)
            time.sleep(0.3)
            shown.append(window.screenshot().astype(int))
        changed = np.argwhere(np.abs(shown[0] - shown[1]).max(axis=2) > 2)[:, ::-1]
        distances = np.linalg.norm(changed[:, None] - places, axis=2) / scale / WIDTH
        return set(distances.argmin(axis=1)) == {0, 1} and 0.06 < distances.min(1).max() < 0.085

    wait_for(is_sharp_only_there, 40)
    window.evaluate("dispatchEvent(new Event('pagehide'))")  # instead of waiting out the minute
    (viewing,) = wait_for(lambda: study.answers("viewings"))
    np.testing.assert_allclose(viewing["path"][-1][1:], (120, 40), atol=0.4)


def test_a_pointer_scene_ends_by_itself(window, server, project):
    study = Study(server, project, "pointer", viewers=1, viewing_seconds=0.5)
    start(window, study.link)
    window.click("#cross")
    window.box("[data-screen=finished]")
    assert [viewing["device"] for viewing in study.answers("viewings")] == ["mouse"]


def shown_widths(page, picture, *controls):
    """Returns a 4:3 picture's width on each phone. The controls must be on the screen too."""
    widths = []
    for width, height in PHONES:
        page.set_viewport_size({"width": width, "height": height})
        for part in (picture, *controls):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        box = page.locator(picture).bounding_box()
        widths.append(min(box["width"], box["height"] * 4 / 3))
    return np.array(widths)


def test_the_picture_comes_first_on_a_phone_and_help_opens_at_its_top(new_page, server, project):
    study = Study(server, project, shows_depth=True)
    person = Annotator(page := new_page(has_touch=True), study.link)
    for left in (0.1, 0.3, 0.5, 0.7):
        person.draw("box", [(left, 0.1), (left + 0.1, 0.9)])
    widths = shown_widths(page, "#frame", "[data-do=save]", "[data-do=help]", "[data-do=adjust]")
    assert (widths >= [280, 340, 360, 340]).all()
    for _ in range(2):
        press(page, "Help")
        expect(page.locator("#help-title")).to_be_in_viewport()
        page.locator("#help dd").last.scroll_into_view_if_needed()
        press(page, "Back to the picture")


def test_a_summary_can_be_enlarged_on_a_phone(new_page, server, project, runs):
    study = Study(server, project, "rating", run_ids=runs, has_checks=False, asks_pointing=False)
    Participant(page := new_page(has_touch=True), study.link)
    assert (shown_widths(page, "#summary", "#scene", "#vote .primary") >= 210).all()
    page.set_viewport_size({"width": 320, "height": 500})
    page.keyboard.press("2")
    page.get_by_role("button", name="Enlarge the summary").press("Enter")
    expect(page.locator("#enlarged img")).to_have_css("width", "320px")
    press(page, "Zoom in")
    press(page, "Scene")
    expect(page.locator("#enlarged img[alt='The scene']")).to_have_css("width", "480px")
    assert faults_of(page) == []
    page.get_by_role("button", name="Close").press("Enter")
    expect(page.locator("[name=score][value='2']")).to_be_checked()
    assert study.answers("votes") == []


@pytest.mark.parametrize(
    "lack", ["delete window.BroadcastChannel", "CSS.supports = (asked) => !asked.includes('mask')"]
)
def test_a_browser_that_lacks_something_is_told_before_it_takes_scenes(
    browser, server, project, lack
):
    study = Study(server, project, "pointer", open_places=2)
    link = server.api(f"studies/{study.id}/participants/", {"count": 1})[0]["link"]
    with browser.new_page() as page:
        page.add_init_script(lack)
        for url in (study.open_link, link):
            page.goto(url)
            expect(page.get_by_role("heading")).to_have_text(["This browser cannot run the study"])
            expect(page.get_by_role("button")).to_have_count(0)


def test_a_failing_site_is_not_called_offline_and_ios_15_carries_on(new_page, server, project):
    study, page = Study(server, project), new_page()
    page.add_init_script("delete AbortSignal.timeout")
    person = Annotator(page, study.link)
    page.route("**/markings/", lambda route: route.fulfill(status=500, body="Server error"))
    person.draw("box", [(0.2, 0.2), (0.8, 0.8)])
    person.save()
    expect(page.locator("#saving")).to_have_text("Site error: 1 to send")
    expect(page.get_by_text("The site has a problem").locator("visible=true")).to_be_visible()
    page.unroute("**/markings/")
    person.sees("Thank you")
    assert len(study.regions) == 1


@pytest.mark.parametrize(
    "source",
    [
        *(f"js/{task}/page.js" for task in ("marking", "rating", "pointer")),
        "js/forms.js",
        "vendor/konva/konva.min.js",
        *(f"css/{sheet}.css" for sheet in ("tokens", "base", "components", "task")),
    ],
)
def test_participants_files_need_no_rewriting_for_the_oldest_browsers(source):
    """By esbuild's tables of what each browser understands."""

    def built(target):
        command = [ROOT / "node_modules/.bin/esbuild", ROOT / "static" / source, "--bundle"]
        options = ["--external:*.woff2", f"--target={target}"]
        options += [f"--supported:{feature}=true" for feature in HARMLESS]
        return subprocess.run([*command, *options], capture_output=True, check=True).stdout

    assert built(OLDEST).splitlines() == built("esnext").splitlines()
