"""Searching, ticking and editing scenes, and taking them to a pilot and then to the real study."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import faults_of, press
from tests.support.rooms import NAMES, write_rooms


@pytest.mark.long
def test_ticked_scenes_are_edited_piloted_and_the_pilot_duplicated(researcher, server, tmp_path):
    page, names = researcher, NAMES[:4]
    project = server.add_project(write_rooms(tmp_path / "rooms", names), "Filter")
    page.goto(f"/projects/{project}/scenes/")
    page.get_by_label(f"Tick {names[0]}").check()
    page.get_by_label("Search the scenes").fill(names[3].upper())
    press(page, "Search")
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_label("Tick this page").check()
    press(page, "Edit")
    expect(page.get_by_role("heading", name="Edit 2 ticked scenes")).to_be_visible()
    assert faults_of(page) == []
    page.get_by_label("Add tags").fill("pilot")
    press(page, "Save")
    expect(page.locator(".tile .tag")).to_have_text("pilot")
    tagged = server.api(f"projects/{project}/scenes/?tag=pilot")
    assert [scene["name"] for scene in tagged] == [names[0], names[3]]

    page.get_by_role("link", name="New study").click()
    press(page, "New marking study")
    expect(page.get_by_label("Also take later scenes")).to_be_disabled()
    page.get_by_label("Annotators per scene").fill("3")
    press(page, "Create study")
    expect(page.locator("#scene-list")).to_contain_text("a fixed list of 2 scenes")

    press(page, "Duplicate")
    dialog = page.get_by_role("dialog")
    dialog.locator("[name=scenes]").select_option("filter")
    dialog.locator("[name='tag[]'][value='(none)']").check()
    expect(dialog.locator(".size")).to_have_text("2 of 4 scenes (tag (none))")
    assert faults_of(page) == []
    press(page, "Create the copy")
    expect(page.locator("#scene-list")).to_contain_text("2 scenes, and also takes later scenes")
    expect(page.get_by_text("2 of the first 3 annotators")).to_be_visible()

    page.goto(f"/projects/{project}/scenes/")
    press(page, "Set aside")
    page.get_by_role("dialog").get_by_role("button", name="Set aside").click()
    expect(page.get_by_role("link", name="Set aside (2)")).to_be_visible()
    expect(page.locator("#with-scenes")).to_contain_text("With all 2 scenes")
