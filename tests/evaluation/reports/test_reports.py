"""Each question's figures, against a calculation that shares no code with the site."""

import numpy as np
import pytest
from scipy import stats

from tests.support.client import finish_jobs
from tests.support.definitions import figures, mean_figures
from tests.support.reports import cells, report_items
from tests.support.rooms import NAMES

LABELS = {"auc": "AUC", "f_adaptive": "Adaptive F", "e_adaptive": "Adaptive E", "s": "S"}


def by_scene(marked, method, key, masks=None):
    pairs = zip(marked.maps[method], marked.masks if masks is None else masks, strict=True)
    return np.array([figures(grey, mask)[key] for grey, mask in pairs])


@pytest.mark.slow
@pytest.mark.parametrize("key", ["s", "mae"])
def test_paired_tests_are_scipys_with_the_better_method_first(marked, key):
    found = report_items(marked.project, "ranking", sort=key)
    scores = {method: by_scene(marked, method, key) for method in marked.METHODS}
    rows = found["differences"]["rows"]
    assert len(rows) == 3
    for row in rows:
        than, gap, p, _, _ = row["cells"]
        differences = scores[row["label"]] - scores[than]
        assert gap["value"] == pytest.approx(differences.mean())
        assert gap["low"] < gap["value"] < gap["high"]
        assert (gap["value"] > 0) == (key == "s")
        exact = stats.permutation_test([differences], np.mean, permutation_type="samples")
        assert p == pytest.approx(exact.pvalue)
    lowest = min(rows, key=lambda row: row["cells"][2])["cells"]
    assert lowest[3] == pytest.approx(3 * lowest[2])
    assert all((row["cells"][4] == "yes") == (row["cells"][3] < 0.05) for row in rows)
    assert found["verdict"]["text"].startswith(f"{rows[0]['label']} has the best")
    by_api = marked.project.api.get(f"{marked.project.at}/differences", sort=key)
    assert sorted(pair["p"] for pair in by_api) == sorted(row["cells"][2] for row in rows)


def test_few_scenes_get_a_plain_warning_and_the_floor_is_offered(project):
    project.run("ft", "lc")
    page = project.api.page(f"/{project.at}/")
    for words in (
        "Few scenes.",
        "no difference among 2 methods can be significant",
        "Add the baseline",
    ):
        assert words in page
    project.run("centre-prior")
    assert "Add the baseline" not in project.api.page(f"/{project.at}/")
    assert all(row["seconds"]["value"] > 0 for row in project.board(sort="seconds")["rows"])


@pytest.mark.slow
def test_people_and_methods_are_scored_against_the_other_annotators(marked):
    shown = cells(report_items(marked.project, "ranking")["ceiling"])
    others = marked.drawn.sum(axis=1, keepdims=True) - marked.drawn >= 2
    places = list(np.ndindex(8, 4))
    people = mean_figures([(marked.drawn[at] * 255, others[at]) for at in places])
    method = mean_figures([(marked.maps["ft"][at[0]], others[at]) for at in places])
    for key, label in LABELS.items():
        assert shown["Annotators"][label] == pytest.approx(people[key])
        assert shown["ft"][label] == pytest.approx(method[key])
    gap = method["f_adaptive"] - people["f_adaptive"]
    assert shown["ft"]["Difference from human agreement (Adaptive F)"] == pytest.approx(gap)


@pytest.mark.slow
def test_the_ceiling_follows_an_exclusion_and_a_pilot_has_one_too(marked):
    project = marked.project
    before = report_items(project, "ranking")["ceiling"]
    project.api.patch(f"participants/{marked.people[0].id}", exclusion_reason="Careless")
    after = report_items(project, "ranking")["ceiling"]
    rest = marked.drawn[:, 1:]
    others = rest.sum(axis=1, keepdims=True) - rest >= 1  # half of the two others
    people = mean_figures([(rest[at] * 255, others[at]) for at in np.ndindex(8, 3)])
    assert cells(after)["Annotators"]["S"] == pytest.approx(people["s"])
    assert (before["caveats"], after["caveats"]) == ([], ["Provisional"])
    assert report_items(project, "choices") == {}


@pytest.mark.slow
def test_the_ranking_is_shown_for_other_votes_and_fewer_annotators(marked):
    found = report_items(marked.project, "choices", sort="s")
    votes, sizes = cells(found["by-votes"]), cells(found["by-annotators"])
    assert list(sizes["ft"]) == ["2 of 2", "2 of 3", "2 of 4"]

    def means(masks):
        return [by_scene(marked, method, "s", masks).mean() for method in marked.METHODS]

    for k in range(1, 5):
        expected = means(marked.drawn.sum(axis=1) >= k)
        assert [votes[m][f"{k} of 4"] for m in marked.METHODS] == pytest.approx(expected)
        tau = stats.kendalltau(expected, means(marked.masks)).statistic
        assert votes["Kendall's τ with the ranking"][f"{k} of 4"] == pytest.approx(tau)
    threes = [means(np.delete(marked.drawn, one, axis=1).sum(axis=1) >= 2) for one in range(4)]
    assert [sizes[m]["2 of 3"] for m in marked.METHODS] == pytest.approx(np.mean(threes, axis=0))
    assert votes["Same winner"]["2 of 4"] == "yes"


@pytest.mark.slow
def test_breakdowns_are_of_each_tags_own_scenes(marked):
    project = marked.project
    for name, tags in zip(
        marked.names, [["near"], ["near", "dim"], ["dim"], ["dim"]], strict=False
    ):
        project.api.patch(f"scenes/{marked.scenes[name]}", tags=tags)
    scores = by_scene(marked, "ft", "auc")
    shown = cells(report_items(project, "curves", sort="auc")["by-tag"])["ft"]
    assert shown == pytest.approx({"dim": scores[1:4].mean(), "near": scores[:2].mean()})
    for name in marked.names:
        project.api.patch(f"scenes/{marked.scenes[name]}", tags=["all"])
    peak = cells(report_items(project, "curves", sort="f_max")["by-tag"])["ft"]["all"]
    assert peak == pytest.approx(project.board()["by_name"]["ft"]["f_max"]["value"])


@pytest.mark.slow
def test_the_four_charts_draw_the_apis_curves(marked):
    project = marked.project
    found, curves = (
        report_items(project, "curves"),
        project.api.get(f"{project.at}/curves")[0]["curves"],
    )
    drawn = {key: chart["spec"]["data"]["values"][0] for key, chart in found.items()}
    assert drawn["roc"]["tpr"] == pytest.approx([*curves["tpr"], 0], abs=1e-4)
    for key, name in (("precision-recall", "precision"), ("f-curve", "f"), ("e-curve", "e")):
        assert drawn[key][name] == pytest.approx(curves[name], abs=1e-4)


@pytest.mark.slow
def test_each_metrics_correlation_with_mos_is_scipys(marked):
    project, random = marked.project, np.random.default_rng(1)
    study, viewers = project.study("rating", run_ids=list(marked.runs.values()), viewers=3)
    errors = np.array([by_scene(marked, method, "mae") for method in marked.METHODS]).T
    votes = np.rint(6 - 9 * errors[..., None] + random.normal(0, 1, (8, 3, 3))).clip(1, 5)
    place = {marked.scenes[name]: number for number, name in enumerate(marked.names)}
    for shown in project.api.get(f"rating-studies/{study}/stimuli"):
        if shown["role"] == "summary":
            given = votes[place[shown["scene"]], marked.METHODS.index(shown["condition"])]
            for viewer, score in zip(viewers, given, strict=True):
                viewer.vote(shown["id"], int(score))
    found, mos = report_items(project, "viewers"), votes.mean(axis=2)
    assert cells(found["correlations"])["MAE (negated)"] == pytest.approx(
        {
            "All summaries": stats.spearmanr(-errors.ravel(), mos.ravel()).statistic,
            "Within a scene": np.mean(
                [stats.spearmanr(-e, m).statistic for e, m in zip(errors, mos, strict=True)]
            ),
            "Methods' means": stats.spearmanr(-errors.mean(axis=0), mos.mean(axis=0)).statistic,
        }
    )
    counts = [(votes[:, 0] == score).sum() for score in range(1, 6)]
    of_ft = [votes[:, 0].mean(), votes[:, 0].mean() / 5, *counts]
    assert list(cells(found["mos"])["ft"].values()) == pytest.approx(of_ft)
    assert len(report_items(project, "ranking", sort="mos")["differences"]["rows"]) == 3


@pytest.mark.slow
def test_the_explorer_orders_scenes_by_a_score_or_a_gap(marked):
    project, runs = marked.project, marked.runs
    finish_jobs()

    def order(**query):
        page = project.api.page(f"/{project.at}/gallery/", **query)
        return [marked.names.index(p.split('"')[0]) for p in page.split('data-scene="')[1:]]

    errors, centre = by_scene(marked, "ft", "mae"), by_scene(marked, "centre-prior", "mae")
    assert order(sort="mae", run=runs["ft"]) == np.argsort(-errors).tolist()
    ahead = order(sort="mae", run=runs["ft"], against=runs["centre-prior"], order="best")
    assert ahead == np.argsort(errors - centre).tolist()
    mean = np.mean([by_scene(marked, method, "s") for method in marked.METHODS], axis=0)
    assert order(sort="s") == np.argsort(mean).tolist()
    project.api.patch(f"scenes/{marked.scenes[NAMES[2]]}", tags=["dim"])
    assert order(tag="dim") == [2]


def test_jis_profile_is_scored_when_it_is_asked_for(project):
    """The box's centroid ends in a half, which the two toolboxes round differently."""
    project.run("centre-prior")
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    person.mark(project.scenes[NAMES[0]], {"tool": "box", "points": [[0, 0], [82, 62]]})
    choice = {"truth": study, "profile": "ji"}
    assert "Being scored" in project.board(**choice)["masks"]["coverage"]["left_out"]
    board = project.board(**choice)
    assert board["masks"]["protocol"] == "ji-toolbox/v1"
    theirs, ours = (
        board["by_name"]["centre-prior"],
        project.board(truth=study)["by_name"]["centre-prior"],
    )
    assert set(theirs) == {"f_adaptive", "f_weighted", "e_adaptive", "s", "mae"}
    assert theirs["mae"] == ours["mae"]
    assert theirs["s"]["value"] != pytest.approx(ours["s"]["value"], abs=1e-6)
    assert report_items(project, "ranking", **choice)["ranking"]["caveats"] == ["Ji's toolbox"]
    assert (
        "Ji's Saliency Evaluation"
        in report_items(project, "protocol", **choice)["protocol"]["text"]
    )


def test_choices_lead_from_imported_masks_to_a_study(project):
    project.run("ft")
    study, _ = project.study("marking", annotators=2)
    assert f'href="?truth={study}">Use the ground truth of' in project.api.page(
        f"/{project.at}/choices/"
    )


def test_ticked_scenes_are_kept_on_other_pages_of_the_explorer(project, monkeypatch):
    monkeypatch.setattr("evaluation.dashboard.explorer.SCENES_PER_PAGE", 2)
    project.run("ft")
    first, _, last = (scene for _, scene in sorted(project.scenes.items()))
    shown = project.api.page(
        f"/{project.at}/gallery/?order=name&page=2&scenes={first}&scenes={last}"
    )
    assert f'type="hidden" form="filter" name="scenes" value="{first}"' in shown
    assert f'type="checkbox" form="filter" name="scenes" value="{last}" checked' in shown
    assert "1 ticked on other pages" in shown
    monkeypatch.setattr("evaluation.snapshots.views.MOST_SCENES", 1)
    shown = project.api.page(f"/{project.at}/publish/?scenes={first}&scenes={last}")
    assert "and 2 are ticked" in shown
    assert f'type="hidden" form="filter" name="scenes" value="{last}"' in shown
