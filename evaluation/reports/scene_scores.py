"""Every run's scores on every scene that the ranking rests on."""

import math
from collections.abc import Iterator

from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import caveats
from evaluation.results.leaderboard import SECONDS, Leaderboard
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS
from pipeline.reporting import Cell, Column, Row, Table


def items(leaderboard: Leaderboard) -> Iterator[Table]:
    """Yields one table with a row for each scene and run."""
    if not (masks := leaderboard.scored):
        return
    metrics = [*(METRICS[key] for key in leaderboard.profile.metrics), SECONDS]
    tables = [masks.table(metric.key).tolist() for metric in metrics]
    details = leaderboard.project.scenes.values_list("id", "split", "tags")
    kinds = {pk: (split, ", ".join(tags)) for pk, split, tags in details}
    rows, assumed = [], Assumptions.of(leaderboard)
    for scene, *by_metric in zip(masks.coverage.scenes, *tables, strict=True):
        about = scene.group, scene.scene_type, *kinds.get(scene.pk, ("", ""))
        for run, *values in zip(masks.runs, *by_metric, strict=True):
            scores: list[Cell] = [None if math.isnan(value) else value for value in values]
            notes = assumed.of_map(run, scene.pk)
            rows.append(Row(scene.name, [*about, run.label, *scores], notes=notes))
    yield Table(
        key="scene-scores",
        title="Scores of each scene",
        caveats=caveats(leaderboard),
        heading="Scene",
        columns=[
            *map(Column, ("Group", "Scene type", "Split", "Tags", "Method")),
            # Their mean is not the ranking's score, which has one threshold for all scenes.
            *(
                Column(f"{m.label} at its own threshold" if m.key in CURVE_MAXIMA else m.label)
                for m in metrics
            ),
        ],
        rows=rows,
    )
