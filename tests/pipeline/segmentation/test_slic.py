import numpy as np
import pytest
from skimage.measure import label as connected_pieces

from pipeline.segmentation.slic import Scales, _assign, modified_slic

SHAPE = (60, 80)
ROWS, COLUMNS = np.indices(SHAPE)
BEYOND_EDGE = COLUMNS + 0.6 * ROWS > 55


def plain_wall(shape=SHAPE):
    rows, columns = np.indices(shape)
    return {
        "lab": np.full((*shape, 3), 50.0),
        "points": np.dstack([columns / 50, rows / 50, np.full(shape, 2.0)]),
        "normals": np.tile([0.0, 0, -1], (*shape, 1)),
    }


def pixels_on_the_wrong_side(labels):
    beyond = np.bincount(labels.ravel(), BEYOND_EDGE.ravel())
    return np.minimum(beyond, np.bincount(labels.ravel()) - beyond).sum()


@pytest.mark.parametrize(
    ("feature", "change"),
    [
        ("lab", (0, 40, 0)),
        ("points", (0, 0, 3)),
        ("normals", (1, 0, 1)),
        ("normals", (0, 1, 1)),
    ],
    ids=["colour", "position", "azimuth", "elevation"],
)
def test_superpixels_follow_an_edge_that_only_one_term_sees(feature, change):
    scene = plain_wall()
    assert pixels_on_the_wrong_side(modified_slic(**scene, focal=100, count=30)) > 100
    scene[feature][BEYOND_EDGE] += change
    assert pixels_on_the_wrong_side(modified_slic(**scene, focal=100, count=30)) <= 2


def test_each_pixel_goes_to_the_centre_nearest_by_equation_3():
    random = np.random.default_rng(0)
    planes = random.uniform(-1, 1, (11, 9, 9)).astype(np.float32)
    centres = random.uniform(-1, 1, (6, 11)).astype(np.float32)
    centres[:, 5] += 2
    centres[:, 9:] = random.uniform(0, 8, (6, 2))
    interval, focal, scales = 9.0, 20.0, Scales(colour=2.0, position=3.0, angle=1.5)
    labels = np.zeros((9, 9), np.int32)
    _assign(planes, centres, labels, interval, focal, *scales)

    def equation_3(centre):
        nx, ny, nz = centre[6:9] / np.linalg.norm(centre[6:9])
        colour, position = np.linalg.norm((planes[:6].T - centre[:6]).T.reshape(2, 3, 9, 9), axis=1)
        swing = np.abs(np.angle(np.exp(1j * (planes[9] - np.arctan2(nx, -nz)))))
        return (
            colour / scales.colour
            + np.hypot(*(np.indices((9, 9)).T - centre[9:]).T) / interval
            + position / (scales.position * interval * centre[5] / focal)
            + swing * np.sqrt(1 - ny**2) / scales.angle
            + np.abs(planes[10] - np.arcsin(ny)) / scales.angle
        )

    assert len(np.unique(labels)) > 2
    assert (labels == np.argmin([equation_3(centre) for centre in centres], axis=0)).all()


@pytest.mark.parametrize(
    ("shape", "count"),
    [(SHAPE, 1), (SHAPE, 37), ((1, 1), 9), ((1, 50), 7), ((50, 2), 7), ((3, 4), 99)],
)
def test_there_are_as_many_superpixels_as_asked_for_or_as_pixels(shape, count):
    labels = modified_slic(**plain_wall(shape), focal=100, count=count)
    assert np.unique(labels).tolist() == list(range(min(count, labels.size)))


def test_superpixels_of_noise_are_one_piece_each():
    scene = plain_wall() | {"lab": np.random.default_rng(0).uniform(0, 100, (*SHAPE, 3))}
    labels = modified_slic(**scene, focal=100, count=30)
    assert connected_pieces(labels, background=-1, connectivity=1).max() == labels.max() + 1
