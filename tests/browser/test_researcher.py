import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import Annotator, press, task_links
from tests.support.rooms import NAMES, write_rooms


@pytest.fixture
def project(server, researcher, tmp_path, request):
    return server.add_project(write_rooms(tmp_path / "rooms", NAMES[::3]), request.node.name)


def test_a_form_shows_why_it_was_refused_and_keeps_what_was_typed(researcher, project):
    researcher.goto(f"/projects/{project}/studies/")
    press(researcher, "New marking study")
    researcher.get_by_label("Votes that make").fill("9")
    press(researcher, "Create study")
    expect(researcher.get_by_role("alert")).to_contain_text("9 of 8 annotators can never agree")
    researcher.get_by_label("Annotators per scene").fill("10")
    press(researcher, "Create study")
    expect(researcher.get_by_text("when 9 of the first 10")).to_be_visible()
    researcher.once("dialog", lambda asked: asked.accept("Colour-blind"))
    researcher.get_by_role("button", name="Exclude").first.click()
    expect(researcher.get_by_text("Excluded: Colour-blind")).to_be_visible()


@pytest.mark.long
def test_a_model_is_trained_from_the_page_and_shows_its_card_and_stages(researcher, project):
    researcher.goto(f"/projects/{project}/scenes/")
    for name in NAMES[::3][:3]:
        researcher.get_by_label(f"Tick {name}").check()
    researcher.get_by_role("link", name="New run").click()
    press(researcher, "Train on this project")
    researcher.locator("#train [value=fusion-rc]").check()
    researcher.get_by_label("Scheme").select_option("Fixed split")
    researcher.get_by_label("Seed", exact=True).fill("7")
    press(researcher, "Train and run")
    researcher.get_by_role("link", name="fusion-rc (fixed split, seed 7)").click()
    expect(researcher.get_by_text("3 left out: used in training")).to_be_visible()
    expect(researcher.locator("#card-1")).to_contain_text(", ".join(NAMES[::3][:3]))
    expect(researcher.get_by_text("1 map", exact=True)).to_be_visible()
    researcher.get_by_role("link", name=NAMES[9]).click()
    press(researcher, "Show stages")
    expect(researcher.locator("[id^=stages] img").first).to_be_visible()


def test_a_network_without_weights_offers_its_training_and_says_how_long(researcher, project):
    researcher.goto(f"/projects/{project}/runs/")
    press(researcher, "Run methods")
    press(researcher, "Train bianet")
    estimate = researcher.locator("#train [role=status]")
    expect(estimate).to_contain_text("training 4 models with frozen backbones takes roughly")
    researcher.get_by_label("Maximum epochs").fill("1000")
    researcher.locator("[name='training/backbones']").select_option("Trained")
    expect(estimate).to_contain_text(
        re.compile(r"trained backbones takes roughly \S+ (hours|days)")
    )
    # A change of mind takes the networks' settings out of the request.
    researcher.locator("#train [value=bianet]").uncheck()
    expect(estimate).to_be_hidden()
    expect(researcher.get_by_label("Maximum epochs")).to_be_disabled()


def test_uploaded_maps_are_paired_accepted_and_compared(researcher, project, server, tmp_path):
    (tmp_path / "maps").mkdir()
    for name in NAMES[::3][:3]:
        shutil.copy(
            tmp_path / "rooms" / "gt" / f"{name}.png", tmp_path / "maps" / f"{name}_sal.png"
        )
    server.api(f"projects/{project}/runs/", {"methods": ["ft"]})
    researcher.goto(f"/projects/{project}/runs/")
    press(researcher, "Upload maps")
    researcher.get_by_label("Or a folder").set_input_files(tmp_path / "maps")
    press(researcher, "Upload and pair")
    expect(researcher.get_by_text("3 of 4 scenes")).to_be_visible()
    researcher.get_by_label("Name of the method").fill("Oracle")
    press(researcher, "Accept")
    expect(researcher.get_by_text("1 scene without a map")).to_be_visible()
    server.wait_for_jobs(project)
    researcher.get_by_role("link", name="Dashboard").click()
    expect(researcher.locator("[data-run=Oracle] [data-metric=mae] .value")).to_have_text("0.000")
    expect(researcher.locator("th[aria-sort]")).to_contain_text("n = 3")
    researcher.get_by_text("Compare only some runs").click()
    researcher.get_by_label("ft", exact=True).check()
    press(researcher, "Compare")
    expect(researcher.locator("th[aria-sort]")).to_contain_text("n = 4")


@pytest.mark.long
def test_a_wrong_checkpoint_is_refused_on_the_methods_page(researcher, tmp_path):
    (tmp_path / "Model_50_gen.pth").write_text("<html>Quota exceeded</html>")
    researcher.goto("/methods/")
    card = researcher.locator("#mirv")
    card.get_by_label("Checkpoint file").set_input_files(tmp_path / "Model_50_gen.pth")
    card.get_by_role("button", name="Add").click()
    expect(card.get_by_role("alert")).to_contain_text("Model_50_gen.pth: the file is a web page")
    expect(card).to_contain_text("Needs weights")


def test_a_token_is_made_on_the_account_page_and_signing_out_works(researcher, new_page):
    researcher.goto("/account/")
    researcher.get_by_label("What will use it").fill("Notebook")
    press(researcher, "Make a token")
    secret = researcher.locator("[data-show]:visible").inner_text()
    answer = new_page().request.get(
        "/api/v1/methods/", headers={"Authorization": f"Bearer {secret}"}
    )
    assert "depth3d" in [method["name"] for method in answer.json()]
    researcher.once("dialog", lambda asked: asked.accept())
    press(researcher, "Sign out")
    expect(researcher.get_by_role("heading", name="Sign in with a link")).to_be_visible()


def test_a_study_is_written_previewed_opened_and_locked(researcher, project, new_page, server):
    researcher.goto(f"/projects/{project}/studies/")
    press(researcher, "New marking study")
    researcher.get_by_text("What participants read").first.click()
    researcher.get_by_label("Instructions").first.fill("Mark the <b>furniture</b>.")
    researcher.get_by_label("Begin with a practice").first.uncheck()
    press(researcher, "Create study")
    expect(researcher.get_by_text("This is a draft")).to_be_visible()
    study = researcher.url
    previewer = Annotator(
        researcher, researcher.get_by_role("link", name="Preview", exact=True).get_attribute("href")
    )
    for left in reversed(range(4)):
        previewer.save("Nothing stands out")
        if left:
            previewer.wait_for_item()
    expect(researcher.get_by_text("That was the preview")).to_be_visible()
    markings = f"marking-studies/{study.split('/')[-2]}/markings/"
    assert server.api(markings) == []

    researcher.goto(study)
    page = new_page()
    page.goto(task_links(researcher)[0])
    expect(page.locator(".written").first).to_have_text("Mark the <b>furniture</b>.")
    person = Annotator(page, page.url)
    person.save("Nothing stands out")
    person.is_saved()
    expect(researcher.locator(".people tbody tr").first).to_contain_text("1 of 4")
    researcher.reload()
    press(researcher, "Edit")
    expect(researcher.get_by_label("Question")).to_be_disabled()
    researcher.get_by_label("Name").filter(visible=True).fill("Renamed")
    press(researcher, "Save")
    expect(researcher.get_by_role("heading", name="Renamed Open")).to_be_visible()
    researcher.once("dialog", lambda asked: asked.accept())
    researcher.get_by_role("button", name="Erase").first.click()
    expect(researcher.locator(".people tbody tr")).to_have_count(7)
    assert server.api(markings) == []


def test_an_invited_reader_makes_an_account_and_can_only_look(researcher, project, new_page):
    researcher.goto(f"/projects/{project}/settings/")
    researcher.get_by_label("Invite as").select_option("reader")
    press(researcher, "Make an invitation")
    guest = new_page()
    guest.goto(researcher.locator("[data-show]:visible").inner_text())
    guest.get_by_label("Choose a name").fill("colleague")
    press(guest, "Join")
    guest.get_by_role("link", name="Runs").click()
    expect(guest.get_by_text("No runs yet")).to_be_visible()
    expect(guest.get_by_role("button", name="Run methods")).to_have_count(0)
