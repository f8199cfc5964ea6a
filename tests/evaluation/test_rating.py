import uuid
from dataclasses import replace

import numpy as np
import pytest

from annotation.models import Vote
from pipeline.methods.registry import METHODS
from tests.support.rooms import NAMES, read_picture


class Panel:
    def __init__(self, lab, **settings):
        self.runs = lab.run("ft", "centre-prior")
        self.study, self.viewers = lab.study("rating", run_ids=self.runs, viewers=3, **settings)
        self.stimuli = lab.api.get(f"rating-studies/{self.study}/stimuli")

    def of(self, condition):
        return [found["id"] for found in self.stimuli if found["condition"] == condition]

    def vote(self, viewer, ft, centre):
        for stimulus, score in zip(
            self.of("ft") + self.of("centre-prior"), ft + centre, strict=True
        ):
            if score:
                self.viewers[viewer].vote(stimulus, score)


def mos(lab):
    return {name: f["mos"]["value"] for name, f in lab.board()["by_name"].items() if "mos" in f}


def test_a_summary_keeps_what_passes_twice_the_mean(lab):
    panel = Panel(lab)
    grey = read_picture(lab.api.get(lab.api.get(f"runs/{panel.runs[0]}/maps")[0]["picture"]))
    stretched = (grey - grey.min()) / np.ptp(grey)
    rgb = read_picture(lab.folder / "rgb" / f"{NAMES[0]}.png")
    shown = read_picture(lab.api.get(f"stimuli/{panel.of('ft')[0]}/picture"))
    assert (shown == rgb * (stretched >= 2 * stretched.mean())[..., None]).all()


def test_equal_areas_keep_the_same_share_for_every_method(lab):
    for stimulus in Panel(lab, rule="equal-area", share=0.25).stimuli:
        shown = read_picture(lab.api.get(f"stimuli/{stimulus['id']}/picture"))
        assert shown.any(axis=2).mean() == pytest.approx(0.25, abs=0.001)
        assert stimulus["rule"] == "equal areas of 25%"


def test_viewers_are_blind_and_see_orders_of_their_own(make_lab):
    viewers = Panel(make_lab(NAMES[:6])).viewers
    assert len({tuple(item["id"] for item in viewer.items) for viewer in viewers}) == 3
    assert "centre-prior" not in viewers[0].api.page(f"/task/{viewers[0].token}/")
    assert "centre-prior" not in str(viewers[0].api.get(viewers[0].at))


def test_mos_weighs_scenes_equally_and_leaves_out_excluded_viewers(lab):
    panel = Panel(lab)
    panel.vote(0, [5, 3, 1], [2, 2, 2])
    panel.vote(1, [4, None, None], [1, None, None])
    assert mos(lab) == pytest.approx({"ft": (4.5 + 3 + 1) / 3, "centre-prior": (1.5 + 2 + 2) / 3})
    lab.api.patch(f"participants/{panel.viewers[1].id}", exclusion_reason="Too fast")
    assert mos(lab) == {"ft": 3, "centre-prior": 2}


def test_a_scene_counts_only_once_all_of_its_summaries_have_a_vote(lab):
    Panel(lab).vote(0, [5, 3, 1], [2, 4, None])
    assert mos(lab) == {"ft": 4, "centre-prior": 3}
    left_out = lab.board()["opinion"]["coverage"]["left_out"]
    assert left_out == {"Not every summary has a vote yet": [NAMES[2]]}


def test_a_resent_vote_is_stored_once_and_a_second_vote_does_not_count(lab):
    panel, key = Panel(lab), uuid.uuid4()
    first = panel.of("ft")[0]
    panel.viewers[0].vote(first, 5, key, status=201)
    panel.viewers[0].vote(first, 5, key, status=200)
    panel.vote(0, [1, None, None], [2, None, None])
    assert (mos(lab)["ft"], Vote.objects.count()) == (5, 3)


@pytest.mark.parametrize("score", [0, 6, 2.5, "good", None, True])
def test_only_whole_scores_from_one_to_five_are_taken(lab, score):
    panel = Panel(lab)
    panel.viewers[0].vote(panel.of("ft")[0], score, status=400)


def test_a_vote_belongs_to_the_map_that_was_shown(lab, monkeypatch):
    panel = Panel(lab)
    panel.vote(0, [5, 5, 5], [2, 2, 2])
    picture = lab.api.get(f"stimuli/{panel.of('ft')[0]}/picture")
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["lc"], name="ft", version=99))
    lab.run("ft")
    assert "ft" not in mos(lab)
    assert lab.api.get(f"stimuli/{panel.of('ft')[0]}/picture") == picture


def test_votes_outlive_their_run(lab):
    panel = Panel(lab)
    panel.vote(0, [5, 5, 5], [2, 2, 2])
    lab.api.delete(f"runs/{panel.runs[0]}")
    lab.api.delete(f"rating-studies/{panel.study}", 400)
    lab.run("ft")
    assert mos(lab)["ft"] == 5


def test_an_unfinished_or_foreign_run_cannot_be_rated(lab, make_lab):
    foreign = make_lab(username="other").run("ft")
    (waiting,) = lab.api.post(f"{lab.at}/runs", methods=["ft"])
    for run_ids in ([waiting["id"]], foreign, []):
        lab.api.post(f"{lab.at}/rating-studies", 400, name="r", run_ids=run_ids)
