"""Desingh et al. 2013: Tables 1, 2 and 3, and Figure 6b."""

from annotation.scenes.blurring import BLURRED_TAG
from evaluation.papers.comparisons import Comparison, heading_of
from evaluation.papers.run_sets import MethodVariant, RunSet
from evaluation.papers.tables import Line, PaperSettings, Reproduction, Table
from evaluation.results.mask_scores import MaskScores
from pipeline.attention.blurring import position_in
from pipeline.methods.desingh import FEATURE_STEPS
from pipeline.reporting import Column
from pipeline.stats.intervals import Estimate

# The paper's AUC of the colour method, of 3D saliency and of their fusion, and the gain.
TABLE_1 = {
    "ft": (0.6433, 0.7558, 0.7975, 0.1542),
    "lc": (0.5748, 0.7558, 0.7994, 0.2246),
    "hc": (0.5980, 0.7558, 0.7912, 0.1932),
    "sr": (0.7838, 0.7558, 0.8347, 0.0509),
    "rc": (0.7105, 0.7558, 0.8053, 0.0948),
}
BLURRED, POSITIONED = "Blurred background", "Spatial variations"
# Only the gains, which the paper's text quotes.
TABLE_2 = {BLURRED: (None, None, None, 0.0510), POSITIONED: (None, None, None, 0.0579)}
TABLE_3 = {
    "University of Washington": TABLE_1["rc"],
    "Berkeley 3D": (0.7246, 0.7518, 0.8157, 0.0911),
    "The authors' own scenes": (0.7287, 0.7312, 0.8001, 0.0714),
}
# The names by which a project's dataset is taken for one of the paper's.
DATASETS = {
    "University of Washington": r"^uw(rgbd|scenes|dataset|$)|washington",
    "Berkeley 3D": r"^b3do|berkeley3d|^berkeley$",
}
DEPTH, RC = MethodVariant("depth3d"), MethodVariant("rc")
STEPS = {
    label: MethodVariant("fusion-rc", (("inputs", inputs),))
    for inputs, label in [*FEATURE_STEPS, ("no-depth", "Control: no depth input")]
}
RC_COLUMNS = tuple(map(Column, ("RC alone", "3D alone", "Fused", "Gain over RC")))


def _fusions(choice: PaperSettings, *names: str) -> RunSet:
    """Returns the runs of 3D saliency, and of these colour methods alone and fused."""
    others = (MethodVariant(f"{kind}{name}") for kind in ("", "fusion-") for name in names)
    return RunSet(choice, [DEPTH, *others])


def _steps(choice: PaperSettings) -> RunSet:
    """Returns runs that are all trained here, since only the model with all inputs ships."""
    return RunSet(choice, [RC, *STEPS.values()], same_split=True)


def _cells(found: Comparison, masks: MaskScores | None, name: str) -> list[Estimate | None]:
    colour, fusion = MethodVariant(name), MethodVariant(f"fusion-{name}")
    aucs = [found.scores(masks, variant)[0] for variant in (colour, DEPTH, fusion)]
    return [*aucs, found.auc_gain(masks, fusion, colour)]


def _table_1(choice: PaperSettings) -> Table:
    found, washington = Comparison(_fusions(choice, *TABLE_1), ["auc"]), "University of Washington"
    scored: dict[str, MaskScores | None] = {
        heading_of(part, found.parts): part.scored for part in found.parts
    } or {"": None}
    quoted = ""
    if len(scored) > 1:
        named = (p.heading for p in found.parts if choice.is_named(p.dataset, DATASETS[washington]))
        quoted = next(named, washington)
        scored.setdefault(quoted, None)
    return found.table(
        [
            Line(name.upper(), _cells(found, masks, name), theirs if at == quoted else (), at)
            for at, masks in scored.items()
            for name, theirs in TABLE_1.items()
        ]
    )


def _categories(choice: PaperSettings) -> dict[str, list[int]]:
    """Returns the ids of the selected scenes in each row of Table 2."""
    found: dict[str, list[int]] = {BLURRED: [], POSITIONED: []}
    selected = set(choice.scenes.select(choice.project.scenes.order_by()))
    for pk, tags in choice.project.scenes.order_by().values_list("id", "tags"):
        if pk in selected and (BLURRED_TAG in tags or position_in(tags)):
            found[BLURRED if BLURRED_TAG in tags else POSITIONED].append(pk)
    return found


def _table_2(choice: PaperSettings) -> Table:
    categories, lines, samples = _categories(choice), [], {}
    absent = {
        BLURRED: f"No scene has the tag “{BLURRED_TAG}”.",
        POSITIONED: "No sharp scene has the tag left, centre or right.",
    }
    notes = [absent[name] for name, ids in categories.items() if not ids]
    if not any(categories.values()):
        return Table(
            [Line(name, [None] * 4, theirs) for name, theirs in TABLE_2.items()], notes=notes
        )
    found = Comparison(_fusions(choice, "rc"), ["auc"])
    for name, ids in categories.items():
        parts = [part for part in found.parts if part.runs and part.matrix.place.keys() & ids]
        for part in parts:
            matrix = part.matrix.only(ids, name)
            masks = MaskScores(matrix, part.runs, provisional=choice.provisional)
            label = f"{name}, {part.heading}" if len(parts) > 1 else name
            lines.append(Line(label, _cells(found, masks, "rc"), TABLE_2[name]))
            samples[label] = masks.coverage
        if not parts:
            lines.append(Line(name, [None] * 4, TABLE_2[name]))
    return found.table(lines, samples, notes)


def _table_3(choice: PaperSettings) -> Table:
    found, lines, unmatched = Comparison(_fusions(choice, "rc"), ["auc"]), [], dict(TABLE_3)
    for part in found.parts:
        same = (
            name for name, pattern in DATASETS.items() if choice.is_named(part.dataset, pattern)
        )
        published = unmatched.pop(next(same, ""), ())
        label = part.dataset or heading_of(part, found.parts) or "This project"
        lines.append(Line(label, _cells(found, part.scored, "rc"), published))
    return found.table([*lines, *(Line(name, [None] * 4, v) for name, v in unmatched.items())])


def _figure_6b(choice: PaperSettings) -> Table:
    found, lines = Comparison(_steps(choice), ["auc"]), []
    for part in found.parts if found.runs.keys() - {RC} else ():
        masks, dataset = part.scored, heading_of(part, found.parts)
        lines.append(Line("RC alone", [*found.scores(masks, RC), None], dataset=dataset))
        for label, step in STEPS.items():
            cells = [*found.scores(masks, step), found.auc_gain(masks, step, RC)]
            lines.append(Line(label, cells, dataset=dataset))
    return found.table(lines, None if lines else {})


REPRODUCTIONS = (
    Reproduction(
        key="desingh-table-1",
        title="Desingh, Table 1: colour, depth and their fusion",
        about="Mean AUC of each colour method alone, of 3D saliency alone, and of the two fused.",
        columns=tuple(map(Column, ("2D alone", "3D alone", "Fused", "Gain over 2D"))),
        published_on="the University of Washington's RGB-D scenes",
        published_digits=4,
        read=_table_1,
        produce=lambda choice: _fusions(choice, *TABLE_1).start(),
    ),
    Reproduction(
        key="desingh-table-2",
        title="Desingh, Table 2: blurred backgrounds and spatial variations",
        about="Mean AUC on the scenes whose background is blurred, and on the sharp ones whose "
        "near object is tagged left, centre or right. Of the paper's values, these are the gains "
        "that its text quotes.",
        columns=RC_COLUMNS,
        published_on="scenes that they set up and captured",
        published_digits=4,
        read=_table_2,
        produce=lambda choice: _fusions(choice, "rc").start(),
    ),
    Reproduction(
        key="desingh-table-3",
        title="Desingh, Table 3: RC and its fusion on each dataset",
        about="Mean AUC of RC alone, of 3D saliency alone, and of the two fused.",
        columns=RC_COLUMNS,
        published_on="their choice of each dataset's scenes, with their own masks",
        published_digits=4,
        read=_table_3,
        produce=lambda choice: _fusions(choice, "rc").start(),
    ),
    Reproduction(
        key="desingh-figure-6b",
        title="Desingh, Figure 6b: gain as features are added",
        about="fusion-rc, trained on this project once for each step. Without a fixed split it "
        "is cross-validated.",
        columns=(Column("AUC"), Column("Gain over RC")),
        charted=(1,),
        read=_figure_6b,
        produce=lambda choice: _steps(choice).start(),
    ),
)
