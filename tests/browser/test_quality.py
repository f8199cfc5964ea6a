"""A crowd study with consent, a questionnaire and gold scenes, from both sides."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import Annotator, Study, faults_of, press
from tests.support.rooms import HEIGHT, NAMES, WIDTH, write_rooms

MIDDLE, CORNER = [(0.25, 0.25), (0.75, 0.75)], [(0.05, 0.05), (0.2, 0.2)]
SMALL_PHONE = {"viewport": {"width": 320, "height": 500}}


class Recruit(Annotator):
    """Comes from Prolific, and stops at the consent text."""

    def __init__(self, page, study, number):
        self.page, self.item = page, None
        page.goto(f"{study.open_link}?PROLIFIC_PID=p{number}&STUDY_ID=s&SESSION_ID=x{number}")

    def agree_and_answer(self):
        self.page.get_by_label("I have read this").check()
        press(self.page, "Take part")
        press(self.page, "Start")
        self.sees("A few questions about you")
        self.page.get_by_label("25–34").check()
        self.page.get_by_label("Prefer not to say").last.check()

    def mark(self, corners):
        self.wait_for_item()
        self.draw("box", corners)
        self.save()


@pytest.mark.slow
def test_a_crowd_is_asked_tested_and_paid(server, researcher, new_page, tmp_path):
    rooms = write_rooms(tmp_path, NAMES[:3])
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[30:90, 40:120] = 255
    for file in (rooms / "gt").iterdir():
        Image.fromarray(mask).save(file)
    asking = {"consent": "We store your outlines.", "asks_age": True, "asks_vision": True}
    paying = {"open_places": 9, "completion_code": "PAID", "screen_out_code": "SHORT"}
    project = server.add_project(rooms, "Rooms")
    study = Study(server, project, annotators=1, min_votes=1, **asking, **paying)
    researcher.goto(f"/marking-studies/{study.id}/")
    for count, role in enumerate(("qualification", "hidden"), 1):
        press(researcher, "Add gold scenes")
        dialog = researcher.locator("#add-gold")
        dialog.get_by_label("Use them").select_option(role)
        dialog.get_by_label("Random sample of").fill("1")
        press(researcher, "Add")
        expect(researcher.get_by_role("button", name="Remove")).to_have_count(count)

    lazy = Recruit(new_page(**SMALL_PHONE), study, 1)
    lazy.page.get_by_role("link", name="I do not agree").click()
    expect(lazy.page.get_by_text("Cancel participation")).to_be_visible()
    assert study.people == []
    lazy.page.get_by_role("link", name="I have changed my mind").click()
    lazy.agree_and_answer()
    assert faults_of(lazy.page) == []
    press(lazy.page, "Go on")
    lazy.mark(CORNER)
    expect(lazy.page.get_by_text("What you marked differs")).to_be_visible()
    for width, height in (740, 304), (375, 553), (320, 500):
        lazy.page.set_viewport_size({"width": width, "height": height})
        for part in lazy.page.locator("#feedback :is(canvas, button)").all():
            expect(part).to_be_in_viewport(ratio=1)
    assert faults_of(lazy.page) == []
    press(lazy.page, "Go on")
    expect(lazy.page.locator("#code")).to_have_text("SHORT")

    careful = Recruit(new_page(), study, 2)
    careful.agree_and_answer()
    press(careful.page, "Go on")
    careful.mark(MIDDLE)
    expect(careful.page.get_by_text("You marked much of what was expected")).to_be_visible()
    press(careful.page, "Go on")
    careful.mark(MIDDLE)
    careful.mark(MIDDLE)
    expect(careful.page.locator("#code")).to_have_text("PAID")
    assert [(person["prolific_id"], person["withheld"]) for person in study.people] == [
        ("p1", "screened-out"),
        ("p2", ""),
    ]
    assert study.people[1]["demographics"] == {"Age": "25–34", "Vision": "prefer not to say"}

    invited = new_page(**SMALL_PHONE)
    invited.goto(server.api(f"studies/{study.id}/participants/", {})[0]["link"])
    press(invited, "I do not agree")
    expect(invited.get_by_role("heading", name="You are not taking part")).to_be_visible()

    researcher.context.grant_permissions(["clipboard-read", "clipboard-write"])
    researcher.reload()
    expect(researcher.get_by_role("row", name="Annotator 3")).to_contain_text("declined")
    press(researcher, "Copy the 1 Prolific ID to approve")
    assert researcher.evaluate("navigator.clipboard.readText()") == "p2"
    press(researcher, "Approve")
    expect(researcher.get_by_role("row", name="Annotator 1")).to_contain_text("Approved")
