"""The linear head that names a segment's class from Inception's description of it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pipeline.methods.model import Model


@dataclass(frozen=True, eq=False)
class Head:
    """For D-long descriptions and C classes, of which the `unwanted` ones are Eq. 6's rho."""

    weights: np.ndarray  # DxC
    biases: np.ndarray  # C
    classes: np.ndarray  # C names
    unwanted: np.ndarray  # C bool
    limit: np.ndarray  # a segment goes when the unwanted classes together are likelier than this

    @classmethod
    def of(cls, model: Model, context: bool) -> "Head":
        return cls(**{field: model.arrays[_key(field, context)] for field in cls.__annotations__})

    def arrays(self, context: bool) -> dict[str, np.ndarray]:
        return {_key(field, context): array for field, array in vars(self).items()}

    def probabilities(self, descriptions: np.ndarray) -> np.ndarray:
        return softmax(descriptions @ self.weights.astype(np.float32) + self.biases, axis=1)

    def removes(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities @ self.unwanted > self.limit

    def names(self, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest class among those that agree with the verdict on each segment."""
        agrees = self.unwanted == self.removes(probabilities)[:, None]
        return self.classes[(probabilities * agrees).argmax(axis=1)]


def _key(field: str, context: bool) -> str:
    return f"{'context' if context else 'masked'}_{field}"
