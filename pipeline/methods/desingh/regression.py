"""A fitted support vector regression with an RBF kernel, as plain arrays."""

from dataclasses import dataclass

import numpy as np

# Inputs count in 32nds of their standard deviation, up to about 4 either way. That fits a byte,
# and a scene unlike any in training still lies within the kernel's reach.
_STEPS = 32
_MOST_STEPS = 127
# Inputs are shares and logarithms. One that hardly varied in training must not decide everything.
_LEAST_DEVIATION = 0.02


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each input's mean and standard deviation in training, and its weight in the kernel."""

    mean: np.ndarray
    deviation: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray) -> "Scaling":
        return cls(rows.mean(axis=0), rows.std(axis=0).clip(_LEAST_DEVIATION), weights)

    def __getitem__(self, columns: slice) -> "Scaling":
        return Scaling(self.mean[columns], self.deviation[columns], self.weights[columns])

    def steps(self, rows: np.ndarray) -> np.ndarray:
        return ((rows - self.mean) / self.deviation * _STEPS).clip(-_MOST_STEPS, _MOST_STEPS)

    def squared_distances(self, steps: np.ndarray, others: np.ndarray) -> np.ndarray:
        """NxD and MxD to NxM float64."""
        a, b = steps * self.weights / _STEPS, others * self.weights / _STEPS
        squares = a @ (-2 * b.T)
        squares += (a**2).sum(axis=1, keepdims=True)
        squares += (b**2).sum(axis=1)
        return squares


@dataclass(frozen=True, eq=False)
class Regression:
    """The fitted regression. `support` is SxD int8 in `Scaling.steps`, with a coefficient each."""

    scaling: Scaling
    support: np.ndarray
    coefficients: np.ndarray
    intercept: float
    gamma: float

    def table(self, rows: np.ndarray, last_inputs: np.ndarray) -> np.ndarray:
        """RxL predictions: each of R `rows` of D - 1 inputs, completed by each of L `last_inputs`.

        The kernel is a product over inputs, so all these pairs cost one matrix product.
        """
        by_row = self._kernel(rows, slice(-1))
        by_last = self._kernel(last_inputs[:, None], slice(-1, None))
        return by_row @ (by_last * self.coefficients).T + self.intercept

    def arrays(self) -> dict[str, np.ndarray]:
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "scaling"}
        return vars(self.scaling) | own

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Regression":
        scaling = Scaling(arrays["mean"], arrays["deviation"], arrays["weights"])
        numbers = float(arrays["intercept"]), float(arrays["gamma"])
        return cls(scaling, arrays["support"], arrays["coefficients"], *numbers)

    def _kernel(self, rows: np.ndarray, columns: slice) -> np.ndarray:
        scaling = self.scaling[columns]
        squares = scaling.squared_distances(scaling.steps(rows), self.support[:, columns])
        return np.exp(-self.gamma * squares)
