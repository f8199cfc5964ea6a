"""Tells a scene's type from its picture, or from a summary. Importing this loads nothing heavy.

A classifier's module is imported only when it runs, and defines `describe`, `fit` and `classify`.
One that `learns_from_summaries` also defines `describe_for_training`.
"""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from pipeline import extras
from pipeline.errors import InputError, MissingExtra
from pipeline.methods.model import Model


@dataclass(frozen=True)
class Classifier:
    """A classifier of scene types. Raise `version` whenever a change alters its output."""

    name: str
    title: str
    summary: str
    module: str
    version: int = 1
    # Pretrained networks that it downloads, by their publisher's name.
    weights: tuple[str, ...] = ()
    # False for the protocol of Meena et al., in which it learns from whole pictures alone.
    learns_from_summaries: bool = False

    @property
    def lacking(self) -> str:
        """Says which extra it needs and this install lacks, or is empty."""
        return extras.lacking("networks", "this classifier") if self.weights else ""

    def describe(self, rgb: np.ndarray) -> np.ndarray:
        """All that is needed of an HxWx3 uint8 picture, whole or blacked out in part or in full."""
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
            raise InputError(f"a picture must be HxWx3 uint8, not {rgb.shape} {rgb.dtype}")
        return self._code.describe(rgb)

    def describe_for_training(self, rgb: np.ndarray) -> np.ndarray:
        """What `fit` needs of a whole picture."""
        if self.learns_from_summaries:
            return self._code.describe_for_training(rgb)
        return self.describe(rgb)

    def fit(
        self,
        descriptions: Sequence[np.ndarray],
        types: Sequence[str],
        groups: Sequence[str],
        seed: int,
    ) -> Model:
        """Learns from the scenes. Any setting is chosen on held-out groups of them.

        Scenes of a single type give a model that always answers that type.
        """
        if not len(descriptions) == len(types) == len(groups):
            raise InputError("every scene needs one description, one type and one group")
        if len(types) == 0:
            raise InputError("there are no scenes with a type to learn from")
        return self._code.fit(descriptions, types, groups, seed)

    def classify(self, model: Model, descriptions: Sequence[np.ndarray]) -> list[str]:
        """For each description, one of the types that the model learnt."""
        return self._code.classify(model, descriptions) if len(descriptions) else []

    @property
    def _code(self) -> ModuleType:
        if self.lacking:
            raise MissingExtra(self.lacking)
        return importlib.import_module(self.module)


CLASSIFIERS: dict[str, Classifier] = {
    classifier.name: classifier
    for classifier in (
        Classifier(
            name="bag-of-words",
            title="Bag of visual words",
            summary="An SVM on how often each kind of small patch occurs in the picture.",
            module=f"{__name__}.bag_of_words",
        ),
        Classifier(
            name="dinov2",
            title="DINOv2",
            summary="An SVM on a pretrained network's description of the picture.",
            module=f"{__name__}.embedding",
            weights=("facebook/dinov2-small",),
        ),
        Classifier(
            name="dinov2-summaries",
            title="DINOv2 trained on summaries too",
            summary="It sees only the patches that are kept, and learns from each picture both "
            "whole and cut down to its furniture.",
            module=f"{__name__}.shown_patches",
            weights=("facebook/dinov2-base",),
            learns_from_summaries=True,
        ),
    )
}
