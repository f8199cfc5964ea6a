import pytest
from playwright.sync_api import expect

from tests.browser.test_adding_scenes import choose, press
from tests.pipeline.scene_files import object_mask, photo, write
from tests.support.browser import faults_of


@pytest.mark.long
def test_datasets_and_methods_are_uploaded_named_and_declared(researcher, server, tmp_path):
    page = researcher
    masks = ["gt/DES", "gt/SOD", "pred/A/DES", "pred/A/SOD", "pred/B/DES"]
    files = {f"{folder}/1.png": object_mask() for folder in masks} | {"rgb/DES/1.png": photo()}
    project = choose(page, server, "Or a folder", write(tmp_path / "benchmark", files))
    press(page, "Upload and preview")
    expect(page.locator(".facts")).to_contain_text("SOD: 1")
    page.get_by_label("Join them all in one dataset").fill("All")
    press(page, "Check again")
    expect(page.locator(".facts")).to_contain_text("All: 2")
    page.get_by_label("Name of the dataset").fill("")
    press(page, "Check again")
    expect(page.locator(".facts")).to_contain_text("SOD: 1")
    press(page, "Import 2 scenes")
    expect(page.locator(".tile")).to_have_count(2)

    page.get_by_role("link", name="Runs", exact=True).click()
    press(page, "Upload maps")
    page.get_by_label("Or a folder").set_input_files(tmp_path / "benchmark")
    press(page, "Upload and pair")
    second = page.get_by_role("group", name="B", exact=True)
    second.get_by_label("Name of the method").fill("Ours")
    second.get_by_label("Trained on").fill("DES")
    assert faults_of(page) == []
    page.get_by_role("button", name="Accept").dblclick()
    page.get_by_role("link", name="Ours").click()
    expect(page.locator(".facts")).to_contain_text("DES, as declared")
    press(page, "Edit")
    page.get_by_label("Trained on").fill("nothing")
    press(page, "Save")
    expect(page.locator(".facts")).to_contain_text("Nothing, as declared")
    runs = server.api(f"projects/{project}/runs/")
    assert [(run["label"], run["trained_on"]) for run in runs] == [("A", None), ("Ours", [])]

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("SOD", exact=True).fill("SOD-300")
    press(page, "Rename SOD")
    expect(page.get_by_role("button", name="Rename SOD-300")).to_be_visible()
    assert faults_of(page) == []
