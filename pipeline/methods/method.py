"""What the registry knows of a method. Its module is imported only when it runs.

The module defines
    compute(frame, **parameters) -> HxW floats in [0, 1]
and, where `has_stages` or `has_boxes` is set,
    stages(frame, **parameters) -> {caption: HxWx3 uint8 picture}, in the order they arise
    boxes(frame, **parameters) -> [NamedBox], the most important first.
A method with a `default_model` gets `model=` in each, and can be trained through
    sample(frame, truth, seed, **parameters) -> the little that training needs of one scene
    fit(samples, groups, seed, **parameters) -> Model
So can a method with a `network`. Its `model` may be None, and its `fit` also gets `training=`.
"""

import importlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline import extras
from pipeline.errors import InputError, MissingExtra
from pipeline.frame import Frame
from pipeline.methods.checkpoints import checkpoint_digest
from pipeline.methods.model import Model, read_model
from pipeline.methods.training import Network, Training
from pipeline.overlap.nyu_frames import split_warning

if TYPE_CHECKING:
    from pipeline.geometry.box import NamedBox

Value = bool | int | float | str

# What the ground truth that a method learnt from was asked: Desingh's question, or Meena's.
ATTRACTS, DEFINES = "attracts", "defines"
QUESTIONS = {ATTRACTS: "What attracts you in this scene?", DEFINES: "What defines this scene?"}
# torch spreads each scene over the cores itself. A few at once fill the gaps between its passes.
NETWORKS_AT_ONCE = 4


def grey_levels(saliency: np.ndarray) -> np.ndarray:
    """Converts a map from floats in [0, 1] to uint8."""
    return np.rint(np.clip(saliency, 0, 1) * 255).astype(np.uint8)


@dataclass(frozen=True)
class Parameter:
    """A setting whose type is that of its default. Numbers have limits; text has choices."""

    name: str
    default: Value
    help: str
    limits: tuple[float, float] = (0, 0)
    choices: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return type(self.default).__name__

    def parse(self, given: object) -> Value:
        text = str(given).strip()
        if isinstance(self.default, bool):
            return self._one_of(text.lower(), ("true", "false")) == "true"
        if isinstance(self.default, str):
            return self._one_of(text, self.choices)
        low, high = self.limits
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        wrong = InputError(f"{self.name} must be {kind} from {low:g} to {high:g}, not {text!r}")
        try:
            number = type(self.default)(text)
        except ValueError:
            raise wrong from None
        if not low <= number <= high:
            raise wrong
        return number

    def _one_of(self, text: str, choices: Sequence[str]) -> str:
        if text not in choices:
            raise InputError(f"{self.name} must be one of {', '.join(choices)}, not {text!r}")
        return text


@dataclass(frozen=True)
class Checkpoint:
    """Weights that users must fetch themselves: the authors' page, and which files to take."""

    source: str
    files: str


@dataclass(frozen=True)
class Method:
    """A saliency method: its description and parameters, and the means to run and train it.

    Raise `version` whenever a change alters its maps, since stored maps are keyed by it.
    """

    name: str
    title: str
    summary: str
    citation: str
    module: str
    version: int = 1
    parameters: tuple[Parameter, ...] = ()
    # Passed to the module like parameters, so that one module can serve several entries.
    fixed: tuple[tuple[str, Value], ...] = ()
    upstream: tuple[str, ...] = ()
    needs_depth: bool = False
    # It uses depth where a scene has some, and also runs without.
    takes_depth: bool = False
    is_binary: bool = False
    is_baseline: bool = False
    has_stages: bool = False
    # What it downloads: pretrained networks as PUBLISHER/NAME, and other files by their name.
    weights: tuple[str, ...] = ()
    default_model: Path | None = None
    checkpoint: Checkpoint | None = None
    # Set for a method that another package adds: its release and its module's digest.
    package: str = ""
    has_boxes: bool = False
    # Of a method that uses depth: what affects its maps. Reports say if it was assumed.
    depends_on: tuple[str, ...] = ("camera", "depth unit", "depth range")
    # Its constants were chosen on the shipped model's scenes, so its other models saw them too.
    is_tuned_on_shipped_scenes: bool = False
    # The key in QUESTIONS that its default model or its authors' checkpoint answers.
    question: str = ""
    # The models that it ships for other questions. Its parameter `question` then chooses one.
    other_models: tuple[tuple[str, Path], ...] = ()
    # Set if it ships no model, and is trained in epochs.
    network: Network | None = None

    def resolve_parameters(self, given: Mapping[str, object] | None = None) -> dict[str, Value]:
        """Returns every parameter's value: validated if it is in `given`, else the default."""
        given = given or {}
        names = [parameter.name for parameter in self.parameters]
        if unknown := sorted(set(given) - set(names)):
            offered = ", ".join(names) or "none"
            raise InputError(f"{self.name} has no parameter {unknown[0]!r} (it has: {offered})")
        return {p.name: p.parse(given.get(p.name, p.default)) for p in self.parameters}

    def without_question(self, given: Mapping[str, object] | None = None) -> dict[str, Value]:
        """Resolves the parameters, and leaves out the one that only chooses a shipped model."""
        resolved = self.resolve_parameters(given)
        if self.other_models:
            del resolved["question"]
        return resolved

    def own_parameters(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Resolves the parameters for a user's own model, which no `question` can choose."""
        if self.other_models and "question" in given:
            raise InputError("question chooses a shipped model, and does not go with your own")
        return self.without_question(given)

    def chosen_model(
        self, given: Mapping[str, object] | None, file: Path | None
    ) -> tuple[Model | None, dict[str, Value]]:
        """Returns the model in `file`, or else the shipped one, and the parameters to run it with.

        Those that a user's model was trained with take the place of the defaults.
        """
        given = given or {}
        if file is None:
            return self.shipped_model_for(given), self.resolve_parameters(given)
        model = read_model(file)
        if model.method != self.name:
            raise InputError(f"{file} is a model of {model.method}, not of {self.name}")
        parameters = self.own_parameters({**model.parameters, **given})
        if self.network and parameters != model.parameters:
            trained = ", ".join(f"{name}={value}" for name, value in model.parameters.items())
            raise InputError(f"{file} was trained with {trained}, and must be run with that")
        return model, parameters

    def question_for(self, given: Mapping[str, object] | None = None) -> str:
        """The question that it answers as it ships, or an empty string if it learnt none."""
        if self.other_models:
            return str(self.resolve_parameters(given)["question"])
        return self.question

    @property
    def questions(self) -> list[str]:
        """Every question that it can answer as it ships, with the default first."""
        return [self.question, *dict(self.other_models)] if self.question else []

    @property
    def uses_depth(self) -> bool:
        return self.needs_depth or self.takes_depth

    @property
    def lacking(self) -> str:
        """Says which extra it needs and this install lacks, or is empty.

        Another package's method brings its own dependencies.
        """
        needs_it = self.has_network and not self.package
        return extras.lacking("networks", self.name) if needs_it else ""

    @property
    def has_network(self) -> bool:
        return bool(self.checkpoint) or any("/" in name for name in self.weights)

    @property
    def most_at_once(self) -> int:
        """How many scenes it may be given at once, in threads.

        Another package's method gets one, since it may keep state between calls.
        """
        return 1 if self.package else NETWORKS_AT_ONCE if self.has_network else sys.maxsize

    def require_extra(self) -> None:
        if self.lacking:
            raise MissingExtra(self.lacking)

    @property
    def is_ready(self) -> bool:
        """Whether it can run without being trained first."""
        return not self.lacking and (not self.checkpoint or bool(checkpoint_digest(self.name)))

    @property
    def is_trainable(self) -> bool:
        return bool(self.default_model or self.network)

    @property
    def shipped_model(self) -> Model | None:
        return self.shipped_model_for()

    def shipped_model_for(self, given: Mapping[str, object] | None = None) -> Model | None:
        """The shipped model that these parameters choose."""
        path = self.shipped_file(given)
        return self._load(path) if path else None

    def shipped_file(self, given: Mapping[str, object] | None = None) -> Path | None:
        return dict(self.other_models).get(self.question_for(given), self.default_model)

    def _load(self, path: Path) -> Model:
        if path not in self._loaded:
            model = Model.load(path)
            self._loaded[path] = replace(model, card=model.card | split_warning(model.scenes))
        return self._loaded[path]

    @cached_property
    def _loaded(self) -> dict[Path, Model]:
        return {}

    @property
    def tuning_scenes(self) -> tuple[str, ...]:
        """The fingerprints of the scenes that no model of this method may be scored on."""
        if not (self.is_tuned_on_shipped_scenes and self.shipped_model):
            return ()
        # Each shipped model lists them, beside any scenes that it alone has seen.
        others = [set(self._load(path).scenes) for _, path in self.other_models]
        return tuple(s for s in self.shipped_model.scenes if all(s in each for each in others))

    def predict(
        self, frame: Frame, given: Mapping[str, object] | None = None, model: Model | None = None
    ) -> np.ndarray:
        """The map as it is stored and scored: HxW uint8, round(255 * saliency)."""
        saliency = self._code.compute(frame, **self._arguments(given), **self._model(given, model))
        if saliency.shape != frame.shape or not np.isfinite(saliency).all():
            raise ValueError(f"{self.name} gave no finite map of the scene's size")
        return grey_levels(saliency)

    def stages(
        self, frame: Frame, given: Mapping[str, object] | None = None, model: Model | None = None
    ) -> dict[str, np.ndarray]:
        return self._code.stages(frame, **self._arguments(given), **self._model(given, model))

    def boxes(
        self, frame: Frame, given: Mapping[str, object] | None = None, model: Model | None = None
    ) -> list["NamedBox"]:
        return self._code.boxes(frame, **self._arguments(given), **self._model(given, model))

    def sample(
        self, frame: Frame, truth: np.ndarray, seed: int, given: Mapping[str, object] | None = None
    ) -> Any:
        return self._code.sample(frame, truth, seed, **self._arguments(given))

    def fit(
        self,
        samples: Sequence[Any],
        groups: Sequence[str],
        seed: int,
        given: Mapping[str, object] | None = None,
        training: Training | None = None,
    ) -> Model:
        """Trains a model on the samples. Its `scenes` lists only those that it inherits.

        `with_scenes` adds the scenes that were sampled. Only a network heeds `training`.
        """
        settings = {"training": training or Training()} if self.network else {}
        model = self._code.fit(samples, groups, seed, **self._arguments(given), **settings)
        return replace(model, method=self.name, parameters=self.without_question(given))

    def with_scenes(
        self,
        model: Model,
        fingerprints: Iterable[str],
        landmarks: Iterable[bytes],
        card: Mapping[str, object],
    ) -> Model:
        """Records the scenes that a model was fitted to, and adds `card` to its own."""
        scenes = (*model.scenes, *self.tuning_scenes, *fingerprints)
        return replace(
            model,
            card={**model.card, **card, **split_warning(scenes)},
            scenes=scenes,
            landmarks=(*model.landmarks, *landmarks),
        )

    @property
    def _code(self) -> ModuleType:
        self.require_extra()
        return importlib.import_module(self.module)

    def _arguments(self, given: Mapping[str, object] | None) -> dict[str, Value]:
        return self.without_question(given) | dict(self.fixed)

    def _model(
        self, given: Mapping[str, object] | None, model: Model | None
    ) -> dict[str, Model | None]:
        return {"model": model or self.shipped_model_for(given)} if self.is_trainable else {}
