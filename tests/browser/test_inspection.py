"""The page of one scene: its overlay and its point cloud, judged by their pixels."""

import base64
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.signing_in import sign_in
from tests.support.browser import PHONE, faults_of
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms

pytestmark = pytest.mark.long

HIT, FALSE_ALARM, MISS = (0, 114, 178, 255), (213, 94, 0, 255), (240, 228, 66, 255)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:2])


@pytest.fixture(scope="module")
def site(server, folder):
    project = server.add_project(folder, "Rooms")
    runs = server.api(f"projects/{project}/runs/", {"methods": ["ft", "centre-prior"]})
    server.wait_for_jobs(project)
    scene = server.api(f"projects/{project}/scenes/")[0]
    return {"project": project, "page": scene["page"]} | {run["label"]: run["id"] for run in runs}


@pytest.fixture(scope="module")
def signed_in(browser, server):
    with browser.new_context() as context:
        sign_in(context.new_page(), server.new_link())
        return context.storage_state()


@pytest.fixture
def visit(new_page, signed_in, site):
    def visit(query="", script="", **options):
        page = new_page(storage_state=signed_in, **options)
        page.add_init_script(script)
        page.goto(site["page"] + query)
        expect(page.locator("#errors canvas")).to_be_visible()
        return page

    return visit


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def query_of(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def cloud(page):
    """As seen, at the scene's size, less a rim of 4 pixels that holds the rounded corners."""
    expect(page.locator("#space [role=status]")).to_be_hidden()
    page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    picture = read_picture(page.locator("#space canvas").screenshot())[..., :3]
    return np.array(Image.fromarray(picture).resize((WIDTH, HEIGHT), Image.Resampling.BOX), int)[
        4:-4, 4:-4
    ]


def saliency(page, server, run):
    grey = (
        read_picture(page.request.get(server.api(f"runs/{run}/maps/")[0]["picture"]).body()) / 255
    )
    return (grey - grey.min()) / (grey.max() - grey.min())


def assert_shows(page, kept, mask):
    precision, recall = (kept & mask).sum() / kept.sum(), (kept & mask).sum() / mask.sum()
    figures = precision, recall, 1.3 * precision * recall / (0.3 * precision + recall)
    expect(page.locator("[data-score]")).to_have_text([f"{figure:.3f}" for figure in figures])
    drawn = page.locator("#errors canvas").evaluate("canvas => canvas.toDataURL()")
    expected = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    expected[kept], expected[mask], expected[kept & mask] = FALSE_ALARM, MISS, HIT
    assert np.array_equal(read_picture(base64.b64decode(drawn.split(",")[1])), expected)


def test_the_overlay_follows_the_slider_and_the_run_and_the_address_keeps_both(
    visit, server, site, folder
):
    page, mask = visit(), read_picture(folder / "gt" / f"{NAMES[0]}.png") > 0
    first, second = (saliency(page, server, site[run]) for run in ("ft", "centre-prior"))
    assert_shows(page, first >= 2 * first.mean(), mask)
    expect(page.get_by_role("button", name="Adaptive")).to_have_attribute("aria-pressed", "true")

    page.get_by_label("Threshold").fill("60")
    page.get_by_label("Threshold").press("ArrowRight")
    assert_shows(page, 255 * first >= 61, mask)
    press(page, "Inspect centre-prior")
    assert_shows(page, 255 * second >= 61, mask)
    assert query_of(page) == {"run": str(site["centre-prior"]), "threshold": "61"}

    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Previous").click()
    assert_shows(page, 255 * second >= 61, mask)
    press(page, "Best F")
    best = server.api(f"runs/{site['centre-prior']}/maps/")[0]["scores"]["f_max"]
    expect(page.locator("[data-score=f]")).to_have_text(f"{best:.3f}")
    press(page, "Adaptive")
    assert_shows(page, second >= 2 * second.mean(), mask)
    assert "threshold" not in query_of(page)

    page.get_by_label("Metric profile").select_option("ji")
    expect(page.locator(".map-scores").first.locator("dt")).to_have_count(5)
    assert query_of(page) == {"run": str(site["centre-prior"]), "profile": "ji"}


def test_from_the_camera_the_cloud_is_the_photograph_or_the_map(visit, server, site, folder):
    page = visit(f"?run={site['centre-prior']}")
    cloud(page)
    press(page, "From the camera")
    has_depth = read_picture(folder / "depth" / f"{NAMES[0]}.png")[4:-4, 4:-4] > 0
    p = saliency(page, server, site["centre-prior"])[4:-4, 4:-4]
    yellowness = cloud(page)[..., 1] - cloud(page)[..., 2]
    assert np.corrcoef(yellowness[has_depth], p[has_depth])[0, 1] > 0.9

    press(page, "Photograph")
    photograph = read_picture(folder / "rgb" / f"{NAMES[0]}.png")[4:-4, 4:-4]
    assert np.abs(cloud(page) - photograph)[has_depth].mean() < 4

    press(page, "Errors")
    page.get_by_label("Threshold").fill("0")
    mask = read_picture(folder / "gt" / f"{NAMES[0]}.png")[4:-4, 4:-4] > 0
    red, _, blue = cloud(page).transpose(2, 0, 1)
    assert np.mean(((blue > red) == mask)[has_depth]) > 0.97


def test_a_box_stands_around_its_object_and_the_view_outlasts_a_refresh(visit, server, site):
    page = visit(f"?run={site['centre-prior']}&threshold=99")
    cloud(page)
    press(page, "From the camera")
    bare = cloud(page)
    press(page, "Find objects")
    expect(page.locator("#scene-type")).to_contain_text("bedroom")
    press(page, "Hide all")
    assert np.array_equal(cloud(page), bare)
    page.get_by_label("1. bed", exact=True).check()
    expect(page.locator("#outlines text")).to_have_text(["1. bed"])
    rows, columns = np.nonzero(np.abs(cloud(page) - bare).max(axis=2) > 20)
    scene = site["page"].split("/")[-2]
    box = server.api(f"runs/{site['centre-prior']}/scenes/{scene}/boxes/")["boxes"][0]
    signs = np.array(np.meshgrid(*[(-0.5, 0.5)] * 3)).reshape(3, -1).T
    x, y, z = (box["centre"] + (signs * box["sides"]) @ box["axes"]).T
    focal = 525 / 4
    for drawn, along, side in ((columns, x, WIDTH), (rows, y, HEIGHT)):
        corners = np.clip(focal * along / z + (side - 1) / 2 - 4, 0, side - 9)
        assert [drawn.min(), drawn.max()] == pytest.approx([corners.min(), corners.max()], abs=2)

    page.locator("#space canvas").press("ArrowLeft")
    page.mouse.move(0, 0)
    turned = cloud(page)
    server.api(f"projects/{site['project']}/runs/", {"methods": ["nearness"]})
    expect(page.get_by_role("button", name="Inspect nearness")).to_be_visible()
    expect(page.get_by_label("Run").locator("option")).to_have_count(3)
    expect(page.get_by_label("Threshold")).to_have_value("99")
    assert np.array_equal(cloud(page), turned)
    assert faults_of(page) == []


def test_the_cloud_turns_by_keyboard_and_mouse_and_leaves_the_wheel_until_clicked(visit):
    page = visit()
    canvas, start = page.locator("#space canvas"), cloud(page)
    canvas.hover()
    page.mouse.wheel(0, 60)
    expect(page.locator(".masthead")).not_to_be_in_viewport(ratio=1)
    page.evaluate("scrollTo(0, 0)")
    assert np.array_equal(cloud(page), start)

    def drag():
        canvas.drag_to(canvas, target_position={"x": 150, "y": 150})

    keys = "ArrowRight", "ArrowUp", "Shift+ArrowLeft", "+", "-"
    for move in (
        *(lambda k=k: canvas.press(k) for k in keys),
        drag,
        lambda: page.mouse.wheel(0, 200),
    ):
        move()
        assert np.abs(cloud(page) - start).mean() > 1
        canvas.press("Home")
        assert np.abs(cloud(page) - start).mean() < 0.1


def test_on_a_phone_the_cloud_loads_when_reached_and_turns_by_touch(visit):
    page = visit(**PHONE | {"device_scale_factor": 1}, color_scheme="dark")
    assert not page.evaluate("performance.getEntries().some(one => one.name.includes('three'))")
    canvas = page.locator("#space canvas")
    canvas.scroll_into_view_if_needed()
    start, place = cloud(page), canvas.bounding_box()
    finger = page.context.new_cdp_session(page)
    for kind, across in (
        ("touchStart", 60),
        ("touchMove", 90),
        ("touchMove", 120),
        ("touchEnd", 0),
    ):
        points = [{"x": place["x"] + across, "y": place["y"] + 100}] * bool(across)
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert np.abs(cloud(page) - start).mean() > 1
    assert faults_of(page) == []


def test_without_webgl_a_note_says_so_and_the_rest_works(visit):
    page = visit(
        script="""const real = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
          return kind === "2d" ? real.call(this, kind) : null;
        };"""
    )
    expect(page.locator("#space [role=status]")).to_contain_text("WebGL 2 switched off")
    expect(page.get_by_role("button", name="Reset view")).to_be_hidden()
    press(page, "Edit")
    page.get_by_label("Tags").fill("cluttered, <b>low</b> light")
    page.get_by_label("Split").fill("test")
    press(page, "Save")
    expect(page.locator("h1 + p .badge")).to_have_text(["cluttered", "<b>low</b> light"])
    expect(page.locator("h1 + p")).to_contain_text("split test")
