"""Scenes beside their ground truth and each run's map, with the scene's own scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.models import GroundTruth, Scene
from evaluation.models import Run, Score
from evaluation.results.stored_results import scored_mask
from evaluation.results.truth_sources import TruthSource
from evaluation.runs.configuration import Output, Outputs
from pipeline.metrics.dataset import METRICS
from pipeline.metrics.profiles import DEFAULT, Profile

# Left out under a map, to keep the list short. On one scene, max F (PR) is max F.
NOT_LISTED = ("f_max_pr", "iou_mean", "iou_max", "dice_mean", "dice_max", "ber_mean", "ber_min")


@dataclass(frozen=True)
class Result:
    """One run's map of a scene, and its scores by metric. Empty scores mean none yet."""

    run: Run
    output: Output
    scores: dict[str, float | None]

    @property
    def labelled_scores(self) -> list[tuple[str, float | None]]:
        return [
            (METRICS[k].label, value) for k, value in self.scores.items() if k not in NOT_LISTED
        ]


@dataclass(frozen=True)
class Comparison:
    """One scene with its ground truth and every run's result."""

    scene: Scene
    truth: GroundTruth | None
    results: list[Result]


def compare(
    outputs: Outputs,
    scenes: Sequence[Scene],
    source: TruthSource | None,
    profile: Profile = DEFAULT,
) -> list[Comparison]:
    """Returns a comparison for each of the scenes, from the scores that are already stored."""
    truths = {t.scene_id: t for t in source.truths.filter(scene__in=scenes)} if source else {}
    masks = {t.scene_id: scored_mask(t) for t in truths.values()}
    stored = Score.objects.filter(
        scene__in=scenes, mask__in=masks.values(), protocol=profile.protocol
    )
    scores = {(score.scene_id, score.mask, score.picture): score for score in stored}

    def result(run: Run, scene: Scene) -> Result:
        output = outputs.of(run)[scene]
        score = scores.get((scene.pk, masks.get(scene.pk, ""), output.picture))
        found = score.as_scores() if score else None
        values = {key: found.value(key) for key in profile.metrics} if found else {}
        return Result(run, output, values)

    return [
        Comparison(scene, truths.get(scene.pk), [result(run, scene) for run in outputs.by_run])
        for scene in scenes
    ]
