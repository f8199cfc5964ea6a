"""Tables and paragraphs to \\input into a paper. They need only booktabs and graphicx."""

import re
import textwrap
import unicodedata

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
# How many letters fit across one column of a two-column paper, if shrunk by a quarter at most.
COLUMN_LETTERS = 64
INTERVAL_LETTERS = 10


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
    """Returns a booktabs table, with intervals under their values and notes in the caption."""
    best = table.best_cells()
    head = [escape(table.heading), *(escape(c.label) + ARROWS[c.best] for c in table.columns)]
    bases = [rf"\scriptsize {escape(c.basis)}" if c.basis else "" for c in table.columns]
    body = []
    for number, row in enumerate(table.rows):
        label = f"{row.label} ({', '.join(row.badges)})" if row.badges else row.label
        cells = [
            _cell(cell, column, (number, place) in best, place in row.flagged)
            for place, (cell, column) in enumerate(zip(row.cells, table.columns, strict=True))
        ]
        body.append(_line([escape(label), *cells]))
        spans = list(map(_interval, row.cells, table.columns))
        if any(spans):  # set the intervals nearer to their own row than to the next
            body[-1] += "[-2pt]"
            body.append(_line(["", *spans]) + "[2pt]")
    title = table.caption if table.caption.endswith("?") else f"{table.caption}."
    caption = " ".join(filter(None, [title, table.about, *table.notes]))
    place = "table*" if _letters_across(table) > COLUMN_LETTERS else "table"
    return _file(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            rf"\begin{{{place}}}",
            r"\centering",
            rf"\caption[{{{escape(table.title)}}}]{{{escape(caption)}}}",
            rf"\label{{tab:{table.key}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
            r"\toprule",
            _line(head),
            *([_line(["", *bases])] if any(bases) else []),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{place}}}",
        ]
    )


def _letters_across(table: Table) -> int:
    """Estimates the table's width in letters."""

    def letters(cell: Cell) -> int:
        if isinstance(cell, str):
            return len(cell)
        return INTERVAL_LETTERS if isinstance(cell, Estimate) else len("0.000")

    head = [table.heading, *(column.label for column in table.columns)]
    rows = [[" ".join([row.label, *row.badges]), *row.cells] for row in table.rows]
    return sum(max(map(letters, column)) + 2 for column in zip(head, *rows, strict=True))


def _cell(cell: Cell, column: Column, is_best: bool, is_flagged: bool) -> str:
    if isinstance(cell, str):
        return escape(cell)
    if (value := number_in(cell)) is None:
        return "--"
    text = _number(value, column)
    if is_best:
        text = rf"\textbf{{{text}}}"
    return rf"{text}$^\dagger$" if is_flagged else text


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
