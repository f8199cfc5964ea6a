"""Answers go in and files come out through the page alone."""

import pytest
from playwright.sync_api import expect

from tests.support.answer_files import block, save, unzipped
from tests.support.browser import faults_of
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms


def via(left):
    """A box on the first room and on a picture that is no scene, and nothing on the second room."""
    shape = {"name": "rect", "x": left, "y": 20, "width": 60, "height": 50}
    drawn = [{"shape_attributes": shape, "region_attributes": {"kind": "lamp"}}]
    regions = {NAMES[0]: drawn, NAMES[1]: [], "<i>attic": drawn}
    return {name: {"filename": f"{name}.jpg", "regions": found} for name, found in regions.items()}


@pytest.mark.long
def test_two_peoples_files_become_a_benchmark(server, researcher, tmp_path):
    project = server.add_project(write_rooms(tmp_path / "rooms", parts=["rgb", "depth"]), "Rooms")
    files = save(tmp_path / "via", {"Ann.json": via(10), "Bo.json": via(40)})
    save(files, {"Cy.json": {"only": via(None)[NAMES[0]]}})
    page = researcher
    page.goto(f"/projects/{project}/files/")
    page.get_by_role("button", name="Import answers").click()
    page.get_by_label("Files or ZIPs").set_input_files(sorted(files.iterdir()))
    assert faults_of(page) == []
    page.get_by_role("button", name="Upload and check").click()

    cause = f"Cy.json: '{NAMES[0]}.jpg': shape 1: a coordinate is no number"
    expect(page.get_by_text(cause)).to_be_visible()
    page.get_by_label("Leave out what has a problem").check()
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text(f"Left out: {cause}")).to_be_visible()
    expect(page.get_by_text("2 new answers to 1 scene")).to_be_visible()
    expect(page.get_by_role("img", name=f"What Bo marked on {NAMES[0]}")).to_be_visible()
    assert server.api(f"projects/{project}/marking-studies/") == []
    page.get_by_text("Change the study, the people or the labels").click()
    assert faults_of(page) == []
    page.get_by_label("2 pictures without shapes").select_option("nothing")
    page.get_by_label("that the project lacks: <i>attic.jpg").check()
    page.get_by_label("Name of the study").fill("Pilot ü")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 4 answers by 2 people to Pilot ü.")).to_be_visible()

    with page.expect_download() as started:
        page.get_by_role("form", name="Ground truth from Pilot ü").get_by_role("button").click()
    assert started.value.suggested_filename == "Rooms - Pilot ü - benchmark.zip"
    benchmark = unzipped(started.value.path().read_bytes())
    masks = [read_picture(benchmark[f"GT/{name}.png"]) > 0 for name in NAMES[:2]]
    assert (masks[0] == block(40, 20, 70, 70, WIDTH, HEIGHT)).all()
    assert not masks[1].any()

    outlines = page.get_by_role("form", name="Outlines of Pilot ü")
    outlines.get_by_label("Format").select_option("CVAT")
    outlines.get_by_label("People").select_option("By name (keep private)")
    with page.expect_download() as started:
        outlines.get_by_role("button").click()
    assert {"answers/Ann.xml", f"images/{NAMES[0]}.png"} < unzipped(
        started.value.path().read_bytes()
    ).keys()
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert faults_of(page) == []
