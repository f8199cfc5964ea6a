import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from pipeline.errors import InputError
from pipeline.frame import Frame
from pipeline.methods.desingh.depth3d import angle_histograms
from pipeline.methods.desingh.surfaces import Surfaces
from pipeline.methods.registry import METHODS
from tests.pipeline import pcl_outputs
from tests.pipeline.box_rooms import (
    awkward_frames,
    box_room,
    frame_of,
    made_relative,
    noise,
    plane_depth,
    with_holes,
)

DEPTH3D = METHODS["depth3d"]


@pytest.fixture
def three_planes():
    """Strips of 10, 30 and 60 columns at 1, 2 and 4 m, all facing the camera."""
    return frame_of(noise((50, 100)), np.tile(np.repeat([1, 2, 4], [10, 30, 60]), (50, 1)))


def test_like_surfaces_rank_by_depth_times_size(three_planes):
    # Equation 2 by hand: the histograms are equal, so the contrasts are as 10, 60 and 240.
    expected = np.repeat([1 - 10 / 240, 1 - 60 / 240, 0], [10, 30, 60])
    assert np.abs(DEPTH3D.predict(three_planes) - 255 * expected).max() <= 0.5


def test_surfaces_beyond_the_limit_are_zero_and_take_no_part(three_planes):
    expected = np.repeat([1 - 10 / 60, 0, 0], [10, 30, 60])
    assert np.abs(DEPTH3D.predict(three_planes, {"max_depth": 3}) - 255 * expected).max() <= 0.51
    assert not DEPTH3D.predict(three_planes, {"max_depth": 0.5}).any()


def test_a_curved_surface_among_flat_ones_stands_out():
    depth = np.tile(np.repeat([2.0, 3.0, 2.0], 40), (60, 1))
    depth[:, 80:] += 0.5 * np.linspace(-0.4, 0.4, 40) ** 2
    saliency = DEPTH3D.predict(frame_of(noise((60, 120)), depth), {"angle": 60})
    assert saliency[30, 100] > saliency[30, 20] + 50


def test_sampled_pairs_of_normals_stand_for_all_pairs():
    rows, columns = np.indices((40, 50))
    dome = 2 + ((rows - 20) ** 2 + (columns - 25) ** 2) / 2000
    surfaces = Surfaces.of(frame_of(noise((40, 50)), dome), 0.03, 89)
    assert surfaces.regions.count == 1
    angles = np.arccos(1 - pdist(surfaces.normals[surfaces.grown], "cosine"))
    expected, _ = np.histogram(angles, 100, (0, np.pi))
    assert angle_histograms(surfaces)[0] @ expected / np.linalg.norm(expected) > 0.99


@pytest.mark.parametrize("change", [lambda f: f, made_relative, lambda f: with_holes(f, 0.2)])
def test_a_box_stands_out_from_its_room_and_holes_are_zero(change):
    room, box = box_room(3)
    frame = change(room)
    saliency, known = DEPTH3D.predict(frame), np.isfinite(frame.depth)
    assert saliency[box & known].mean() > 200
    assert saliency[~box & known].mean() < 80
    assert not saliency[~known].any()


def test_a_noisy_wall_in_coarse_steps_stays_one_surface():
    wall = plane_depth((240, 320), (0.2, 0, 1), 2.5)
    ripples = 0.012 * np.sin(np.arange(320) / 2.5)
    frame = frame_of(noise((240, 320)), np.round((wall + ripples) / 0.025) * 0.025)
    assert Surfaces.of(frame, 0.03, 30).sizes.max() > 0.99 * wall.size


def test_a_bare_wall_has_no_saliency():
    assert not DEPTH3D.predict(frame_of(noise((30, 40)), np.full((30, 40), 2))).any()


@pytest.mark.parametrize("name", pcl_outputs.NAMES)
def test_the_methods_own_surfaces_agree_with_the_point_cloud_library(real_data, name):
    frame = Frame(noise((480, 640)), pcl_outputs.stored_depth(real_data, name), pcl_outputs.CAMERA)
    labels = Surfaces.of(frame, 0.03, 30).regions.labels
    expected = pcl_outputs.stored(real_data, name, "labels.png")
    assert adjusted_rand_score(expected[expected > 0], labels[expected > 0]) >= 0.7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", awkward_frames())
def test_awkward_scenes_get_stages_that_end_in_the_map(name):
    frame = awkward_frames()[name]
    stages = DEPTH3D.stages(frame)
    assert list(stages) == ["Normals", "Surfaces", "3D saliency"]
    assert {(p.shape, p.dtype.name) for p in stages.values()} == {((*frame.shape, 3), "uint8")}
    assert (stages["3D saliency"][..., 0] == DEPTH3D.predict(frame)).all()


@pytest.mark.parametrize("depth", [None, np.full((2, 2), np.nan)])
def test_it_needs_depth(depth):
    with pytest.raises(InputError, match="needs depth"):
        DEPTH3D.predict(frame_of(noise((2, 2)), depth))
