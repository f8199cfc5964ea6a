import numpy as np
import pytest
from scipy.spatial.distance import dice

from pipeline.consensus.agreement import (
    agreement_with_others,
    fleiss_kappa,
    is_low_agreement,
    staple,
    usual_agreement,
)
from pipeline.consensus.panels import leave_one_out
from pipeline.errors import InputError
from tests.pipeline.consensus.made_panels import STORED, disc, made_panels

pytestmark = pytest.mark.filterwarnings("error")
PANELS = made_panels()
DISC, EMPTY, FULL = disc(12, 14, 7), disc(0, 0, 0), disc(0, 0, 99)


def stored(key):
    with np.load(STORED) as expected:
        return expected[key]


@pytest.mark.parametrize("name", PANELS)
def test_kappa_is_that_of_statsmodels(name):
    assert fleiss_kappa(PANELS[name]) == pytest.approx(stored(f"kappa of {name}"), abs=1e-12)


def test_kappa_at_its_ends():
    assert fleiss_kappa([DISC] * 3) == 1
    assert fleiss_kappa([DISC, ~DISC]) == fleiss_kappa([EMPTY, FULL]) == -1


@pytest.mark.parametrize("masks", [[], [DISC], [EMPTY] * 3, [FULL] * 3])
def test_kappa_is_undefined_without_two_people_and_two_classes(masks):
    assert fleiss_kappa(masks) is None


@pytest.mark.parametrize("name", PANELS)
def test_staple_is_that_of_simpleitk(name):
    found = staple(PANELS[name])
    assert found.dtype == np.float64
    np.testing.assert_allclose(found, stored(f"staple of {name}"), atol=1e-5, rtol=0)
    np.testing.assert_allclose(staple(PANELS[name][::-1]), found, atol=1e-8, rtol=0)


@pytest.mark.parametrize("mask", [DISC, EMPTY, FULL])
@pytest.mark.parametrize("count", [1, 2, 100])
def test_staple_of_one_mind_is_its_mask(mask, count):
    found = staple([mask] * count)
    assert found.dtype == np.float64
    assert np.array_equal(found, mask)


@pytest.mark.parametrize("mask", [disc(3, 3, 1), DISC, ~DISC, FULL])
def test_staple_of_one_mask_against_an_empty_one_is_an_exact_tie(mask):
    assert np.array_equal(staple([mask, EMPTY]), mask / 2)


@pytest.mark.slow
def test_staple_gives_chances_for_any_tiny_panel():
    random = np.random.default_rng(0)
    for _ in range(200):
        found = staple(list(random.random(random.integers(1, 5, 3)) < random.random()))
        assert ((found >= 0) & (found <= 1)).all()


@pytest.mark.parametrize("name", PANELS)
def test_agreement_is_the_upper_median_of_scipys_dice_with_each_other_mask(name):
    masks = np.array(PANELS[name]).reshape(-1, DISC.size)
    expected = []
    for number, own in enumerate(masks):
        others = np.delete(masks, number, axis=0)
        each = [1 - dice(own, other) if own.any() or other.any() else 1 for other in others]
        expected.append(np.quantile(each, 0.5, method="higher"))
    assert agreement_with_others(PANELS[name]) == pytest.approx(expected)


def test_agreement_when_nothing_stands_out_or_no_one_else_answered():
    assert agreement_with_others([EMPTY, EMPTY, DISC]) == [1, 1, 0]
    assert agreement_with_others([DISC]) == [None]
    assert agreement_with_others([]) == []


@pytest.mark.parametrize("people", range(3, 10))
def test_one_careless_annotator_lowers_neither_the_others_agreement_nor_their_masks(people):
    masks = [disc(1, 1, 2), *[DISC] * (people - 1)]
    assert agreement_with_others(masks) == [0, *[1] * (people - 1)]
    for votes in [None, *range(1, people + 1)]:
        for panel in leave_one_out(people, votes):
            assert panel.mask(masks)[DISC].all(), (votes, panel)


def test_the_usual_rule_is_kept_for_the_others():
    assert {panel.min_votes for panel in leave_one_out(8, 2)} == {2}
    assert {panel.min_votes for panel in leave_one_out(8, None)} == {None}
    assert [panel.min_votes for panel in leave_one_out(2, 2)] == [1, 1]


def flagged(scenes):
    """Who gets the flag. `scenes` holds each scene's masks, in the same order of people."""
    scores = np.array([agreement_with_others(masks) for masks in scenes])
    return [
        is_low_agreement(own, [usual_agreement(row) for row in np.delete(scores, person, axis=1)])
        for person, own in enumerate(scores.T)
    ]


def test_of_two_annotators_both_are_flagged_only_if_they_hardly_overlap():
    assert flagged([[DISC, ~DISC]] * 5) == [True, True]
    assert flagged([[DISC, disc(12, 14, 5)]] * 5) == [False, False]


def test_people_who_choose_different_objects_by_chance_are_seldom_flagged():
    random = np.random.default_rng(0)
    studies = random.random((50, 30, 8, 1, 6)) < [0.7, 0.5, 0.4, 0.3, 0.2, 0.1]
    assert np.mean([flagged(scenes) for scenes in studies]) <= 0.05


def msra_boxes(folder):
    """Pictures x 9 people x (left, top, right, bottom), in shares of the picture's sides."""
    boxes = []
    for number in range(5, 10):  # the limit was chosen on the other five files
        text = (folder / f"{number}_data.txt").read_text()
        lines = [line for line in text.splitlines() if line.strip()]
        for size, corners in zip(lines[2::3], lines[3::3], strict=True):
            corners = np.array(corners.replace(";", " ").split(), float).reshape(9, 4)
            boxes.append(corners / np.tile(np.array(size.split(), float), 2))
    return np.array(boxes)


def box_masks(boxes):
    centres = (np.arange(48) + 0.5) / 48
    inside = (boxes[..., :2, None] <= centres) & (centres < boxes[..., 2:, None])
    return inside[..., 1, :, None] & inside[..., 0, None, :]


@pytest.mark.parametrize("people", range(3, 10))
def test_msra_bs_people_are_seldom_flagged_and_planted_careless_ones_nearly_always(
    real_data, people
):
    real, random = msra_boxes(real_data / "msra-b"), np.random.default_rng(people)
    habits = [
        lambda: np.sort(random.random((30, 2, 2)), axis=1).reshape(30, 4),
        lambda: real[random.choice(len(real), 30), 0],  # a good box for another picture
        lambda: [0, 0, 0.25, 0.25],
        lambda: [0.25, 0.25, 0.75, 0.75],
        lambda: [0, 0, 1, 1],
        lambda: [0, 0, 0, 0],
    ]
    careful, careless = [], []
    for study in range(len(real) // 30):
        boxes = real[30 * study : 30 * study + 30, random.permutation(9)[:people]]
        careful += flagged(box_masks(boxes))
        boxes[:, 0] = habits[study % len(habits)]()
        planted, *others = flagged(box_masks(boxes))
        careless.append(planted)
        careful += others
    print(f"{people}: real {np.mean(careful):.3f}, planted {np.mean(careless):.3f}")
    assert np.mean(careful) <= 0.05
    assert np.mean(careless) >= 0.95


def test_bad_input_is_refused_with_the_cause():
    for measure in (fleiss_kappa, staple, agreement_with_others):
        with pytest.raises(InputError, match="differ in size"):
            measure([DISC, DISC.T])
    with pytest.raises(InputError, match="no masks"):
        staple([])
