import io

import cv2
import numpy as np
import pytest

from pipeline.formats.pictures import read_rgb
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import TrainingScenes, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.overlap.nyu_frames import nyu_index, room_of
from tests.pipeline.box_rooms import noise
from tools.index_nyu import build_index
from tools.nyu import is_among, nyu_scenes


def picture(seed):
    return cv2.resize(noise((24, 32), seed), (640, 480), interpolation=cv2.INTER_CUBIC)


def copies(rgb):
    jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    sizes = [(320, 240), (224, 224), (1920, 1440)]
    return [cv2.imdecode(jpeg, cv2.IMREAD_COLOR), *(cv2.resize(rgb, size) for size in sizes)]


def test_copies_are_recognised_and_other_pictures_are_not():
    known = [fingerprint(picture(seed)) for seed in range(5)]
    assert all(is_among(fingerprint(copy), known) for copy in copies(picture(3)))
    assert not any(is_among(fingerprint(picture(seed)), known) for seed in range(5, 10))
    assert not is_among(known[0], [])


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (480, 640)])
def test_any_picture_has_64_hex_digits(shape):
    for rgb in noise(shape), np.zeros((*shape, 3), np.uint8):
        assert len(bytes.fromhex(fingerprint(rgb))) == 32


def test_real_frames_match_their_copies_but_not_other_views_of_their_room(real_data):
    pictures = [scene.frame().rgb for scene in nyu_scenes(real_data / "nyu-masks")]
    prints = [fingerprint(rgb) for rgb in pictures]
    for index, rgb in enumerate(pictures):
        assert all(is_among(fingerprint(copy), [prints[index]]) for copy in copies(rgb))
        assert not is_among(prints[index], prints[:index])


def crops(rgb):
    """SUN RGB-D's, a border, Eigen's, a square, a corner, and some of them resized or as JPEG."""
    sun, square = rgb[44:471, 40:601], rgb[:, 80:560]
    jpeg = cv2.imdecode(cv2.imencode(".jpg", sun, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1)
    resized = [cv2.resize(part, (224, 224), interpolation=cv2.INTER_AREA) for part in (sun, square)]
    return [sun, jpeg, rgb[8:-8, 8:-8], rgb[45:471, 41:601], square, rgb[:390, 130:], *resized]


def contained(training, pictures):
    return training.contain([(fingerprint(rgb), landmarks_of(rgb)) for rgb in pictures])


def trained_on(pictures):
    """Through a model's file."""
    model = Model({}, {}, tuple(map(fingerprint, pictures)), tuple(map(landmarks_of, pictures)))
    model.save(file := io.BytesIO())
    loaded = Model.load(io.BytesIO(file.getvalue()))
    assert (loaded.arrays, loaded.landmarks) == ({}, model.landmarks)
    return TrainingScenes(loaded.scenes, loaded.landmarks)


def test_crops_are_recognised_and_so_is_the_whole_of_a_cropped_training_picture():
    training = trained_on([picture(0), picture(1)[44:471, 40:601], np.zeros((9, 9, 3), np.uint8)])
    assert all(contained(training, [*crops(picture(0)), picture(1), picture(1)[:400, :520]]))
    assert not any(contained(training, [picture(2), *crops(picture(3))]))


def test_a_shared_corner_or_rearranged_parts_do_not_make_the_same_picture():
    original, with_logo = picture(0), picture(1)
    with_logo[:160, :200] = original[:160, :200]
    tiles = original.reshape(3, 160, 4, 160, 3)[::-1, :, ::-1].reshape(original.shape)
    assert not any(contained(trained_on([original]), [with_logo, tiles]))


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (480, 640)])
def test_a_plain_picture_is_no_crop_of_anything(shape):
    assert contained(trained_on([picture(0)]), [np.zeros((*shape, 3), np.uint8)]) == [False]


def test_shipped_models_know_their_cropped_frames_and_no_other_pictures(real_data):
    model = METHODS["volume-only"].shipped_model
    training = TrainingScenes(model.scenes, model.landmarks)
    for scene in nyu_scenes(real_data / "nyu", "depth", "labels")[::50]:
        assert all(contained(training, crops(scene.frame().rgb))), scene.name
    for folder, step in (("nyu-masks", 1), ("ecssd", 40), ("nlpr/train", 20)):
        others = sorted((real_data / folder / "rgb").iterdir())[::step]
        assert not any(contained(training, map(read_rgb, others)))


def test_every_shipped_models_scenes_have_landmarks_and_its_card_names_nyus_split():
    indexed = set(nyu_index().fingerprints)
    for method in (method for method in METHODS.values() if method.default_model):
        for question in method.questions:
            model = method.shipped_model_for({"question": question} if method.other_models else {})
            assert len(model.landmarks) >= len(set(model.scenes) - indexed)
            count = len(set(model.scenes) & indexed)
            warning = model.card.get("NYU Depth v2's official test split", "")
            assert (f"on {count} of its frames" in warning) == bool(count)
            assert count or question != "defines"


def test_the_index_has_the_rooms_of_the_data(real_data):
    scenes = nyu_scenes(real_data / "nyu")
    pairs = {(scene.group, room_of(int(scene.name))) for scene in scenes}
    assert len(pairs) == len(dict(pairs)) == len({room for _, room in pairs})
    assert room_of(0) == room_of(1450) == ""


@pytest.mark.long
def test_the_index_is_what_todays_code_builds(real_data):
    built, shipped = build_index(real_data / "nyu"), nyu_index()
    assert (built.room_starts, built.numbers) == (shipped.room_starts, shipped.numbers)
    # Another processor may round a few bits differently.
    pictures = list(zip(built.fingerprints, built.landmarks, strict=True))
    assert all(TrainingScenes([], shipped.landmarks).contain(pictures))
