"""Scores each run's maps against fixations. These metrics differ from those against masks."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.models import Scene
from evaluation.attention.figures import caveats_of, selection_notes
from evaluation.attention.viewing_filter import ViewingFilter
from evaluation.models import Run
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.blanks import without_cause
from evaluation.reports.common import counted, training_badges
from evaluation.results.matrix import ResultMatrix, comparable_runs, cover
from evaluation.results.statistics_cache import Cost, StatisticsCache
from pipeline.attention.metrics import METRICS, PROTOCOL, Targets
from pipeline.metrics.levels import count_values, is_binary, is_binary_run
from pipeline.reporting import Column, Row, Table
from pipeline.stats.intervals import Estimate, mean_estimate

# A binary map has only one threshold, and gives the density's tails no probability at all.
HANDICAPPED = [n for n, key in enumerate(METRICS) if key in ("auc_judd", "auc_shuffled", "kl")]


@dataclass(frozen=True)
class Scored:
    """The mean scores by run id and metric.

    `groups` has the group of each scored scene, and `binary` the ids of the binary runs.
    """

    groups: list[str]
    estimates: dict[int, dict[str, Estimate]]
    binary: set[int]


def score_table(
    cache: StatisticsCache, selection: ViewingFilter, chosen: list[Run]
) -> Table | None:
    """Returns the runs ranked by NSS, or None if that is not computed yet or no run has a map."""
    # On the study's scenes alone, so that a run that lacks their dataset is set aside.
    matrix = ResultMatrix(cache, chosen).only((scene.pk for scene in selection.scenes), "viewed")
    runs, set_aside = comparable_runs(matrix)
    if not runs:
        return None
    coverage, study = cover(selection.scenes, matrix.missing_maps(runs)), selection.study
    maps = matrix.table(runs, "map", matrix.places(coverage.scenes)).tolist()
    scored = cache.get(
        ["fixation scores", study.pk, selection.scene_filter.values, [run.pk for run in runs]],
        key_of(PROTOCOL, selection.key, study.density_sigma, [run.pk for run in runs], maps),
        lambda: _score(
            cache, selection, coverage.scenes, {run: matrix.pictures(run) for run in runs}
        ),
        Cost.HEAVY,
    )
    if scored is None:
        return None
    left_out = Counter[str]()
    for why, scenes in coverage.reasons:
        left_out[without_cause(why)] += len(scenes)
    left_out[f"no {study.point} is on it"] = len(coverage.scenes) - len(scored.groups)
    sigma = f"{study.density_sigma:g} pixels" if study.density_sigma else "1/30 of the longer side"
    assumed = Assumptions(cache, runs, [scene.pk for scene in coverage.scenes])
    notes = [
        " ".join(selection_notes(selection)),
        f"Means over the same {counted(len(scored.groups), 'scene')} in "
        f"{counted(len(set(scored.groups)), 'group')}; the 95% intervals resample groups. "
        f"Protocol {PROTOCOL}, with a density whose sigma is {sigma}.",
        *assumed.sentences(),
        *(f"Left out ({counted(n, 'scene')}): {why}." for why, n in left_out.items() if n),
        *(
            f"Not compared: {without_cause(f'{run.label} {why}')}."
            for run, why in set_aside.items()
        ),
    ]
    if scored.binary:
        notes.append("† Binary maps, which this metric handicaps.")
    ranked = sorted(runs, key=lambda run: -(scored.estimates[run.pk]["nss"].value or 0))
    return Table(
        key="fixation-scores",
        title=f"Methods against {study.point}s",
        about="How well each map predicts where people look, ranked by NSS. "
        "These cannot be compared with scores against masks.",
        caveats=caveats_of(selection),
        notes=notes,
        columns=[
            Column(m.title, best="high" if m.is_higher_better else "low", help=m.about, key=key)
            for key, m in METRICS.items()
        ],
        rows=[_row(run, scored, assumed) for run in ranked],
    )


def _row(run: Run, scored: Scored, assumed: Assumptions) -> Row:
    is_binary = run.pk in scored.binary
    return Row(
        run.label,
        list(scored.estimates[run.pk].values()),
        colour=run.hue,
        dash=run.dash,
        link=run.get_absolute_url(),
        badges=[*(["binary"] if is_binary else []), *training_badges(run)],
        flagged=HANDICAPPED if is_binary else (),
        notes=assumed.of_run(run),
    )


def _score(
    cache: StatisticsCache,
    selection: ViewingFilter,
    scenes: list[Scene],
    pictures: dict[Run, dict[int, str]],
) -> Scored:
    points = {scene: selection.points(scene) for scene in cache.track(scenes, "Reading points")}
    shapes = {scene: (scene.height, scene.width) for scene in scenes}
    targets = Targets(points, shapes, selection.study.density_sigma)
    groups, scores, binary = [], defaultdict(list), defaultdict(list)
    for _, (scene, target) in zip(cache.track(targets.points, "Scoring"), targets, strict=True):
        groups.append(scene.group_key)
        for run, by_scene in pictures.items():
            grey = blobs.load_picture(by_scene[scene.pk])
            scores[run].append(target.score(grey))
            binary[run.pk].append(is_binary(count_values(grey)))
    estimates = {
        run.pk: {
            key: mean_estimate([found[key] for found in scores[run]], groups, metric.limits)
            for key, metric in METRICS.items()
        }
        for run in pictures
    }
    return Scored(groups, estimates, {run for run, maps in binary.items() if is_binary_run(maps)})
