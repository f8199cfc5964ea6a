"""Reads a grid of votes: a row for each stimulus and a column for each viewer, or the reverse.

People keep much else in such a sheet, so the work is to tell which columns hold votes.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.tables import NO_VALUE, NUMBER, TITLES_SHOWN, Row, Table, cell, place_of
from pipeline.opinion import BEST, WORST

# A title with one of these words describes the stimulus, or summarises its votes.
STATISTICS = r"d?mos|sos|mean|average|avg|median|stdev|std(dev)?|variance|standard|total|sum|count"
DESCRIBING = re.compile(
    rf"\b({STATISTICS}|ci|id|index|num|number|order|notes?|comments?|remarks?|description|name"
    r"|stimulus|scene|content|src|source|ref|reference|hrc|pvs|condition|method|system|algorithm"
    r"|model|codec|bitrate|rate|resolution|distortion|level|strength|type|class|category|group"
    r"|set|dataset|version|variant|session|block|trial|experiment|lab|duration|length|size|width"
    r"|height|fps|quality|difficulty|file|filename|image|video|psnr|ssim|vmaf|age|gender|sex"
    r"|factor|unnamed)\b"
)
# These count only as the whole title, and may even then be a viewer: Max, or someone's initials.
ABBREVIATION = re.compile(r"|n|nr|no|id|sd|se|ci|qp|min|max|mode|sem|var")
VIEWER = re.compile(
    r"\b(subj(ect)?|viewer|rater|observer|participant|user|worker|tester) .*0|^id 0$"
)
GRADE = re.compile(r"(0 )?(bad|poor|fair|good|excellent)( 0)?")
LEAST_NUMBERED = 3
# In fewer rows, a viewer's votes may fall into a pattern by chance.
LEAST_PATTERNED = 6
# A table of one vote a row has fewer columns.
NARROWEST_BARE_MATRIX = 5


def grid_rows(table: Table, viewers: str | None, notes: list[str]) -> Iterator[Row]:
    """Yields a row of stimulus, subject and score for each vote in the grid."""
    if not table.places.keys() & {"stimulus", "subject"}:
        table = _without_titles(table, notes)
    by_row, by_column = "stimulus", "subject"
    if by_row not in table.places:
        by_row, by_column = by_column, by_row
    notes += table.renamed([by_row])
    others = [p for p in range(len(table.header)) if p not in table.places[by_row]]
    voting = _listed(table, viewers) if viewers else _voting(table, others)
    table.require_distinct(voting)
    what = "Viewers" if by_column == "subject" else "Stimuli"
    notes.append(f"{what} ({len(voting)}): {some_of([table.header[p] for p in voting])}")
    if aside := [table.header[p] for p in sorted({*others} - {*voting}) if table.header[p]]:
        notes.append(f"Columns that hold no votes: {some_of(aside, TITLES_SHOWN)}")
    whose = "viewer " if by_column == "subject" else ""
    columns = [(p, table.header[p], f"{whose}{table.header[p]}'s score") for p in voting]
    for (number, cells), row in zip(table.records, table.rows([by_row]), strict=True):
        label = row.cells[by_row]
        if _holds_no_votes(by_row, label, [cell(cells, place) for place in voting]):
            notes.append(f"Row {number} ({label}) holds no votes, and was left out")
            continue
        for place, title, name in columns:
            if (score := cell(cells, place)).casefold() not in NO_VALUE:
                yield Row(number, {by_row: label, by_column: title, name: score}, row.delimiter)


def _holds_no_votes(by_row: str, label: str, scores: list[str]) -> bool:
    """Whether a row sums up or describes the columns. A stimulus may itself be called "median"."""
    if by_row == "subject":
        return bool(DESCRIBING.fullmatch(_words(label)))
    is_whole = all(_number(text).is_integer() for text in scores if NUMBER.fullmatch(text))
    return bool(re.fullmatch(STATISTICS, _words(label))) and not is_whole


def _without_titles(table: Table, notes: list[str]) -> Table:
    """Reads a grid with an empty corner, and a bare matrix such as ITU-T P.910's sample."""
    titles = [title for title in table.titles if title.casefold() not in NO_VALUE]
    if not table.header[0] and not (all(map(_is_score, titles)) and _has_repeats(titles)):
        notes.append("The first column, which has no title, was taken to name the stimuli")
        return replace(table, places={"stimulus": (0,)})
    are_numbers = titles and all(map(NUMBER.fullmatch, titles[1:] or titles))
    if not (are_numbers and (NUMBER.fullmatch(titles[0]) or _has_repeats(titles))):
        table.require(["stimulus"])
    records = list(table.read())
    matrix = [[cell(cells, place) for place in range(len(cells))] for _, cells in records]
    width = len(matrix[0])
    if not (
        width >= NARROWEST_BARE_MATRIX
        and records[-1][0] - records[0][0] < len(records)  # a gap parts two blocks
        and all(_is_score(t) or t.casefold() in NO_VALUE for row in matrix for t in row)
        # Cells that only count up are a header, or the rows' numbers.
        and _has_repeats(matrix[0])
        and (_has_repeats([row[0] for row in matrix]) or len(matrix) == 1)
    ):
        raise InputError(
            "there is no header row: add one that names stimulus, subject and score, "
            "or stimulus and each viewer"
        )
    notes.append("There is no header: each row was taken for a stimulus, each column for a viewer")
    header = ["stimulus", *map(str, range(1, max(map(len, matrix)) + 1))]
    numbered = [(number, [str(count), *cells]) for count, (number, cells) in enumerate(records, 1)]
    return Table(0, header, {"stimulus": (0,)}, {}, lambda: iter(numbered), table.delimiter)


def _listed(table: Table, viewers: str) -> list[int]:
    """Returns the columns that `viewers` names, as in `Ann,Bo,1..24`."""

    def place(title: str) -> int:
        if (found := place_of(table.header, title)) is None:
            raise table.lacking(title)
        return found

    places: set[int] = set()
    for part in viewers.split(","):
        ends = [place(title) for title in part.split("..", 1)]
        places.update(range(min(ends), max(ends) + 1))
    return [place for place in sorted(places) if table.header[place]]


def _voting(table: Table, places: list[int]) -> list[int]:
    """Returns the columns that hold votes, judging by their titles and their values."""
    if "stimulus" in table.places and table.header_number:
        _refuse_counts(table, [table.header[place] for place in places])
    values: dict[int, list[str]] = defaultdict(list)
    for _, cells in table.records:
        for place, text in enumerate(cells):
            if text and (text := text.strip().casefold()) not in NO_VALUE:
                values[place].append(sys.intern(text))
    words = {place: _words(table.header[place]) for place in places}
    alike = Counter(words.values())
    numbered, others, with_scores = [], [], []
    for place in filter(values.__contains__, places):
        title, distinct = table.header[place], {*values[place]}
        scores = [*filter(_is_score, distinct)]
        if not title:
            # pandas writes its row numbers first, under no title.
            if place and scores:
                number = next(number for number, cells in table.records if cell(cells, place))
                raise InputError(f"row {number}: a cell lies in a column with no viewer's name")
        elif ABBREVIATION.fullmatch(words[place]):
            is_whole = all(re.fullmatch(r"\d([.,]0+)?", text) for text in distinct)
            if is_whole and len(scores) == len(distinct) and title.isalpha():
                raise _unclear(table, title, "a statistic")
        elif _describes(words[place], are_viewers="stimulus" in table.places):
            continue
        elif alike[words[place]] >= LEAST_NUMBERED:
            numbered.append(place)
        elif scores:
            with_scores.append(place)
        elif alike[words[place]] > 1 or len(values[place]) == 1:
            others.append(place)  # too little to go by: reading it says what is wrong
    # Beside viewers 1 to 24, a column of another name is unlikely to be one more.
    if len(numbered) > len(with_scores):
        if with_scores:
            raise _unclear(table, table.header[with_scores[0]], "a fact about the stimulus")
        return numbered
    if not (voting := sorted(numbered + with_scores + others)) and values:
        raise InputError(
            f"none of the columns {table.some_titles} holds votes from {WORST} "
            f"to {BEST}: name them with --viewers, or with --column if each row is one vote"
        )
    if "stimulus" in table.places:
        _require_alike(table, {place: values[place] for place in voting}, alike)
    return voting


def _refuse_counts(table: Table, titles: list[str]) -> None:
    """Refuses columns named after the grades, which may count each grade's votes."""
    numbers = [title for title in titles if NUMBER.fullmatch(title)]
    named = [title for title in titles if GRADE.fullmatch(_words(title))]
    is_scale = sorted(map(_number, numbers)) == [*range(WORST, BEST + 1)]
    if is_scale or len(named) >= LEAST_NUMBERED:
        grades = numbers if is_scale else named
        raise InputError(
            f"row {table.header_number}: the columns {some_of(grades)} may count the votes for "
            "each grade, but each viewer's own votes are needed: if they are viewers, "
            f"say so with --viewers '{grades[0]}..{grades[-1]}'"
        )


def _require_alike(table: Table, values: dict[int, list[str]], alike: Counter[str]) -> None:
    """Raises if a column looks unlike most others, in a way that a stimulus's description does."""
    traits = {
        place: (
            table.header[place].isalpha() and table.header[place].islower(),
            alike[_words(table.header[place])] == 1,
            any(2 * _number(text) % 1 for text in {*texts} if _is_score(text)),
            _is_designed(texts),
        )
        for place, texts in values.items()
    }
    for trait in zip(*traits.values(), strict=True):
        if 0 < 2 * sum(trait) < len(trait):
            title = table.header[[*traits][trait.index(True)]]
            raise _unclear(table, title, "a fact about the stimulus")


def _is_designed(texts: list[str]) -> bool:
    """Returns whether the values cycle evenly, as 1 2 3 1 2 3 and 1 1 2 2 3 3 do in a design."""
    runs = [(text, len([*run])) for text, run in groupby(texts)]
    levels = [text for text, _ in runs]
    period = len({*levels})
    return (
        len(texts) >= max(LEAST_PATTERNED, 2 * period)
        and period > 1
        and len({length for _, length in runs}) == 1
        and levels[period:] == levels[:-period]
    )


def _describes(words: str, *, are_viewers: bool) -> bool:
    """Returns whether a column's title describes the rows, so that it holds no votes.

    If the columns are stimuli, the whole title must, as their names may have a word like "scene".
    """
    if not are_viewers:
        return bool(DESCRIBING.fullmatch(words))
    return bool(DESCRIBING.search(words)) and not VIEWER.search(words)


def _unclear(table: Table, title: str, other: str) -> InputError:
    return InputError(
        f"row {table.header_number}: the column {title!r} could be a viewer or {other}: "
        "say which columns hold votes, as in --viewers FIRST..LAST"
    )


def _words(title: str) -> str:
    """Splits a title into lower-case words, with 0 for any number: `srcID_12` gives `src id 0`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\d+(\.0)?", " 0 ", title))
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def _is_score(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and WORST <= _number(text) <= BEST


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _has_repeats(cells: list[str]) -> bool:
    return len(set(cells)) < len(cells)
