import numpy as np
import pytest

from pipeline.scene_types import CLASSIFIERS
from tests.pipeline.box_rooms import noise
from tests.pipeline.dinov2_stand_in import require_weights
from tests.pipeline.scene_types.test_bag_of_words import ACROSS, BLACK, COLUMNS, stripes

DINO = CLASSIFIERS["dinov2"]


@pytest.fixture(autouse=True)
def _weights():
    require_weights(DINO.weights[0])


@pytest.mark.slow
def test_whole_pictures_and_summaries_get_their_type_and_black_the_commonest():
    kinds = ["level"] * 3 + ["upright"] * 2 + ["slanted"] * 2
    learnt = [DINO.describe(stripes(kind, n)) for n, kind in enumerate(kinds)]
    model = DINO.fit(learnt, kinds, list("abcdefg"), 0)
    whole = [stripes(kind, 99) for kind in ACROSS]
    pictures = [*whole, *(picture * (COLUMNS < 100)[..., None] for picture in whole), BLACK]
    answers = DINO.classify(model, [DINO.describe(picture) for picture in pictures])
    assert answers == [*ACROSS, *ACROSS, "level"]


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (1440, 1920)])
def test_a_description_is_two_unit_vectors_at_any_size(shape):
    halves = DINO.describe(noise(shape)).reshape(2, 384)
    assert np.linalg.norm(halves, axis=1) == pytest.approx(1, abs=1e-5)
