"""Which method is best, and is that real?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evaluation.reports import charts
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.blanks import blank_notes, blanks, set_aside_notes
from evaluation.reports.human_agreement import ceiling_table
from evaluation.reports.parts import (
    FLOOR,
    basis,
    caveats,
    counted,
    counting_scenes,
    dagger_note,
    interval_note,
    listed,
    metric_column,
    run_row,
)
from evaluation.results.leaderboard import COLUMNS, KEPT, MOS, Leaderboard, Tests
from pipeline.metrics.dataset import METRICS, Metric
from pipeline.reporting import Cell, Chart, Column, Paragraph, ReportItem, Row, Table
from pipeline.stats.differences import LEVEL, TIE, Difference, can_hold

VERDICTS = ("The row is better", "No clear difference", "The column is better")
MOS_FIFTH = Column("MOS/5", 2, help="MOS divided by 5, for comparison with Meena et al.")
CHANCE = Column("Chance accuracy", help="The accuracy of always answering the commonest type.")


def items(board: Leaderboard) -> Iterator[ReportItem]:
    if not board.rows:
        return
    metric, tests = COLUMNS[board.ranked_by], board.tests(board.ranked_by)
    marks = caveats(board, masks=metric.key in METRICS, votes=metric is MOS)
    pairs = _best_first(board, tests) if tests else []
    if tests and pairs:
        text = " ".join([_verdict(board, metric, tests, pairs), *_limits(board, metric, tests)])
        yield Paragraph(key="verdict", title="In short", text=text, caveats=marks)
    yield ranking_table(board)
    if any(row.value(metric.key) is not None for row in board.rows):
        yield _interval_chart(board, metric, marks)
    if tests and pairs:
        yield _pair_chart(board, metric, tests, pairs, marks)
        yield _pair_table(metric, tests, pairs, marks)
    if ceiling := ceiling_table(board):
        yield ceiling


def ranking_table(board: Leaderboard) -> Table:
    columns, cells = zip(*_columns(board), strict=True)
    handicapped = [n for n, c in enumerate(columns) if c.key and COLUMNS[c.key].handicaps_binary]
    assumed = Assumptions.of(board)
    rows = [
        run_row(
            row.run,
            line,
            row.is_binary,
            flagged=handicapped if row.is_binary else [],
            notes=[
                *assumed.of_run(row.run),
                *(f"no {what}: {why}" for what, why in blanks(board, row).items()),
            ],
        )
        for row, *line in zip(board.rows, *cells, strict=True)
    ]
    notes = []
    if masks := board.scored:
        people = "simulated annotators" if masks.source.is_simulated else "annotators"
        truth = f"{study.rule} {people}" if (study := masks.source.study) else "imported masks"
        notes.append(f"Ground truth: {truth}. {interval_note(masks.coverage)}")
    if board.rated:
        viewers = counted(board.rated.viewers, "viewer")
        notes.append(f"MOS is from 1 to 5, by {viewers}, whom its intervals resample too.")
    if told := next((told for told in board.types if told.by_run), None):
        notes.append(f"{told.chance_note} No scene accuracy is marked best unless it is higher.")
    notes += [*assumed.sentences(), *blank_notes(board), *set_aside_notes(board)]
    return Table(
        key="ranking",
        title="Ranking",
        caveats=caveats(board, votes=True),
        columns=columns,
        rows=rows,
        notes=notes + dagger_note(rows),
    )


def _columns(board: Leaderboard) -> Iterator[tuple[Column, Sequence[Cell]]]:
    """Each column of the ranking, with a cell for each row."""
    filled = {key for row in board.rows for key in row.estimates}
    shown = {*board.mask_columns, board.ranked_by, *(filled - METRICS.keys())}
    if board.study:  # or else a paper's table would have an empty column
        shown.add(MOS.key)
    for metric in (metric for key, metric in COLUMNS.items() if key in shown):
        found = [row.estimates.get(metric.key) for row in board.rows]
        if metric is MOS and (rated := board.rated):
            found = [counting_scenes(mos, rated.coverage) if mos else None for mos in found]
        if metric is KEPT and board.types:  # it follows the accuracies
            yield CHANCE, [board.types[0].chance] * len(found)
        column = metric_column(metric, next((each.n for each in found if each), None))
        yield replace(column, marks_best=_has_best(board, metric)), found
        if metric is MOS and any(found):
            yield MOS_FIFTH, [mos.value / 5 if mos and mos.value else None for mos in found]


def _has_best(board: Leaderboard, metric: Metric) -> bool:
    """Not while a row's figure is lacking or unfinished, or no accuracy is above chance."""
    is_filled = all(row.value(metric.key) is not None for row in board.rows)
    return is_filled and not board.is_unfinished and not _is_at_chance(board, metric)


def _is_at_chance(board: Leaderboard, metric: Metric) -> bool:
    told = board.types_of(metric.key)
    if not (told and told.by_run):
        return False
    return all(accuracy.hits.sum() <= told.commonest[1] for accuracy in told.by_run.values())


def _best_first(board: Leaderboard, tests: Tests) -> list[Difference]:
    """Each pair with its better run first, in the order of the ranking."""
    rank = {row.run: number for number, row in enumerate(board.rows)}
    ranks = [rank[run] for run in tests.runs]
    pairs = [
        pair if ranks[pair.first] < ranks[pair.second] else pair.reversed()
        for pair in tests.differences or ()
    ]
    return sorted(pairs, key=lambda pair: (ranks[pair.first], ranks[pair.second]))


def _verdict(board: Leaderboard, metric: Metric, tests: Tests, pairs: list[Difference]) -> str:
    if _is_at_chance(board, metric):
        return f"No method's {metric.label} is above chance, on {basis(tests.coverage)}."
    leader = tests.runs[pairs[0].first]
    value = next(row.value(metric.key) for row in board.rows if row.run == leader)
    against = {tests.runs[p.second]: p for p in pairs if p.first == pairs[0].first}
    close = [run.label for run, pair in against.items() if not pair.holds]
    shown = metric_column(metric).show(value or 0)
    level = [run for run, pair in against.items() if abs(pair.gap.value or 0) <= TIE]
    names = listed([run.label for run in (leader, *level)]) + (" share" if level else " has")
    is_partial = len(tests.runs) < len(board.chosen)
    among = f" among {len(tests.runs)} of {len(board.chosen)} runs" if is_partial else ""
    words = [f"{names} the best {metric.label}{among}: {shown}, on {basis(tests.coverage)}."]
    groups = tests.coverage.group_count
    if metric is not MOS and not can_hold(groups, len(pairs)):
        words.append(
            f"With so few groups, no difference among {len(tests.runs)} methods can be shown to "
            "be real: add scenes, or compare fewer methods."
        )
    elif level:
        words.append("No one method leads.")
    elif not close:
        words.append("Its lead over every other method holds in paired tests.")
    elif len(close) == len(against):
        words.append("None of its leads holds in paired tests: they may all be chance.")
    else:
        words.append(
            f"Its lead over {listed(close)} may be chance; over the other "
            f"{len(against) - len(close)} it holds in paired tests."
        )
    if any(run.method == FLOOR for run in (leader, *level)):
        words.append(f"{FLOOR} is the floor, which never looks at the picture.")
    return " ".join(words)


def _limits(board: Leaderboard, metric: Metric, tests: Tests) -> Iterator[str]:
    """What a reader of the verdict alone must also know."""
    if told := board.types_of(metric.key):
        yield told.chance_note
    if others := [run.label for run in board.chosen if run not in tests.runs]:
        yield f"Not compared, for lack of that figure: {listed(others)}."
    scenes = [scene.pk for scene in tests.coverage.scenes]
    yield from Assumptions(board.project, tests.runs, scenes).sentences()


def _interval_chart(board: Leaderboard, metric: Metric, marks: list[str]) -> Chart:
    rows = [row for row in board.rows if row.value(metric.key) is not None]
    floor = next((row.value(metric.key) for row in rows if row.run.method == FLOOR), None)
    lines = [(row.run.label, row.estimates[metric.key], row.run.hue) for row in rows]
    mark = None if floor is None else ("floor", floor)
    if (told := board.types_of(metric.key)) and told.chance:
        mark = "chance", told.chance
    spec = charts.intervals(lines, metric.label, mark)
    return Chart(
        key="intervals",
        title=f"{metric.label} with 95% intervals",
        about="Overlapping intervals are no test: the paired tests decide.",
        caveats=marks,
        spec=charts.half(spec),
    )


def _pair_chart(
    board: Leaderboard, metric: Metric, tests: Tests, pairs: list[Difference], marks: list[str]
) -> Chart:
    cells = [
        {
            "row": tests.runs[seen.first].label,
            "column": tests.runs[seen.second].label,
            "gap": seen.gap.value,
            "holm": pair.holm,
            "verdict": verdict if pair.holds else VERDICTS[1],
        }
        for pair in pairs
        for seen, verdict in ((pair, VERDICTS[0]), (pair.reversed(), VERDICTS[2]))
    ]
    labels = [row.run.label for row in board.rows if row.run in tests.runs]
    return Chart(
        key="pairs",
        title=f"Which differences in {metric.label} hold",
        about=f"Paired tests, at {LEVEL:.0%} after Holm's correction.",
        caveats=marks,
        spec=charts.half(charts.verdict_grid(labels, cells, VERDICTS)),
    )


def _pair_table(metric: Metric, tests: Tests, pairs: list[Difference], marks: list[str]) -> Table:
    def row(pair: Difference) -> Row:
        better, worse = tests.runs[pair.first], tests.runs[pair.second]
        cells: list[Cell] = [
            worse.label,
            counting_scenes(pair.gap, tests.coverage),
            pair.p,
            pair.holm,
            "yes" if pair.holds else "no",
        ]
        return Row(better.label, cells, better.hue, better.dash)

    test = (
        "Student's t on differences resampled over viewers and groups"
        if metric is MOS
        else "swapping the two methods within groups"
    )
    return Table(
        key="differences",
        title=f"Paired differences in {metric.label}",
        about=f"The better method's figure less the other's, for {counted(len(pairs), 'pair')}.",
        caveats=marks,
        heading="Better",
        columns=[
            Column("Than"),
            Column(f"Difference in {metric.label}", metric_column(metric).digits),
            Column("p", 4, is_chance=True),
            Column("Holm's p", 4, is_chance=True),
            Column("Holds"),
        ],
        rows=list(map(row, pairs)),
        notes=[
            f"Two-sided p-values by {test}. Holm's correction is over all of these pairs; "
            "the 95% intervals are not corrected."
        ],
    )
