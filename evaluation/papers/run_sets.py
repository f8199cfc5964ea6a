"""Finds the project's run for each method of a paper's table, and starts those that it lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import transaction

from annotation.models import GroundTruth
from annotation.scenes.filters import SceneFilter
from evaluation.models import Run
from evaluation.papers.tables import EXISTING, SHIPPED, PaperSettings
from evaluation.reports.common import counted, listed
from evaluation.runs.actions import start_run
from evaluation.runs.training import FOLDS, describe, plan_training
from pipeline.errors import InputError
from pipeline.formats.datasets import dataset_key
from pipeline.methods.method import QUESTIONS, Method, Value
from pipeline.methods.registry import method_named

Plan = dict[str, Any]
NO_TRUTH = "This needs ground truth: import masks or run a marking study."
# Why a method cannot run: the badge on its row, and what to do.
OBSTACLES = {
    "needs weights": "Add the authors' weights on the Methods page, or upload the maps under the "
    "method's name. A network that you train under Runs gets a row of its own.",
    "needs an extra": 'Run pip install "saliency-web[networks]" on the server.',
    "needs depth": "Import depth for these scenes.",
    "needs pictures": "Import the scenes' pictures.",
}


@dataclass(frozen=True)
class MethodVariant:
    """A method with some parameters changed. Runs with changes stay off the leaderboard.

    If it `takes_uploads`, maps that were uploaded under the method's name can stand for it. A
    network that `is_trained_here` is not its authors' model, and neither stands for the other.
    """

    method: str
    changes: tuple[tuple[str, Value], ...] = ()
    takes_uploads: bool = False
    is_trained_here: bool = False

    @property
    def entry(self) -> Method:
        return method_named(self.method)

    @cached_property
    def parameters(self) -> dict[str, Value]:
        return self.entry.without_question(dict(self.changes))

    def fits(self, run: Run) -> bool:
        """Whether `run` is of this method with these parameters, whatever it learnt from."""
        if run.is_uploaded:
            return self.takes_uploads and dataset_key(run.label) == dataset_key(self.method)
        if run.is_network_trained_here != self.is_trained_here:
            return False
        question = {"question"} if self.entry.other_models else set()
        own = {name: value for name, value in run.parameters.items() if name not in question}
        return (run.method, own) == (self.method, self.parameters)


class RunSet:
    """The project's run for each of `variants`, in `runs`.

    With `same_split`, all trained rows are trained here by one plan, since another split would
    change a score more than the feature that is being compared. `on` tells the datasets that the
    table is about from the others.
    """

    def __init__(
        self,
        choice: PaperSettings,
        variants: Sequence[MethodVariant],
        *,
        same_split: bool = False,
        on: Callable[[str], bool] | None = None,
    ) -> None:
        self.choice, self.variants = choice, variants
        self.training = FOLDS if same_split and choice.training == SHIPPED else choice.training
        self._is_strict = same_split or self.training not in (EXISTING, SHIPPED)
        self.is_about: Callable[[str], bool] = on or (lambda dataset: True)
        names = {row[1] for row in choice.runnable}
        datasets = set(filter(self.is_about, names))
        self._scenes = [row for row in choice.runnable if row[1] in datasets]
        self._is_narrowed = bool(choice.scenes) or datasets != names
        self._found = {v: [run for run in choice.runs if v.fits(run)] for v in variants}
        self.runs = {
            variant: min(usable, key=self._preference)
            for variant, found in self._found.items()
            if (usable := list(filter(self._is_usable, found)))
        }

    def _is_usable(self, run: Run) -> bool:
        method = run.entry
        if not method:
            return True
        if not (method.default_model or run.training):
            return method.is_ready or bool(run.external_key)
        if self._is_strict:
            return run.training is not None and run.training == self._plan
        return run.training is None or run.training in self._plans

    def _preference(self, run: Run) -> tuple[int, int]:
        """Sorts cross-validated runs first, and last those that a fixed split keeps from scenes.

        Of a method's shipped models, the one for the ground truth's question comes first.
        """
        if not run.training:
            is_other = run.parameters.get("question", self._question) != self._question
            return 1, int(run.is_uploaded or is_other)
        return (0 if run.training["scheme"] == FOLDS else 2), self._plans.index(run.training)

    @cached_property
    def _question(self) -> Value | None:
        """The ground truth's question or, if it names none, that of the table's first run."""
        study = self.choice.source and self.choice.source.study
        if study and not study.own_question:
            return study.question
        runs = (run for run in self.choice.runs if any(v.fits(run) for v in self.variants))
        return next(filter(None, (run.parameters.get("question") for run in runs)), None)

    def _parameters_for(self, variant: MethodVariant, plan: Plan | None) -> dict[str, Value]:
        if run := self.runs.get(variant):
            return run.parameters
        if variant.entry.other_models and self._question and not plan:
            return variant.parameters | {"question": self._question}
        return variant.parameters

    @cached_property
    def _plans(self) -> list[Plan]:
        """The plan of each of the table's runs that was trained as asked, the best first.

        The best has today's masks, is cross-validated on the most scenes, and has the most runs.
        """
        source = self.choice.source
        plans = [
            run.training
            for found in self._found.values()
            for run in found
            if source and run.training and run.training["source"] == source.key
            if self.training in (EXISTING, run.training["scheme"])
        ]

        def merit(plan: Plan) -> tuple[bool, int, int]:
            scenes = len(plan["masks"]) if plan["scheme"] == FOLDS else 0
            return not self._is_outdated(plan), scenes, plans.count(plan)

        return sorted(plans, key=merit, reverse=True)

    @property
    def _plan(self) -> Plan | None:
        return next(iter(self._plans), None)

    @cached_property
    def _masks(self) -> dict[str, str]:
        """Each complete mask of today's ground truth, as a plan names it."""
        assert self.choice.source
        complete = self.choice.source.truths.filter(state=GroundTruth.State.COMPLETE)
        return {str(scene): mask for scene, mask in complete.values_list("scene", "mask") if mask}

    def _updated(self, plan: Plan) -> Plan:
        """Returns the plan with today's mask for each of its scenes that has one."""
        return plan | {"masks": {pk: self._masks.get(pk, m) for pk, m in plan["masks"].items()}}

    def _is_outdated(self, plan: Plan | None) -> bool:
        return plan is not None and plan != self._updated(plan)

    def _plan_for(self, variant: MethodVariant) -> Plan | None:
        """Returns how to train the variant: as its run was, or else as the table's others were."""
        if run := self.runs.get(variant):
            return run.training and self._updated(run.training)
        if not variant.entry.default_model:
            return None
        if self._plan and (self._is_strict or self._plan["scheme"] == FOLDS):
            return self._updated(self._plan)
        if not self._is_strict:
            return None
        scheme = FOLDS if self.training == EXISTING else self.training
        return plan_training(self.choice.source, scheme=scheme)

    def obstacle(self, variant: MethodVariant) -> str:
        """Returns the key in OBSTACLES of why the method cannot run here, or an empty string."""
        if not variant.entry.is_ready:
            return "needs an extra" if variant.entry.lacking else "needs weights"
        if not self._scenes:
            return "" if self.choice.runnable or self.choice.scenes else "needs pictures"
        has_depth = any(depth for _, _, depth in self._scenes)
        return "needs depth" if variant.entry.needs_depth and not has_depth else ""

    @property
    def _startable(self) -> list[MethodVariant]:
        uploaded = {variant for variant, run in self.runs.items() if run.is_uploaded}
        # A network trains for hours, so it is started only under Runs, which says how long.
        others = (v for v in self.variants if v not in uploaded and not v.is_trained_here)
        return [variant for variant in others if not self.obstacle(variant)]

    @property
    def lacks(self) -> str:
        """How many runs `start` would add, extend or train again, such as "3 runs"."""
        ids = [row[0] for row in self._scenes]
        count = sum(
            (run := self.runs.get(variant)) is None
            or (run.scene_ids is not None and not set(run.scene_ids).issuperset(ids))
            or self._is_outdated(run.training)
            for variant in (self._startable if ids else ())
        )
        return counted(count, "run") if count else ""

    @transaction.atomic
    def start(self) -> None:
        """Starts a run for each variant that can run here, or completes the one that it has."""
        if self.choice.source is None:
            raise InputError(NO_TRUTH)
        if not self._scenes:
            raise InputError("No scene of this table has a picture.")
        if not self._startable:
            raise InputError(" ".join([*self.notes(), *self.hints]))
        scenes = SceneFilter(scene_ids=[row[0] for row in self._scenes if self._is_narrowed])
        for variant in self._startable:
            plan = self._plan_for(variant)
            start_run(
                self.choice.project,
                variant.method,
                self._parameters_for(variant, plan),
                plan,
                scenes=scenes,
                is_listed=variant.parameters == MethodVariant(variant.method).parameters,
            )

    @cached_property
    def _blocked(self) -> dict[str, list[str]]:
        """The methods that have no run and cannot be run, by obstacle."""
        blocked = defaultdict(list)
        trained_here = {variant.method for variant in self.runs if variant.is_trained_here}
        for variant in self.variants:
            is_missing = variant not in self.runs and variant.method not in trained_here
            if is_missing and not variant.is_trained_here and (obstacle := self.obstacle(variant)):
                blocked[obstacle].append(variant.method)
        return {obstacle: list(dict.fromkeys(methods)) for obstacle, methods in blocked.items()}

    @property
    def hints(self) -> list[str]:
        return [OBSTACLES[obstacle] for obstacle in self._blocked]

    def notes(self) -> Iterator[str]:
        """Yields why methods cannot run, and how the runs were trained."""
        for obstacle, methods in self._blocked.items():
            yield f"Cannot run {listed(methods, len(methods))} ({obstacle})."
        trained = defaultdict(list)
        for variant, run in self.runs.items():
            if run.training:
                trained[f"trained on this project ({describe(run.training)})"].append(
                    variant.method
                )
            elif not run.is_uploaded and variant.entry.other_models:
                question = QUESTIONS[variant.entry.question_for(run.parameters)]
                trained[f"as shipped for “{question}”"].append(variant.method)
            elif not run.is_uploaded and variant.entry.default_model:
                trained["as shipped"].append(variant.method)
        if self._is_strict and trained and self._plan:
            yield f"Every trained row has the same split: {describe(self._plan)}."
        else:
            for how, methods in trained.items():
                yield f"Models {how}: {listed(methods, len(methods))}."
        if any(self._is_outdated(run.training) for run in self.runs.values()):
            yield "Some masks have changed since the models were trained on them."
