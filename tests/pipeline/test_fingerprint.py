import cv2
import numpy as np
import pytest

from pipeline.fingerprint import fingerprint, is_among
from tests.pipeline.box_rooms import noise
from tools.nyu import nyu_scenes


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
