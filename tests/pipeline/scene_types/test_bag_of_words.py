import io
import subprocess
import sys

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.methods.model import Model
from pipeline.scene_types import CLASSIFIERS
from tests.conftest import ROOT

BAG = CLASSIFIERS["bag-of-words"]
ROWS, COLUMNS = np.mgrid[:120, :160]
BLACK = np.zeros((120, 160, 3), np.uint8)
# Each type is stripes in one direction, so the right answer is known by construction.
ACROSS = {"upright": COLUMNS, "level": ROWS, "slanted": (ROWS + COLUMNS) / 2**0.5}


def stripes(kind, seed):
    rng = np.random.default_rng(seed)
    wave = np.sin(ACROSS[kind] / rng.uniform(1.5, 2.5) + rng.uniform(0, 6))
    return (128 + 60 * wave[..., None] + rng.normal(0, 6, (120, 160, 3))).astype(np.uint8)


def fit(kinds, groups=None, seed=0):
    descriptions = [BAG.describe(stripes(kind, n)) for n, kind in enumerate(kinds)]
    return BAG.fit(descriptions, kinds, groups or [str(n) for n in range(len(kinds))], seed)


def classify(model, pictures):
    return BAG.classify(model, [BAG.describe(picture) for picture in pictures])


@pytest.fixture(scope="module")
def model():
    return fit(["upright"] * 4 + ["level"] * 3 + ["slanted"] * 3)


def test_listing_classifiers_imports_nothing_heavy():
    code = "import sys, pipeline.scene_types; print({'cv2', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_unseen_pictures_get_their_type(model):
    assert classify(model, [stripes(kind, 99) for kind in ACROSS]) == list(ACROSS)


@pytest.mark.parametrize("bars", ACROSS)
def test_black_bars_do_not_pass_for_stripes(model, bars):
    kept = (ACROSS[bars] % 16 >= 4)[..., None]
    assert classify(model, [stripes(kind, 99) * kept for kind in ACROSS]) == list(ACROSS)


def test_the_outline_of_a_summary_makes_no_gradient():
    blob = np.hypot(ROWS - 60, COLUMNS - 70) < 45
    speckle = np.random.default_rng(0).random((480, 640)) < 0.8
    for kept in (blob, speckle):
        patches = BAG.describe(np.dstack([kept * np.uint8(200)] * 3))
        assert len(patches) > 100
        assert patches.max() == 0


def test_a_summary_is_judged_by_the_part_that_it_keeps(model):
    left = (COLUMNS < 60)[..., None]
    mixed = np.where(left, stripes("level", 99), stripes("slanted", 98))
    assert classify(model, [mixed * left, mixed * ~left]) == ["level", "slanted"]


def test_a_black_summary_gets_the_commonest_type(model):
    assert classify(model, [BLACK]) == ["upright"]
    assert classify(model, []) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (481, 333), (1440, 1920), (900, 900)])
def test_a_description_is_small_at_any_size(shape):
    patches = BAG.describe(np.random.default_rng(0).integers(1, 256, (*shape, 3), np.uint8))
    assert patches.shape[1] == 128
    assert 0 < patches.nbytes < 180_000


@pytest.mark.parametrize("groups", ["abcdef", "aaaaab", "aaaaaa"])
def test_a_type_with_one_scene_is_learnt(groups):
    model = fit(["upright"] * 5 + ["level"], list(groups))
    assert classify(model, [stripes("upright", 99), stripes("level", 5)]) == ["upright", "level"]


def test_one_type_is_always_the_answer():
    assert classify(fit(["level"] * 2), [stripes("upright", 9), BLACK]) == ["level"] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grey", [0, 90])
def test_featureless_pictures_teach_only_the_commonest_type(grey):
    flat = BAG.describe(BLACK + grey)
    model = BAG.fit([flat] * 4, list("abbb"), list("wxyz"), 0)
    assert BAG.classify(model, [flat]) == ["b"]


def test_a_model_is_stored_without_pickling(model):
    stored = io.BytesIO()
    model.save(stored)
    stored.seek(0)
    assert classify(Model.load(stored), [stripes(kind, 99) for kind in ACROSS]) == list(ACROSS)


@pytest.mark.slow
def test_the_seed_decides_the_model():
    first, again, other = (fit(list(ACROSS), seed=seed).arrays["words"] for seed in (1, 1, 2))
    np.testing.assert_allclose(first, again, atol=1e-3)
    assert not np.allclose(first, other, atol=1)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="HxWx3 uint8"):
        BAG.describe(BLACK / 255)
    with pytest.raises(InputError, match="no scenes"):
        BAG.fit([], [], [], 0)
    with pytest.raises(InputError, match="one group"):
        BAG.fit([BAG.describe(BLACK)], ["a"], [], 0)
