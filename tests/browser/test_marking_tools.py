import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests.support.browser import PHONE, Annotator, Study, press
from tests.support.rooms import HEIGHT, NAMES, ROOMS, WIDTH, read_picture, write_rooms

TRIANGLE = [(0.2, 0.2), (0.8, 0.3), (0.5, 0.9)]
WIDE = [(0.1, 0.1), (0.9, 0.9)]


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:1]), "Room")


@pytest.fixture
def study(server, project):
    return Study(server, project)


@pytest.fixture
def person(new_page, study):
    return Annotator(new_page(), study.link)


def finish(person):
    person.save()
    person.sees("Thank you")


def assert_drawn(shape, tool, shares, within=0.011):
    assert shape["tool"] == tool
    np.testing.assert_allclose(shape["points"], np.array(shares) * [WIDTH, HEIGHT], atol=within)


def at(mask, x, y):
    return mask[int(y * HEIGHT), int(x * WIDTH)]


def touch(page, phase, *fingers):
    if not hasattr(page, "fingers"):
        page.fingers = page.context.new_cdp_session(page)
    points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
    page.fingers.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": points})


def test_each_outline_tool_stores_where_the_mouse_was_even_if_the_window_changes(person, study):
    drawn = [("polygon", person.draw("polygon", TRIANGLE))]
    person.page.set_viewport_size({"width": 700, "height": 900})
    expect(person.page.locator("#canvas canvas").first).to_have_css("width", "676px")
    for tool, points in [("box", WIDE), ("ellipse", WIDE), ("freehand", TRIANGLE)]:
        drawn.append((tool, person.draw(tool, points)))
    finish(person)
    for region, (tool, shares) in zip(study.regions[0], drawn, strict=True):
        assert_drawn(region, tool, shares)


def test_a_box_from_beyond_the_edges_fills_every_pixel(person, study):
    person.draw("box", [(-0.01, 0.001), (1.2, 1.1)])
    finish(person)
    assert study.masks[0].all()


def test_strokes_that_touch_are_one_region_and_the_eraser_and_shapes_cut_holes(person, study):
    person.draw("box", [(0.1, 0.1), (0.6, 0.9)])
    person.draw("brush", [(0.55, 0.2), (0.8, 0.2)])
    person.draw("brush", [(0.9, 0.8)])
    person.draw("eraser", [(0.2, 0.2), (0.3, 0.2)])
    person.page.keyboard.press("o")
    press(person.page, "Cut a hole")
    person.draw("ellipse", [(0.2, 0.5), (0.5, 0.8)])
    expect(person.page.locator("#hint")).to_contain_text("2 of 4")
    shown = read_picture(person.page.screenshot())
    spots = [(0.15, 0.5), (0.75, 0.2), (0.9, 0.8), (0.25, 0.2), (0.35, 0.65), (0.75, 0.5)]
    for _ in range(5):
        person.page.keyboard.press("Control+z")
    expect(person.page.locator("#hint")).to_contain_text("0 of 4")
    bare = read_picture(person.page.screenshot())
    tinted = [bool((shown[y, x] != bare[y, x]).any()) for x, y in person.on_screen(spots)[0]]
    for _ in range(5):
        person.page.keyboard.press("Control+Shift+z")
    finish(person)
    assert tinted == [at(study.masks[0], *spot) for spot in spots] == [True] * 3 + [False] * 3
    assert [region["tool"] for region in study.regions[0]] == ["box", "brush"]


def test_a_stray_corner_does_not_stand_in_the_way_of_saving(person, study):
    person.draw("box", WIDE)
    person.draw("polygon", TRIANGLE[:1], close=False)
    finish(person)
    assert [region["tool"] for region in study.regions[0]] == ["box"]


def test_a_hole_in_nothing_cannot_be_saved_as_nothing_stands_out(person):
    press(person.page, "Cut a hole")
    person.draw("polygon", TRIANGLE, close=False)
    for name in ("Save and go on", "Nothing stands out"):
        expect(person.page.get_by_role("button", name=name)).to_be_disabled()


def test_no_later_gesture_loses_a_polygon_or_flattens_a_box(person, study):
    unclosed = person.draw("polygon", TRIANGLE, close=False)
    press(person.page, "Cut a hole")
    person.draw("polygon", [(0.05, 0.8), (0.15, 0.8), (0.1, 0.9)], close=False)
    press(person.page, "Box")
    expect(person.page.locator("#hint")).to_contain_text("There was no region there to cut.")
    press(person.page, "Cut a hole")
    first, _ = person.draw("box", [(0.8, 0.5), (0.95, 0.9)])
    _, last, _ = person.draw("adjust", [(0.95, 0.9), (0.95, 0.6), (0.95, 0.5)])
    finish(person)
    polygon, box = study.regions[0]
    assert_drawn(polygon, "polygon", unclosed)
    assert_drawn(box, "box", [first, last])


def test_a_small_polygon_takes_its_fourth_tap_as_a_corner(new_page, study):
    person = Annotator(new_page(**PHONE), study.link)
    spots, shares = person.on_screen([(0.5, 0.5), (0.55, 0.5), (0.55, 0.56), (0.5, 0.56)])
    for x, y in [*spots, (spots[0][0] + 3, spots[0][1] + 3)]:
        person.page.touchscreen.tap(x, y)
    expect(person.page.locator("#hint")).to_contain_text("1 of 4")
    finish(person)
    assert_drawn(study.regions[0][0], "polygon", shares)


def test_select_adds_a_part_that_adjoins_and_keeps_other_objects_apart(new_page, server, project):
    """The model's outlines are stood in for by rectangles, by the x of each click asked about."""
    spans = {(20,): (10, 40), (50,): (40, 60), (20, 50): (10, 60), (70,): (60, 80)}
    spans |= {(20, 50, 70): (30, 80), (130,): (120, 150)}

    def select(route):
        left, right = spans[tuple(round(x) for x, *_ in route.request.post_data_json["clicks"])]
        points = [[left, 40], [right, 40], [right, 80], [left, 80]]
        route.fulfill(json={"region": {"tool": "select", "points": points}})

    study, page = Study(server, project), new_page()
    page.route("**/selections/", select)
    person = Annotator(page, study.link)
    # The study does not offer the tool, which saves encoding the scene.
    page.evaluate("""document.querySelector(".tools").insertAdjacentHTML(
        "afterbegin", '<button data-do="select" data-key="s">Select</button>')""")
    person.draw("select", [(x / WIDTH, 0.5) for x in (20, 50, 70, 130)], close=False)
    finish(person)
    found = [(region["points"][0][0], region["points"][1][0]) for region in study.regions[0]]
    assert found == [(10, 60), (60, 80), (120, 150)]


def test_an_unfinished_hole_is_still_a_hole_after_a_reload(person, study):
    person.draw("box", [(0.05, 0.05), (0.95, 0.95)])
    person.page.keyboard.press("p")
    press(person.page, "Cut a hole")
    person.draw("polygon", TRIANGLE, close=False)
    person.page.reload()
    person.start()
    finish(person)
    assert [at(study.masks[0], *spot) for spot in [(0.1, 0.8), (0.5, 0.5)]] == [True, False]


def test_a_region_that_is_wholly_erased_is_gone(person):
    person.draw("box", [(0.5, 0.5), (0.515, 0.515)])
    person.draw("eraser", [(0.507, 0.507)])
    expect(person.page.get_by_role("button", name="Nothing stands out")).to_be_enabled()


def test_corners_can_be_moved_added_and_removed_and_a_region_moved(person, study):
    corners = person.draw("polygon", [(0.2, 0.2), (0.6, 0.2), (0.6, 0.6), (0.2, 0.6)])
    _, moved = person.draw("adjust", [(0.6, 0.6), (0.7, 0.7)])
    _, added = person.draw("adjust", [(0.4, 0.2), (0.4, 0.1)])
    person.page.mouse.dblclick(*person.on_screen([(0.2, 0.6)])[0][0])
    start, end = np.array(person.draw("adjust", [(0.5, 0.3), (0.6, 0.4)]))
    finish(person)
    expected = np.array([corners[0], added, corners[1], moved]) + end - start
    assert_drawn(study.regions[0][0], "polygon", expected, within=0.03)


def test_zooming_and_panning_in_the_middle_of_a_stroke_moves_nothing(person, study):
    page, mouse = person.page, person.page.mouse
    (first, second), shares = person.on_screen([(0.3, 0.3), (0.5, 0.5)])
    pixel = (shares[1][0] - shares[0][0]) / (second[0] - first[0])
    page.keyboard.press("f")
    mouse.move(*first)
    mouse.down()
    mouse.move(*second)
    for _ in range(4):  # each turn of 100 zooms by the fourth root of e, about the pointer
        mouse.wheel(0, -100)
    page.keyboard.press("ArrowRight")  # by 80 screen pixels
    mouse.move(second[0] - 200, second[1] + 90)
    mouse.up()
    finish(person)
    third = np.array(shares[1]) + np.array([-200 + 80, 90 * 4 / 3]) * pixel / np.e
    assert_drawn(study.regions[0][0], "freehand", [*shares, third])


def test_a_brush_covers_the_same_pixels_at_any_zoom_and_screen_density(new_page, study):
    for options, zooms, found in zip([{}, PHONE], [0, 3], study.people, strict=False):
        person = Annotator(new_page(**options), found["link"])
        for _ in range(zooms):
            person.page.keyboard.press("+")
        person.draw("brush", [(0.5, 0.5)])
        finish(person)
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    for mask in study.masks:
        assert (mask == (np.hypot(rows - HEIGHT / 2, columns - WIDTH / 2) <= 4)).all()


def test_fingers_tap_a_polygon_pinch_without_drawing_and_drag_a_box(new_page, study):
    person = Annotator(new_page(**PHONE), study.link)
    page = person.page
    spots, shares = person.on_screen(TRIANGLE)
    for x, y in [*spots, (spots[0][0] + 12, spots[0][1] + 12)]:
        page.touchscreen.tap(x, y)
    page.get_by_role("button", name="Box").tap()
    ((x, y), (left, _)), (centre, side) = person.on_screen([(0.5, 0.5), (0.25, 0.5)])
    touch(page, "touchStart", (x - 30, y), (x + 30, y))
    touch(page, "touchMove", (x - 60, y), (x + 60, y))
    touch(page, "touchEnd")
    touch(page, "touchStart", (x, y))
    touch(page, "touchMove", (left, y + 60))
    touch(page, "touchEnd")
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Save and go on").tap()
    person.sees("Thank you")
    polygon, box = study.regions[0]
    assert_drawn(polygon, "polygon", shares)
    assert box["points"][0] == pytest.approx(np.array(centre) * [WIDTH, HEIGHT], abs=1)
    assert box["points"][0][0] - box["points"][1][0] == pytest.approx(
        (centre[0] - side[0]) * WIDTH / 2, abs=0.1
    )


def test_a_pen_draws_while_a_palm_rests_on_the_screen(new_page, study):
    person = Annotator(new_page(has_touch=True), study.link)
    person.page.keyboard.press("f")
    (*spots, palm), (*shares, _) = person.on_screen([*TRIANGLE, (0.9, 0.9)])
    touch(person.page, "touchStart", palm)
    phases = ["mousePressed", "mouseMoved", "mouseMoved", "mouseReleased"]
    for phase, (x, y) in zip(phases, [*spots, spots[-1]], strict=True):
        pen = {"type": phase, "x": x, "y": y, "pointerType": "pen", "button": "left"}
        person.page.fingers.send(
            "Input.dispatchMouseEvent", pen | {"buttons": int(phase != "mouseReleased")}
        )
    touch(person.page, "touchEnd")
    finish(person)
    (region,) = study.regions[0]
    assert_drawn(region, "freehand", shares)


def test_the_limit_undo_redo_removal_and_the_help_sheet(person, study):
    boxes = [person.draw("box", [(x, 0.1), (x + 0.1, 0.9)]) for x in (0.1, 0.25, 0.4, 0.55, 0.7)]
    expect(person.page.locator("#hint")).to_contain_text("4 of 4 regions. Remove a region")
    press(person.page, "Remove region 1")
    person.page.keyboard.press("Control+z")
    press(person.page, "Undo")
    expect(person.page.locator("#hint")).to_contain_text("3 of 4")
    press(person.page, "Redo")
    press(person.page, "Remove region 2")
    person.page.keyboard.press("?")
    person.sees("Tools and shortcuts")
    person.page.keyboard.press("Escape")
    finish(person)
    for region, kept in zip(study.regions[0], (0, 2, 3), strict=True):
        assert_drawn(region, "box", boxes[kept])


def test_unfinished_work_survives_a_reload_and_an_open_polygon_is_saved(person, study):
    shares = person.draw("polygon", TRIANGLE, close=False)
    person.page.reload()
    person.start()
    finish(person)
    assert_drawn(study.regions[0][0], "polygon", shares)


@pytest.mark.parametrize("turn", [3, 6])
def test_outlines_on_a_phones_turned_picture_land_on_what_was_shown(
    new_page, server, tmp_path, turn
):
    upright = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    upright[:60, :40] = 255
    tag = Image.Exif()
    tag[0x0112] = turn
    (tmp_path / "rgb").mkdir()
    Image.fromarray(np.rot90(upright, {3: 2, 6: 1}[turn])).save(
        tmp_path / "rgb" / "a.jpg", exif=tag
    )
    study = Study(server, server.add_project(tmp_path, f"Turned {turn}"))
    person = Annotator(new_page(), study.link)
    ((x, y),), _ = person.on_screen([(0.1, 0.2)])
    person.page.wait_for_timeout(100)
    assert read_picture(person.page.screenshot())[y, x].min() > 240
    person.draw("box", [(0, 0), (0.25, 0.5)])
    finish(person)
    assert (study.masks[0] == upright.any(axis=2)).all()


@pytest.mark.long
def test_one_click_selects_the_bed_and_the_depth_view_is_readable(new_page, server, project):
    study = Study(server, project, allows_selection=True, shows_depth=True)
    person = Annotator(new_page(), study.link)
    ((x, y),), _ = person.on_screen([(0.5, 0.8)])
    asked = []
    person.page.on(
        "request", lambda r: "selections" in r.url and asked.append(r.post_data_json["clicks"])
    )
    press(person.page, "Depth")
    person.page.wait_for_timeout(100)
    red, green, blue = read_picture(person.page.screenshot())[y, x, :3]
    assert min(red, green) > 150 > blue  # near is yellow
    person.draw("select", [(0.5, 0.72)], close=False)
    expect(person.page.locator("#hint")).to_contain_text("1 of 4")
    # The headboard and a pillow, with no wait between them or before saving.
    person.draw("select", [(0.7, 0.44), (0.58, 0.54)], close=False)
    finish(person)
    assert max(map(len, asked)) == 3
    bed = Image.new("1", (WIDTH, HEIGHT))
    outline = json.loads((ROOMS / "objects.json").read_text())[NAMES[0]][0]["outline"]
    ImageDraw.Draw(bed).polygon([(x / 4, y / 4) for x, y in outline], 1)
    assert study.regions[0][0]["tool"] == "select"
    assert (study.masks[0] & bed).sum() / (study.masks[0] | bed).sum() > 0.5
