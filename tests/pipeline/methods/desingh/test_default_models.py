"""The shipped models on real scenes. AUCs are scikit-learn's."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pipeline.formats.depth import DepthOptions
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import read_rgb
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.methods.desingh import COLOUR_METHODS, FUSIONS
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import TrainingScenes, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from tests.conftest import ROOT
from tests.pipeline.box_rooms import made_relative
from tools.nyu import is_among, nyu_scenes
from tools.train_fusion import train_on_furniture

DEFINES = {"question": "defines"}
LARGE_FRAME = """
import pathlib, sys
from benchmarks.frames import enlarged, nyu_frame
from pipeline.methods.registry import METHODS
METHODS["fusion-rc"].predict(enlarged(nyu_frame(pathlib.Path(sys.argv[1]))))
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


@pytest.fixture(scope="module")
def masked(real_data):
    return [(scene.frame(), scene.mask()) for scene in nyu_scenes(real_data / "nyu-masks", "gt")]


def mean_auc(name, masked, question="defines"):
    aucs, given = [], {"question": question} if METHODS[name].other_models else {}
    for frame, mask in masked:
        grey = METHODS[name].predict(frame, given)
        counts = np.bincount((grey + 256 * mask).ravel(), minlength=512)
        levels = np.arange(512)
        aucs.append(roc_auc_score(levels // 256, levels % 256, sample_weight=counts))
    return np.mean(aucs)


def test_fusion_gains_nine_points_over_rc(masked):
    assert mean_auc("fusion-rc", masked) >= mean_auc("rc", masked) + 0.09


@pytest.fixture(scope="module")
def salient_objects(real_data):
    dark = dict.fromkeys(["DES", "SSD"], DepthOptions(near="dark"))
    options = ImportOptions(near="bright", sets=dark)
    scenes = [read_scene(f, options) for f in find_scenes(real_data / "sod-mini", options).scenes]
    assert len(scenes) == 35
    return [(scene.frame, scene.truth) for scene in scenes]


@pytest.mark.long
def test_the_model_for_what_attracts_gains_nine_points_on_salient_objects(salient_objects):
    fused = mean_auc("fusion-rc", salient_objects, "attracts")
    assert fused >= mean_auc("rc", salient_objects) + 0.09


@pytest.mark.slow
def test_only_the_models_for_what_attracts_know_nlprs_training_frames(real_data, salient_objects):
    def known(model, pictures):
        described = [(fingerprint(rgb), landmarks_of(rgb)) for rgb in pictures]
        return TrainingScenes(model.scenes, model.landmarks).contain(described)

    first = read_rgb(min((real_data / "nlpr/train/rgb").iterdir()))
    rc = METHODS["fusion-rc"]
    assert known(rc.shipped_model, [first, first[30:-20, 20:-40]]) == [True, True]
    assert known(rc.shipped_model_for(DEFINES), [first]) == [False]
    assert not any(known(rc.shipped_model, [frame.rgb for frame, _ in salient_objects]))
    for method in FUSIONS:
        assert method.shipped_model.scenes == rc.shipped_model.scenes
        assert method.tuning_scenes == method.shipped_model_for(DEFINES).scenes
        assert "Model-labelled" in method.shipped_model.card["Counted as salient"]


@pytest.mark.long
def test_the_gain_holds_on_relative_depth(masked):
    relative = [(made_relative(frame), mask) for frame, mask in masked]
    assert mean_auc("fusion-rc", relative) >= mean_auc("rc", masked) + 0.09


@pytest.mark.long
@pytest.mark.parametrize("name", COLOUR_METHODS)
def test_every_fusion_beats_its_2d_method(masked, name):
    assert mean_auc(f"fusion-{name}", masked) > mean_auc(name, masked)


@pytest.mark.parametrize("method", FUSIONS, ids=lambda method: method.name)
def test_a_model_lists_its_scenes_and_no_masked_room_is_among_them(real_data, masked, method):
    model = method.shipped_model_for(DEFINES)
    training = nyu_scenes(real_data / "nyu", "depth", "labels")
    assert len(model.scenes) == model.card["Training scenes"] == len(training)
    assert all(is_among(fingerprint(scene.frame().rgb), model.scenes) for scene in training[::100])
    assert not any(is_among(fingerprint(frame.rgb), model.scenes) for frame, _ in masked)
    masked_rooms = {scene.group for scene in nyu_scenes(real_data / "nyu-masks")}
    assert masked_rooms.isdisjoint(scene.group for scene in training)


@pytest.mark.long
def test_the_shipped_model_is_what_todays_code_trains(real_data, masked):
    rebuilt = train_on_furniture(real_data / "nyu", ["sr"])["sr"]
    method, frame = METHODS["fusion-sr"], masked[0][0]
    difference = method.predict(frame, model=rebuilt).astype(int) - method.predict(frame, DEFINES)
    assert np.abs(difference).mean() < 2


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_1920x1440_frame_takes_under_a_gigabyte(real_data):
    command = [sys.executable, "-c", LARGE_FRAME, real_data]
    assert int(subprocess.check_output(command, cwd=ROOT)) < 1024**2
