import io

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions
from pipeline.formats.pictures import decode, encode_png, labels_of
from pipeline.formats.scenes import BadFile, Problem, find_scenes, read_scene
from tests.pipeline.scene_files import as_file, object_mask, photo, scene, with_palette, write

IDS = np.array([[0, 1, 2], [3, 2, 0]], np.uint8)


def read_labels(file):
    return labels_of(decode(file.read()))


@pytest.mark.parametrize("ids", [IDS, IDS.astype(np.uint16), IDS * np.uint16(21845), IDS > 2])
def test_grey_values_are_the_ids(ids):
    labels = read_labels(as_file(ids))
    assert labels.dtype == np.uint16
    assert labels.tolist() == ids.astype(int).tolist()


@pytest.mark.parametrize("step", [0, 1, 21845])
def test_what_is_stored_reads_back(step):
    labels = IDS * np.uint16(step)
    assert np.array_equal(read_labels(io.BytesIO(encode_png(labels))), labels)


@pytest.mark.parametrize(
    "colours",
    [[(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 128)], [(0, 0, 0)] * 4],
    ids=["coloured", "blank"],
)
def test_palette_indices_are_the_ids(colours):
    assert np.array_equal(read_labels(as_file(with_palette(IDS, colours))), IDS)


def test_a_grey_picture_packed_into_a_palette_keeps_its_ids():
    packed = with_palette(IDS, [(grey,) * 3 for grey in (40, 0, 7, 3)])
    assert read_labels(as_file(packed)).tolist() == [[40, 0, 7], [3, 7, 40]]


@pytest.mark.parametrize(
    ("picture", "format", "cause"), [(IDS, "JPEG", "must be PNG"), (photo(), "PNG", "not colours")]
)
def test_files_that_cannot_hold_ids_are_refused(picture, format, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(as_file(picture, format))


def test_labels_are_optional_and_read_only_on_request(tmp_path):
    ids = object_mask() * np.uint16(300)
    write(tmp_path, scene("a") | scene("b") | {"labels/A.png": ids})
    labelled, bare = (
        read_scene(files, DepthOptions())
        for files in find_scenes(tmp_path, with_labels=True).scenes
    )
    assert np.array_equal(labelled.labels, ids)
    assert bare.labels is None
    assert read_scene(find_scenes(tmp_path).scenes[0], DepthOptions()).labels is None


def test_labels_without_a_picture_or_of_another_size_are_named(tmp_path):
    write(tmp_path, scene("a") | {"labels/a.png": IDS, "labels/b.png": IDS})
    listing = find_scenes(tmp_path, with_labels=True)
    assert listing.problems == [Problem("labels/b.png", "no picture is called 'b'")]
    with pytest.raises(BadFile, match=r"labels/a\.png: .* is 3x2 but its picture is 64x48"):
        read_scene(listing.scenes[0], DepthOptions())


def test_nyu_has_553_scenes_in_40_classes(real_data):
    listing = find_scenes(real_data / "nyu", with_labels=True)
    labelled = [files for files in listing.scenes if files.labels]
    assert (len(listing.scenes), len(labelled), listing.problems) == (1183, 553, [])
    labels = read_scene(labelled[0], DepthOptions()).labels
    assert labels.shape == (480, 640)
    assert labels.min() == 0 < labels.max() <= 40
