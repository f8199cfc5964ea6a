"""Every run's scores on every scene that the ranking rests on."""

import math
from collections.abc import Iterator

from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import caveats
from evaluation.results.columns import SECONDS
from evaluation.results.leaderboard import Leaderboard
from pipeline.metrics.dataset import CURVE_MAXIMA, METRICS
from pipeline.reporting import Cell, Column, Row, Table


def items(leaderboard: Leaderboard) -> Iterator[Table]:
    """Yields one table with a row for each scene and run."""
    if not (scored := leaderboard.scored_parts):
        return
    # On one scene, max F (PR) is max F.
    metrics = [*(METRICS[key] for key in leaderboard.profile.metrics if key != "f_max_pr"), SECONDS]
    has_datasets = any(part.dataset for part in leaderboard.parts)
    details = leaderboard.project.scenes.values_list("id", "split", "tags")
    kinds = {pk: (split, ", ".join(tags)) for pk, split, tags in details}
    rows, assumed = [], Assumptions.of(leaderboard)
    for masks in scored:
        tables = [masks.table(metric.key).tolist() for metric in metrics]
        for scene, *by_metric in zip(masks.coverage.scenes, *tables, strict=True):
            dataset = [scene.dataset] if has_datasets else []
            about = *dataset, scene.group, scene.scene_type, *kinds.get(scene.pk, ("", ""))
            for run, *values in zip(masks.runs, *by_metric, strict=True):
                scores: list[Cell] = [None if math.isnan(value) else value for value in values]
                notes = assumed.of_map(run, scene.pk)
                rows.append(Row(scene.full_name, [*about, run.label, *scores], notes=notes))
    yield Table(
        key="scene-scores",
        title="Scores of each scene",
        caveats=caveats(leaderboard),
        heading="Scene",
        columns=[
            *([Column("Dataset")] if has_datasets else []),
            *map(Column, ("Group", "Scene type", "Split", "Tags", "Method")),
            # Their mean is not the ranking's score, which has one threshold for all scenes.
            *(
                Column(f"{m.label} at its own threshold" if m.key in CURVE_MAXIMA else m.label)
                for m in metrics
            ),
        ],
        rows=rows,
    )
