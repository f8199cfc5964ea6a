"""The Try page, from a dropped picture to its deletion."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import faults_of, press
from tests.support.rooms import ROOMS, read_picture

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, type, bytes] of files) {
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name, {type}));
    }
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.mark.long
def test_someone_errs_then_summarises_a_room_and_compares_methods(researcher, server, tmp_path):
    page, picture, depth = researcher, ROOMS / "rgb" / "bedroom-1.jpg", tmp_path / "far.png"
    page.get_by_role("link", name="Try", exact=True).click()
    page.locator("[name=picture]").set_input_files(ROOMS / "scenes.csv")
    press(page, "Summarise")
    expect(page.get_by_role("heading", name="This file cannot be used")).to_be_visible()
    page.get_by_role("link", name="Try another picture").click()
    assert faults_of(page) == []

    # In TUM's units, the room would be far too large for millimetres.
    Image.fromarray(read_picture(ROOMS / "depth" / "bedroom-1.png") * np.uint16(5)).save(depth)
    files = [(depth, "image/png"), (picture, "image/jpeg")]
    page.evaluate(DROP, [[path.name, kind, list(path.read_bytes())] for path, kind in files])
    page.get_by_role("button", name="Summarise").dblclick()
    page.get_by_label("Depth units per metre").fill("5000")
    press(page, "Go on")
    expect(page.locator("#scene-type")).to_contain_text("bedroom")
    bed = page.locator("#boxes tbody tr").first
    expect(bed).to_contain_text("1. bed")
    assert 1.8 < float(bed.locator("[data-cell=sides]").inner_text().split()[0]) < 2.4
    expect(page.locator("#outlines text").first).to_have_text("1. bed")
    expect(page.locator("#space .stage [role=status]")).to_be_hidden()
    expect(page.locator("#space-title")).to_contain_text("Camera assumed")

    another = page.get_by_label("Another method")
    another.select_option(another.locator("[value*=centre-prior]").get_attribute("value"))
    press(page, "Add")
    press(page, "Show centre-prior")
    expect(page.locator("#summary-title")).to_have_text("Summary by centre-prior")
    expect(page.locator("#summary .stage img[src*=centre-prior-summary]")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 800})
    assert faults_of(page) == []

    address = page.url
    press(page, "Delete now")
    expect(page.locator(".rows a")).to_have_text(["scenes.csv"])
    page.goto(address)
    expect(page.get_by_text("There is no such picture")).to_be_visible()
    assert server.api("projects/") == []
