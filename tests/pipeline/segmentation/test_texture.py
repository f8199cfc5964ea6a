import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops
from sklearn.metrics import mutual_info_score

from pipeline.segmentation.texture import LEVELS, texture_features


def by_scikit_image(grey, inside):
    """Pixels outside get a ninth level, whose row and column are then dropped."""
    levels = np.where(inside, grey // 32, LEVELS).astype(np.uint8)
    counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, LEVELS + 1, symmetric=True)
    counts = counts[:LEVELS, :LEVELS].sum(axis=3, keepdims=True)
    names = ("correlation", "energy", "homogeneity", "dissimilarity", "entropy")
    features = [graycoprops(counts, name).item() for name in names]
    # Haralick's (HXY - HXY1) / max(HX, HY) is minus the mutual information over H(X) = I(X; X).
    table = counts[:, :, 0, 0].astype(int)
    shared, own = (
        mutual_info_score(None, None, contingency=t) for t in (table, np.diag(table.sum(axis=0)))
    )
    return [*features[:2], -shared / own, *features[2:]]


@pytest.mark.slow
def test_features_of_irregular_regions_equal_scikit_image():
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(40, 50)), 1)
    grey = (255 * (noise - noise.min()) / np.ptp(noise)).astype(np.uint8)
    rows, columns = np.indices(grey.shape)
    labels = np.where(np.hypot(rows - 20, columns - 20) < 12, 2, columns > rows)
    expected = [by_scikit_image(grey, labels == label) for label in range(3)]
    assert texture_features(grey, labels) == pytest.approx(np.array(expected))


def test_a_plain_region_and_a_single_pixel_have_no_texture():
    labels = np.zeros((5, 5), int)
    labels[2, 2] = 1
    grey = np.full((5, 5), 255, np.uint8)
    assert texture_features(grey, labels).tolist() == [[1, 1, 0, 1, 0, 0]] * 2
