import io

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pipeline.errors import InputError
from pipeline.methods.desingh import FEATURE_STEPS, FUSIONS, NO_DEPTH, fusion
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from tests.pipeline.box_rooms import awkward_frames, box_room, frame_of, made_relative, with_holes

FUSION = METHODS["fusion-ft"]
ROOMS = [box_room(seed) for seed in range(6)]
UNSEEN = [box_room(seed) for seed in range(20, 24)]


def trained(inputs="all", rooms=ROOMS, seed=0, groups=None):
    given = {"inputs": inputs}
    samples = [FUSION.sample(frame, truth, seed, given) for frame, truth in rooms]
    return FUSION.fit(samples, groups or [str(n) for n in range(len(rooms))], seed, given)


def unseen_auc(model, inputs="all", change=lambda frame: frame):
    maps = [FUSION.predict(change(frame), {"inputs": inputs}, model) for frame, _ in UNSEEN]
    pairs = zip(UNSEEN, maps, strict=True)
    return np.mean([roc_auc_score(box.ravel(), grey.ravel()) for (_, box), grey in pairs])


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.mark.parametrize("change", [lambda f: f, made_relative, lambda f: with_holes(f, 0.1)])
def test_it_learns_to_find_boxes_that_only_depth_shows(model, change):
    assert unseen_auc(model, change=change) > 0.95


@pytest.mark.slow
def test_it_learns_the_opposite_from_the_opposite_ground_truth():
    assert unseen_auc(trained(rooms=[(frame, ~box) for frame, box in ROOMS])) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("inputs", [inputs for inputs, _ in FEATURE_STEPS[:-1]])
def test_every_step_of_features_trains_and_predicts(inputs):
    assert unseen_auc(trained(inputs, ROOMS[:4]), inputs) > 0.9


def test_the_2d_map_counts_within_one_surface():
    def spotted_wall(seed):
        spot = np.roll(np.pad(np.ones((6, 6), bool), ((20, 34), (5, 69))), 15 * seed, axis=1)
        rgb = np.dstack([60 + 150 * spot] * 3).astype(np.uint8)
        return frame_of(rgb, np.full(spot.shape, 2)), spot

    model = trained(rooms=[spotted_wall(seed) for seed in range(3)])
    frame, spot = spotted_wall(4)  # Under 1% of the pixels.
    saliency = FUSION.predict(frame, model=model)
    assert saliency[spot].min() > 128 > np.median(saliency)


@pytest.mark.slow
def test_the_control_never_looks_at_depth():
    control = trained(NO_DEPTH, [(frame_of(frame.rgb), box) for frame, box in ROOMS])
    frame, given = UNSEEN[0][0], {"inputs": NO_DEPTH}
    saliency = FUSION.predict(frame, given, control)
    assert np.array_equal(saliency, FUSION.predict(frame_of(frame.rgb), given, control))
    assert 0.6 < unseen_auc(control, NO_DEPTH) < 0.95  # Boxes stand low, but anywhere across.
    for name, awkward in awkward_frames().items():
        stages = FUSION.stages(awkward, given, control)
        assert list(stages) == ["2D saliency (FT)", "Colour regions", "Fused saliency"]
        assert {picture.shape for picture in stages.values()} == {(*awkward.shape, 3)}, name


@pytest.mark.slow
def test_the_seed_decides_the_model(model):
    support = model.arrays["support"]
    assert np.array_equal(trained().arrays["support"], support)
    assert not np.array_equal(trained(seed=-1).arrays["support"], support)


def test_validation_never_sees_the_group_that_it_predicts():
    # Each room is given three times with a truth that no other room can teach. Validation that
    # split a room's copies would find it easy.
    rooms = [(frame, box ^ bool(n % 2)) for n, (frame, box) in enumerate(ROOMS[:2])] * 3
    card = trained(rooms=rooms, groups=["a", "b"] * 3).card
    assert card["Validation mean squared error"] > card["Mean squared error of a constant guess"]
    assert (card["Training scenes"], card["Training groups"]) == (6, 2)


def test_many_scenes_are_thinned_to_a_fixed_number_of_pixels(monkeypatch):
    monkeypatch.setattr(fusion, "_MOST_PIXELS", 300)
    thinned = trained()
    assert thinned.card["Sampled pixels"] == 300
    assert unseen_auc(thinned) > 0.95


def test_a_saved_model_gives_the_same_map_and_card(model):
    stored = io.BytesIO()
    model.save(stored)
    loaded, frame = Model.load(io.BytesIO(stored.getvalue())), UNSEEN[0][0]
    assert np.array_equal(FUSION.predict(frame, model=loaded), FUSION.predict(frame, model=model))
    assert loaded.card == model.card
    assert (loaded.card["Number of inputs"], loaded.scenes) == (82, ())


def test_a_model_is_refused_for_anything_but_its_purpose(model):
    frame = UNSEEN[0][0]
    with pytest.raises(InputError, match=r"trained with inputs=all.*one with inputs=no-depth"):
        FUSION.predict(frame, {"inputs": NO_DEPTH})
    with pytest.raises(InputError, match="for fusion-ft, not fusion-rc"):
        METHODS["fusion-rc"].stages(frame, model=model)
    with pytest.raises(InputError, match="not a model for RGB-D fusion"):
        FUSION.predict(frame, model=Model({}))


def test_training_that_cannot_work_names_the_cause():
    frame, box = ROOMS[0]
    with pytest.raises(InputError, match="at least 2 groups"):
        trained(rooms=ROOMS[:2], groups=["one room"] * 2)
    with pytest.raises(InputError, match="marks nothing"):
        trained(rooms=[(frame, box & False)] * 2)
    with pytest.raises(InputError, match="marks everything"):
        trained(rooms=[(frame, box | True)] * 2)
    with pytest.raises(InputError, match="ground truth is 90x120, but the scene is 120x90"):
        FUSION.sample(frame, box.T, 0)
    with pytest.raises(InputError, match="not sampled with inputs=colour"):
        FUSION.fit([FUSION.sample(frame, box, 0)] * 2, ["a", "b"], 0, {"inputs": "colour"})
    with pytest.raises(InputError, match="needs depth"):
        FUSION.predict(frame_of(frame.rgb))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_awkward_scenes_and_empty_masks_can_be_among_the_training_scenes():
    awkward = [(frame, np.zeros(frame.shape, bool)) for frame in awkward_frames().values()]
    assert unseen_auc(trained(rooms=ROOMS + awkward[-8:] + awkward[:1])) > 0.9


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", FUSIONS, ids=lambda method: method.name)
def test_default_models_give_awkward_scenes_stages_that_end_in_the_map(method):
    for name, frame in awkward_frames().items():
        stages = method.stages(frame)
        assert list(stages)[1:] == ["Normals", "Surfaces", "3D saliency", "Fused saliency"]
        assert {(p.shape, p.dtype.name) for p in stages.values()} == {((*frame.shape, 3), "uint8")}
        assert (stages["Fused saliency"][..., 0] == method.predict(frame)).all(), name
