import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import convolve
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab

from pipeline.methods import classic
from pipeline.methods.classic import rc
from pipeline.methods.classic.palette import Palette
from pipeline.methods.registry import METHODS
from pipeline.segmentation.regions import Regions
from tests.pipeline.box_rooms import awkward_frames, frame_of, noise

SETTINGS = [*((method.name, {}) for method in classic.METHODS), ("rc", {"form": "2015"})]
PICTURES = ("0001", "0005", "0010")


def ours_and_chengs(real_data, picture, method, folder, given=None):
    stored = real_data / "reference" / "classic"
    frame = frame_of(np.array(Image.open(stored / "input" / f"{picture}.png").convert("RGB")))
    expected = np.array(Image.open(stored / folder / f"{picture}.png"))
    return METHODS[method].predict(frame, given).astype(int), expected


def stretched(values):
    return 255 * (values - values.min()) / np.ptp(values)


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize("method", ["ft", "lc", "hc", "sr"])
def test_maps_are_within_three_levels_of_chengs_program(real_data, method, picture):
    ours, expected = ours_and_chengs(real_data, picture, method, method)
    assert np.abs(ours - expected).max() <= 3


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize(("given", "folder"), [({}, "rc_2011"), ({"form": "2015"}, "rc_pami")])
def test_rc_matches_chengs_program_end_to_end(real_data, picture, given, folder):
    ours, expected = ours_and_chengs(real_data, picture, "rc", folder, given)
    assert np.corrcoef(ours.ravel(), expected.ravel())[0, 1] >= 0.97


def test_ft_follows_its_definition_in_scikit_images_lab():
    rgb = noise((20, 30))
    blur = np.outer([1, 2, 1], [1, 2, 1])[..., None] / 16
    lab = rgb2lab(convolve(rgb / 255, blur, mode="mirror"))
    expected = stretched(((lab - lab.mean(axis=(0, 1))) ** 2).sum(axis=2))
    assert np.abs(METHODS["ft"].predict(frame_of(rgb)) - expected).max() <= 3


def test_lc_is_the_sum_over_all_pairs_of_pixels():
    grey = noise((20, 30))[..., :1]
    expected = stretched(np.abs(grey.astype(int) - grey.ravel()).sum(axis=2))
    assert np.abs(METHODS["lc"].predict(frame_of(grey.repeat(3, axis=2))) - expected).max() <= 0.5


def test_rcs_series_equals_the_sum_over_all_pairs_of_regions():
    rows, columns = np.indices((40, 60))
    labels = rows // 8 * 4 + np.digitize(columns, [3, 20, 57])
    palette = Palette.of(noise((40, 60)), "2011")
    masks = [labels == label for label in range(20)]
    sizes = np.array([mask.sum() for mask in masks])
    centres = [(rows[mask].mean() / 40, columns[mask].mean() / 60) for mask in masks]
    counts = [np.bincount(palette.entries[mask], minlength=len(palette.counts)) for mask in masks]
    shares = counts / sizes[:, None]
    weights = sizes * np.exp(-cdist(centres, centres, "sqeuclidean") / 0.4) * (1 - np.eye(20))
    expected = (weights * (shares @ palette.distances @ shares.T)).sum(axis=1)
    assert rc._contrast(Regions(labels), palette) == pytest.approx(expected, rel=1e-6)


def test_a_rare_colour_joins_the_nearest_common_one():
    rgb = np.zeros((12, 100, 3), np.uint8)
    rgb[..., 0] = np.linspace(10, 245, 12)[:, None]
    rgb[11, 0] = (245, 30, 0)
    palette = Palette.of(rgb, "2011")
    assert palette.counts.tolist() == [100] * 12
    assert palette.entries[11, 0] == palette.entries[11, 1]


@pytest.mark.parametrize(("method", "given"), SETTINGS)
def test_a_small_bright_patch_stands_out(method, given):
    rgb = 50 + noise((240, 320)) // 8
    patch = np.zeros((240, 320), bool)
    patch[100:116, 140:156] = True  # Above the 200 pixels that RC's later form needs.
    rgb[patch] = (255, 220, 0)
    saliency = METHODS[method].predict(frame_of(rgb), given)
    assert saliency[patch].mean() > 100
    assert saliency[~patch].mean() < 40


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (201, 77, 13)])
@pytest.mark.parametrize(("method", "given"), SETTINGS)
def test_nothing_stands_out_in_a_flat_picture(method, given, colour):
    assert (
        not METHODS[method].predict(frame_of(np.full((37, 53, 3), colour, np.uint8)), given).any()
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("method", "given"), SETTINGS)
def test_awkward_pictures_get_a_map(method, given):
    for name, frame in awkward_frames().items():
        assert METHODS[method].predict(frame, given).shape == frame.shape, name
