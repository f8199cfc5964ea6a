"""Scenes beside their ground truth and each run's map, with the scene's own scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.models import GroundTruth, Scene
from evaluation.models import Run, Score
from evaluation.recipes import Output, Outputs
from evaluation.truth_sources import TruthSource
from pipeline.metrics.dataset import METRICS, PROTOCOL


@dataclass(frozen=True)
class Result:
    run: Run
    output: Output
    scores: dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    scene: Scene
    truth: GroundTruth | None
    results: list[Result]


def compare(
    outputs: Outputs, scenes: Sequence[Scene], source: TruthSource | None
) -> list[Comparison]:
    truths = {t.scene_id: t for t in source.truths.filter(scene__in=scenes)} if source else {}
    masks = {t.scene_id: t.mask for t in truths.values() if t.state != GroundTruth.State.TOO_FEW}
    stored = Score.objects.filter(scene__in=scenes, mask__in=masks.values(), protocol=PROTOCOL)
    scores = {(score.scene_id, score.mask, score.picture): score for score in stored}

    def result(run: Run, scene: Scene) -> Result:
        output = outputs.of(run)[scene]
        score = scores.get((scene.pk, masks.get(scene.pk, ""), output.picture))
        found = score.as_scores() if score else None
        return Result(run, output, {key: found.value(key) for key in METRICS} if found else {})

    return [
        Comparison(scene, truths.get(scene.pk), [result(run, scene) for run in outputs.by_run])
        for scene in scenes
    ]
