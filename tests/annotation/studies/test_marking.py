import uuid

import numpy as np
import pytest

from annotation.models import Marking
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture


class Panel:
    def __init__(self, project, **settings):
        self.api = project.api
        self.study, self.people = project.study("marking", **settings)
        self.scene = project.scenes[NAMES[0]]

    @property
    def truth(self):
        truths = self.api.get(f"scenes/{self.scene}/truths")
        return next(truth for truth in truths if truth["study"] == self.study)

    @property
    def columns(self):
        """The salient columns, since every outline here is a full-height stripe."""
        finish_jobs()
        mask = read_picture(self.api.get(f"truths/{self.truth['id']}/mask"))
        assert (mask == mask[0]).all()
        return np.flatnonzero(mask[0]).tolist()

    def mark(self, person, *stripes, **options):
        regions = [box(left, 0, right, HEIGHT) for left, right in stripes]
        return self.people[person].mark(self.scene, *regions, **options)


def test_by_default_two_of_eight_make_a_pixel_salient(project):
    panel = Panel(project)
    states = []
    for person in range(8):
        panel.mark(person, (10 * person, 10 * person + 12))
        states.append(panel.truth["state"])
    assert states == ["too-few", *["provisional"] * 6, "complete"]
    assert panel.columns == [x for start in range(10, 80, 10) for x in (start, start + 1)]


def test_one_persons_overlapping_regions_are_one_vote(project):
    panel = Panel(project, annotators=2)
    panel.mark(0, (0, 10), (5, 15))
    panel.mark(1, (14, 20))
    assert panel.columns == [14]


def test_nothing_stands_out_is_an_answer(project):
    panel = Panel(project, annotators=2)
    panel.mark(0, (0, 10))
    panel.mark(1)
    assert (panel.truth["state"], panel.columns) == ("complete", [])


def test_a_surplus_answer_is_kept_and_counts_once_another_is_excluded(project):
    panel = Panel(project, annotators=3)
    project.api.patch(f"marking-studies/{panel.study}", annotators=2)
    for person, stripe in enumerate([(0, 3), (2, 6), (5, 9)]):
        panel.mark(person, stripe)
    assert panel.columns == [2]
    project.api.patch(f"participants/{panel.people[0].id}", exclusion_reason="Misread the task")
    assert panel.columns == [5]
    project.api.patch(f"participants/{panel.people[0].id}", exclusion_reason="")
    assert panel.columns == [2]
    assert len(project.api.get(f"marking-studies/{panel.study}/markings")) == 3


def test_a_second_answer_by_one_person_is_kept_but_is_no_second_vote(project):
    panel = Panel(project, annotators=2)
    panel.mark(0, (0, 3))
    panel.mark(0, (0, 9))
    panel.mark(1, (2, 9))
    assert (panel.columns, Marking.objects.count()) == ([2], 3)


def test_sending_twice_stores_once(project):
    panel, key = Panel(project), uuid.uuid4()
    panel.mark(0, (0, 3), key=key, status=201)
    panel.mark(0, (0, 3), key=key, status=200)
    assert "already used" in panel.mark(0, (0, 4), key=key, status=400)["detail"]
    assert Marking.objects.count() == 1


def test_changing_the_vote_withdraws_the_old_mask_at_once(project):
    panel = Panel(project, annotators=2)
    panel.mark(0, (0, 2))
    panel.mark(1, (1, 3))
    assert panel.columns == [1]
    project.api.patch(f"marking-studies/{panel.study}", min_votes=1)
    project.api.get(f"truths/{panel.truth['id']}/mask", status=404)
    assert panel.columns == [0, 1, 2]


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        ([box(0, 0, 5, 5)] * 5, "the limit is 4"),
        ([box(0, 0, WIDTH + 1, 5)], "not within"),
        ([{"tool": "polygon", "points": [[0, 0], [5, 5]]}], "needs 3"),
        ([{"tool": "lasso", "points": []}], "the tool must be"),
    ],
)
def test_the_server_enforces_the_limits(project, regions, cause):
    panel = Panel(project)
    assert cause in panel.people[0].mark(panel.scene, *regions, status=400)["detail"]
    assert not Marking.objects.exists()


def test_a_vote_that_can_never_pass_is_refused(project):
    refusal = project.api.post(
        f"{project.at}/marking-studies", 400, name="m", annotators=2, min_votes=3
    )
    assert "can never agree" in refusal["detail"]


def test_the_question_is_fixed_by_the_first_answer(project):
    panel = Panel(project)
    project.api.patch(f"marking-studies/{panel.study}", question="defines")
    assert "What defines this scene?" in project.api.page(f"/task/{panel.people[0].token}/")
    panel.mark(0)
    project.api.patch(f"marking-studies/{panel.study}", 400, question="attracts")


def test_nothing_that_holds_an_answer_can_be_deleted(project):
    panel = Panel(project)
    panel.mark(0, (0, 3))
    for path in (f"scenes/{panel.scene}", f"marking-studies/{panel.study}", project.at):
        assert "cannot be" in project.api.delete(path, 400)["detail"]
    assert Marking.objects.count() == 1


@pytest.mark.slow
def test_each_annotator_has_an_order_of_their_own_that_lasts(make_project):
    _, people = make_project(NAMES).study("marking")
    orders = [person.scenes for person in people]
    people[0].mark(orders[0][0])
    assert len(set(map(tuple, orders))) == 8
    assert people[0].scenes == orders[0][1:]


def test_kappa_the_slider_and_each_persons_mask_are_there_to_review(project):
    panel = Panel(project, annotators=3)
    for person, stripe in enumerate([(0, 80), (40, 80), (40, 120)]):
        panel.mark(person, stripe)
    finish_jobs()
    # A quarter of the pixels each have 1, 3, 1 and 0 of the 3 votes.
    share, disagreement = 5 / 12, (2 + 0 + 2 + 0) / 4
    assert panel.truth["kappa"] == pytest.approx(1 - disagreement / (6 * share * (1 - share)))
    for votes, width in [(1, 120), (3, 40)]:
        mask = read_picture(project.api.get(f"truths/{panel.truth['id']}/votes", at_least=votes))
        assert (mask == 255).sum() == width * HEIGHT
    first = project.api.get(f"marking-studies/{panel.study}/markings")[0]["id"]
    assert (read_picture(project.api.get(f"markings/{first}/mask")) == 255).sum() == 80 * HEIGHT


def test_staple_discounts_two_careless_annotators_whom_the_vote_would_follow(project):
    panel = Panel(project, annotators=5)
    for person, stripe in enumerate([(10, 30)] * 3 + [(50, 120), (100, 160)]):
        panel.mark(person, stripe)
    assert panel.columns == [*range(10, 30), *range(100, 120)]
    project.api.patch(f"marking-studies/{panel.study}", consensus="staple")
    assert panel.columns == list(range(10, 30))


def test_depth_is_shown_only_where_the_study_offers_it(project):
    (plain, *_), (aided, *_) = (project.study("marking", shows_depth=on)[1] for on in (False, True))
    assert "depth" not in plain.items[0]
    plain.api.get(f"{plain.items[0]['picture']}depth/", 404)
    plain.api.post(f"{plain.at}/selections", 404, item=plain.scenes[0], clicks=[[5, 5, 1]])
    colours = read_picture(aided.api.get(aided.items[0]["depth"]))
    assert (colours.min(), colours.max()) == (0, 253)  # black holes, and viridis's brightest
