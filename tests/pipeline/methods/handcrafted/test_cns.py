import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.morphology import reconstruction
from skimage.segmentation import clear_border

from pipeline import matlab
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.handcrafted import cns, morphology
from pipeline.methods.registry import METHODS

Y, X = np.abs(np.mgrid[-13:14, -13:14])
OCTAGON = X + Y <= 20


def predict(rgb):
    return METHODS["cns"].predict(Frame(rgb, None, Intrinsics.assumed(*rgb.shape[1::-1])))


def hills(shape, top, dtype):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 7)
    return (top * (field - field.min()) / np.ptp(field)).astype(dtype)


@pytest.fixture
def table(made_up_table, monkeypatch):
    monkeypatch.setenv("SALIENCY_COLOUR_NAMES", str(made_up_table))


@pytest.mark.parametrize("name", ["78", "102", "172"])
def test_maps_equal_the_authors_published_ones(real_data, monkeypatch, name):
    monkeypatch.setenv("SALIENCY_COLOUR_NAMES", str(real_data / "w2c.mat"))
    rgb, expected = (
        np.array(Image.open(real_data / f"reference/cns/{part}/{name}.png"))
        for part in ("input", "expected")
    )
    np.testing.assert_array_equal(predict(rgb), expected)


def test_an_enclosed_colour_is_salient_and_one_on_the_border_is_not(table):
    rgb = np.full((120, 160, 3), 128, np.uint8)
    rgb[40:80, 70:110] = 255, 0, 0
    rgb[40:80, :30] = 0, 0, 255
    saliency = predict(rgb)
    assert saliency[45:75, 75:105].min() == 255
    assert saliency[:, :60].max() == 0


@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_flat_picture_has_no_saliency(table, grey):
    assert not predict(np.full((33, 47, 3), grey, np.uint8)).any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 900), (900, 1), (101, 67)])
def test_any_size_gives_a_map_of_that_size(table, shape):
    assert predict(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)).shape == shape


@pytest.mark.slow
def test_enclosure_counts_the_64_masks_as_scipy_and_scikit_image_do_one_by_one():
    channel = hills((90, 110), 255, np.uint8)
    expected = np.zeros(channel.shape, int)
    for threshold in range(0, 256, 8):
        for mask in (channel >= threshold, channel < threshold):
            grown = ndimage.binary_dilation(mask, OCTAGON)
            closed = ndimage.binary_erosion(grown, OCTAGON, border_value=1)
            expected += clear_border(ndimage.binary_fill_holes(closed))
    assert expected.max() > 3
    np.testing.assert_array_equal(cns._enclosure(channel), expected)


def test_opening_by_reconstruction_equals_scikit_images():
    picture = hills((70, 90), 700, np.uint16)
    eroded = ndimage.grey_erosion(picture, footprint=OCTAGON, mode="constant", cval=700)
    opened = morphology.open_by_reconstruction(picture)
    np.testing.assert_array_equal(opened, reconstruction(eroded, picture))


@pytest.mark.parametrize("size", [(31, 40), (150, 207)])
def test_resizing_is_bicubic_like_pillows_away_from_the_edges(size):
    picture = np.random.default_rng(0).integers(64, 192, (70, 90), np.uint8)
    # Left to itself, Pillow would take the width first, and round differently.
    height_first = Image.fromarray(picture).resize((90, size[0]), Image.Resampling.BICUBIC)
    pillows = np.array(height_first.resize(size[::-1], Image.Resampling.BICUBIC), int)
    assert np.abs(matlab.resize(picture, *size) - pillows)[5:-5, 5:-5].max() <= 1
