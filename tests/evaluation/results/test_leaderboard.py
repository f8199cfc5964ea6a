import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.client import finish_jobs
from tests.support.definitions import mean_figures
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture, write_rooms


def maps_of(project, run):
    found = project.api.get(f"runs/{run}/maps")
    return {m["name"]: read_picture(project.api.get(m["picture"])) for m in found if m["picture"]}


def assert_scores(shown, pairs):
    for key, expected in mean_figures(pairs).items():
        assert shown[key]["value"] == pytest.approx(expected, abs=1e-9), key
        assert shown[key]["n"] == len(pairs)


def rectangle(left, top, right, bottom):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[top:bottom, left:right] = True
    return mask


def test_scores_against_imported_masks_follow_the_definitions(project):
    runs = dict(zip(("ft", "nearness"), project.run("ft", "nearness"), strict=True))
    board = project.board()
    for name, run in runs.items():
        masks = {n: read_picture(project.folder / "gt" / f"{n}.png") > 0 for n in NAMES[:3]}
        assert_scores(
            board["by_name"][name], [(m, masks[n]) for n, m in maps_of(project, run).items()]
        )
        auc = board["by_name"][name]["auc"]
        assert auc["low"] < auc["value"] < auc["high"]


@pytest.mark.parametrize(("key", "is_falling"), [("f_adaptive", True), ("mae", False)])
def test_the_best_run_comes_first(project, key, is_falling):
    project.run("ft", "lc", "nearness", "centre-prior")
    values = [row["figures"][key]["value"] for row in project.board(sort=key)["rows"]]
    assert values == sorted(values, reverse=is_falling)


def test_provisional_scenes_show_alone_and_never_mix_with_complete_ones(project):
    (run,) = project.run("ft")
    maps, scenes = maps_of(project, run), project.scenes
    study, people = project.study("marking", annotators=3)
    for person in people[:2]:
        person.mark(scenes[NAMES[0]], box(10, 10, 60, 60))
        person.mark(scenes[NAMES[1]], box(50, 40, 120, 100))
    first = (maps[NAMES[0]], rectangle(10, 10, 60, 60))
    second = (maps[NAMES[1]], rectangle(50, 40, 120, 100))
    pilot = project.board(truth=study)
    assert pilot["masks"]["is_provisional"]
    assert_scores(pilot["by_name"]["ft"], [first, second])

    people[2].mark(scenes[NAMES[0]])
    board = project.board(truth=study)
    assert not board["masks"]["is_provisional"]
    assert_scores(board["by_name"]["ft"], [first])
    assert board["masks"]["coverage"]["scenes"] == [NAMES[0]]
    assert board["masks"]["coverage"]["left_out"] == {
        "Provisional: not every annotator has answered": [NAMES[1]],
        "No ground truth": [NAMES[2]],
    }
    assert_scores(project.board(truth=study, provisional=True)["by_name"]["ft"], [second])


def test_a_new_answer_removes_the_old_score_before_the_worker_has_run(project):
    project.run("ft")
    study, people = project.study("marking", annotators=3, min_votes=1)
    people[0].mark(project.scenes[NAMES[0]], box(10, 10, 60, 60))
    before = project.board(truth=study)["by_name"]["ft"]["mae"]["value"]
    people[1].mark(project.scenes[NAMES[0]], box(60, 60, 150, 110))
    assert project.api.get(f"{project.at}/leaderboard", truth=study)["rows"][0]["figures"] == {}
    assert project.board(truth=study)["by_name"]["ft"]["mae"]["value"] != before


def test_a_scene_that_one_run_fails_is_left_out_for_all(project, tmp_path):
    project.import_folder(write_rooms(tmp_path / "flat", NAMES[3:4], parts=("rgb", "gt")))
    ft, nearness = project.run("ft", "nearness")
    job = project.api.get(f"runs/{nearness}")["job"]
    assert job["state"] == "done"
    assert job["problems"] == [f"{NAMES[3]}: this method needs depth, and the scene has none"]
    board = project.board()
    assert [scores["auc"]["n"] for scores in board["by_name"].values()] == [3, 3]
    assert "nearness failed: this method needs depth" in project.api.page(f"/{project.at}/")
    assert project.board(runs=[ft])["by_name"]["ft"]["auc"]["n"] == 4


def test_an_empty_mask_counts_for_f_but_not_for_auc(project):
    project.run("ft")
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    person.mark(project.scenes[NAMES[0]], box(10, 10, 60, 60))
    person.mark(project.scenes[NAMES[1]])
    board = project.board(truth=study)
    scores = board["by_name"]["ft"]
    assert (scores["auc"]["n"], scores["f_adaptive"]["n"]) == (1, 2)
    assert board["masks"]["empty_masks"] == 1
    curves = project.api.get(f"{project.at}/curves", truth=study)[0]["curves"]
    # The lowest threshold keeps every pixel, and recall counts as 0 without an object.
    assert (curves["tpr"][0], curves["fpr"][0], curves["recall"][0]) == (1, 1, 0.5)


def test_scenes_of_one_group_give_no_interval(make_project):
    project = make_project(manifest=[(name, "one room", "") for name in NAMES[:3]])
    project.run("ft")
    assert project.board()["by_name"]["ft"]["auc"]["low"] is None


def test_the_roc_curve_is_the_mean_of_the_scenes_rates(project):
    (run,) = project.run("centre-prior")
    curves = project.api.get(f"{project.at}/curves")[0]["curves"]
    rates = []
    for name, grey in maps_of(project, run).items():
        mask = read_picture(project.folder / "gt" / f"{name}.png") > 0
        chosen = (grey - grey.min()) / np.ptp(grey) * 255 >= 128
        rates.append([chosen[mask].mean(), chosen[~mask].mean()])
    assert [curves["tpr"][128], curves["fpr"][128]] == pytest.approx(np.mean(rates, axis=0))


def test_an_unknown_choice_is_explained(project):
    assert (
        "no ground truth" in project.api.get(f"{project.at}/leaderboard", 400, truth="77")["detail"]
    )
    assert b"unknown sort" in project.api.get(f"/{project.at}/", 400, sort="best")


@pytest.mark.slow
@pytest.mark.parametrize("page", ["", "curves/", "gallery/", "publish/", "scenes/", "runs/"])
def test_more_scenes_cost_no_more_queries(project, tmp_path, page):
    def queries():
        finish_jobs()
        project.api.page(f"/{project.at}/{page}")
        with CaptureQueriesContext(connection) as captured:
            project.api.page(f"/{project.at}/{page}")
        return len(captured)

    project.run("ft", "lc")
    few = queries()
    project.import_folder(write_rooms(tmp_path / "more", NAMES[3:]))
    assert queries() == few


@pytest.mark.slow
def test_more_rating_studies_without_votes_cost_no_more_queries(project):
    runs, counts = project.run("ft"), []
    for more in (2, 3):
        for _ in range(more):
            project.study("rating", run_ids=runs, viewers=1, has_checks=False)
        project.board()
        with CaptureQueriesContext(connection) as captured:
            project.board()
        counts.append(len(captured))
    assert counts[0] == counts[1]


def test_a_live_region_is_sent_again_only_when_it_has_changed(project):
    url = f"/{project.at}/"
    digest = project.api.page(url).split('id="dashboard" class="live" data-digest="')[1][:16]
    assert project.api.client.get(url, headers={"Live-Digest": digest}).status_code == 204
    project.run("ft")
    assert project.api.client.get(url, headers={"Live-Digest": digest}).status_code == 200
