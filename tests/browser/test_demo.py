"""A newcomer's first minute, and then a look at every page of the filled demo."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import faults_of
from tests.support.people import Annotator, Viewer, press
from tests.support.server import wait_for

IN_PROJECT = [
    "",
    "scenes/",
    "studies/",
    "runs/",
    "gallery/",
    "papers/",
    "scene-types/",
    "settings/",
]
OTHERS = ["", "methods/", "account/", "scenes/1/", "runs/1/", "marking-studies/1/", "nowhere/"]


def test_a_newcomer_sees_a_filled_dashboard_then_marks_and_rates(new_page, server):
    page = new_page()
    page.goto(server.link)
    press(page, "Open the demo")
    for metric in ("auc", "mos"):
        expect(page.locator(f"[data-run=rc] [data-metric={metric}] .value")).to_be_visible()
    expect(page.get_by_role("heading", name="Ranking")).to_contain_text("Simulated answers")
    marking, rating = (
        page.get_by_role("link", name=f"Try {task}").get_attribute("href")
        for task in ("marking", "rating")
    )
    annotator = Annotator(page, marking)
    annotator.draw("box", [(0.3, 0.3), (0.7, 0.8)])
    annotator.save()
    annotator.is_saved()
    viewer = Viewer(page, rating)
    for _ in range(8):  # the pointing, four summaries, and any checks among them
        viewer.answer(lambda _: 4)
        viewer.wait_for_item()
    viewer.is_saved()
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_text("by 13 viewers")).to_be_visible()
    assert len(server.api("marking-studies/1/markings/")) == 8 * 12 + 1


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
def test_every_page_fits_the_screen_and_passes_the_accessibility_rules(
    new_page, server, width, theme
):
    server.api("demo/", {})
    wait_for(lambda: any(told["runs"] for told in server.api("projects/1/leaderboard/")["types"]))
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=theme)
    page.goto(server.new_link())
    pages = [f"/projects/1/{name}" for name in IN_PROJECT] + [f"/{name}" for name in OTHERS]
    faults = {}
    for url in [*pages, "/rating-studies/2/"]:
        page.goto(url)
        faults[url] = faults_of(page)
    assert {url: found for url, found in faults.items() if found} == {}
