import huggingface_hub as hub
import numpy as np
import pytest

from pipeline.backbones import inception_v3
from pipeline.backbones.pretrained import FOLDER_VARIABLE, pretrained_file
from pipeline.errors import InputError
from pipeline.methods.meena import INCEPTION, STRUCTURE, inception
from pipeline.methods.meena.classifier import Head
from pipeline.methods.meena.threshold import CANDIDATES
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.metrics.scoring import Truth
from pipeline.overlap.fingerprint import fingerprint
from tests.pipeline.box_rooms import awkward_frames
from tests.pipeline.painted_rooms import BOX, FLOOR, describe_by_colour, painted_room
from tests.support.fixtures import missing
from tools.nyu import is_among, nyu_scenes

METHOD = METHODS["volumetric"]


@pytest.fixture
def by_colour(monkeypatch):
    """A model that calls red a wall, green a floor and blue a bed."""
    monkeypatch.setattr(inception, "describe", describe_by_colour)
    monkeypatch.setattr("pipeline.methods.meena.volumetric._shipped", lambda: model)
    weights = 50 * np.eye(inception.MASKED_LENGTH + inception.CONTEXT_LENGTH, 3)
    classes = np.array(["wall", "floor", "bed"])
    head = Head(weights, np.zeros(3), classes, classes != "bed", np.array(0.5))
    model = Model(
        head.arrays(True, STRUCTURE) | {"tau": np.array(1e-14)}, {"Classifier": "hue"}, ("abc",)
    )
    return model


@pytest.fixture
def _weights():
    try:
        pretrained_file(INCEPTION)
    except InputError as error:
        missing(str(error))


def test_a_segment_goes_if_it_is_a_wall_or_a_floor_or_if_it_is_small(by_colour):
    frame, labels = painted_room(0)
    assert ((METHOD.predict(frame, model=by_colour) > 0) != (labels == BOX)).mean() < 0.005
    assert not METHOD.predict(frame, {"tau": 0.2}, by_colour).any()


def test_the_classes_picture_is_green_where_kept_and_orange_where_removed(by_colour):
    frame, labels = painted_room(0)
    stages = METHOD.stages(frame, model=by_colour)
    assert list(stages) == ["Normals", "Superpixels", "Segments", "Volumes", "Classes"]
    tint = 2 * (stages["Classes"].astype(int) - frame.rgb // 2)
    assert np.median(tint[labels == BOX], axis=0) == pytest.approx([0, 158, 115], abs=1)
    assert np.median(tint[labels == FLOOR], axis=0) == pytest.approx([213, 94, 0], abs=1)


def test_the_boxes_stand_where_the_segments_are_with_their_names(by_colour):
    frame, labels = painted_room(0)
    first, *_ = boxes = METHOD.boxes(frame, model=by_colour)
    assert {(box.name, box.is_kept) for box in boxes if box.share > 1e-10} == {
        ("bed", True),
        ("wall", False),
        ("floor", False),
    }
    x, y, z = first.box.centre
    camera = frame.intrinsics
    row, column = round(camera.fy * y / z + camera.cy), round(camera.fx * x / z + camera.cx)
    assert (first.name, labels[row, column]) == ("bed", BOX)
    assert z == pytest.approx(frame.depth[row, column], abs=first.box.sides.min())


def test_a_name_agrees_with_the_verdict():
    classes = np.array(["wall", "floor", "bed"])
    head = Head(np.zeros(0), np.zeros(0), classes, classes != "bed", np.array(0.5))
    assert head.names(np.array([[0.25, 0.35, 0.4], [0.2, 0.2, 0.6]])).tolist() == ["floor", "bed"]


def test_training_searches_tau_and_inherits_the_classifier_with_its_scenes(by_colour):
    frame, labels = painted_room(0)
    needs_more = np.where(CANDIDATES > 1e-12, METHOD.sample(frame, labels == BOX, 0), 0)
    model = METHOD.fit([needs_more] * 2, ["one room", "another"], 0)
    assert (model.scenes, model.card["Classifier"]) == (("abc",), "hue")
    assert model.arrays["tau"] == pytest.approx(10**-11.75, abs=0)
    assert model.card["F-measure in that search"] > 0.97
    assert ((METHOD.predict(frame, model=model) > 0) != (labels == BOX)).mean() < 0.005


@pytest.mark.parametrize("name", awkward_frames())
def test_any_scene_gives_stages_of_its_size(by_colour, name):
    frame = awkward_frames()[name]
    assert {p.shape for p in METHOD.stages(frame, model=by_colour).values()} == {(*frame.shape, 3)}


@pytest.mark.parametrize("tau", [0, 1])
def test_offline_without_weights_it_says_so(monkeypatch, tmp_path, tau):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(inception_v3, "weights", inception_v3.weights.__wrapped__)
    with pytest.raises(InputError, match=f"weights of {INCEPTION} could not be downloaded"):
        METHOD.predict(painted_room(0, (30, 40))[0], {"tau": tau})


@pytest.mark.usefixtures("_weights")
@pytest.mark.parametrize("context", [True, False])
@pytest.mark.parametrize("name", ["1x1", "301x4", "black"])
def test_the_real_network_takes_tiny_and_flat_scenes(name, context):
    frame = awkward_frames()[name]
    grey = METHOD.predict(frame, {"superpixels": 3, "context": context})
    assert grey.shape == frame.shape
    assert set(np.unique(grey)) <= {0, 255}


@pytest.mark.parametrize("name", ["volume-only", "volumetric"])
def test_shipped_models_list_their_scenes_and_none_is_a_test_scene(real_data, name):
    known = METHODS[name].shipped_model.scenes
    labelled = nyu_scenes(real_data / "nyu", "depth", "labels")
    assert len(known) == len(labelled)
    assert all(is_among(fingerprint(scene.frame().rgb), known) for scene in labelled[::50])
    masked = nyu_scenes(real_data / "nyu-masks")
    assert not any(is_among(fingerprint(scene.frame().rgb), known) for scene in masked)
    assert not {scene.group for scene in masked} & {scene.group for scene in labelled}


@pytest.mark.long
@pytest.mark.usefixtures("_weights")
def test_on_the_published_masks_each_stage_gains(real_data):
    scenes = nyu_scenes(real_data / "nyu-masks")

    def f_and_mae(name):
        scores = [Truth(s.mask()).score(METHODS[name].predict(s.frame()), False) for s in scenes]
        return np.mean([(score.f_adaptive, score.mae) for score in scores], axis=0)

    f, mae = np.transpose([f_and_mae(name) for name in ("volumetric", "volume-only", "rc")])
    assert f[0] >= 0.70
    assert mae[0] <= 0.18
    assert f[0] > f[1] > f[2]
    assert mae[0] < mae[1] < mae[2]
