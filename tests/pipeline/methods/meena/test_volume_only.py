import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import fbeta_score

from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.meena.threshold import CANDIDATES, f_by_candidate, search_tau
from pipeline.methods.registry import METHODS
from tests.pipeline.box_rooms import awkward_frames, frame_of, rays
from tests.pipeline.painted_rooms import BOX, painted_room
from tests.support.rooms import read_picture, write_rooms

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
    model = search_tau([METHOD.sample(*scene, seed=0) for scene in scenes], ["a", "b"], 0)

    def mean_f(**how):
        maps = [(ball.ravel(), METHOD.predict(frame, **how).ravel() > 0) for frame, ball in scenes]
        return np.mean([fbeta_score(*pair, beta=0.3**0.5) for pair in maps])

    found = mean_f(model=model)
    assert model.card["F-measure in that search"] == pytest.approx(found, abs=5e-4)
    assert all(mean_f(given={"tau": tau}) <= found for tau in CANDIDATES[::4])
    assert model.scenes == ()


@pytest.mark.slow
def test_tau_from_two_rooms_does_not_empty_the_map_of_a_third(tmp_path):
    """On these two the best tau ties up to 0.03, which no segment of the third reaches."""
    names = ["bedroom-3", "office-2", "dining-room-1"]
    write_rooms(tmp_path, names)
    scenes = []
    for name in names:
        rgb, mm, mask = (read_picture(tmp_path / p / f"{name}.png") for p in ("rgb", "depth", "gt"))
        depth = np.where(mm > 0, mm / np.float32(1000), np.nan).astype(np.float32)
        scenes.append((Frame(rgb, depth, Intrinsics.assumed(160, 120)), mask > 0))
    samples, third = [METHOD.sample(*scene, seed=0) for scene in scenes[:2]], scenes[2][0]
    assert not METHOD.predict(third, model=search_tau(samples, names[:2], 0)).any()
    assert METHOD.predict(third, model=METHOD.fit(samples, names[:2], 0)).any()


@pytest.mark.parametrize("rooms", [1, 2, 3, 5, 30])
def test_tau_leaves_the_shipped_one_when_scipy_finds_the_gain_significant(rooms):
    """Each room has an object, and a smaller wall that only a tau above 5e-4 drops."""
    walls = np.resize([20, 400, 150], rooms)
    samples = [f_by_candidate(np.array([0.02, 5e-4]), np.array([[0, 100], [w, 0]])) for w in walls]
    with_wall = 1.3 * 100 / (0.3 * 100 + 100 + walls)
    gains = rooms > 1 and ttest_rel(np.ones(rooms), with_wall, alternative="greater").pvalue < 0.05
    assert gains == (rooms >= 5)
    # Copies of a scene in its own group are no further evidence.
    model = METHOD.fit(samples * 4, list(map(str, range(rooms))) * 4, 0)
    expected = 10**-3.25 if gains else METHOD.shipped_model.arrays["tau"]
    assert model.arrays["tau"] == pytest.approx(expected)
    assert ("Best tau in that search" in model.card) == (not gains)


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
