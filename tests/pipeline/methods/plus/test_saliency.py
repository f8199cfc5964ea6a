import io

import numpy as np
import pytest
from PIL import Image

from benchmarks.frames import uw_frame
from pipeline.backbones import dinov2
from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.methods.model import Model
from pipeline.methods.plus.adaptation import Sample
from pipeline.methods.plus.evidence import HEAD_ALONE
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from tests.pipeline.box_rooms import awkward_frames, box_room, frame_of, made_relative, with_holes
from tests.pipeline.dinov2_stand_in import describe_by_colour, require_weights
from tools.nyu import class_ids, is_among, nyu_scenes
from tools.train_plus import split_rooms

PLUS = METHODS["volumetric-plus"]
SALIENT = METHODS["salient-object"]
AWKWARD = awkward_frames()


@pytest.fixture
def _quick_features(monkeypatch):
    monkeypatch.setattr(dinov2, "describe", describe_by_colour)


def overlap(grey_map, truth):
    return ((grey_map > 127) & truth).sum() / ((grey_map > 127) | truth).sum()


def room_with_a_poster(seed):
    """A frame, and the mask of a flat red poster: the opposite of a bulky object."""
    room, box = box_room(seed)
    top, left = np.random.default_rng(seed).integers((3, 3), (12, 90))
    poster = np.zeros_like(box)
    poster[top : top + 16, left : left + 20] = True
    rgb = np.where(box[..., None], (90, 60, 30), (170, 170, 160)) + room.rgb // 16
    rgb[poster] = (200, 30, 40)
    return frame_of(rgb.astype(np.uint8), room.depth), poster


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.usefixtures("_quick_features")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_scenes_get_a_map_and_stages_of_their_size(name):
    frame = AWKWARD[name]
    assert (
        PLUS.predict(frame, {"mirror": True}).shape == SALIENT.predict(frame).shape == frame.shape
    )
    stages = PLUS.stages(frame, {"snap": False})
    assert len(stages) == 6
    assert {(p.shape, p.dtype.name) for p in stages.values()} == {((*frame.shape, 3), "uint8")}


@pytest.mark.slow
@pytest.mark.usefixtures("_quick_features")
def test_stages_show_3d_cues_only_where_they_played_a_part():
    frame, _ = box_room(0)
    assert "Height" in PLUS.stages(frame)
    without = ["DINOv2 features", "Salient patches", "Outlines"]
    assert list(PLUS.stages(frame_of(frame.rgb))) == list(SALIENT.stages(frame)) == without


def test_bad_input_is_named():
    frame, box = box_room(0)
    with pytest.raises(InputError, match="size of its scene"):
        PLUS.sample(frame, box[1:], 0)
    with pytest.raises(InputError, match="marks nothing"):
        PLUS.fit([Sample(HEAD_ALONE[None], np.zeros(1))], ["a"], 0)


@pytest.mark.slow
@pytest.mark.usefixtures("_quick_features")
@pytest.mark.parametrize(("method", "groups"), [(PLUS, "aabbcc"), (SALIENT, "aaaaaa")])
def test_adapting_follows_a_study_of_posters(method, groups):
    samples = [method.sample(*room_with_a_poster(seed), 0) for seed in range(6)]
    stored = io.BytesIO()
    method.fit(samples, list(groups), 0).save(stored)
    stored.seek(0)
    model = Model.load(stored)
    frame, poster = room_with_a_poster(9)
    assert overlap(method.predict(frame), poster) < 0.2
    assert overlap(method.predict(frame, model=model), poster) > 0.8
    assert model.scenes == method.shipped_model.scenes
    assert model.landmarks == method.shipped_model.landmarks, "or it would miss their crops"


@pytest.mark.slow
def test_the_shipped_model_stays_when_only_noise_is_left_to_learn():
    rng = np.random.default_rng(0)
    samples = []
    for _ in range(4):
        evidence = rng.normal(0, 2, (400, len(HEAD_ALONE)))
        evidence[:, 0] *= 4
        samples.append(Sample(evidence, (evidence[:, 0] > 0) ^ (rng.random(400) < 0.1)))
    np.testing.assert_array_equal(PLUS.fit(samples, list("abcd"), 0).arrays["weights"], HEAD_ALONE)


def test_the_shipped_model_names_its_training_scenes_and_no_test_scene(real_data):
    training, held_out = split_rooms(real_data / "nyu")
    known = PLUS.shipped_model.scenes
    assert len(known) == len(training) + len(list(real_data.glob("ecssd/rgb/*")))
    assert set(known) == set(SALIENT.shipped_model.scenes), "each borrows from the other"
    assert all(is_among(fingerprint(scene.frame().rgb), known) for scene in training[::20])
    for scene in [*held_out, *nyu_scenes(real_data / "nyu-masks")]:
        assert not is_among(fingerprint(scene.frame().rgb), known)


@pytest.mark.slow
def test_salient_object_knows_ecssd_and_no_test_picture(real_data):
    def are_known(pattern, step=1):
        pictures = (
            Image.open(path).convert("RGB") for path in sorted(real_data.glob(pattern))[::step]
        )
        return {
            is_among(fingerprint(np.array(rgb)), SALIENT.shipped_model.scenes) for rgb in pictures
        }

    assert are_known("ecssd/rgb/*", 50) == {True}
    assert are_known("sod-*/rgb/*") == {False}


@pytest.mark.slow
def test_salient_object_finds_what_people_marked_in_a_photograph(real_data):
    require_weights()
    scene = read_scene(find_scenes(real_data / "sod-mini").scenes[0], DepthOptions(near="dark"))
    for frame in (scene.frame, frame_of(scene.rgb)):
        assert overlap(SALIENT.predict(frame), scene.truth) > 0.75


def labelled_rooms(real_data, name, least_share):
    """From each held-out room that shows enough of a class: a frame and NYU's mask of it."""
    require_weights()
    wanted, seen = class_ids(real_data / "nyu")[name], set()
    for scene in split_rooms(real_data / "nyu")[1]:
        mask = scene.labels() == wanted
        if scene.group not in seen and mask.mean() > least_share:
            seen.add(scene.group)
            yield scene, mask


@pytest.mark.long
def test_a_bed_is_salient_and_walls_are_not_whatever_the_depth(real_data):
    scene, bed = next(labelled_rooms(real_data, "bed", 0.2))
    frame = scene.frame()
    grey_map = PLUS.predict(frame)
    assert grey_map[bed].mean() > 0.9 * 255
    assert grey_map[scene.labels() == 1].mean() < 0.1 * 255
    for poorer in (made_relative(frame), with_holes(frame, 0.3), frame_of(frame.rgb)):
        assert overlap(PLUS.predict(poorer), grey_map > 127) > 0.9


def test_furniture_is_found_in_another_sensors_raw_depth(real_data):
    """The windows are model-labelled: a table, a chair, a wall and a door."""
    require_weights()
    grey_map = PLUS.predict(uw_frame(real_data, "meeting_small_1_1"))
    assert min(grey_map[380:460, 20:100].mean(), grey_map[250:380, 200:290].mean()) > 250
    assert max(grey_map[20:180, 10:100].mean(), grey_map[20:130, 200:310].mean()) < 5


@pytest.mark.long
def test_adapting_follows_a_real_study_of_floors(real_data):
    rooms = list(labelled_rooms(real_data, "floor", 0.12))[:8]
    samples = [PLUS.sample(scene.frame(), floor, 0) for scene, floor in rooms[:4]]
    model = PLUS.fit(samples, list("abcd"), 0)
    assert model.card["Last layer started from"] == "a blank model"
    found = [overlap(PLUS.predict(s.frame(), model=model), floor) for s, floor in rooms[4:]]
    assert np.mean(found) > 0.7
