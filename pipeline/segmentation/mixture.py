"""Fisher-Gaussian mixtures: a Gaussian for 3D position times a von Mises-Fisher density for the
normal, fitted by expectation-maximisation. Many regions are fitted at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

_ROUNDS = 6
# No sensor gives normals surer than about 8 degrees; without a cap, a perfect plane has no density.
MOST_CONCENTRATION = 100.0


@dataclass(frozen=True, eq=False)
class Mixtures:
    """N mixtures of two components. In the paper's symbols: pi, mu, Sigma, eta and kappa."""

    weights: np.ndarray  # Nx2
    means: np.ndarray  # Nx2x3
    covariances: np.ndarray  # Nx2x3x3
    directions: np.ndarray  # Nx2x3, unit
    concentrations: np.ndarray  # Nx2
    noise: np.ndarray  # N, metres: its square is part of every covariance's diagonal

    def mean_concentration(self) -> np.ndarray:
        return (self.weights * self.concentrations).sum(axis=1)

    def mean_curvature(self) -> np.ndarray:
        """The share of a component's own variance that lies off its plane: 0 (flat) to 1/3."""
        variances = np.linalg.eigvalsh(self.covariances) - self.noise[:, None, None] ** 2
        shares = variances[..., 0].clip(0) / np.maximum(variances.sum(axis=2), 1e-12)
        return (self.weights * shares).sum(axis=1)

    def position_divergence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The symmetric KL divergence, in nats, between the positions of each pair of mixtures."""
        precisions = np.linalg.inv(self.covariances)
        log_volumes = np.linalg.slogdet(self.covariances)[1]

        def between(f: np.ndarray, g: np.ndarray) -> np.ndarray:
            shift = self.means[f][:, :, None] - self.means[g][:, None]
            scatter = self.covariances[f][:, :, None] + shift[..., None] * shift[..., None, :]
            trace = np.einsum("nabij,nbij->nab", scatter, precisions[g])
            return (trace - 3 + log_volumes[g][:, None] - log_volumes[f][:, :, None]) / 2

        return self._divergence(between, first, second)

    def normal_divergence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The symmetric KL divergence, in nats, between the normals of each pair of mixtures."""
        kappa = self.concentrations
        log_peaks, mean_lengths = _log_peak(kappa), 1 / np.tanh(kappa) - 1 / kappa

        def between(f: np.ndarray, g: np.ndarray) -> np.ndarray:
            cosines = self.directions[f] @ self.directions[g].swapaxes(1, 2)
            own = log_peaks[f] + kappa[f] * (mean_lengths[f] - 1)
            closeness = mean_lengths[f][:, :, None] * cosines - 1
            return own[:, :, None] - log_peaks[g][:, None] - kappa[g][:, None] * closeness

        return self._divergence(between, first, second)

    def _divergence(
        self,
        between: Callable[[np.ndarray, np.ndarray], np.ndarray],
        first: np.ndarray,
        second: np.ndarray,
    ) -> np.ndarray:
        """Mixtures have no closed form: this is Hershey and Olsen's variational approximation."""

        def affinity(f: np.ndarray, g: np.ndarray) -> np.ndarray:
            nearness = logsumexp(np.log(self.weights[g])[:, None] - between(f, g), axis=2)
            return (self.weights[f] * nearness).sum(axis=1)

        own = affinity(first, first) + affinity(second, second)
        return np.maximum(own - affinity(first, second) - affinity(second, first), 0) / 2


def fit_mixtures(points: np.ndarray, normals: np.ndarray, noise: np.ndarray) -> Mixtures:
    """A mixture for each of N regions from NxSx3 `points` (metres) and unit `normals`.

    `noise` (N, metres, positive) is the least standard deviation of a component on any axis.
    """
    # Start from the two sides of the region along which its normals differ most.
    centred = normals - normals.mean(axis=1, keepdims=True)
    axis = np.linalg.eigh(centred.swapaxes(1, 2) @ centred)[1][:, :, -1:]
    side = (centred @ axis)[..., 0] > 0
    shares = np.stack([side, ~side], axis=1).astype(np.float64)
    for _ in range(_ROUNDS):
        mixtures = _maximise(points, normals, shares, noise)
        shares = softmax(_log_densities(mixtures, points, normals), axis=1)
    return _maximise(points, normals, shares, noise)


def _concentration(mean_length: np.ndarray) -> np.ndarray:
    """Kappa from the length of a mean of unit vectors, by Banerjee et al.'s approximation."""
    kappa = mean_length * (3 - mean_length**2) / np.maximum(1 - mean_length**2, 1e-9)
    return np.clip(kappa, 1e-3, MOST_CONCENTRATION)


def _maximise(
    points: np.ndarray, normals: np.ndarray, shares: np.ndarray, noise: np.ndarray
) -> Mixtures:
    # A component that has lost every point falls back on the whole region.
    shares = shares + 1e-9
    totals = shares.sum(axis=2, keepdims=True)
    shares = shares / totals
    means = shares @ points
    offsets = points[:, None] - means[:, :, None]
    scatter = (offsets * shares[..., None]).swapaxes(2, 3) @ offsets
    resultants = shares @ normals
    lengths = np.linalg.norm(resultants, axis=2)
    return Mixtures(
        weights=totals[..., 0] / totals.sum(axis=1),
        means=means,
        covariances=scatter + noise[:, None, None, None] ** 2 * np.eye(3),
        directions=resultants / np.maximum(lengths, 1e-12)[..., None],
        concentrations=_concentration(lengths),
        noise=noise,
    )


def _log_densities(mixtures: Mixtures, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Nx2xS: the log of each component's weight times its density, but for a constant."""
    offsets = points[:, None] - mixtures.means[:, :, None]
    distances = np.einsum("nksi,nksi->nks", offsets @ np.linalg.inv(mixtures.covariances), offsets)
    cosines = mixtures.directions @ normals.swapaxes(1, 2)
    kappa = mixtures.concentrations
    log_volumes = np.linalg.slogdet(mixtures.covariances)[1]
    peaks = np.log(mixtures.weights) - log_volumes / 2 + _log_peak(kappa)
    return peaks[..., None] - distances / 2 + kappa[..., None] * (cosines - 1)


def _log_peak(kappa: np.ndarray) -> np.ndarray:
    """The log of a von Mises-Fisher density on the sphere at its mean direction."""
    return np.log(kappa / (-2 * np.pi * np.expm1(-2 * kappa)))
