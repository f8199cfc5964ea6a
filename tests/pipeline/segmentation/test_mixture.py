import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, vonmises_fisher

from pipeline.segmentation.mixture import MOST_CONCENTRATION, Mixtures, _log_densities, fit_mixtures

FIRST, SECOND = np.array([0]), np.array([1])
UP, BACK, TILTED = np.array([[0, -1, 0], [0, 0, -1], [0.28, -0.96, 0]])


def mixtures(weights, means, directions, concentrations):
    shapes = np.random.default_rng(0).normal(0, 0.1, (2, 2, 3, 3))
    covariances = shapes @ shapes.swapaxes(2, 3) + 0.03 * np.eye(3)
    weights, means, directions, concentrations = (
        np.array(values, float) for values in (weights, means, directions, concentrations)
    )
    return Mixtures(weights, means, covariances, directions, concentrations, np.zeros(2))


# In each of these one component has all the weight, so the divergences are exact.
SINGLE = mixtures(
    [[1, 1e-300]] * 2,
    [[[0, 0, 0]] * 2, [[0.3, 0, 0.2]] * 2],
    [[UP] * 2, [BACK] * 2],
    [[3, 3], [20, 20]],
)
APART = mixtures(
    [[0.7, 0.3], [0.4, 0.6]],
    [[[-1, 0, 0], [1, 0, 0]], [[-1.1, 0.2, 0], [1, 0, 0.2]]],
    [[UP, BACK], [TILTED, BACK]],
    [[60, 40], [50, 80]],
)


def integrated_divergence(mixture, density, grid, cell):
    """Half of KL(f, g) + KL(g, f), summed over a grid from SciPy's densities."""
    f, g = (
        logsumexp([np.log(mixture.weights[n, k]) + density(n, k).logpdf(grid) for k in (0, 1)], 0)
        for n in (0, 1)
    )
    assert np.exp(f).sum() * cell == pytest.approx(1, abs=1e-3)
    return ((np.exp(f) - np.exp(g)) * (f - g)).sum() * cell / 2


@pytest.mark.parametrize(("mixture", "tolerance"), [(SINGLE, 1e-3), (APART, 0.02)])
def test_position_divergence_equals_numerical_integration(mixture, tolerance):
    grid = np.mgrid[-2.5:2.5:0.08, -2:2:0.08, -2:2:0.08].reshape(3, -1).T

    def gaussian(n, k):
        return multivariate_normal(mixture.means[n, k], mixture.covariances[n, k])

    expected = integrated_divergence(mixture, gaussian, grid, 0.08**3)
    assert mixture.position_divergence(FIRST, SECOND) == pytest.approx([expected], rel=tolerance)


@pytest.mark.parametrize(("mixture", "tolerance"), [(SINGLE, 1e-3), (APART, 0.02)])
def test_normal_divergence_equals_numerical_integration(mixture, tolerance):
    steps = (np.arange(20_000) + 0.5) / 20_000
    height, turn = 2 * steps - 1, np.arange(20_000) * np.pi * (3 - 5**0.5)
    radius = np.sqrt(1 - height**2)
    sphere = np.column_stack([radius * np.cos(turn), radius * np.sin(turn), height])

    def fisher(n, k):
        return vonmises_fisher(mixture.directions[n, k], mixture.concentrations[n, k])

    expected = integrated_divergence(mixture, fisher, sphere, 4 * np.pi / len(sphere))
    assert mixture.normal_divergence(FIRST, SECOND) == pytest.approx([expected], rel=tolerance)


def test_a_mixture_does_not_diverge_from_itself():
    assert APART.position_divergence(FIRST, FIRST) == pytest.approx([0], abs=1e-12)
    assert APART.normal_divergence(SECOND, SECOND) == pytest.approx([0], abs=1e-12)


def test_the_density_is_scipy_gaussian_times_scipy_fisher():
    points = np.random.default_rng(0).normal(size=(2, 7, 3))
    normals = points[..., ::-1] / np.linalg.norm(points, axis=2, keepdims=True)
    found = _log_densities(APART, points, normals) - 1.5 * np.log(2 * np.pi)
    for n, k in np.ndindex(2, 2):
        gaussian = multivariate_normal(APART.means[n, k], APART.covariances[n, k])
        fisher = vonmises_fisher(APART.directions[n, k], APART.concentrations[n, k])
        expected = gaussian.logpdf(points[n]) + fisher.logpdf(normals[n])
        assert found[n, k] == pytest.approx(np.log(APART.weights[n, k]) + expected)


def test_em_recovers_the_mixture_that_scipy_drew_from():
    # The normals overlap and the weights are uneven, so the first split alone gets this wrong.
    random = np.random.default_rng(0)
    sizes, means, directions, kappas = (3200, 800), [[0, 0, 2], [0.3, 0, 2]], [UP, TILTED], (60, 15)
    covariances = [np.diag([0.05, 0.01, 0.04]) ** 2, np.diag([0.03, 0.06, 0.02]) ** 2]
    points = np.vstack(list(map(random.multivariate_normal, means, covariances, sizes)))
    normals = np.vstack(
        [vonmises_fisher(directions[k], kappas[k]).rvs(sizes[k], random) for k in (0, 1)]
    )
    fitted = fit_mixtures(points[None], normals[None], np.array([1e-4]))
    order = np.argsort(-fitted.weights[0])
    assert fitted.weights[0, order] == pytest.approx([0.8, 0.2], abs=0.01)
    assert fitted.means[0, order] == pytest.approx(np.array(means), abs=0.01)
    assert fitted.covariances[0, order] == pytest.approx(np.array(covariances), abs=3e-4)
    assert fitted.directions[0, order] == pytest.approx(np.array(directions), abs=0.03)
    assert fitted.concentrations[0, order] == pytest.approx(kappas, rel=0.1)


def test_a_perfect_plane_is_flat_and_a_ball_of_points_is_not():
    random = np.random.default_rng(0)
    ball, scattered = random.normal(size=(2, 4000, 3))
    scattered /= np.linalg.norm(scattered, axis=1, keepdims=True)
    points, normals = [ball * (1, 1, 0), ball], [np.tile(BACK, (4000, 1)), scattered]
    fitted = fit_mixtures(np.array(points), np.array(normals), np.array([0.3, 0.3]))
    assert fitted.mean_curvature() == pytest.approx([0, 1 / 3], abs=0.04)
    assert fitted.mean_concentration()[0] == pytest.approx(MOST_CONCENTRATION)
    assert fitted.mean_concentration()[1] < 2
