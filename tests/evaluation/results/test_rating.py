import shutil
import uuid
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from annotation.models import Vote
from pipeline.methods.registry import METHODS
from tests.support.rooms import NAMES, read_picture, write_rooms


class Panel:
    def __init__(self, project, **settings):
        self.runs = project.run("ft", "centre-prior")
        self.study, self.viewers = project.study("rating", run_ids=self.runs, viewers=3, **settings)
        self.stimuli = project.api.get(f"rating-studies/{self.study}/stimuli")

    def of(self, condition):
        return [
            found["id"]
            for found in self.stimuli
            if (found["condition"], found["role"]) == (condition, "summary")
        ]

    def vote(self, viewer, ft, centre):
        for stimulus, score in zip(
            self.of("ft") + self.of("centre-prior"), ft + centre, strict=True
        ):
            if score:
                self.viewers[viewer].vote(stimulus, score)


def mos(project):
    return {name: f["mos"]["value"] for name, f in project.board()["by_name"].items() if "mos" in f}


@pytest.mark.slow
def test_a_summary_keeps_what_passes_twice_the_mean(project):
    panel = Panel(project)
    grey = read_picture(
        project.api.get(project.api.get(f"runs/{panel.runs[0]}/maps")[0]["picture"])
    )
    stretched = (grey - grey.min()) / np.ptp(grey)
    rgb = read_picture(project.folder / "rgb" / f"{NAMES[0]}.png")
    shown = read_picture(project.api.get(f"stimuli/{panel.of('ft')[0]}/picture"))
    assert (shown == rgb * (stretched >= 2 * stretched.mean())[..., None]).all()


def test_equal_areas_keep_the_same_share_for_every_method(project):
    for stimulus in Panel(project, rule="equal-area", share=0.25).stimuli:
        if stimulus["role"] != "summary":
            continue
        shown = read_picture(project.api.get(f"stimuli/{stimulus['id']}/picture"))
        assert shown.any(axis=2).mean() == pytest.approx(0.25, abs=0.001)
        assert stimulus["rule"] == "equal areas of 25%"


def test_viewers_are_blind_and_see_orders_of_their_own(make_project):
    viewers = Panel(make_project(NAMES[:6])).viewers
    assert len({tuple(item["id"] for item in viewer.items) for viewer in viewers}) == 3
    assert "centre-prior" not in viewers[0].api.page(f"/task/{viewers[0].token}/")
    votes = [item for item in viewers[0].items if item["step"] == "votes"]
    answers = [viewers[0].api.client.get(item["summary"]) for item in votes]
    assert "centre-prior" not in str([votes, [answer.headers for answer in answers]])
    assert len({tuple(item) for item in votes}) == 1  # a check looks like any other item
    assert len({answer["ETag"] for answer in answers}) == len(votes)


def test_mos_weighs_scenes_equally_and_leaves_out_excluded_viewers(project):
    panel = Panel(project)
    panel.vote(0, [5, 3, 1], [2, 2, 2])
    panel.vote(1, [4, None, None], [1, None, None])
    assert mos(project) == pytest.approx(
        {"ft": (4.5 + 3 + 1) / 3, "centre-prior": (1.5 + 2 + 2) / 3}
    )
    project.api.patch(f"participants/{panel.viewers[1].id}", exclusion_reason="Too fast")
    assert mos(project) == {"ft": 3, "centre-prior": 2}


def test_a_scene_counts_only_once_all_of_its_summaries_have_a_vote(project):
    Panel(project).vote(0, [5, 3, 1], [2, 4, None])
    assert mos(project) == {"ft": 4, "centre-prior": 3}
    left_out = project.board()["opinion"]["coverage"]["left_out"]
    assert left_out == {"No viewer has scored all of its summaries yet": [NAMES[2]]}


def test_a_resent_vote_is_stored_once_and_a_second_vote_does_not_count(project):
    panel, key = Panel(project), uuid.uuid4()
    first = panel.of("ft")[0]
    panel.viewers[0].vote(first, 5, key, status=201)
    panel.viewers[0].vote(first, 5, key, status=200)
    panel.vote(0, [1, None, None], [2, None, None])
    assert (mos(project)["ft"], Vote.objects.count()) == (5, 3)


@pytest.mark.slow
@pytest.mark.parametrize("score", [0, 6, 2.5, "good", None, True])
def test_only_whole_scores_from_one_to_five_are_taken(project, score):
    panel = Panel(project)
    panel.viewers[0].vote(panel.of("ft")[0], score, status=400)


def test_a_vote_belongs_to_the_map_that_was_shown(project, monkeypatch):
    panel = Panel(project)
    panel.vote(0, [5, 5, 5], [2, 2, 2])
    picture = project.api.get(f"stimuli/{panel.of('ft')[0]}/picture")
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["lc"], name="ft", version=99))
    project.run("ft")
    assert "ft" not in mos(project)
    assert project.api.get(f"stimuli/{panel.of('ft')[0]}/picture") == picture


def test_votes_outlive_their_run(project):
    panel = Panel(project)
    panel.vote(0, [5, 5, 5], [2, 2, 2])
    project.api.delete(f"runs/{panel.runs[0]}")
    project.api.delete(f"rating-studies/{panel.study}", 400)
    project.run("ft")
    assert mos(project)["ft"] == 5


def test_an_unfinished_or_foreign_run_cannot_be_rated(project, make_project):
    foreign = make_project(username="other").run("ft")
    (waiting,) = project.api.post(f"{project.at}/runs", methods=["ft"])
    for run_ids in ([waiting["id"]], foreign, []):
        project.api.post(f"{project.at}/rating-studies", 400, name="r", run_ids=run_ids)


def test_only_the_first_n_viewers_of_a_whole_scene_count(project):
    panel = Panel(project)
    project.api.patch(f"rating-studies/{panel.study}", viewers=1)
    panel.vote(0, [1, None, None], [None] * 3)
    panel.vote(1, [4, None, None], [2, None, None])
    panel.vote(2, [5, None, None], [5, None, None])
    assert (mos(project), Vote.objects.count()) == ({"ft": 4, "centre-prior": 2}, 5)


def test_each_scene_begins_with_pointing_and_each_even_block_hides_three_checks(make_project):
    panel = Panel(make_project(NAMES[:7]), block_scenes=3)
    stimuli = {stimulus["id"]: stimulus for stimulus in panel.stimuli}
    items = panel.viewers[0].items
    for _, steps in groupby(items, lambda item: item["picture"]):
        first, *votes = steps
        shown = [stimuli[vote["id"]] for vote in votes]
        assert first["step"] == "pointings"
        assert sorted(s["condition"] for s in shown if s["role"] == "summary") == [
            "centre-prior",
            "ft",
        ]
    blocks = [list(block) for _, block in groupby(items, lambda item: item["block"])]
    assert [len({item["picture"] for item in block}) for block in blocks] == [2, 2, 3]
    for block in blocks:
        roles = Counter(stimuli[item["id"]]["role"] for item in block if item["step"] == "votes")
        assert (roles["good"], roles["bad"], roles["repeat"]) == (1, 1, 1)


@pytest.mark.slow
def test_the_checks_are_obvious_and_stay_out_of_the_mos(project):
    panel = Panel(project)
    first = {s["role"]: s["id"] for s in panel.stimuli if s["scene"] == project.scenes[NAMES[0]]}
    good, bad = (
        read_picture(project.api.get(f"stimuli/{first[r]}/picture")) for r in ("good", "bad")
    )
    assert (good.any(axis=2) == (read_picture(project.folder / "gt" / f"{NAMES[0]}.png") > 0)).all()
    assert bad.any(axis=2).mean() < 0.02
    panel.vote(0, [4, 4, 4], [2, 2, 2])
    for role in ("good", "bad", "repeat"):
        panel.viewers[0].vote(first[role], 1)
    assert mos(project) == {"ft": 4, "centre-prior": 2}


@pytest.mark.long
def test_a_viewer_who_stops_at_vote_200_of_420_resumes_at_201(make_project, tmp_path):
    project = make_project(names=())
    folder = write_rooms(tmp_path / "sixty", NAMES[:1], parts=["rgb"])
    for number in range(59):
        shutil.copy(folder / "rgb" / f"{NAMES[0]}.png", folder / "rgb" / f"{number}.png")
    project.import_folder(folder)
    runs = project.run("ft", "lc", "hc", "sr", "rc", "centre-prior")
    runs += project.run("rc", parameters={"rc": {"form": "2015"}})
    _, (viewer,) = project.study(
        "rating", run_ids=runs, viewers=1, asks_pointing=False, has_checks=False
    )
    items = viewer.items
    assert Counter(item["block"] for item in items) == dict.fromkeys(range(6), 70)
    for item in items[:200]:
        viewer.vote(item["id"], 3)
    assert (viewer.task["done"], viewer.items) == (200, items[200:])


def test_what_a_viewer_points_out_is_stored_and_shown(project):
    panel, scene = Panel(project), project.scenes[NAMES[0]]
    viewer, answer = panel.viewers[0], {"item": scene, "names": "the <bed>"}
    viewer.api.post(f"{viewer.at}/pointings", 400, key=uuid.uuid4(), points=[[999, 5]], **answer)
    viewer.api.post(f"{viewer.at}/pointings", 201, key=uuid.uuid4(), points=[[80.5, 60]], **answer)
    assert [
        found["points"] for found in project.api.get(f"rating-studies/{panel.study}/pointings")
    ] == [[[80.5, 60]]]
    page = project.api.page(f"/rating-studies/{panel.study}/")
    assert '<circle cx="80.5" cy="60.0"' in page
    assert "the &lt;bed&gt;" in page


@pytest.mark.slow
def test_bias_removal_corrects_for_who_saw_which_scene_and_a_small_panel_gets_no_subject_model(
    project,
):
    panel = Panel(project)
    panel.vote(0, [4, 4, 4], [2, 2, 2])
    panel.vote(1, [5, 5, None], [3, 3, None])
    models = {
        model["key"]: model for model in project.api.get(f"rating-studies/{panel.study}/opinions")
    }
    assert models["plain"]["scores"] == pytest.approx(mos(project))
    # Where both voted, the first viewer is half a step below the mean.
    assert models["p913"]["scores"] == pytest.approx({"ft": 4.5, "centre-prior": 2.5})
    assert models["p910"]["scores"] == {"centre-prior": None, "ft": None}
    assert models["p910"]["warning"]


@pytest.mark.slow
def test_a_repeat_comes_after_its_original_and_not_right_after(project):
    study, viewers = project.study("rating", run_ids=project.run("ft", "lc", "hc"), viewers=20)
    stimuli = {found["id"]: found for found in project.api.get(f"rating-studies/{study}/stimuli")}
    repeated = set()
    for viewer in viewers:
        shown = [stimuli[item["id"]] for item in viewer.items if item["step"] == "votes"]
        keys = [(found["scene"], found["condition"]) for found in shown]
        again = [found["role"] for found in shown].index("repeat")
        assert again - keys.index(keys[again]) >= 3
        repeated.add(keys[again][1])
    assert repeated == {"ft", "lc", "hc"}


@pytest.mark.slow
def test_a_new_study_takes_over_the_dashboard_only_when_it_has_as_much(project):
    Panel(project).vote(0, [5, 5, 5], [2, 2, 2])
    second = Panel(project)
    second.vote(0, [1, None, None], [1, None, None])
    assert mos(project)["ft"] == 5
    study, (annotator,) = project.study("marking", annotators=1, min_votes=1)
    sources = []
    for scene in annotator.scenes:
        annotator.mark(scene)
        sources.append(project.board()["masks"]["truth"])
    assert sources == ["imported", "imported", str(study)]


@pytest.mark.slow
def test_a_viewer_who_reloads_before_every_answer_still_gets_every_check(project):
    viewer = Panel(project, block_scenes=1, asks_pointing=False).viewers[0]
    planned, shown = viewer.items, []
    while items := viewer.items:
        viewer.vote(items[0]["id"], 3)
        shown.append(items[0])
    assert shown == planned
