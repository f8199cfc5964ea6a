import cv2
import numpy as np
import pytest
import skimage.segmentation
from PIL import Image
from sklearn.metrics import adjusted_rand_score

from pipeline.methods.classic.images import to_lab, unit_rgb
from pipeline.segmentation.felzenszwalb import felzenszwalb


@pytest.fixture
def clouds():
    coarse = np.random.default_rng(0).uniform(0, 100, (6, 8, 3)).astype(np.float32)
    return cv2.resize(coarse, (83, 61), interpolation=cv2.INTER_CUBIC)


def test_regions_agree_with_scikit_image(clouds):
    # scikit-image divides its scale by 255.
    expected = skimage.segmentation.felzenszwalb(clouds, 50 * 255, 0.5, 20)
    assert expected.max() > 10
    assert adjusted_rand_score(expected.ravel(), felzenszwalb(clouds, 50, 0.5, 20).ravel()) > 0.99


def test_labels_rise_as_they_appear_and_no_region_is_too_small(clouds):
    labels, firsts, sizes = np.unique(
        felzenszwalb(clouds, 10, 0.5, 40), return_index=True, return_counts=True
    )
    assert labels.tolist() == list(range(len(labels)))
    assert (np.diff(firsts) > 0).all()
    assert sizes.min() >= 40


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (20, 30)])
def test_a_flat_picture_is_one_region(shape):
    assert not felzenszwalb(np.ones((*shape, 3)), 50, 0.5, 5).any()


@pytest.mark.parametrize(("folder", "min_size"), [("rc_2011", 50), ("rc_pami", 200)])
def test_regions_agree_with_those_of_chengs_program(real_data, folder, min_size):
    stored = real_data / "reference" / "classic"
    lab = to_lab(unit_rgb(np.array(Image.open(stored / "input" / "0001.png").convert("RGB"))))
    expected = np.array(Image.open(stored / f"{folder}_segments" / "0001.png"))
    labels = felzenszwalb(lab, 50, 0.5, min_size)
    assert adjusted_rand_score(expected.ravel(), labels.ravel()) > 0.99
