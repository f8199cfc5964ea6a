"""Ratings as CSV, one vote a row: `stimulus`, `subject`, `score`."""

from dataclasses import dataclass

from pipeline.errors import InputError
from pipeline.formats.pictures import Source
from pipeline.formats.tables import read_table, require_one_spelling
from pipeline.opinion.scale import BEST, WORST

NAMES = ("stimulus", "subject")


@dataclass(frozen=True)
class Vote:
    stimulus: str
    subject: str
    score: float


def read_votes(source: Source) -> list[Vote]:
    """The votes in file order; never none. Names stay text."""
    votes = []
    first_row: dict[tuple[str, str], int] = {}
    rows = read_table(source, required=(*NAMES, "score"))
    require_one_spelling(rows, NAMES)
    for row in rows:
        stimulus, subject = (row.label(column, required=True) for column in NAMES)
        vote = Vote(stimulus, subject, row.decimal("score"))
        if not WORST <= vote.score <= BEST:
            raise row.error(f"score {row.text('score')} is outside {WORST} to {BEST}")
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
