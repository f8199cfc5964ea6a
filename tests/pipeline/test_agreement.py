import numpy as np
import pytest
from scipy.spatial.distance import dice

from pipeline.agreement import agreement_with_others, fleiss_kappa, staple
from pipeline.errors import InputError
from tests.pipeline.made_panels import STORED, disc, made_panels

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


def test_staple_gives_chances_for_any_tiny_panel():
    random = np.random.default_rng(0)
    for _ in range(200):
        found = staple(list(random.random(random.integers(1, 5, 3)) < random.random()))
        assert ((found >= 0) & (found <= 1)).all()


@pytest.mark.parametrize("name", PANELS)
@pytest.mark.parametrize("min_votes", [1, 2, 200])
def test_agreement_is_scipys_dice_with_a_recount_of_the_others(name, min_votes):
    masks = np.array(PANELS[name]).reshape(-1, DISC.size)
    expected = []
    for number, own in enumerate(masks):
        others = np.delete(masks, number, axis=0).sum(axis=0) >= min(min_votes, len(masks) - 1)
        expected.append(1 - dice(own, others) if own.any() or others.any() else 1)
    assert agreement_with_others(PANELS[name], min_votes) == pytest.approx(expected)


def test_agreement_when_nothing_stands_out_or_no_one_else_answered():
    assert agreement_with_others([EMPTY, EMPTY, DISC], 2) == [1, 1, 0]
    assert agreement_with_others([DISC], 2) == [None]
    assert agreement_with_others([], 2) == []


def test_bad_input_is_refused_with_the_cause():
    for measure in (fleiss_kappa, staple, lambda masks: agreement_with_others(masks, 1)):
        with pytest.raises(InputError, match="differ in size"):
            measure([DISC, DISC.T])
    with pytest.raises(InputError, match="no masks"):
        staple([])
    with pytest.raises(InputError, match="at least 1 vote"):
        agreement_with_others([DISC, DISC], 0)
