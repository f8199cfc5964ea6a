"""Reads ratings from a table: one vote a row (`stimulus`, `subject`, `score`), or a grid."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from pipeline.errors import InputError
from pipeline.formats.pictures import Source
from pipeline.formats.tables import NO_VALUE, Labels, Row, Table, find_table, with_endings
from pipeline.formats.vote_grids import grid_rows
from pipeline.opinion import BEST, WORST

CONTENTS = ("src", "content", "scene")
CONDITIONS = ("condition", "method", "hrc", "system", "algorithm")
# Each column, and its other usual titles.
COLUMNS = {
    "stimulus": [
        *with_endings("stimulus", "stimuli", "pvs", "file", "image", "img", "picture", "video"),
        *with_endings("clip", "sequence", "sample", "item", "input image url", "input video url"),
        *map("+".join, product(with_endings(*CONTENTS), with_endings(*CONDITIONS))),
        *with_endings("scene"),
    ],
    "subject": [
        *with_endings("subject", "subj", "viewer", "rater", "observer", "participant", "tester"),
        *with_endings("user", "worker", "assessor", "listener", "annotator", "judge"),
    ],
    "score": [
        *("rating", "vote", "opinion score", "opinion", "acr", "grade", "response", "value"),
        *("answer score", "answer rating", "slider response", "rating response"),
    ],
    "condition": with_endings(*CONDITIONS),
    "counted": [],
    "is_training": ["is practice"],
}
NAMES = ("stimulus", "subject")
YES = ("true", "yes", "1", "1.0")


@dataclass(frozen=True, slots=True)
class Vote:
    stimulus: str
    subject: str
    score: float


def read_votes(
    source: Source,
    columns: Mapping[str, str] | None = None,
    viewers: str | None = None,
    notes: list[str] | None = None,
) -> list[Vote]:
    """Returns the votes in file order, and raises if there are none. Names stay text.

    `columns` gives the file's own title for any of COLUMNS, and `viewers` a grid's columns of
    scores, as in `Ann,Bo,1..24`. What was assumed or left out is added to `notes`.
    """
    notes = [] if notes is None else notes
    table = find_table(source, COLUMNS, columns)
    table.require(())
    is_grid = viewers or not ("score" in table.places or table.places.keys() >= {*NAMES})
    rows = grid_rows(table, viewers, notes) if is_grid else _rows_that_count(table, notes)
    hint = ". If each row is one vote, name the columns with --column" if is_grid else ""
    if not (votes := list(_votes(rows, hint))):
        raise InputError("there are no votes under the header")
    return votes


def _rows_that_count(table: Table, notes: list[str]) -> Iterator[Row]:
    """Yields the rows, except practice votes, empty ones, and those with a `counted` of "no"."""
    is_guess = "stimulus" in table.places and bool(table.renamed(["stimulus"]))
    conditions: dict[str, str] = {}
    left_out = unanswered = 0
    for row in table.rows((*NAMES, "score"), ("condition", "counted", "is_training")):
        if row.cells["counted"].casefold() == "no" or row.cells["is_training"].casefold() in YES:
            left_out += 1
            continue
        if row.cells["score"].casefold() in NO_VALUE:
            unanswered += 1
            continue
        stimulus, condition = row.cells["stimulus"], row.cells["condition"]
        # A picture that was rated under two conditions is two stimuli.
        if is_guess and conditions.setdefault(stimulus, condition) != condition:
            title, other = table.title("stimulus"), table.title("condition")
            raise row.error(
                f"{title} {stimulus!r} comes with more than one {other}: keep them apart with "
                f"--column 'stimulus={title}+{other}', or pool them with 'stimulus={title}'"
            )
        yield row
    notes += table.renamed((*NAMES, "score"))
    if left_out:
        notes.append(f"Votes marked as practice or as not counted, left out: {left_out}")
    if unanswered:
        notes.append(f"Rows without a score, left out: {unanswered}")


def _votes(rows: Iterable[Row], hint: str) -> Iterator[Vote]:
    stimuli, subjects = map(Labels, NAMES)
    first_rows: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        # A grid names the cell after its column, so that an error does too.
        column = next(name for name in row.cells if name.endswith("score"))
        vote = Vote(stimuli.label(row), subjects.label(row), row.decimal(column))
        if not WORST <= vote.score <= BEST:
            raise row.error(f"{column} {row.text(column)} is outside {WORST} to {BEST}")
        earlier = first_rows[vote.stimulus].setdefault(vote.subject, row.number)
        if earlier != row.number:
            raise row.error(
                f"duplicate vote: subject {vote.subject!r} already rated {vote.stimulus!r} "
                f"in row {earlier}{hint}"
            )
        yield vote
