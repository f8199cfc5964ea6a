import numpy as np
import pytest

from pipeline.overlap.fingerprint import TrainingScenes, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.scene_types import CLASSIFIERS, shown_patches
from pipeline.scene_types.nyu_types import shipped_model
from tests.pipeline.box_rooms import noise
from tests.pipeline.dinov2_stand_in import require_weights
from tools.nyu import nyu_scenes
from tools.train_plus import split_rooms

CLASSIFIER = CLASSIFIERS["dinov2-summaries"]
AXES = np.eye(6)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_it_learns_summaries_that_look_nothing_like_their_pictures(count):
    kinds = list(range(count)) * 8 + [0]
    descriptions = [AXES[[kind, 3 + kind]] for kind in kinds]
    model = CLASSIFIER.fit(
        descriptions, list(map(str, kinds)), list(map(str, range(len(kinds)))), 0
    )
    expected = list(map(str, range(count)))
    assert CLASSIFIER.classify(model, AXES[:count]) == expected
    assert CLASSIFIER.classify(model, AXES[3 : 3 + count]) == expected
    known, black = shown_patches.probabilities(model, [AXES[0], np.zeros(6)])
    assert known.sum() == pytest.approx(1)
    assert black == pytest.approx(np.bincount(kinds) / len(kinds))


@pytest.mark.slow
def test_the_network_does_not_see_patches_that_are_mostly_black():
    require_weights()
    summary = noise((252, 336))
    summary[:, 168:] = 0
    speckled = summary.copy()
    speckled[::2, 168::2] = 255
    np.testing.assert_array_equal(CLASSIFIER.describe(speckled), CLASSIFIER.describe(summary))
    assert not CLASSIFIER.describe(0 * summary).any()


def test_the_shipped_model_knows_its_training_frames_and_no_held_out_one(real_data):
    model, (_, held_out) = shipped_model(), split_rooms(real_data / "nyu")
    rooms = {scene.group for scene in held_out}
    learnt = [scene for scene in nyu_scenes(real_data / "nyu") if scene.group not in rooms]
    assert len(model.scenes) == model.card["Scenes"] == len(learnt)
    pictures = [scene.frame().rgb[44:471, 40:601] for scene in learnt[::150] + held_out[::15]]
    known = TrainingScenes(model.scenes, model.landmarks).contain(
        [(fingerprint(rgb), landmarks_of(rgb)) for rgb in pictures]
    )
    assert known == [True] * len(learnt[::150]) + [False] * len(held_out[::15])
