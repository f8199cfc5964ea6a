"""Meena et al. 2023: Tables I, VI and VII, and Figure 4."""

from dataclasses import replace

from evaluation.models import Run
from evaluation.papers.run_sets import MethodVariant, RunSet, start_run_set
from evaluation.papers.segmentations import (
    MEASURES,
    MERGING,
    SUPERPIXELS,
    comparison_table,
    start_comparison,
)
from evaluation.papers.tables import Line, PaperSettings, Reproduction, Table
from evaluation.reports.assumptions import Assumptions
from evaluation.results.leaderboard import Leaderboard
from evaluation.scene_types.accuracy import Accuracy
from evaluation.scene_types.predictions import queue_predictions
from pipeline.scene_types import CLASSIFIERS
from pipeline.stats.intervals import Estimate

TABLE_7_METRICS = {"f_adaptive": "Adaptive F", "e_adaptive": "Adaptive E", "s": "S", "mae": "MAE"}
# Each with the paper's scores for those metrics.
TABLE_7 = {
    "Contrast (rc)": (MethodVariant("rc"), (0.346, 0.259, 0.168, 0.670)),
    "Depth (nearness)": (MethodVariant("nearness"), (0.363, 0.509, 0.394, 0.367)),
    "Volume (volume-only)": (MethodVariant("volume-only"), (0.631, 0.655, 0.619, 0.203)),
    "Full (volumetric)": (MethodVariant("volumetric"), (0.899, 0.892, 0.878, 0.074)),
}
TABLE_7_ENTRIES = [entry for entry, _ in TABLE_7.values()]
# BDE and VOI of plain SLIC, then of the modified one.
PUBLISHED_TABLE_1 = ((6.2, 5.9), (5.7, 4.2))
PUBLISHED_ACCURACY = {"volumetric": (0.82,)}
# Table VI's columns. They follow the paper's protocol, and ours adds rows to DINOv2's.
_PAPERS_CLASSIFIERS = [c for c in CLASSIFIERS.values() if not c.learns_from_summaries]


def _table_1(choice: PaperSettings) -> Table:
    table = comparison_table(choice, SUPERPIXELS)
    paired = zip(table.lines, PUBLISHED_TABLE_1, strict=False)
    return replace(table, lines=[replace(line, published=theirs) for line, theirs in paired])


def _table_6(choice: PaperSettings) -> Table:
    leaderboard = Leaderboard(choice.cache, scenes=choice.scenes)
    runs, classified = leaderboard.runs, leaderboard.types
    if not classified:
        return Table([], notes=["This needs scenes of two or more types, in two or more groups."])

    chance = Estimate(classified[0].chance, None, None, len(classified[0].coverage.scenes))

    def line(label: str, found: dict[str, Accuracy | None], run: Run | None = None) -> Line:
        """`found` has the accuracy under each column's classifier."""
        right = [(one.right if (one := found.get(c.name)) else None) for c in _PAPERS_CLASSIFIERS]
        kept = next((accuracy.kept for accuracy in found.values() if accuracy), None)
        published = PUBLISHED_ACCURACY.get(run.method, ()) if run else ()
        return Line(label, [*right, kept, chance], published)

    shown = [("Whole picture", None), *((run.label, run) for run in runs)]
    lines = [
        line(label, {result.classifier.name: result.of(run) for result in classified}, run)
        for label, run in shown
    ] + [
        line(f"{label}, trained on summaries too", {"dinov2": result.of(run)})
        for result in classified
        if result.classifier.learns_from_summaries
        for label, run in shown
    ]
    notes = [f"{result.classifier.title}: {result.error}" for result in classified if result.error]
    if any(result.waiting for result in classified):
        notes.append("The missing accuracies are still being computed.")
    if scenes := [scene.pk for scene in classified[0].coverage.scenes]:
        notes += [
            classified[0].chance_note,
            *Assumptions(leaderboard.project, runs, scenes).sentences(),
        ]
    return Table(lines, classified[0].coverage, notes=notes, caveats=choice.scenes.caveats)


def _table_7(choice: PaperSettings) -> Table:
    run_set = RunSet(choice, TABLE_7_ENTRIES)
    return run_set.table(
        [
            Line(label, [run_set.score(entry, key) for key in TABLE_7_METRICS], published)
            for label, (entry, published) in TABLE_7.items()
        ]
    )


REPRODUCTIONS = (
    Reproduction(
        key="meena-table-7",
        title="Meena, Table VII: contrast, depth, volume and the full method",
        about="What each cue is worth against the ground truth. Scores follow PySODMetrics; the "
        "authors used Ji's toolbox, which the ranking offers under Metric profile.",
        columns=tuple(TABLE_7_METRICS.values()),
        published_on="100 NYU Depth v2 frames",
        read=_table_7,
        produce=lambda choice: start_run_set(choice, TABLE_7_ENTRIES),
    ),
    Reproduction(
        key="meena-table-1",
        title="Meena, Table I: SLIC against modified SLIC",
        about="Distance from the scenes' label pictures. Lower is better.",
        columns=tuple(MEASURES.values()),
        published_on="NYU Depth v2",
        read=_table_1,
        produce=lambda choice: start_comparison(choice, SUPERPIXELS),
    ),
    Reproduction(
        key="meena-figure-4",
        title="Meena, Figure 4: what each merging criterion adds",
        about="Distance from the scenes' label pictures after merging. Lower is better.",
        columns=tuple(MEASURES.values()),
        published_on="",
        charted=(0, 1),
        read=lambda choice: comparison_table(choice, MERGING),
        produce=lambda choice: start_comparison(choice, MERGING),
    ),
    Reproduction(
        key="meena-table-6",
        title="Meena, Table VI: scene classification from summaries",
        about="The accuracy of classifiers on each run's summaries of groups that they never saw. "
        "The first rows follow the paper, in which they learn from whole pictures. In the others, "
        "DINOv2 also learns from summaries. A summary that keeps more is easier to classify.",
        columns=(
            *(classifier.title for classifier in _PAPERS_CLASSIFIERS),
            "Share of pixels kept",
            "Chance",
        ),
        published_on="NYU Depth v2, tested partly on the frames that trained the classifier",
        read=_table_6,
        produce=lambda choice: queue_predictions(choice.project),
    ),
)
