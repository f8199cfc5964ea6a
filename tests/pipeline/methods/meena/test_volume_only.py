import numpy as np
import pytest
from sklearn.metrics import fbeta_score

from pipeline.errors import InputError
from pipeline.methods.meena.threshold import CANDIDATES
from pipeline.methods.registry import METHODS
from tests.pipeline.box_rooms import awkward_frames, frame_of, rays
from tests.pipeline.painted_rooms import BOX, painted_room

METHOD = METHODS["volume-only"]


def room_with_a_ball(seed):
    """A ball of radius 0.5 m, 1.6 m away, hangs in the painted room."""
    frame, _ = painted_room(seed)
    directions, centre = rays(frame.shape), np.array([0.1 * seed - 0.1, -0.1, 1.6])
    squares, along = (directions**2).sum(axis=2), directions @ centre
    room = along**2 - squares * (centre @ centre - 0.5**2)
    ball = room > 0
    depth = np.where(ball, (along - np.sqrt(room.clip(0))) / squares, frame.depth)
    return frame_of(np.where(ball[..., None], np.uint8(230), frame.rgb), depth), ball


@pytest.mark.slow
def test_a_bulky_object_is_kept_and_flat_surfaces_are_not():
    frame, ball = room_with_a_ball(0)
    assert fbeta_score(ball.ravel(), METHOD.predict(frame).ravel() > 0, beta=1) > 0.9


def test_a_bare_wall_is_not_salient():
    assert not METHOD.predict(awkward_frames()["black"]).any()


def test_the_parameter_tau_overrides_the_models():
    frame, _ = room_with_a_ball(0)
    assert not METHOD.predict(frame, {"tau": 1}).any()
    assert METHOD.predict(frame, {"tau": 1e-14}).all()


@pytest.mark.slow
def test_the_search_finds_the_tau_whose_maps_scikit_learn_scores_best():
    scenes = [room_with_a_ball(seed) for seed in range(2)]
    model = METHOD.fit([METHOD.sample(*scene, seed=0) for scene in scenes], ["a", "b"], seed=0)

    def mean_f(**how):
        maps = [(ball.ravel(), METHOD.predict(frame, **how).ravel() > 0) for frame, ball in scenes]
        return np.mean([fbeta_score(*pair, beta=0.3**0.5) for pair in maps])

    found = mean_f(model=model)
    assert model.card["F-measure in that search"] == pytest.approx(found, abs=5e-4)
    assert all(mean_f(given={"tau": tau}) <= found for tau in CANDIDATES[::4])
    assert model.scenes == ()


def test_training_refuses_what_it_cannot_learn_from():
    frame, labels = painted_room(0, (30, 40))
    with pytest.raises(InputError, match="the mask is"):
        METHOD.sample(frame, labels[1:] == BOX, 0)
    with pytest.raises(InputError, match="no segment"):
        METHOD.fit([METHOD.sample(frame, labels == 0, 0)], ["a"], 0)
    with pytest.raises(InputError, match="leave the parameter tau at 0"):
        METHOD.fit([METHOD.sample(frame, labels == BOX, 0)], ["a"], 0, {"tau": 0.2})


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", awkward_frames())
@pytest.mark.parametrize("superpixels", [1, 200, 2000])
def test_any_scene_gives_a_binary_map_of_its_size(name, superpixels):
    frame = awkward_frames()[name]
    grey = METHOD.predict(frame, {"superpixels": superpixels})
    assert grey.shape == frame.shape
    assert set(np.unique(grey)) <= {0, 255}


def test_stages_have_the_size_of_a_scene_that_was_reduced():
    frame, _ = painted_room(0, (91, 701))
    stages = METHOD.stages(frame)
    assert list(stages) == ["Normals", "Superpixels", "Segments", "Volumes"]
    assert {(p.shape, p.dtype.name) for p in stages.values()} == {((91, 701, 3), "uint8")}


@pytest.mark.parametrize("depth", [None, np.full((9, 9), np.nan), np.zeros((9, 9))])
def test_a_scene_without_depth_is_refused(depth):
    with pytest.raises(InputError, match="needs depth"):
        METHOD.predict(frame_of(np.zeros((9, 9, 3), np.uint8), depth))
