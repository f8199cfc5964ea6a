"""Ratings as a table: one vote a row (`stimulus`, `subject`, `score`), or a grid of scores with
a `stimulus` column and one column per viewer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.errors import InputError
from pipeline.formats.pictures import Source
from pipeline.formats.tables import Row, Table, find_table, require_one_spelling
from pipeline.opinion.scale import BEST, WORST

NAMES = ("stimulus", "subject")
COLUMNS = (*NAMES, "score")
# A table with one of these has a vote a row, though it may not name its columns as it should.
ROW_PER_VOTE_TITLES = {
    "subject", "subject_id", "viewer", "rater", "observer", "participant", "user", "worker",
    "score", "rating", "vote", "opinion", "value",
}  # fmt: skip
# What people keep beside a grid of scores. A mean would otherwise pass for one more viewer.
ASIDE = re.compile(
    r"#|nr?\.?|no\.?|id|index|count|sum|total|min|max|mode|median|d?mos|mean|average|avg|sd|se|sem"
    r"|std_?(dev)?|stdev|var(iance)?|(95_?%?_?)?ci_?(95)?%?|scene|condition|method|notes?|comments?"
    r"|remarks?|(stimulus|content)(_id|_name)?|(d?mos|mean|average|standard)_.*"
)
# Max, or someone's initials.
COULD_BE_A_NAME = re.compile(r"[a-z]{1,2}|min|max|sem|var")
WHOLE_SCORE = re.compile(rf"[{WORST}-{BEST}]([.,]0+)?")
NO_VOTE = ("", "-", "na", "n/a", "#n/a", "nan")


@dataclass(frozen=True)
class Vote:
    stimulus: str
    subject: str
    score: float


def read_votes(source: Source) -> list[Vote]:
    """The votes in file order; never none. Names stay text.

    A row whose `counted` is "no" is left out: that is how the site exports an excluded vote.
    """
    votes = []
    first_row: dict[tuple[str, str], int] = {}
    table = find_table(source, COLUMNS)
    is_grid = "stimulus" in table.columns and ROW_PER_VOTE_TITLES.isdisjoint(table.columns)
    rows = list(_grid_rows(table)) if is_grid else table.rows(COLUMNS, ["counted"])
    rows = [row for row in rows if row.cells.get("counted", "").casefold() != "no"]
    require_one_spelling(rows, NAMES)
    for row in rows:
        stimulus, subject = (row.label(column, required=True) for column in NAMES)
        column = _grid_title(subject) if is_grid else "score"
        vote = Vote(stimulus, subject, row.decimal(column))
        if not WORST <= vote.score <= BEST:
            raise row.error(f"{column} {row.text(column)} is outside {WORST} to {BEST}")
        earlier = first_row.setdefault((vote.stimulus, vote.subject), row.number)
        if earlier != row.number:
            raise row.error(
                f"duplicate vote: subject {vote.subject!r} already rated {vote.stimulus!r} "
                f"in row {earlier}"
            )
        votes.append(vote)
    if not votes:
        raise InputError("there are no votes under the header")
    return votes


def _grid_rows(table: Table) -> Iterator[Row]:
    """A row for each score that was given."""
    viewers = {
        column: " ".join(title.split())
        for column, title in zip(table.columns, table.header, strict=True)
        if column and not ASIDE.fullmatch(column)
    }
    for column in filter(COULD_BE_A_NAME.fullmatch, filter(ASIDE.fullmatch, table.columns)):
        given = {row.cells[column].casefold() for row in table.rows([column])} - {*NO_VOTE}
        if given and all(map(WHOLE_SCORE.fullmatch, given)):
            raise InputError(
                f"row {table.header_number}: the column {column!r} could be a viewer or a figure: "
                "give a viewer a longer name, or remove the column"
            )
    # pandas writes its row numbers first, under no title.
    untitled = [place for place, column in enumerate(table.columns) if place and not column]
    for number, cells in table.records:
        if any(any(cells[place : place + 1]) for place in untitled):
            raise InputError(f"row {number}: a cell lies in a column with no viewer's name")
    for row in table.rows(["stimulus"], list(viewers)):
        for column, viewer in viewers.items():
            if (score := row.cells[column]).casefold() not in NO_VOTE:
                names = {"stimulus": row.cells["stimulus"], "subject": viewer}
                yield Row(row.number, names | {_grid_title(viewer): score}, row.delimiter)


def _grid_title(viewer: str) -> str:
    return f"viewer {viewer}'s score"
