"""The ranking that the dashboard and the API both show."""

from collections.abc import Collection
from dataclasses import dataclass

from annotation.models import Project, RatingStudy
from evaluation.coverage import comparable_runs
from evaluation.mask_figures import MaskFigures, mask_figures
from evaluation.models import Run
from evaluation.opinion_figures import OpinionFigures, opinion_figures, rating_studies
from evaluation.recipes import Outputs
from evaluation.scene_types.figures import TypeFigures, type_figures
from evaluation.scene_types.guesses import exams
from evaluation.truth_sources import TruthSource, choose_source, truth_sources
from pipeline.errors import InputError
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.metrics.intervals import Estimate
from pipeline.scene_types import CLASSIFIERS

MOS = Metric("mos", "MOS", True, False, "Viewers' mean score for the summaries, from 1 to 5.")
ACCURACIES = {
    name: Metric(
        f"accuracy_{name.replace('-', '_')}",
        f"Scene accuracy ({classifier.title})",
        True,
        False,
        f"How often the scene's type is told from its summary. {classifier.summary}",
    )
    for name, classifier in CLASSIFIERS.items()
}
KEPT = Metric(
    "kept",
    "Pixels kept",
    False,
    False,
    "The share of the picture that a summary keeps. Keeping more makes the type easier to tell.",
)
COLUMNS = METRICS | {metric.key: metric for metric in (MOS, *ACCURACIES.values(), KEPT)}
HEADLINES = ("auc", "f_adaptive", "e_adaptive", "s", "mae", MOS.key)


@dataclass(frozen=True)
class Row:
    run: Run
    estimates: dict[str, Estimate]
    is_binary: bool

    def value(self, key: str) -> float | None:
        return self.estimates[key].value if key in self.estimates else None


@dataclass(frozen=True)
class Leaderboard:
    outputs: Outputs
    rows: list[Row]
    ranked_by: str
    set_aside: dict[Run, str]
    masks: MaskFigures | None
    opinion: OpinionFigures | None
    types: list[TypeFigures]
    sources: list[TruthSource]
    rating_studies: list[RatingStudy]


def leaderboard(
    project: Project,
    *,
    truth: str | None = None,
    rating: int | None = None,
    runs: Collection[int] = (),
    provisional: bool = False,
    sort: str | None = None,
) -> Leaderboard:
    chosen = project.runs.filter(pk__in=runs) if runs else project.runs.filter(is_listed=True)
    outputs = Outputs(project, chosen.prefetch_related("trained_models"))
    compared, set_aside = comparable_runs(outputs)
    sources, studies = truth_sources(project), rating_studies(project)
    source = choose_source(sources, truth)
    study = next((study for study in studies if rating in (None, study.pk)), None)
    if rating and not study:
        raise InputError(f"This project has no rating study {rating}.")
    masks = mask_figures(outputs, compared, source, provisional=provisional) if source else None
    opinion = opinion_figures(outputs, compared, study) if study else None
    types = [type_figures(outputs, compared, exam) for exam in exams(outputs.scenes)]
    rows = [_row(run, masks, opinion, types) for run in compared]
    sort = sort or ("f_adaptive" if masks and masks.by_run else MOS.key)
    rows.sort(key=lambda row: standing(row.value(sort), COLUMNS[sort]))
    return Leaderboard(outputs, rows, sort, set_aside, masks, opinion, types, sources, studies)


def standing(value: float | None, metric: Metric) -> float:
    """Lower is better; a missing figure comes last."""
    if value is None:
        return float("inf")
    return -value if metric.higher_is_better else value


def _row(
    run: Run, masks: MaskFigures | None, opinion: OpinionFigures | None, types: list[TypeFigures]
) -> Row:
    figures = masks.by_run.get(run) if masks else None
    estimates = dict(figures.estimates) if figures else {}
    if opinion and run in opinion.by_run:
        estimates[MOS.key] = opinion.by_run[run]
    for told in types:
        if accuracy := told.by_run.get(run):
            estimates[ACCURACIES[told.classifier.name].key] = accuracy.right
            estimates[KEPT.key] = accuracy.kept
    return Row(run, estimates, bool(figures and figures.is_binary))
