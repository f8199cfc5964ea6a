import uuid

import numpy as np
import pytest

from annotation.models import Marking
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture


class Panel:
    def __init__(self, lab, **settings):
        self.api = lab.api
        self.study, self.people = lab.study("marking", **settings)
        self.scene = lab.scenes[NAMES[0]]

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


def test_by_default_two_of_eight_make_a_pixel_salient(lab):
    panel = Panel(lab)
    states = []
    for person in range(8):
        panel.mark(person, (10 * person, 10 * person + 12))
        states.append(panel.truth["state"])
    assert states == ["too-few", *["provisional"] * 6, "complete"]
    assert panel.columns == [x for start in range(10, 80, 10) for x in (start, start + 1)]


def test_one_persons_overlapping_regions_are_one_vote(lab):
    panel = Panel(lab, annotators=2)
    panel.mark(0, (0, 10), (5, 15))
    panel.mark(1, (14, 20))
    assert panel.columns == [14]


def test_nothing_stands_out_is_an_answer(lab):
    panel = Panel(lab, annotators=2)
    panel.mark(0, (0, 10))
    panel.mark(1)
    assert (panel.truth["state"], panel.columns) == ("complete", [])


def test_a_surplus_answer_is_kept_and_counts_once_another_is_excluded(lab):
    panel = Panel(lab, annotators=3)
    lab.api.patch(f"marking-studies/{panel.study}", annotators=2)
    for person, stripe in enumerate([(0, 3), (2, 6), (5, 9)]):
        panel.mark(person, stripe)
    assert panel.columns == [2]
    lab.api.patch(f"participants/{panel.people[0].id}", exclusion_reason="Misread the task")
    assert panel.columns == [5]
    lab.api.patch(f"participants/{panel.people[0].id}", exclusion_reason="")
    assert panel.columns == [2]
    assert len(lab.api.get(f"marking-studies/{panel.study}/markings")) == 3


def test_a_second_answer_by_one_person_is_kept_but_is_no_second_vote(lab):
    panel = Panel(lab, annotators=2)
    panel.mark(0, (0, 3))
    panel.mark(0, (0, 9))
    panel.mark(1, (2, 9))
    assert (panel.columns, Marking.objects.count()) == ([2], 3)


def test_sending_twice_stores_once(lab):
    panel, key = Panel(lab), uuid.uuid4()
    panel.mark(0, (0, 3), key=key, status=201)
    panel.mark(0, (0, 3), key=key, status=200)
    assert "already used" in panel.mark(0, (0, 4), key=key, status=400)["detail"]
    assert Marking.objects.count() == 1


def test_changing_the_vote_withdraws_the_old_mask_at_once(lab):
    panel = Panel(lab, annotators=2)
    panel.mark(0, (0, 2))
    panel.mark(1, (1, 3))
    assert panel.columns == [1]
    lab.api.patch(f"marking-studies/{panel.study}", min_votes=1)
    lab.api.get(f"truths/{panel.truth['id']}/mask", status=404)
    assert panel.columns == [0, 1, 2]


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        ([box(0, 0, 5, 5)] * 5, "the limit is 4"),
        ([box(0, 0, WIDTH + 1, 5)], "not within"),
        ([{"tool": "polygon", "points": [[0, 0], [5, 5]]}], "needs 3"),
        ([{"tool": "brush", "points": []}], "the tool must be"),
    ],
)
def test_the_server_enforces_the_limits(lab, regions, cause):
    panel = Panel(lab)
    assert cause in panel.people[0].mark(panel.scene, *regions, status=400)["detail"]
    assert not Marking.objects.exists()


def test_a_vote_that_can_never_pass_is_refused(lab):
    refusal = lab.api.post(f"{lab.at}/marking-studies", 400, name="m", annotators=2, min_votes=3)
    assert "can never agree" in refusal["detail"]


def test_the_question_is_fixed_by_the_first_answer(lab):
    panel = Panel(lab)
    lab.api.patch(f"marking-studies/{panel.study}", question="defines")
    assert panel.people[0].api.get(panel.people[0].at)["question"] == "What defines this scene?"
    panel.mark(0)
    lab.api.patch(f"marking-studies/{panel.study}", 400, question="attracts")


def test_nothing_that_holds_an_answer_can_be_deleted(lab):
    panel = Panel(lab)
    panel.mark(0, (0, 3))
    for path in (f"scenes/{panel.scene}", f"marking-studies/{panel.study}", lab.at):
        assert "cannot be" in lab.api.delete(path, 400)["detail"]
    assert Marking.objects.count() == 1


def test_each_annotator_has_an_order_of_their_own_that_lasts(make_lab):
    _, people = make_lab(NAMES).study("marking")
    orders = [tuple(item["id"] for item in person.items) for person in people]
    people[0].mark(orders[0][0])
    assert len(set(orders)) > 1
    assert [(i["id"], i["is_answered"]) for i in people[0].items][:2] == [
        (orders[0][0], True),
        (orders[0][1], False),
    ]
