"""Researchers' forms under stale pages, double clicks and live refreshes."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.rooms import NAMES, write_rooms, zipped


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("forms") / "rooms", NAMES[:2])


@pytest.fixture(scope="module")
def project(server, rooms):
    return server.add_project(rooms, "Forms")


def new_study(server, project, **fields):
    study = server.api(f"projects/{project}/marking-studies/", {"name": "Study"} | fields)
    return f"marking-studies/{study['id']}/"


def send(server, project, folder, purpose):
    upload = server.api(f"projects/{project}/uploads/", {"name": "Sent", "purpose": purpose})["id"]
    server.send_zip(upload, zipped(folder))
    return f"uploads/{upload}/"


def test_a_stale_form_saves_only_what_its_user_changed(researcher, server, project):
    study = new_study(server, project, min_votes=3, scenes_per_person=1, farewell="\nBye\r\nnow")
    scene = f"scenes/{server.api(f'projects/{project}/scenes/')[0]['id']}/"
    theirs = {"min_votes": 2, "consensus": "staple", "shows_depth": True, "farewell": "Thanks"}
    for page, address, label, typed, ours, meanwhile in (
        (study, study, "Name", "Renamed", {"name": "Renamed"}, theirs),
        (scene, scene, "Split", "test", {"split": "test"}, {"group": "Hall", "tags": ["dim"]}),
        (
            f"projects/{project}/settings/",
            f"projects/{project}/",
            "Description",
            "Ours",
            {"description": "Ours"},
            {"name": "Theirs"},
        ),
    ):
        researcher.goto(f"/{page}")
        if page == address:
            press(researcher, "Edit")
        before = server.api(address, meanwhile, "PATCH")
        researcher.get_by_label(label).filter(visible=True).fill(typed)
        with researcher.expect_navigation():
            press(researcher, "Save")
        assert server.api(address) == before | ours

    researcher.goto(f"/{study}")
    press(researcher, "Edit")
    researcher.get_by_text("Open link and crowds").click()
    researcher.locator("[name=scenes_per_person]").fill("")
    researcher.locator("[name=has_practice]").evaluate("box => box.click()")
    with researcher.expect_navigation():
        press(researcher, "Save")
    saved = server.api(study)
    assert (saved["scenes_per_person"], saved["has_practice"]) == (None, False)


def test_a_double_click_makes_one_however_slow(researcher, server, project):
    researcher.goto(f"/projects/{project}/settings/")
    invite = researcher.get_by_role("button", name="Make an invitation")
    invite.evaluate(
        """async (button) => {
          button.click();
          while (!document.querySelector("[data-show]").textContent) await new Promise(requestAnimationFrame);
          button.click();
        }"""  # noqa: E501
    )
    expect(invite).to_be_enabled()
    assert len(server.api(f"projects/{project}/invitations/")) == 1

    study = new_study(server, project, open_places=5)
    researcher.goto(f"/{study}")
    researcher.get_by_role("button", name="Add a private link").dblclick(delay=100)
    expect(researcher.locator(".people tbody tr")).to_have_count(1)

    # "No content" leaves the browser on this page, as a next page does while it is on its way.
    researcher.goto("/")
    researcher.route("**/projects/*/", lambda route: route.fulfill(status=204))
    press(researcher, "New project")
    researcher.get_by_label("Name").fill("Once")
    with researcher.expect_response(lambda answer: answer.status == 204):
        press(researcher, "Create project")
    sent = []
    researcher.on("request", lambda request: sent.append(request.method))
    press(researcher, "Create project")
    researcher.evaluate("fetch('/healthz')")
    assert "POST" not in sent
    assert [found["name"] for found in server.api("projects/")].count("Once") == 1
    assert len(server.api(f"studies/{study.split('/')[1]}/participants/")) == 1


def test_a_live_refresh_keeps_what_was_typed_and_goes_on_after_an_error(
    researcher, server, project, rooms
):
    server.api(f"{send(server, project, rooms / 'gt', 'maps')}pairing/", {})
    researcher.goto(f"/projects/{project}/runs/")
    name = researcher.get_by_label("Name of the method")
    name.fill(" ")
    name.press("Enter")
    expect(researcher.get_by_role("alert")).to_contain_text("blank")
    name.fill("Ors")
    name.press("Home")
    name.press("ArrowRight")
    other = send(server, project, rooms / "gt", "maps")
    expect(researcher.get_by_role("heading", name="Maps in Sent")).to_have_count(2)
    researcher.keyboard.type("u")
    researcher.get_by_role("heading", name="Runs", exact=True).click()
    server.api(other, method="DELETE")
    expect(researcher.get_by_role("heading", name="Maps in Sent")).to_have_count(1)
    expect(name).to_have_value("Ours")
    expect(researcher.get_by_role("alert")).to_contain_text("blank")
    press(researcher, "Accept")
    expect(researcher.get_by_role("heading", name="Ours")).to_be_visible()


def test_deleting_counts_what_is_there_by_then(researcher, server, rooms, tmp_path):
    project = server.add_project(rooms, "Doomed")
    researcher.goto(f"/projects/{project}/settings/")
    shutil.copytree(rooms / "gt", tmp_path / "answers" / "ann")
    upload = send(server, project, tmp_path / "answers", "answers")
    for step in ("answers/", "answers/accept/"):
        server.api(upload + step, {})
        server.wait_for_jobs(project)
    asked = []
    researcher.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    with researcher.expect_event("dialog"):
        press(researcher, "Delete this project")
    assert "1 study, 1 participant and 2 answers" in asked[0]
    assert server.api(f"projects/{project}/marking-studies/")
    researcher.once("dialog", lambda dialog: dialog.accept())
    with researcher.expect_navigation():
        press(researcher, "Delete this project")
    assert project not in [found["id"] for found in server.api("projects/")]
