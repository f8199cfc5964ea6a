"""Tables and paragraphs to \\input into a paper. They need only booktabs and graphicx."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from pipeline.reporting import Cell, Column, Table, number_in
from pipeline.stats.resampling import Estimate

SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After a line's end or a rule, these would be read as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "β": r"$\beta$",
    "ρ": r"$\rho$",
    "τ": r"$\tau$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "−": "$-$",
    "²": "$^2$",
}
# Beyond ASCII, what pdfLaTeX sets without a package.
SETTABLE = "ßæÆœŒøØłŁı–—‘’“”†‡•…°±³µ·×÷§©®€£¡¿"
ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")
# XeLaTeX and LuaLaTeX get the character itself. pdfLaTeX would stop at it, so it shows the code.
ANY_CHARACTER = (
    r"\providecommand{\anycharacter}[2]{\ifdefined\Umathchar #1\else\texttt{U+#2}\fi}" + "\n"
)
ARROWS = {"high": r"\,$\uparrow$", "low": r"\,$\downarrow$", "": ""}
EMPHASES = {1: r"\textbf", 2: r"\underline"}
MARKS = {"†": r"$^\dagger$", "‡": r"$^\ddagger$"}
# Under a dataset's heading, the field's symbols replace the names that are wider than a score.
SYMBOLS = {
    "f_adaptive": r"$F_\beta^\mathrm{adp}$",
    "f_mean": r"$F_\beta^\mathrm{mean}$",
    "f_max": r"$F_\beta^\mathrm{max}$",
    "f_max_pr": r"$F_\beta^\mathrm{PR}$",
    "f_weighted": r"$F_\beta^w$",
    "e_adaptive": r"$E_\xi^\mathrm{adp}$",
    "e_mean": r"$E_\xi^\mathrm{mean}$",
    "e_max": r"$E_\xi^\mathrm{max}$",
}
# How many letters fit across one column of a two-column paper, if shrunk by a quarter at most,
# and across its page, if shrunk by a third.
COLUMN_LETTERS, PAGE_LETTERS = 64, 166
INTERVAL_LETTERS, LABEL_LETTERS, PAGE_LINES = 10, 24, 56


def escape(text: str) -> str:
    """Returns LaTeX source that prints `text` literally."""
    spelt = "".join(map(_spell, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"-(?=-)", "-{}", spelt)


def _spell(character: str) -> str:
    if character in SPELLINGS:
        return SPELLINGS[character]
    if unicodedata.category(character).startswith("C"):
        return ""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    is_latin = ord(character) < 0x180 and letter.isascii() and ACCENTS.issuperset(marks)
    if is_latin or character in SETTABLE:
        return character
    return rf"\anycharacter{{{character}}}{{{ord(character):04X}}}"


def paragraph_tex(text: str) -> bytes:
    return _file(textwrap.wrap(escape(text), 100, break_long_words=False, break_on_hyphens=False))


def table_tex(table: Table) -> bytes:
    """Returns a booktabs table, with intervals under their values and notes in the caption.

    Groups of columns that would not be legible side by side continue below, and on further pages.
    """
    title = table.caption if table.caption.endswith("?") else f"{table.caption}."
    caption = [escape(title), escape(table.about), _symbols(table), *map(escape, table.notes)]
    opening = [
        rf"\caption[{{{escape(table.title)}}}]{{{' '.join(filter(None, caption))}}}",
        rf"\label{{tab:{table.key}}}",
    ]
    bands = _bands(table)
    is_wide = any(_letters_across(table, band) > COLUMN_LETTERS for band in bands)
    place = "table*" if is_wide else "table"
    tabulars = [_tabular(table, band) for band in bands]
    per_page = max(1, PAGE_LINES // max(map(len, tabulars)))
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for start in range(0, len(tabulars), per_page):
        lines += [
            rf"\begin{{{place}}}",
            r"\centering",
            *([rf"{{\small Table~\ref{{tab:{table.key}}}, continued.\par}}"] if start else opening),
            r"\smallskip",
            *([r"\setlength{\tabcolsep}{3pt}"] if table.groups else []),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_stacked(tabulars[start : start + per_page]),
            "}",
            rf"\end{{{place}}}",
        ]
    return _file(lines)


def _bands(table: Table) -> list[range]:
    """Splits the columns, between groups, into the fewest runs of them that each fit a page."""
    groups = [group.places for group in table.groups] or [range(len(table.columns))]
    for count in range(1, len(groups) + 1):
        starts = [groups[-(-n * len(groups) // count)].start for n in range(count)]
        bands = [range(*ends) for ends in pairwise([*starts, len(table.columns)])]
        if all(_letters_across(table, band) <= PAGE_LETTERS for band in bands):
            break
    return bands


def _stacked(tabulars: list[list[str]]) -> list[str]:
    """Sets tables under each other in one box, so that they shrink alike."""
    if len(tabulars) == 1:
        lines = tabulars[0]
    else:
        inner = [line for each in tabulars for line in (*each, r"\\ \addlinespace")]
        lines = [r"\begin{tabular}{@{}l@{}}", *inner[:-1], r"\end{tabular}"]
    return [*lines[:-1], f"{lines[-1]}%"]


def _tabular(table: Table, band: range) -> list[str]:
    """Returns the lines of a tabular with the columns in `band`."""
    places, body = table.places(), []
    for number, row in enumerate(table.rows):
        label = f"{row.label} ({', '.join(row.badges)})" if row.badges else row.label
        cells = [
            _cell(row.cells[n], table.columns[n], places.get((number, n)), row.marks(n))
            for n in band
        ]
        body.append(_line([_label(label), *cells]))
        spans = [_interval(row.cells[n], table.columns[n]) for n in band]
        if any(spans):  # set the intervals nearer to their own row than to the next
            body[-1] += "[-2pt]"
            body.append(_line(["", *spans]) + "[2pt]")
    return [
        rf"\begin{{tabular}}{{l{'c' * len(band)}}}",
        r"\toprule",
        *_head(table, band),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _head(table: Table, band: range) -> Iterator[str]:
    if groups := [group for group in table.groups if group.places.start in band]:
        headings, rules = [""], []
        for group in groups:
            basis = rf" {{\scriptsize ({escape(group.basis)})}}" if group.basis else ""
            headings.append(
                rf"\multicolumn{{{len(group.places)}}}{{c}}{{{escape(group.label)}{basis}}}"
            )
            first = group.places.start - band.start + 2
            rules.append(rf"\cmidrule(lr){{{first}-{first + len(group.places) - 1}}}")
        yield _line(headings)
        yield " ".join(rules)
    columns = table.columns[band.start : band.stop]
    labels = [(_symbol(column) or escape(column.label)) + ARROWS[column.best] for column in columns]
    if groups:  # no wider than the scores
        labels = [rf"\footnotesize {label}" for label in labels]
    yield _line([escape(table.heading), *labels])
    if any(bases := table.bases[band.start : band.stop]):
        yield _line(["", *(rf"\scriptsize {escape(basis)}" if basis else "" for basis in bases)])


def _symbol(column: Column) -> str:
    return SYMBOLS.get(column.key, "") if column.group else ""


def _symbols(table: Table) -> str:
    """Returns the caption's sentence that says what the headings' symbols stand for."""
    meanings = {_symbol(column): column.label for column in table.columns if _symbol(column)}
    words = "; ".join(f"{symbol}: {escape(label)}" for symbol, label in meanings.items())
    return words and f"{words}."


def _label(text: str) -> str:
    """Breaks a long label into lines, since it would otherwise shrink the whole table."""
    if len(text) <= LABEL_LETTERS:
        return escape(text)
    lines = r" \\ \quad ".join(map(escape, textwrap.wrap(text, LABEL_LETTERS)))
    return rf"\begin{{tabular}}[b]{{@{{}}l@{{}}}}{lines}\end{{tabular}}"


def _letters_across(table: Table, band: range) -> int:
    """Estimates the width in letters of the rows' labels and the columns in `band`."""

    def letters(cell: Cell) -> int:
        if isinstance(cell, str):
            return len(cell)
        return INTERVAL_LETTERS if isinstance(cell, Estimate) else len("0.000")

    labels = [table.heading, *(" ".join([row.label, *row.badges]) for row in table.rows)]
    widths = [min(LABEL_LETTERS, max(map(len, labels)))]
    for place in band:
        column = table.columns[place]
        heading = None if _symbol(column) else column.label
        widths.append(max(map(letters, [heading, *(row.cells[place] for row in table.rows)])))
    return sum(widths) + 2 * len(widths)


def _cell(cell: Cell, column: Column, place: int | None, marks: str) -> str:
    if isinstance(cell, str):
        return escape(cell)
    if (value := number_in(cell)) is None:
        return "--"
    text = _number(value, column)
    if place:
        text = rf"{EMPHASES[place]}{{{text}}}"
    return text + "".join(MARKS[mark] for mark in marks)


def _interval(cell: Cell, column: Column) -> str:
    if not isinstance(cell, Estimate) or cell.low is None or cell.high is None:
        return ""
    return rf"{{\scriptsize [{_number(cell.low, column)}, {_number(cell.high, column)}]}}"


def _number(value: float, column: Column) -> str:
    return escape(column.show(value).replace("-", "−"))


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _file(lines: list[str]) -> bytes:
    text = "\n".join(lines) + "\n"
    if r"\anycharacter" in text:
        text = ANY_CHARACTER + text
    return text.encode()
