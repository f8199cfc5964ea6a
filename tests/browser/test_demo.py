"""A newcomer's first minute, and then a look at every page of the filled demo."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.signing_in import sign_in
from tests.support.browser import Annotator, Viewer, faults_of, press
from tests.support.server import Server, wait_for

IN_PROJECT = [
    "",
    "scenes/",
    "studies/",
    "runs/",
    "curves/",
    "gallery/",
    "choices/",
    "viewers/",
    "publish/",
    "papers/",
    "scene-types/",
    "settings/",
]
OTHERS = ["", "methods/", "account/", "scenes/1/", "runs/1/", "marking-studies/1/", "nowhere/"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A site that cannot have any network's weights, so its demo goes on without them."""
    folder = tmp_path_factory.mktemp("site")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder), "SALIENCY_WEIGHTS_DIR": ""}
    with Server(folder / "data", **offline) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


def test_a_newcomer_sees_a_filled_dashboard_then_marks_and_rates(new_page, server):
    page = new_page()
    sign_in(page, server.link)
    press(page, "Open the demo")
    for metric in ("auc", "mos"):
        expect(page.locator(f"[data-run=rc] [data-metric={metric}] .value")).to_be_visible()
    expect(page.get_by_role("heading", name="Ranking")).to_contain_text("Simulated answers")
    server.wait_for_jobs(1)
    page.reload()
    expect(page.locator("#ranking [data-metric=mos] .value")).to_have_count(10)
    ended = [job["message"] for job in server.api("projects/1/jobs/") if job["state"] == "done"]
    assert any(message.startswith("volumetric is left out: the weights") for message in ended)
    marking, rating = (
        page.get_by_role("link", name=f"Try {task}").get_attribute("href")
        for task in ("marking", "rating")
    )
    annotator = Annotator(page, marking)
    annotator.draw("box", [(0.3, 0.3), (0.7, 0.8)])
    annotator.save()
    annotator.is_saved()
    viewer = Viewer(page, rating)
    for _ in range(14):  # the pointing, ten summaries, and any checks among them
        viewer.answer(lambda _: 4)
        viewer.wait_for_item()
    viewer.is_saved()
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_text("by 13 viewers")).to_be_visible()
    assert len(server.api("marking-studies/1/markings/")) == 8 * 12 + 1


@pytest.mark.long
@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
def test_every_page_fits_the_screen_and_passes_the_accessibility_rules(
    new_page, server, width, theme
):
    server.api("demo/", {})
    wait_for(lambda: server.api("projects/1/leaderboard/")["rows"])
    server.api("projects/1/papers/meena-table-6/", {})
    wait_for(lambda: any(told["runs"] for told in server.api("projects/1/leaderboard/")["types"]))
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=theme)
    sign_in(page, server.new_link())
    pages = [f"/projects/1/{name}" for name in IN_PROJECT] + [f"/{name}" for name in OTHERS]
    faults = {}
    for url in [*pages, "/rating-studies/2/"]:
        page.goto(url)
        faults[url] = faults_of(page)
    assert {url: found for url, found in faults.items() if found} == {}


@pytest.mark.long
def test_a_researcher_sorts_reads_curves_and_makes_a_figure(researcher, server):
    server.api("demo/", {})
    wait_for(lambda: len(server.api("projects/1/leaderboard/")["rows"]) == 10)
    page = researcher
    page.goto("/projects/1/")
    expect(page.locator("#ceiling")).to_contain_text("Simulated annotators")
    expect(page.locator("#ranking thead a")).to_have_count(6)
    hidden_widths = "parts => parts.map(part => part.scrollWidth - part.clientWidth)"
    assert not any(page.locator(".report-item .scrolls").evaluate_all(hidden_widths))
    page.locator("#ranking").get_by_role("link", name="MAE").click()
    expect(page.locator("#pairs")).to_contain_text("Paired differences in MAE")
    errors = page.locator("#ranking [data-metric=mae] .value").all_inner_texts()
    assert errors == sorted(errors)
    colour = page.locator("[data-run=rc] .swatch path").get_attribute("stroke")

    page.get_by_role("link", name="Curves").click()
    expect(page.locator("#by-scene-type")).to_contain_text("MAE by scene type")
    lines = page.locator(".chart .mark-line path")
    expect(lines).to_have_count(4 * 10)
    rc = page.locator(f"#roc .mark-line path[stroke='{colour}'][stroke-dasharray='1,0']")
    expect(rc).to_have_attribute("aria-label", re.compile("run: rc"))
    page.locator("#roc .chart").hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("True positive rate")
    page.locator("#f-curve").get_by_label("rc", exact=True).uncheck()
    expect(lines).to_have_count(4 * 9)
    expect(rc).to_have_count(0)
    with page.expect_download() as download:
        page.locator("#roc").get_by_role("link", name="PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")

    page.get_by_role("link", name="Explorer").click()
    page.wait_for_url("**/gallery/*")
    with page.expect_navigation():
        page.get_by_label("Compared with").select_option("centre-prior")
    expect(page.locator("[data-scene]").first).to_contain_text("Gap")
    for row in page.locator("[data-scene]").all()[:2]:
        row.get_by_role("checkbox").check()
    with page.expect_navigation():
        page.locator("[name=order]").select_option("name")
    expect(page.locator("[name=scenes]:is(:checked, [type=hidden])")).to_have_count(2)
    press(page, "Make a figure of the ticked scenes")
    expect(page.locator("#comparison")).to_contain_text("The scenes that you chose")
    figure = page.locator("#comparison img")
    figure.scroll_into_view_if_needed()
    assert (
        figure.evaluate("img => img.decode().then(() => img.naturalWidth / img.naturalHeight)") > 5
    )


@pytest.mark.long
def test_a_stranger_reads_a_public_snapshot(researcher, new_page, server):
    server.api("demo/", {})
    wait_for(lambda: len(server.api("projects/1/leaderboard/")["rows"]) == 10)
    researcher.goto("/projects/1/publish/")
    expect(researcher.locator("#downloads")).to_contain_text("by the number of annotators")
    researcher.get_by_label("Name").fill("As submitted")
    # A snapshot is refused until the slow scores are there or are done without.
    for box in researcher.get_by_label("Without the scores that are still on their way").all():
        box.check()
    press(researcher, "Take a snapshot")
    researcher.once("dialog", lambda asked: asked.accept())
    press(researcher, "Make it public")
    stranger = new_page(viewport={"width": 360, "height": 800})
    stranger.goto(researcher.locator(".banner [data-copy]").get_attribute("data-copy"))
    expect(stranger.locator("#roc .mark-line path")).to_have_count(10)
    expect(stranger.locator("#protocol")).to_contain_text("Simulated annotators")
    assert faults_of(stranger) == faults_of(researcher) == []
