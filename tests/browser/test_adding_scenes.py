import numpy as np
import pytest
from playwright.sync_api import expect

from tests.pipeline.scene_files import object_mask, photo, scene, write
from tests.support.browser import faults_of
from tests.support.rooms import zipped


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, server, picker, source):
    project = server.api("projects/", {"name": source.name})
    page.goto(project["page"] + "scenes/")
    press(page, "Add scenes")
    page.get_by_label(picker).set_input_files(source)
    return project["id"]


def test_what_a_zip_leaves_open_is_answered_in_its_preview(researcher, server, tmp_path):
    page, depth = researcher, object_mask() * np.uint8(200)
    files = scene("DES_1") | scene("DUT_1") | scene("DUT_büro #2") | {"gt/DUT_1.png": b""}
    files |= {"depth/DES_1.png": 255 - depth, "depth/DUT_büro #2.png": depth}
    (tmp_path / "set.zip").write_bytes(zipped(write(tmp_path / "set", files)))
    project = choose(page, server, "A ZIP", tmp_path / "set.zip")
    assert faults_of(page) == []
    press(page, "Upload and preview")
    des, dut = (page.get_by_role("group", name=f"Depth of {name}") for name in ("DES", "DUT"))
    expect(des).to_contain_text("depth/DES_1.png: 8-bit depth does not tell which way it runs")
    expect(page.locator("#import")).to_have_count(0)
    assert faults_of(page) == []
    des.get_by_label("Near is").select_option("dark")
    dut.get_by_label("Near is").select_option("bright")
    page.get_by_label("Leave these out").check()
    press(page, "Check again")

    button = page.get_by_role("button", name="Import 2 scenes")
    expect(button).to_be_enabled()
    expect(page.get_by_alt_text("Mask of DES_1")).to_have_js_property("naturalWidth", 64)
    page.set_viewport_size({"width": 375, "height": 700})
    assert faults_of(page) == []
    assert server.api(f"projects/{project}/scenes/") == []
    des.get_by_label("Near is").select_option("bright")
    expect(button).to_be_disabled()
    page.reload()
    button.click()
    expect(page.locator(".tile")).to_contain_text(["DES_1", "DUT_büro #2"])
    scenes = server.api(f"projects/{project}/scenes/")
    assert [each["depth_settings"]["near"] for each in scenes] == ["dark", "bright"]


@pytest.mark.long
def test_a_second_upload_asks_about_edits_and_offers_the_unit(researcher, server, tmp_path):
    page, files = researcher, scene("a") | {"scenes.csv": "name,group\na,room 1", "notes.txt": ""}
    (tmp_path / "set.zip").write_bytes(zipped(write(tmp_path / "set", files)))
    project = choose(page, server, "A ZIP", tmp_path / "set.zip")
    press(page, "Upload and preview")
    press(page, "Import 1 scene")
    page.locator(".tile").click()
    page.locator("[data-open=edit-scene]").click()
    page.get_by_label("Group", exact=True).fill("hall")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.goto(server.api(f"projects/{project}/")["page"] + "scenes/")
    press(page, "Add scenes")
    page.get_by_label("A ZIP").set_input_files(tmp_path / "set.zip")
    press(page, "Upload and preview")
    expect(page.locator("#changes")).to_contain_text("Your edit is kept")
    expect(page.get_by_role("group", name="Depth")).to_contain_text("assumed millimetres")
    assert faults_of(page) == []
    page.get_by_label("Depth units per metre").fill("4000")
    page.get_by_label("Replace them with what the files give").check()
    press(page, "Check again")
    expect(page.locator("#changes")).to_contain_text("Your edit is replaced")
    press(page, "Import 1 scene")
    page.get_by_text("Scenes: 1 updated.").wait_for()
    [stored] = server.api(f"projects/{project}/scenes/")
    assert (stored["group"], stored["median_depth_m"]) == ("room 1", 0.75)


@pytest.mark.parametrize("count", [40, pytest.param(1500, marks=pytest.mark.long)])
def test_a_folder_arrives_whole_with_progress_through_a_lost_request(
    researcher, server, tmp_path, count
):
    page, folder, said = researcher, tmp_path / "many", []
    for number in range(count):
        write(folder, scene(f"{number:04d}") | {f"rgb/{number:04d}.png": np.roll(photo(), number)})
    project = choose(page, server, "Or a folder", folder)
    page.route("**/files/", lambda route: route.abort(), times=1)
    page.expose_function("tell", said.append)
    page.locator("dialog [role=status]").evaluate(
        "p => new MutationObserver(() => tell(p.textContent)).observe(p, {childList: true})"
    )
    page.set_default_timeout(120_000 + 500 * count)
    press(page, "Upload and preview")
    press(page, f"Import {count} scenes")
    page.get_by_text(f"Scenes: {count} added.").wait_for()
    assert any(line.startswith(f"Sent 100 of {3 * count:,} files") for line in said)
    assert len(server.api(f"projects/{project}/scenes/")) == count
    assert server.api(f"projects/{project}/uploads/") == []
