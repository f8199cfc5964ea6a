"""Whether the ranking's differences are significant: the verdict, intervals and paired tests."""

from collections.abc import Iterator

from evaluation.reports.assumptions import Assumptions
from evaluation.reports.common import (
    BASELINE,
    basis,
    caveats,
    counted,
    counting_scenes,
    listed,
    metric_column,
)
from evaluation.results.columns import COLUMNS, MOS
from evaluation.results.leaderboard import Leaderboard, Tests
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.reporting import Cell, Chart, Column, Paragraph, ReportItem, Row, Table, chart_specs
from pipeline.stats.differences import LEVEL, TIE, Difference, can_be_significant

VERDICTS = ("The row is better", "No significant difference", "The column is better")


def verdict(leaderboard: Leaderboard) -> Iterator[Paragraph]:
    """Yields the ranking in words, with a line for each dataset, once there are paired tests."""
    lines, metric = [], COLUMNS[leaderboard.ranked_by]
    for part in leaderboard.parts:
        if (tests := part.tests(metric.key)) and (pairs := _best_first(part, tests)):
            text = " ".join([_verdict(part, metric, tests, pairs), *_limits(part, metric, tests)])
            lines.append(f"{part.heading}: {text}" if leaderboard.is_split else text)
    if lines:
        text, item_caveats = "\n".join(lines), _caveats(leaderboard, metric)
        yield Paragraph(key="verdict", title="In short", text=text, caveats=item_caveats)


def charts(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the intervals and the paired tests of one dataset."""
    metric, tests = COLUMNS[leaderboard.ranked_by], leaderboard.tests(leaderboard.ranked_by)
    item_caveats = _caveats(leaderboard, metric)
    if any(row.value(metric.key) is not None for row in leaderboard.rows):
        yield _interval_chart(leaderboard, metric, item_caveats)
    if tests and (pairs := _best_first(leaderboard, tests)):
        yield _pair_chart(leaderboard, metric, tests, pairs, item_caveats)
        yield _pair_table(metric, tests, pairs, item_caveats)


def _caveats(leaderboard: Leaderboard, metric: Metric) -> list[str]:
    return caveats(leaderboard, masks=metric.key in METRICS, votes=metric is MOS)


def is_at_chance(leaderboard: Leaderboard, metric: Metric) -> bool:
    classified = leaderboard.types_of(metric.key)
    if not (classified and classified.by_run):
        return False
    return all(
        accuracy.hits.sum() <= classified.commonest[1] for accuracy in classified.by_run.values()
    )


def _best_first(leaderboard: Leaderboard, tests: Tests) -> list[Difference]:
    """Returns the tested pairs in the order of the ranking, each with its better run first."""
    rank = {row.run: number for number, row in enumerate(leaderboard.rows)}
    ranks = [rank[run] for run in tests.runs]
    pairs = [
        pair if ranks[pair.first] < ranks[pair.second] else pair.reversed()
        for pair in tests.differences or ()
    ]
    return sorted(pairs, key=lambda pair: (ranks[pair.first], ranks[pair.second]))


def _verdict(
    leaderboard: Leaderboard, metric: Metric, tests: Tests, pairs: list[Difference]
) -> str:
    """Says which run leads, and over which others its lead is significant."""
    if is_at_chance(leaderboard, metric):
        return f"No method's {metric.label} is above chance, on {basis(tests.coverage)}."
    leader = tests.runs[pairs[0].first]
    value = next(row.value(metric.key) for row in leaderboard.rows if row.run == leader)
    against = {tests.runs[p.second]: p for p in pairs if p.first == pairs[0].first}
    close = [run.label for run, pair in against.items() if not pair.is_significant]
    shown = metric_column(metric).show(value or 0)
    level = [run for run, pair in against.items() if abs(pair.gap.value or 0) <= TIE]
    names = listed([run.label for run in (leader, *level)]) + (" share" if level else " has")
    is_partial = len(tests.runs) < len(leaderboard.chosen)
    among = f" among {len(tests.runs)} of {len(leaderboard.chosen)} runs" if is_partial else ""
    words = [f"{names} the best {metric.label}{among}: {shown}, on {basis(tests.coverage)}."]
    groups = tests.coverage.group_count
    if metric is not MOS and not can_be_significant(groups, len(pairs)):
        words.append(
            f"With so few groups, no difference among {len(tests.runs)} methods can be "
            "significant: add scenes, or compare fewer methods."
        )
    elif level:
        words.append("No one method leads.")
    elif not close:
        words.append("Its lead over every other method is significant in paired tests.")
    elif len(close) == len(against):
        words.append("None of its leads is significant in paired tests.")
    else:
        words.append(
            f"Its lead over {listed(close)} is not significant; over the other "
            f"{len(against) - len(close)} it is significant in paired tests."
        )
    if metric.key in METRICS and leader.was_trained_on(leaderboard.dataset):
        words.append(f"{leader.label} was trained on this dataset.")
    if any(run.method == BASELINE for run in (leader, *level)):
        words.append(f"{BASELINE} is the baseline, which never looks at the picture.")
    return " ".join(words)


def _limits(leaderboard: Leaderboard, metric: Metric, tests: Tests) -> Iterator[str]:
    """Yields the qualifications that must go with the verdict when it is quoted alone."""
    if classified := leaderboard.types_of(metric.key):
        yield classified.chance_note
    if others := [run.label for run in leaderboard.chosen if run not in tests.runs]:
        yield f"Not compared, for lack of that score: {listed(others)}."
    scenes = [scene.pk for scene in tests.coverage.scenes]
    yield from Assumptions(leaderboard.cache, tests.runs, scenes).sentences(metric.label)


def _interval_chart(leaderboard: Leaderboard, metric: Metric, item_caveats: list[str]) -> Chart:
    rows = [row for row in leaderboard.rows if row.value(metric.key) is not None]
    baseline = next((row.value(metric.key) for row in rows if row.run.method == BASELINE), None)
    lines = [(row.run.label, row.estimates[metric.key], row.run.hue) for row in rows]
    mark = None if baseline is None else ("baseline", baseline)
    if (classified := leaderboard.types_of(metric.key)) and classified.chance:
        mark = "chance", classified.chance
    spec = chart_specs.intervals(lines, metric.label, mark)
    return Chart(
        key="intervals",
        title=f"{metric.label} with 95% intervals",
        about="Overlapping intervals do not show significance: the paired tests do.",
        caveats=item_caveats,
        spec=chart_specs.half(spec),
    )


def _pair_chart(
    leaderboard: Leaderboard,
    metric: Metric,
    tests: Tests,
    pairs: list[Difference],
    item_caveats: list[str],
) -> Chart:
    cells = [
        {
            "row": tests.runs[seen.first].label,
            "column": tests.runs[seen.second].label,
            "gap": seen.gap.value,
            "holm": pair.holm,
            "verdict": verdict if pair.is_significant else VERDICTS[1],
        }
        for pair in pairs
        for seen, verdict in ((pair, VERDICTS[0]), (pair.reversed(), VERDICTS[2]))
    ]
    labels = [row.run.label for row in leaderboard.rows if row.run in tests.runs]
    return Chart(
        key="pairs",
        title=f"Significant differences in {metric.label}",
        about=f"Paired tests, at {LEVEL:.0%} after Holm's correction. Point at a cell for its p.",
        caveats=item_caveats,
        spec=chart_specs.half(chart_specs.verdict_grid(labels, cells, VERDICTS)),
    )


def _pair_table(
    metric: Metric, tests: Tests, pairs: list[Difference], item_caveats: list[str]
) -> Table:
    def row(pair: Difference) -> Row:
        better, worse = tests.runs[pair.first], tests.runs[pair.second]
        cells: list[Cell] = [
            worse.label,
            counting_scenes(pair.gap, tests.coverage),
            pair.p,
            pair.holm,
            "yes" if pair.is_significant else "no",
        ]
        return Row(better.label, cells, better.hue, better.dash)

    test = (
        "Student's t on differences resampled over viewers and groups"
        if metric is MOS
        else "swapping the two methods within groups"
    )
    return Table(
        key="differences",
        part_of="pairs",
        title=f"Paired differences in {metric.label}",
        about=f"The better method's score minus the other's, for {counted(len(pairs), 'pair')}.",
        caveats=item_caveats,
        heading="Better",
        columns=[
            Column("Than"),
            Column(f"Difference in {metric.label}", metric_column(metric).digits),
            Column("p", 4, is_chance=True),
            Column("Holm's p", 4, is_chance=True),
            Column("Significant"),
        ],
        rows=list(map(row, pairs)),
        notes=[
            f"Two-sided p-values by {test}. Holm's correction is over all of these pairs; "
            "the 95% intervals are not corrected."
        ],
    )
