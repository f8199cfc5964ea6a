from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.rooms import NAMES, write_rooms


def test_the_run_dialog_follows_the_question_that_is_chosen(server, researcher, tmp_path):
    project = server.add_project(write_rooms(tmp_path / "rooms", NAMES[:1]), "Rooms")
    server.api(f"projects/{project}/marking-studies/", {"name": "Furniture", "question": "defines"})
    researcher.goto(f"/projects/{project}/runs/")
    press(researcher, "Run methods")
    fusion = researcher.locator("#new-runs .method", has=researcher.locator("[value=fusion-rc]"))
    mismatch = fusion.get_by_text("The ground truth of “Furniture” answers another question")
    expect(mismatch).to_be_visible()
    fusion.get_by_role("checkbox").check()
    fusion.get_by_text("Parameters").click()
    fusion.locator("[name$=question]").select_option("defines")
    expect(mismatch).to_be_hidden()
    expect(fusion.get_by_text("Trained to answer “What defines this scene?”")).to_be_visible()
    press(researcher, "Start")
    researcher.get_by_role("link", name="fusion-rc (question=defines)").click()
    expect(researcher.get_by_text("“What defines this scene?”")).to_be_visible()
