"""Meena et al. 2023: Tables I to IV, VI and VII, and Figure 4."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from annotation.models import Stimulus
from evaluation.models import Run
from evaluation.models.runs import TRAINED_HERE
from evaluation.papers.comparisons import Comparison, heading_of, run_badges
from evaluation.papers.run_sets import MethodVariant, RunSet
from evaluation.papers.segmentations import (
    MEASURES,
    MERGING,
    SUPERPIXELS,
    comparison_table,
    start_comparison,
)
from evaluation.papers.tables import Line, PaperSettings, Reproduction, Table
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import caveats, counted, listed
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.opinion_scores import rating_studies
from evaluation.scene_types.accuracy import Accuracy
from evaluation.scene_types.predictions import NEEDS_TYPES, queue_predictions
from pipeline.errors import ChoiceError, InputError
from pipeline.metrics.dataset import METRICS
from pipeline.reporting import Column
from pipeline.reporting.datasets import score_column
from pipeline.scene_types import CLASSIFIERS
from pipeline.stats.intervals import Estimate

MASK_METRICS = ("f_adaptive", "e_adaptive", "s", "mae")
# The methods of Tables II, III, IV and VI in the paper's order, with their numbers in its
# references.
COMPARED = {
    "CNS": MethodVariant("cns", takes_uploads=True),  # 38
    "DTM": MethodVariant("dtm", takes_uploads=True),  # 37
    "D3Net": MethodVariant("d3net", takes_uploads=True),  # 36
    "C2DFNet": MethodVariant("c2dfnet", takes_uploads=True),  # 55
    "BiANet": MethodVariant("bianet", takes_uploads=True),  # 63
    "MIRV": MethodVariant("mirv", takes_uploads=True),  # 56
    "Volumetric": MethodVariant("volumetric"),
}
# Further rows, for those of the networks that the project has trained. The paper has no values.
OWN_NETWORKS = {
    f"{label} ({TRAINED_HERE})": MethodVariant(variant.method, is_trained_here=True)
    for label, variant in COMPARED.items()
    if variant.entry.network
}
CUES = {
    "Contrast (rc)": MethodVariant("rc"),
    "Depth (nearness)": MethodVariant("nearness"),
    "Volume (volume-only)": MethodVariant("volume-only"),
    "Full (volumetric)": MethodVariant("volumetric"),
}
# The paper's values by dataset, laid out as it prints them: a row for each of MASK_METRICS, and a
# column for each method.
Published = Mapping[str, Sequence[Sequence[float]]]
TABLE_2: Published = {
    "NYUv2": (
        (0.477, 0.690, 0.711, 0.497, 0.683, 0.662, 0.90),
        (0.395, 0.733, 0.731, 0.554, 0.728, 0.678, 0.892),
        (0.470, 0.661, 0.661, 0.530, 0.670, 0.635, 0.878),
        (0.371, 0.180, 0.179, 0.230, 0.181, 0.186, 0.074),
    ),
    "SUN RGB-D": (
        (0.461, 0.687, 0.518, 0.536, 0.570, 0.567, 0.757),
        (0.431, 0.674, 0.510, 0.551, 0.545, 0.521, 0.728),
        (0.462, 0.661, 0.463, 0.522, 0.534, 0.543, 0.708),
        (0.364, 0.190, 0.307, 0.281, 0.253, 0.246, 0.166),
    ),
}
TABLE_3: Published = {
    "Hypersim": (
        (0.148, 0.217, 0.236, 0.138, 0.188, 0.215, 0.720),
        (0.599, 0.609, 0.611, 0.544, 0.561, 0.508, 0.753),
        (0.393, 0.428, 0.458, 0.409, 0.459, 0.421, 0.658),
        (0.214, 0.176, 0.184, 0.210, 0.164, 0.166, 0.156),
    ),
}
TABLE_7: Published = {
    "NYUv2": (
        (0.346, 0.363, 0.631, 0.899),
        (0.259, 0.509, 0.655, 0.892),
        (0.168, 0.394, 0.619, 0.878),
        (0.670, 0.367, 0.203, 0.074),
    ),
}
TABLE_4 = dict(zip(COMPARED, (0.56, 0.68, 0.80, 0.48, 0.73, 0.81, 0.89), strict=True))
TABLE_6 = dict(zip(COMPARED, (0.57, 0.53, 0.62, 0.55, 0.59, 0.60, 0.82), strict=True))
# BDE and VOI of plain SLIC, then of the modified one.
TABLE_1 = ((6.2, 5.9), (5.7, 4.2))
# The names by which a project's dataset is taken for one of the paper's.
DATASETS = {"NYUv2": r"^nyu", "SUN RGB-D": r"^sun(rgbd|$)", "Hypersim": r"hypersim"}
NO_HYPERSIM = "None of these scenes is in a dataset called Hypersim."
NEEDS_RATINGS = "This needs a rating study of these methods' runs: create one under Studies."
# Table VI's columns. They follow the paper's protocol, and ours adds rows to DINOv2's.
_PAPERS_CLASSIFIERS = [c for c in CLASSIFIERS.values() if not c.learns_from_summaries]


def _table_1(choice: PaperSettings) -> Table:
    table = comparison_table(choice, SUPERPIXELS)
    theirs = dict(zip((label for label, _, _ in table.rows), TABLE_1, strict=False))
    lines = [replace(line, published=theirs.get(line.label, ())) for line in table.lines]
    return replace(table, lines=lines)


def _compared(choice: PaperSettings, on_hypersim: bool) -> RunSet:
    """Returns the runs of Table III, which is about Hypersim, or of Table II, about the rest."""
    return RunSet(
        choice,
        [*COMPARED.values(), *OWN_NETWORKS.values()],
        on=lambda dataset: choice.is_named(dataset, DATASETS["Hypersim"]) == on_hypersim,
    )


def _by_dataset(run_set: RunSet, rows: Mapping[str, MethodVariant], published: Published) -> Table:
    """Returns the scores on each dataset, with the paper's under those of the same name.

    Its other datasets get columns of their own, unless it and the project each have just one.
    """
    found, choice = Comparison(run_set, MASK_METRICS), run_set.choice
    unmatched, is_plain = dict(published), len(published) == 1 and len(found.parts) < 2
    blocks: list[tuple[str, Leaderboard | None, Sequence[Sequence[float]]]] = []
    for part in found.parts:
        same = (
            name for name in unmatched if is_plain or choice.is_named(part.dataset, DATASETS[name])
        )
        heading = part.dataset or heading_of(part, found.parts) or "This project"
        blocks.append((heading, part, unmatched.pop(next(same, ""), ())))
    blocks += [(name, None, values) for name, values in unmatched.items()]
    return found.table(
        [
            found.line(label, variant, part, [v[n] for v in values], "" if is_plain else heading)
            for heading, part, values in blocks
            for n, (label, variant) in enumerate(rows.items())
        ]
        + [
            found.line(label, variant, part, (), "" if is_plain else heading)
            for heading, part, _ in blocks
            for label, variant in OWN_NETWORKS.items()
            if variant in run_set.runs
        ]
    )


def _table_3(choice: PaperSettings) -> Table:
    names = choice.project.scenes.order_by().values_list("dataset", flat=True).distinct()
    if any(choice.is_named(name, DATASETS["Hypersim"]) for name in names):
        return _by_dataset(_compared(choice, True), COMPARED, TABLE_3)
    theirs = zip(COMPARED, zip(*TABLE_3["Hypersim"], strict=True), strict=True)
    return Table([Line(label, [None] * 4, values) for label, values in theirs], notes=[NO_HYPERSIM])


def _table_4(choice: PaperSettings) -> Table:
    study = next((s for s in rating_studies(choice.cache) if choice.rating in (None, s.pk)), None)
    if choice.rating is not None and not study:
        raise ChoiceError(f"This project has no rating study {choice.rating}.", "rating")
    shown = Stimulus.objects.filter(study=study.pk if study else None, role=Stimulus.Role.SUMMARY)
    conditions = set(shown.order_by().values_list("condition", flat=True).distinct())
    rated = [run for run in reversed(choice.runs) if run.label in conditions]
    variants = COMPARED | OWN_NETWORKS
    runs = {label: run for label, v in variants.items() for run in rated if v.fits(run)}

    def lines(by_run: Mapping[Run, Estimate], dataset: str = "") -> Iterator[Line]:
        for label in dict.fromkeys([*TABLE_4, *runs]):
            published = [TABLE_4[label]] if label in TABLE_4 else []
            run = runs.get(label)
            mos = by_run.get(run) if run else None
            badges = run_badges(run) if run else ["not rated"] if runs else []
            yield Line(label, [mos and _fifth(mos), mos], published, dataset, badges)

    if not runs:
        return Table(list(lines({})), notes=[NEEDS_RATINGS])
    found = choice.leaderboard(runs.values())
    parts = [part for part in found.parts if part.rated]
    scores = {heading_of(part, parts): part.rated for part in parts if part.rated}
    notes = [f"No MOS: {run.label} {why}." for run, why in found.set_aside.items()]
    if not scores:
        return Table(list(lines({})), notes=[*notes, "No scene has the votes that it needs yet."])
    if unrated := [label for label in COMPARED if label not in runs]:
        notes.append(f"The rating study has no summaries by {listed(unrated)}.")
    for name, opinion in scores.items():
        viewers = counted(opinion.viewers, "viewer")
        notes.append(_under(name, f"MOS is by {viewers}, whom its intervals resample too."))
    scenes = [scene.pk for opinion in scores.values() for scene in opinion.coverage.scenes]
    return Table(
        [line for name, opinion in scores.items() for line in lines(opinion.by_run, name)],
        {name: opinion.coverage for name, opinion in scores.items()},
        notes=[*notes, *Assumptions(found.cache, found.runs, scenes).sentences()],
        caveats=caveats(found, masks=False, votes=True),
    )


def _under(dataset: str, note: str) -> str:
    return f"{dataset}: {note}" if dataset else note


def _fifth(mos: Estimate) -> Estimate:
    value, low, high = (None if n is None else n / 5 for n in (mos.value, mos.low, mos.high))
    return Estimate(value, low, high, mos.n)


def _ask_for_ratings(choice: PaperSettings) -> None:
    raise InputError(NEEDS_RATINGS)


def _table_6(choice: PaperSettings) -> Table:
    if not choice.project.scenes.exclude(scene_type="").exists():
        return Table([], notes=[NEEDS_TYPES])
    found = choice.leaderboard([run for run in choice.runs if run.is_listed] or choice.runs)
    if not found.types:
        return Table([], notes=[NEEDS_TYPES])
    parts = [part for part in found.parts if part.types[0].coverage.scenes]
    results = [result for part in parts for result in part.types]
    notes = list(
        dict.fromkeys(f"{r.classifier.title} failed: {r.error}." for r in results if r.error)
    )
    if any(result.is_running and not result.is_complete for result in results):
        notes.append("The missing accuracies are still being computed.")
    idle = {r.classifier.name for r in results if not (r.is_complete or r.is_running)}
    lacks = counted(len(idle), "classifier") if idle else ""
    if not any(result.whole for result in results):
        return Table([], lacks=lacks, notes=notes)
    samples, lines = {}, []
    for part in parts:
        name = heading_of(part, parts)
        samples[name] = part.types[0].coverage
        lines += _accuracy_lines(part, name)
        notes.append(_under(name, part.types[0].chance_note))
    scenes = [scene.pk for sample in samples.values() for scene in sample.scenes]
    notes += Assumptions(found.cache, found.runs, scenes).sentences()
    return Table(lines, samples, lacks, notes, caveats(found, masks=False))


def _accuracy_lines(part: Leaderboard, dataset: str) -> list[Line]:
    classified = part.types
    chance = Estimate(classified[0].chance, None, None, len(classified[0].coverage.scenes))

    def line(label: str, found: dict[str, Accuracy | None], run: Run | None = None) -> Line:
        """`found` has the accuracy under each column's classifier."""
        right = [(one.right if (one := found.get(c.name)) else None) for c in _PAPERS_CLASSIFIERS]
        kept = next((accuracy.kept for accuracy in found.values() if accuracy), None)
        published = [TABLE_6[name] for name, v in COMPARED.items() if run and v.fits(run)]
        return Line(label, [*right, kept, chance], published, dataset)

    shown = [("Whole picture", None), *((run.label, run) for run in part.runs)]
    return [
        line(label, {result.classifier.name: result.of(run) for result in classified}, run)
        for label, run in shown
    ] + [
        line(f"{label}, trained on summaries too", {"dinov2": result.of(run)})
        for result in classified
        if result.classifier.learns_from_summaries
        for label, run in shown
    ]


_MASK_COLUMNS = [score_column(METRICS[key]) for key in MASK_METRICS]
_TOOLBOX = "The authors used Ji's toolbox."
REPRODUCTIONS = (
    Reproduction(
        key="meena-table-1",
        title="Meena, Table I: SLIC against modified SLIC",
        about="Distance from the scenes' label pictures. Lower is better.",
        columns=tuple(map(Column, MEASURES.values())),
        published_on="NYU Depth v2",
        published_digits=1,
        is_published_by_dataset=False,
        read=_table_1,
        produce=lambda choice: start_comparison(choice, SUPERPIXELS),
    ),
    Reproduction(
        key="meena-figure-4",
        title="Meena, Figure 4: what each merging criterion adds",
        about="Distance from the scenes' label pictures after merging. Lower is better.",
        columns=tuple(map(Column, MEASURES.values())),
        charted=(0, 1),
        read=lambda choice: comparison_table(choice, MERGING),
        produce=lambda choice: start_comparison(choice, MERGING),
    ),
    Reproduction(
        key="meena-table-2",
        title="Meena, Table II: the method against six others",
        about=f"Scores against the ground truth, on each dataset but Hypersim. {_TOOLBOX}",
        columns=_MASK_COLUMNS,
        published_on="100 NYU Depth v2 and 145 SUN RGB-D frames, with their own masks",
        read=lambda choice: _by_dataset(_compared(choice, False), COMPARED, TABLE_2),
        produce=lambda choice: _compared(choice, False).start(),
    ),
    Reproduction(
        key="meena-table-3",
        title="Meena, Table III: the same methods on Hypersim",
        about=f"Scores against the ground truth, on synthetic scenes. {_TOOLBOX}",
        columns=_MASK_COLUMNS,
        published_on="60 Hypersim frames, with their own masks",
        read=_table_3,
        produce=lambda choice: _compared(choice, True).start(),
    ),
    Reproduction(
        key="meena-table-4",
        title="Meena, Table IV: viewers' opinion of the summaries",
        about="The mean opinion score, from 1 to 5. The paper reports it between 0 and 1 without "
        "saying how, so its values stand beside our MOS divided by 5.",
        columns=(Column("MOS/5", 2, "high"), Column("MOS", 2, "high")),
        published_on="60 pictures that 38 viewers rated",
        published_digits=2,
        is_published_by_dataset=False,
        read=_table_4,
        produce=_ask_for_ratings,
    ),
    Reproduction(
        key="meena-table-6",
        title="Meena, Table VI: scene classification from summaries",
        about="The accuracy of classifiers on each run's summaries of groups that they never saw. "
        "The first rows follow the paper, in which they learn from whole pictures. In the others, "
        "DINOv2 also learns from summaries. A summary that keeps more is easier to classify.",
        columns=(
            *(Column(classifier.title) for classifier in _PAPERS_CLASSIFIERS),
            Column("Share of pixels kept"),
            Column("Chance"),
        ),
        published_on="200 pictures from three datasets, some of which trained their classifier",
        published_digits=2,
        is_published_by_dataset=False,
        read=_table_6,
        produce=lambda choice: queue_predictions(choice.project),
    ),
    Reproduction(
        key="meena-table-7",
        title="Meena, Table VII: contrast, depth, volume and the full method",
        about=f"What each cue is worth against the ground truth. {_TOOLBOX}",
        columns=_MASK_COLUMNS,
        published_on="100 NYU Depth v2 frames",
        read=lambda choice: _by_dataset(RunSet(choice, list(CUES.values())), CUES, TABLE_7),
        produce=lambda choice: RunSet(choice, list(CUES.values())).start(),
    ),
)
