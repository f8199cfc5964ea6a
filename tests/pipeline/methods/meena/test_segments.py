from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from skimage.color import rgb2lab
from sklearn.metrics import adjusted_rand_score

from pipeline.errors import InputError
from pipeline.methods.meena import ALLOWANCE
from pipeline.methods.meena.ablations import merging_comparison, superpixel_comparison
from pipeline.methods.meena.features import extract_features
from pipeline.methods.meena.merging import UNITS, Neighbours
from pipeline.methods.meena.segments import Segments, volume_shares
from tests.pipeline.box_rooms import awkward_frames, frame_of, made_relative, with_holes
from tests.pipeline.painted_rooms import BOX, FLOOR, WALL, painted_room
from tools.report_meena import untuned_scenes


@pytest.mark.parametrize("shape", [(120, 160), (720, 960)])
def test_features_are_the_rooms_own_at_any_size(shape):
    frame, _ = painted_room(0, shape)
    features = extract_features(with_holes(frame, 0.2))
    assert max(features.rgb.shape) == min(shape[1], 640)
    assert features.lab[0, 0] == pytest.approx(rgb2lab(frame.rgb[0, 0]), abs=0.5)
    assert np.median(features.normals[5], axis=0) == pytest.approx([0, 0, -1], abs=0.01)
    assert np.median(features.normals[-5], axis=0) == pytest.approx([0, -1, 0], abs=0.02)
    # A Kinect sees 640 / 525 metres across for each metre of distance.
    wall_width = np.ptp(features.points[0, :, 0])
    assert wall_width == pytest.approx(frame.depth.max() * 640 / 525, rel=0.01)
    assert np.isfinite(features.points).all()


def pair(kappa=6, curvature=0.04, texture=1.4, terms=(0.34, 0.34, 0.34)):
    """Two superpixels just inside every one of the paper's thresholds."""
    return Neighbours(
        superpixels=np.array([[0, 1]]),
        concentration=np.array([50, kappa]),
        curvature=np.array([0.04, curvature]),
        pairs=np.array([[0, 1]]),
        lengths=np.array([1]),
        texture=np.array([texture]),
        terms=np.array([terms]) * UNITS,
    )


@pytest.mark.parametrize(
    ("change", "merged"),
    [
        ({}, True),
        ({"kappa": 4.9}, False),
        ({"curvature": 0.06}, False),
        ({"texture": 1.6}, False),
        ({"terms": (0.36, 0.36, 0.36)}, False),
    ],
)
def test_equation_4_needs_every_condition(change, merged):
    neighbours = pair(**change)
    assert neighbours.merge(neighbours.similar()).tolist() == [[0, 0 if merged else 1]]


def test_as_printed_equation_4_merges_only_curved_regions():
    assert not pair().similar(planar_is_flat=False)
    assert replace(pair(), curvature=np.array([0.06, 0.2])).similar(planar_is_flat=False)


def test_equation_5_has_the_papers_weights():
    assert pair(terms=(1, 10, 100)).distance() == pytest.approx([(0.4 + 6 + 50) / 1.5])


@pytest.mark.parametrize(
    "spoil", [lambda frame: frame, made_relative, lambda frame: with_holes(frame, 0.3)]
)
def test_wall_floor_and_box_become_segments(spoil):
    frame, labels = painted_room(0)
    segments = Segments.of(spoil(frame), 200, ALLOWANCE)
    assert adjusted_rand_score(labels.ravel(), segments.labels.ravel()) > 0.95


def test_a_wall_and_a_floor_of_one_colour_stay_apart():
    frame, labels = painted_room(0)
    segments = Segments.of(frame_of(0 * frame.rgb, frame.depth), 200, ALLOWANCE)
    commonest = {np.bincount(segments.labels[labels == c]).argmax() for c in (WALL, FLOOR, BOX)}
    assert len(commonest) == 3


def cuboids(*sides):
    """Features whose rows hold the corners of turned cuboids, all centred 2 m away."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
    turn = Rotation.random(random_state=0)
    points = np.array(
        [turn.apply(np.tile(corners, (10, 1)) * s) + np.array([0, 0, 2]) for s in sides]
    )
    features = extract_features(painted_room(0, (len(sides), 80))[0])
    return replace(features, points=points), np.indices(points.shape[:2])[0]


def test_a_volume_is_the_product_of_the_sides_over_the_scenes():
    features, rows = cuboids((4, 3, 2), (1, 0.8, 0.5))
    assert volume_shares(features, rows, 0) == pytest.approx([1, 0.4 / 24])
    # At 2 m, an allowance of 0.025 takes 0.1 m off the thickness.
    assert volume_shares(features, rows, 0.025)[1] == pytest.approx(1 * 0.8 * 0.4 / 24)


def test_a_stray_point_does_not_swell_a_box():
    features, rows = cuboids((4, 3, 2), (1, 0.8, 0.1))
    features.points[1, 0] = features.points[0, 0] / 2 + (0, 0, 1)
    assert volume_shares(features, rows, 0)[1] == pytest.approx(0.08 / 24, rel=0.01)


def test_flat_segments_rank_by_area_and_unmeasured_ones_last():
    features, rows = cuboids((4, 3, 2), (2, 1, 0), (1, 0.5, 0), (1, 0.8, 0.5))
    features.measured[3] = False
    _, large, small, unmeasured = volume_shares(features, rows, ALLOWANCE)
    assert (large / small, unmeasured) == pytest.approx((4, 0))
    assert large < 1e-4


def test_depth_tells_superpixels_what_colour_cannot():
    frame, labels = painted_room(0)
    table = superpixel_comparison(frame_of(0 * frame.rgb, frame.depth), labels)
    plain, modified = table["SLIC"], table["Modified SLIC"]
    assert modified["segments"] == plain["segments"]
    assert modified["bde"] < plain["bde"]
    assert modified["voi"] < plain["voi"]


def test_each_cue_improves_merging():
    table = merging_comparison(*painted_room(0))
    depth, _, full, as_printed = (row["voi"] for row in table.values())
    assert full < min(0.3, depth, as_printed)


@pytest.mark.slow
@pytest.mark.parametrize("compare", [superpixel_comparison, merging_comparison])
def test_comparisons_give_plain_floats_for_any_scene(compare):
    for frame in [*awkward_frames().values(), painted_room(0, (30, 700))[0]]:
        for row in compare(frame, np.ones(frame.shape, np.uint16)).values():
            assert list(row) == ["bde", "voi", "segments"]
            assert all(type(value) is float and np.isfinite(value) for value in row.values())


@pytest.mark.parametrize("compare", [superpixel_comparison, merging_comparison])
def test_comparisons_refuse_what_they_cannot_score(compare):
    frame, labels = painted_room(0, (30, 40))
    with pytest.raises(InputError, match="one size"):
        compare(frame, labels[1:])
    with pytest.raises(InputError, match="no pixel has a label"):
        compare(frame, 0 * labels)
    with pytest.raises(InputError, match="needs depth"):
        compare(frame_of(frame.rgb), labels)


@pytest.mark.long
def test_modified_slic_beats_slic_on_real_frames(real_data):
    scenes = untuned_scenes(real_data / "nyu")[::40]
    tables = [superpixel_comparison(scene.frame(), scene.labels()) for scene in scenes]
    for score in ("bde", "voi"):
        assert np.mean([t["Modified SLIC"][score] - t["SLIC"][score] for t in tables]) < 0
