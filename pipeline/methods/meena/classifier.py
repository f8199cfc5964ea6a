"""The linear head that names a segment's class from Inception's description of it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pipeline.methods.model import Model


@dataclass(frozen=True, eq=False)
class Head:
    """A linear classifier from D-long descriptions to C classes. `unwanted` is Eq. 6's rho."""

    weights: np.ndarray  # DxC
    biases: np.ndarray  # C
    classes: np.ndarray  # C names
    unwanted: np.ndarray  # C bool
    limit: np.ndarray  # a segment goes when the unwanted classes together are likelier than this

    @classmethod
    def of(cls, model: Model, context: bool, removes: str) -> "Head":
        return cls(**{field: model.arrays[key] for field, key in _keys(context, removes).items()})

    def arrays(self, context: bool, removes: str) -> dict[str, np.ndarray]:
        return {key: getattr(self, field) for field, key in _keys(context, removes).items()}

    def probabilities(self, descriptions: np.ndarray) -> np.ndarray:
        return softmax(descriptions @ self.weights.astype(np.float32) + self.biases, axis=1)

    def removes(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities @ self.unwanted > self.limit

    def names(self, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest class among those that agree with the verdict on each segment."""
        agrees = self.unwanted == self.removes(probabilities)[:, None]
        return self.classes[(probabilities * agrees).argmax(axis=1)]


def _keys(context: bool, removes: str) -> dict[str, str]:
    """Where a model keeps each field. It holds every choice, and they share what they can."""
    view = "context" if context else "masked"
    return {
        "weights": f"weights-{view}",
        "biases": f"biases-{view}",
        "classes": "classes",
        "unwanted": f"unwanted-{removes}",
        "limit": f"limit-{view}-{removes}",
    }
