import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pipeline.backbones import dinov2
from pipeline.errors import InputError
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.methods.registry import METHODS
from pipeline.summarising import summarise, summarise_map
from pipeline.summarising.recognition import Recognition
from tests.pipeline.box_rooms import box_room, frame_of, noise
from tests.pipeline.dinov2_stand_in import describe_part_by_colour, require_weights
from tools.demo_rooms.known_boxes import furniture_shown
from tools.demo_rooms.layouts import ROOMS
from tools.demo_rooms.room import SHIPPED

# The demo's name for a room's main piece of furniture, and NYU's.
MAIN = {"bed": "bed", "sofa": "sofa", "dining table": "table", "desk": "desk"}


@cache
def demo_frame(name):
    (files,) = [files for files in find_scenes(SHIPPED).scenes if files.name == name]
    return read_scene(files, ImportOptions()).frame


@cache
def recognised(name):
    require_weights()
    return Recognition(demo_frame(name), is_metric=True)


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(dinov2, "describe_part", describe_part_by_colour)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("bedroom-2", "bed"),
        ("dining-room-3", "dining table"),
    ],
)
def test_a_rooms_main_furniture_is_listed_once_with_its_true_volume(name, label):
    """The true boxes are those of the solids that the rooms were rendered from."""
    summary = recognised(name).summary(recognised(name).saliency)
    assert summary.scene_type == ROOMS[name][0]
    assert len(summary.objects) <= 6
    shown = [(found, furniture_shown(name, found.mask)) for found in summary.objects]
    ((found, known),) = [pair for pair in shown if pair[1] and pair[1].label == label]
    assert found.name == MAIN[label]
    assert found.volume_m3 == pytest.approx(known.sides.prod(), rel=0.2)
    assert found.box.sides == pytest.approx(known.sides, abs=0.25)
    assert np.linalg.norm(found.box.centre - known.centre) < 0.25
    assert abs(found.box.axes[0] @ known.axes[0]) > np.cos(np.radians(6))


@pytest.mark.long
def test_volumes_in_all_the_demos_rooms_are_mostly_within_a_factor_of_two():
    ratios = np.array(
        [
            found.volume_m3 / known.sides.prod()
            for name in ROOMS
            for found in recognised(name).summary(recognised(name).saliency).objects
            if (known := furniture_shown(name, found.mask))
        ]
    )
    assert len(ratios) >= 3 * len(ROOMS)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
    assert np.mean((ratios > 0.5) & (ratios < 2)) >= 0.75


@pytest.mark.slow
def test_any_map_lists_the_objects_that_it_shows_and_they_keep_their_whole_boxes():
    scene = recognised("bedroom-2")
    own = scene.summary(scene.saliency)
    bed = own.objects[0]
    half = bed.mask & (np.arange(640) < np.median(np.nonzero(bed.mask)[1]))
    (part,) = scene.summary(half * np.uint8(255)).objects
    assert (part.name, part.volume_m3) == ("bed", bed.volume_m3)
    np.testing.assert_array_equal(part.mask, half)
    assert scene.summary(np.zeros_like(scene.saliency)).objects == []
    others = {found.name for found in scene.summary(~own.mask * np.uint8(255)).objects}
    assert "picture" in others
    assert not others & {"bed", "wall", "floor"}

    shares = [found.share for found in own.objects]
    assert shares == sorted(shares, reverse=True)
    assert (sum(found.mask.astype(int) for found in own.objects) <= own.mask).all()
    assert sum(shares) > 0.9 * own.mask.mean()
    assert pickle.loads(pickle.dumps(own)).as_json() == own.as_json()


@pytest.mark.slow
def test_a_picture_without_depth_gives_the_same_bed_and_no_box():
    with_depth = recognised("bedroom-2").summary(recognised("bedroom-2").saliency).objects[0].mask
    summary = summarise(replace(demo_frame("bedroom-2"), depth=None), is_metric=False)
    bed = summary.objects[0]
    assert (summary.scene_type, bed.name, bed.box, bed.volume_m3) == ("bedroom", "bed", None, None)
    assert (bed.mask & with_depth).sum() > 0.8 * (bed.mask | with_depth).sum()


@pytest.mark.slow
@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize("method", ["volumetric-plus", "nearness"])
def test_a_summary_is_cut_from_the_methods_own_map(method):
    frame, _ = box_room(0)
    summary = summarise(frame, method, is_metric=False)
    np.testing.assert_array_equal(summary.saliency, METHODS[method].predict(frame))
    np.testing.assert_array_equal(summary.picture, frame.rgb * summary.mask[..., None])
    assert all(found.box is None for found in summary.objects)


@pytest.mark.slow
@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize(
    "frame",
    [
        frame_of(noise((1, 1)), [[2]]),
        frame_of(noise((3, 700)), np.full((3, 700), 2)),
        frame_of(np.zeros((30, 40, 3), np.uint8), np.full((30, 40), np.nan)),
    ],
)
def test_odd_frames_are_summarised(frame):
    summary = summarise(frame, is_metric=True)
    assert summary.picture.shape == frame.rgb.shape
    assert 0 < summary.probability <= 1


def test_millimetres_stated_as_metres_give_no_volumes():
    with pytest.raises(InputError, match="the median depth is 2500 m"):
        summarise(frame_of(noise((8, 8)), np.full((8, 8), 2500)), is_metric=True)


def test_wrong_methods_and_maps_are_refused():
    frame = frame_of(noise((8, 8)))
    with pytest.raises(InputError, match="there is no method 'best'"):
        summarise(frame, "best", is_metric=False)
    with pytest.raises(InputError, match="needs depth"):
        summarise(frame, "nearness", is_metric=False)
    for wrong in (np.zeros((8, 9), np.uint8), np.zeros((8, 8))):
        with pytest.raises(InputError, match="8-bit grey, and the size of its picture"):
            summarise_map(frame, wrong, is_metric=False)


@pytest.mark.slow
def test_a_summary_can_be_handled_without_torch():
    code = "import sys, pipeline.summarising; assert not {'torch', 'numba'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
