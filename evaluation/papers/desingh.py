"""Desingh et al. 2013: Table 1 and Figure 6b."""

from dataclasses import replace

from evaluation.papers.run_sets import MethodVariant, RunSet, start_run_set
from evaluation.papers.tables import SHIPPED, Line, PaperSettings, Reproduction, Table
from evaluation.runs.training import FOLDS
from pipeline.methods.desingh import FEATURE_STEPS

# AUC alone and fused, on the UW scenes.
PUBLISHED = {
    "ft": (0.643, 0.798),
    "lc": (0.575, 0.799),
    "hc": (0.598, 0.791),
    "sr": (0.784, 0.835),
    "rc": (0.711, 0.805),
}
PUBLISHED_3D = 0.756
DEPTH, RC = MethodVariant("depth3d"), MethodVariant("rc")
TABLE_1 = [
    DEPTH,
    *(MethodVariant(f"{kind}{name}") for kind in ("", "fusion-") for name in PUBLISHED),
]
STEPS = {
    label: MethodVariant("fusion-rc", (("inputs", inputs),))
    for inputs, label in [*FEATURE_STEPS, ("no-depth", "Control: no depth input")]
}


def _table_1(choice: PaperSettings) -> Table:
    run_set, lines = RunSet(choice, TABLE_1), []
    for name, (alone, fused) in PUBLISHED.items():
        colour, fusion = MethodVariant(name), MethodVariant(f"fusion-{name}")
        cells = [run_set.score(entry, "auc") for entry in (colour, DEPTH, fusion)]
        published = (alone, PUBLISHED_3D, fused, fused - alone)
        lines.append(Line(name.upper(), [*cells, run_set.auc_gain(fusion, colour)], published))
    return run_set.table(lines)


def _trained(choice: PaperSettings) -> PaperSettings:
    """Returns settings that train on this project, since only the model with all inputs ships."""
    return replace(choice, training=FOLDS) if choice.training == SHIPPED else choice


def _figure_6b(choice: PaperSettings) -> Table:
    run_set = RunSet(_trained(choice), [RC, *STEPS.values()])
    lines = [
        Line(label, [run_set.score(entry, "auc"), run_set.auc_gain(entry, RC)])
        for label, entry in STEPS.items()
    ]
    return run_set.table([Line("RC alone", [run_set.score(RC, "auc"), None]), *lines])


REPRODUCTIONS = (
    Reproduction(
        key="desingh-table-1",
        title="Desingh, Table 1: colour, depth and their fusion",
        about="Mean AUC of each colour method alone, of 3D saliency alone, and of the two fused.",
        columns=("2D alone", "3D alone", "Fused", "Gain over 2D"),
        published_on="the University of Washington's RGB-D scenes",
        read=_table_1,
        produce=lambda choice: start_run_set(choice, TABLE_1),
    ),
    Reproduction(
        key="desingh-figure-6b",
        title="Desingh, Figure 6b: gain as features are added",
        about="fusion-rc, trained on this project once for each step. Without a fixed split it "
        "is cross-validated.",
        columns=("AUC", "Gain over RC"),
        published_on="",
        charted=(1,),
        read=_figure_6b,
        produce=lambda choice: start_run_set(_trained(choice), [RC, *STEPS.values()]),
    ),
)
