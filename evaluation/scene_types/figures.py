"""How often each run's summaries are classified rightly, beside the whole pictures."""

from collections import Counter
from dataclasses import dataclass

from annotation.models import Scene
from evaluation.coverage import Coverage, cover, missing_map
from evaluation.models import Run
from evaluation.recipes import Outputs
from evaluation.scene_types.guesses import WHOLE, Exam
from pipeline.metrics.intervals import METRIC_LIMITS, Estimate, mean_estimate, share_estimate
from pipeline.scene_types import Classifier


@dataclass(frozen=True)
class Accuracy:
    """`confusion` counts scenes by their true and their guessed type."""

    right: Estimate
    kept: Estimate
    confusion: Counter[tuple[str, str]]


@dataclass(frozen=True)
class TypeFigures:
    classifier: Classifier
    coverage: Coverage
    whole: Accuracy | None
    by_run: dict[Run, Accuracy]
    error: str


def type_figures(outputs: Outputs, runs: list[Run], exam: Exam) -> TypeFigures:
    """A run has a figure only once all of its summaries are classified.

    One without a map of any typed scene is passed over, or it would leave no scene for the rest.
    """
    runs = [run for run in runs if any(outputs.of(run)[scene].picture for scene in exam.scenes)]
    coverage = cover(
        outputs.scenes,
        lambda scene: missing_map(outputs, runs, scene) if scene.scene_type else "No scene type",
    )

    def accuracy(maps: dict[Scene, str]) -> Accuracy | None:
        found = exam.guesses(maps)
        if not maps or len(found) < len(maps):
            return None
        pairs = [(scene.scene_type, found[scene].value["type"]) for scene in maps]
        right = [true == guessed for true, guessed in pairs]
        kept = [found[scene].value["kept"] for scene in maps]
        groups = coverage.groups
        shares = share_estimate(right, groups), mean_estimate(kept, groups, METRIC_LIMITS)
        return Accuracy(*shares, Counter(pairs))

    by_run = {
        run: found
        for run in runs
        if (found := accuracy({s: outputs.of(run)[s].picture for s in coverage.scenes}))
    }
    whole = accuracy(dict.fromkeys(coverage.scenes, WHOLE))
    stored = outputs.project.type_models.filter(key=exam.key).first()
    return TypeFigures(exam.classifier, coverage, whole, by_run, stored.error if stored else "")
