"""A newcomer's first minute, and then a look at every page of the filled demo."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.people import Annotator, Viewer, press

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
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
    expect(page.locator("#saving")).to_have_text("Saved")
    Viewer(page, rating).rate(lambda _: 4)
    expect(page.locator("#saving")).to_have_text("Saved")
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_text("by 13 viewers")).to_be_visible()
    assert len(server.api("marking-studies/1/markings/")) == 8 * 12 + 1


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
def test_every_page_fits_the_screen_and_passes_the_accessibility_rules(
    new_page, server, width, theme
):
    server.api("demo/", {})
    server.wait_for_jobs(1)
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=theme)
    page.goto(server.new_link())
    tasks = [server.api(f"studies/{study}/participants/")[-1]["link"] for study in (1, 2)]
    pages = [f"/projects/1/{name}" for name in IN_PROJECT] + [f"/{name}" for name in OTHERS]
    faults = {}
    for url in [*pages, "/rating-studies/2/", *tasks]:
        page.goto(url)
        if url in tasks:
            page.locator("#start").click()
            expect(page.locator("#work:not([inert])")).to_be_visible()
        page.evaluate(AXE.read_text())
        broken = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        found = [(rule["id"], rule["nodes"][0]["html"][:120]) for rule in broken]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("wider than the screen")
        faults |= {url: found} if found else {}
    assert faults == {}
