"""Participants change earlier answers, two devices keep in step, and researchers correct too."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Annotator, Study, Viewer, faults_of, press
from tests.support.rooms import NAMES, write_rooms

BOX = [(0.2, 0.2), (0.8, 0.6)]
SMALL = {"viewport": {"width": 320, "height": 500}}


@pytest.fixture(scope="module")
def project(server, tmp_path_factory):
    return server.add_project(write_rooms(tmp_path_factory.mktemp("rooms"), NAMES[:3]), "Rooms")


def counted_regions(server, study, scene):
    """Returns how many regions are in the answer that the scene's ground truth is made from."""
    (truth,) = [t for t in server.api(f"scenes/{scene}/truths/") if t["study"] == study.id]
    (found,) = [m for m in study.answers("markings") if m["id"] in truth["marking_ids"]]
    return len(found["regions"])


def go(person, button):
    press(person.page, button)
    person.wait_for_item()


def test_an_annotator_goes_back_offline_after_a_reload_and_from_the_end(new_page, server, project):
    study = Study(server, project)
    person = Annotator(new_page(**SMALL), study.link)
    page, first = person.page, person.scene
    expect(page.get_by_role("button", name="Back", exact=True)).to_be_disabled()
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    person.save("Nothing stands out")
    person.wait_for_item()
    second = person.scene
    person.draw("box", BOX)
    go(person, "Back")
    assert person.scene == first
    person.draw("box", BOX)
    assert faults_of(page) == []
    person.save()
    person.wait_for_item()
    assert person.scene == second
    expect(page.locator("#hint")).to_contain_text("1 of 4 regions")
    expect(page.locator("#saving")).to_have_text("Offline: 2 to send")
    page.context.set_offline(False)
    person.save()
    person.wait_for_item()
    person.is_saved()
    assert counted_regions(server, study, first) == 1

    page.reload()
    person.start()
    last = person.scene
    go(person, "Back")
    go(person, "Back")
    press(page, "Remove region 1")
    page.once("dialog", lambda asked: asked.accept())
    go(person, "Forward")
    assert person.scene == second
    person.save()  # unchanged, so nothing is sent
    person.wait_for_item()
    person.save("Nothing stands out")
    person.sees("Thank you")
    assert len(study.regions) == 4

    press(page, "Change an answer")
    expect(page.locator("#earlier")).to_be_visible()
    expect(page.locator("#frame")).to_be_visible()
    person.draw("box", BOX)
    person.save()
    person.sees("Thank you")
    assert [counted_regions(server, study, scene) for scene in (first, second, last)] == [1, 1, 1]


def test_a_second_device_skips_what_was_answered_and_says_what_does_not_count(
    new_page, server, project
):
    study = Study(server, project)
    desk, phone = Annotator(new_page(), study.link), Annotator(new_page(**SMALL), study.link)
    # As two screens side by side, on which nothing tells the page that it was left.
    phone.page.route(
        "**/tasks/*/", lambda r: r.abort() if r.request.method == "GET" else r.fallback()
    )
    desk.save("Nothing stands out")
    desk.wait_for_item()
    desk.is_saved()
    phone.save("Nothing stands out")
    expect(phone.page.get_by_role("alert")).to_contain_text("Your first answer counts")
    phone.wait_for_item()
    expect(phone.page.locator("#saving")).to_have_text("")
    assert phone.scene == desk.scene

    phone.save("Nothing stands out")
    phone.wait_for_item()
    phone.is_saved()
    desk.page.evaluate("dispatchEvent(new Event('focus'))")
    desk.sees("on another device")
    go(desk, "Go on")
    assert desk.scene == phone.scene
    assert len(study.regions) == 3


def test_a_viewer_changes_the_scores_of_one_scene_only(new_page, server, project):
    runs = [run["id"] for run in server.api(f"projects/{project}/runs/", {"methods": ["ft", "sr"]})]
    server.wait_for_jobs(project)
    study = Study(server, project, "rating", run_ids=runs, has_checks=False)
    viewer = Viewer(new_page(**SMALL), study.link)
    page, back = viewer.page, viewer.page.get_by_role("button", name="Back", exact=True)
    for _ in range(3):
        viewer.answer(lambda _: 2)
        viewer.wait_for_item()
    assert viewer.item.startswith("pointings")
    go(viewer, "Back")
    go(viewer, "Back")
    expect(back).to_be_disabled()
    expect(page.get_by_role("radio", name="Poor")).to_be_checked()
    changed = viewer.item.split()[1]
    viewer.answer(lambda _: 5)
    viewer.wait_for_item()
    viewer.answer(None)
    viewer.wait_for_item()
    expect(back).to_be_disabled()
    viewer.is_saved()
    votes = [
        (v["stimulus"] == changed, v["score"], v["is_correction"]) for v in study.answers("votes")
    ]
    assert votes == [(True, 2, False), (False, 2, False), (True, 5, True)]


def test_a_researcher_voids_renames_and_replaces_while_someone_works(
    researcher, new_page, server, tmp_path
):
    page = researcher
    study = Study(server, server.add_project(write_rooms(tmp_path / "own", NAMES[:2]), "Own"))
    person = Annotator(new_page(), study.link)
    first = person.scene
    person.draw("box", BOX)
    person.save()
    person.wait_for_item()
    person.is_saved()
    page.on("dialog", lambda asked: asked.accept())
    page.goto(f"/marking-studies/{study.id}/")
    page.get_by_role("link", name="Annotator 1", exact=True).click()
    press(page, "Void")
    expect(page.get_by_text("Void: kept, not counted")).to_be_visible()
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("Pilot")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Pilot", exact=True)).to_be_visible()
    assert faults_of(page) == []

    page.goto(f"/scenes/{person.scene}/")
    press(page, "Replace the picture")
    right = write_rooms(tmp_path / "right", NAMES[3:4], ["rgb"]) / "rgb" / f"{NAMES[3]}.png"
    page.get_by_label("The right picture").set_input_files(right)
    press(page, "Replace")
    page.wait_for_url(lambda url: f"/scenes/{person.scene}/" not in url)
    new, old = int(page.url.split("/")[-2]), person.scene
    person.save("Nothing stands out")
    expect(person.page.get_by_role("alert")).to_contain_text("taken out of the study")
    person.wait_for_item()
    assert person.scene in (first, new)
    expect(person.page.locator("#count")).to_have_text("0 of 2 done")

    page.goto(f"/scenes/{old}/?truth={study.id}")
    press(page, "Bring it back")
    expect(page.get_by_role("button", name="Set aside")).to_be_visible()
