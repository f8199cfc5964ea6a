"""Import, mark, agree, run, rate and rank on real scenes, all through the pages."""

from collections import defaultdict

import numpy as np
import pytest
from playwright.sync_api import expect
from skimage.measure import grid_points_in_poly

from tests.support.browser import SETTLING_MS, Annotator, Viewer, press, task_links
from tests.support.definitions import mean_figures
from tests.support.rooms import read_picture
from tests.support.server import manage

METHODS = ["ft", "lc", "hc", "sr", "rc", "depth3d", "centre-prior", "nearness"]
TOOLS = ["polygon", "box", "freehand"]
SCENES, WIDTH, HEIGHT = 18, 640, 480


def some_outline(random, tool):
    """A convex shape, so that every rule for "inside" agrees."""
    centre, radii = random.uniform(0.35, 0.65, 2), random.uniform(0.1, 0.3, 2)
    angles = {"box": [0.125, 0.625], "polygon": [0, 0.3, 0.55, 0.8]}.get(tool, np.arange(7) / 7)
    turns = 2 * np.pi * np.array(angles)
    return centre + radii * np.column_stack([np.cos(turns), np.sin(turns)])


def pixels_inside(tool, shares):
    points = (np.array(shares) * [WIDTH, HEIGHT]).round(2)
    if tool == "box":
        (left, top), (right, bottom) = points
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    # The nudge settles a centre that lies exactly on an edge as the site does.
    return grid_points_in_poly((HEIGHT, WIDTH), points[:, ::-1] - 0.5 - 1e-6)


def mark_everything(annotators):
    """Each scene's count of votes, from where the pointers were."""
    random = np.random.default_rng(1)
    votes = defaultdict(lambda: np.zeros((HEIGHT, WIDTH), int))
    for annotator in annotators:
        annotator.save("Nothing stands out")
        press(annotator.page, "Go on")
    for round_ in range(SCENES):
        for number, annotator in enumerate(annotators):
            annotator.wait_for_item()
            marked = np.zeros((HEIGHT, WIDTH), bool)
            for tool in (TOOLS * 2)[number % 3 :][: 1 + (number + round_) % 2]:
                marked |= pixels_inside(tool, annotator.draw(tool, some_outline(random, tool)))
            if number == round_ % 8:
                annotator.draw("box", [(0.02, 0.02), (0.98, 0.3)])
                press(annotator.page, "Undo")
            votes[annotator.scene] += marked
        annotators[-1].page.wait_for_timeout(SETTLING_MS)
        for annotator in annotators:
            annotator.save(settled=True)
    return votes


def rate_everything(viewers, method_of):
    random, scores = np.random.default_rng(2), defaultdict(list)

    def opinion(stimulus):
        """The practice and the hidden checks get a 1, which must not reach any figure."""
        if stimulus not in method_of:
            return 1
        liking = 1 + METHODS.index(method_of[stimulus]) / 2
        return int(np.clip(round(random.normal(liking, 1)), 1, 5))

    for viewer in viewers:
        given = viewer.answer_all(opinion)
        for stimulus, method in method_of.items():
            scores[method].append(given[stimulus])
    return scores


def assert_dashboard(page, expected, exact):
    for method, figures in expected.items():
        for key, value in figures.items():
            cell = page.locator(f"tr[data-run='{method}'] td[data-metric={key}] .value")
            expect(cell).to_have_text(f"{exact[method][key]['value']:.{2 if key == 'mos' else 3}f}")
            assert exact[method][key]["value"] == pytest.approx(value, abs=1e-5), (method, key)


@pytest.mark.long
def test_the_dashboard_shows_what_an_independent_calculation_gives(
    real_data, researcher, new_page, server, tmp_path
):
    page, folder = researcher, real_data / "nyu-masks"
    press(page, "New project")
    page.get_by_label("Name").fill("NYU")
    press(page, "Create project")
    page.get_by_role("link", name="Add scenes").click()
    press(page, "Add scenes")
    page.get_by_label("Or a folder").set_input_files(folder)
    press(page, "Upload and preview")
    press(page, f"Import {SCENES} scenes")
    expect(page.locator(".tile")).to_have_count(SCENES)

    page.get_by_role("link", name="Runs").click()
    press(page, "Run methods")
    for method in METHODS:
        page.locator(f"#new-runs [value='{method}']").check()
    press(page, "Start")
    expect(page.locator("tr[data-run]")).to_have_count(len(METHODS))

    page.get_by_role("link", name="Studies").click()
    press(page, "New marking study")
    press(page, "Create study")
    annotators = [Annotator(new_page(), link) for link in task_links(page)]
    assert len(annotators) == 8
    # Left open, so that the answers must reach it by themselves.
    dashboard = page.context.new_page()
    dashboard.goto("/projects/1/?truth=1")
    votes = mark_everything(annotators)

    server.wait_for_jobs(1)
    page.get_by_role("link", name="Studies").click()
    press(page, "New rating study")
    for method in METHODS:
        page.get_by_label(method, exact=True).check()
    page.get_by_role("spinbutton", name="Viewers per scene").fill("3")
    press(page, "Create study")
    expect(page.get_by_text("As viewers see them")).to_be_visible()
    viewers = [Viewer(new_page(), link) for link in task_links(page)]
    stimuli = server.api("rating-studies/2/stimuli/")
    method_of = {s["id"]: s["condition"] for s in stimuli if s["role"] == "summary"}
    scores = rate_everything(viewers, method_of)
    for person in annotators + viewers:
        person.sees("Thank you")
    server.wait_for_jobs(1)

    names = {scene["id"]: scene["name"] for scene in server.api("projects/1/scenes/")}
    by_vote, by_import = {}, {}
    for method in METHODS:
        assert (
            manage(tmp_path, "predict", method, folder, "--out", tmp_path / method).returncode == 0
        )
        maps = {pk: read_picture(tmp_path / method / f"{name}.png") for pk, name in names.items()}
        published = {
            pk: read_picture(folder / "gt" / f"{name}.png") > 0 for pk, name in names.items()
        }
        by_vote[method] = mean_figures([(maps[pk], votes[pk] >= 2) for pk in names])
        by_vote[method]["mos"] = np.mean(scores[method])
        by_import[method] = mean_figures([(maps[pk], published[pk]) for pk in names])

    def exact(truth):
        rows = server.api(f"projects/1/leaderboard/?truth={truth}")["rows"]
        return {row["name"]: row["figures"] for row in rows}

    assert_dashboard(dashboard, by_vote, exact(1))
    order = [row.get_attribute("data-run") for row in dashboard.locator("tr[data-run]").all()]
    assert order == sorted(METHODS, key=lambda method: -by_vote[method]["f_adaptive"])
    dashboard.locator("select[name=truth]").select_option("Imported masks")
    assert_dashboard(dashboard, by_import, exact("imported"))
    dashboard.get_by_role("link", name="Curves").click()
    expect(dashboard.locator(".chart .mark-line path")).to_have_count(4 * len(METHODS))
