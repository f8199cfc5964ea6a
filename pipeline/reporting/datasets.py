"""The field's usual table: a row for each method, and a group of columns for each dataset."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pipeline.metrics.dataset import METRICS, Metric
from pipeline.reporting import Cell, Column, ReportItem, Row, Table

Item = TypeVar("Item", bound=ReportItem)
# The metrics that are shown unless others are chosen, and the one that orders the rows.
HEADLINES = ("auc", "f_adaptive", "e_adaptive", "s", "mae")
RANKED_BY = "f_adaptive"
# The heading of scenes that belong to no dataset, beside some that do.
NO_DATASET = "Other scenes"


def score_column(metric: Metric, n: int | None = None) -> Column:
    """Returns the column for a metric that was measured on `n` scenes."""
    return Column(
        metric.label,
        best="high" if metric.higher_is_better else "low",
        basis="" if n is None else f"n = {n:,}",
        help=metric.help,
        key=metric.key,
    )


def sort_key(value: float | None, metric: Metric) -> float:
    """Returns a key that sorts the best score first and a missing one last."""
    if value is None:
        return float("inf")
    return -value if metric.higher_is_better else value


def dataset_order(name: str) -> tuple[bool, str, str]:
    """Returns a key that sorts datasets by name, with the scenes that have none last."""
    return not name, name.casefold(), name


def for_dataset(item: Item, dataset: str) -> Item:
    """Names the dataset in an item's title and key, so that it can stand beside other datasets'."""
    ending = re.sub(r"[^A-Za-z0-9_-]+", "-", dataset)[:60]
    if ending != dataset or not ending:  # two such names could otherwise share a key
        digest = hashlib.sha256(dataset.encode(errors="backslashreplace")).hexdigest()
        ending = f"{ending.strip('-')}-{digest[:6]}".lstrip("-")
    return replace(
        item,
        key=f"{item.key}-{ending}",
        title=f"{dataset or NO_DATASET}: {item.title}",
        part_of=item.part_of and f"{item.part_of}-{ending}",
    )


def side_by_side(tables: Mapping[str, Table], first: str | None = None) -> Table:
    """Joins each dataset's table into one, with a dash where a method has no row.

    The rows are in the order of the dataset `first`, or else of the leftmost. Those that it lacks
    follow in the order of the next. The tables' notes are left to the caller.
    """
    names = sorted(tables, key=dataset_order)
    by_label = {name: {row.label: row for row in tables[name].rows} for name in names}
    labels = [label for name in sorted(names, key=lambda n: n != first) for label in by_label[name]]

    def joined(label: str) -> Row:
        cells: list[Cell] = []
        flagged, trained, badges, notes, own = [], [], [], [], []
        for name in names:
            if (row := by_label[name].get(label)) is None:
                cells += [None] * len(tables[name].columns)
                continue
            own.append(row)
            flagged += [len(cells) + place for place in row.flagged]
            trained += [len(cells) + place for place in row.trained]
            notes += [f"{name or NO_DATASET}: {note}" for note in row.notes]
            badges += [badge for badge in row.badges if badge not in badges]
            cells += row.cells
        return replace(
            own[0], cells=cells, flagged=flagged, trained=trained, badges=badges, notes=notes
        )

    return Table(
        key="ranking",
        title="Methods by datasets",
        about="The best score is bold and the second best underlined. A dash means no score.",
        caveats=list(dict.fromkeys(caveat for name in names for caveat in tables[name].caveats)),
        columns=[
            replace(column, group=name or NO_DATASET)
            for name in names
            for column in tables[name].columns
        ],
        rows=list(map(joined, dict.fromkeys(labels))),
        marks_second=True,
    )


def scores_table(
    scores: Mapping[str, Mapping[str, Mapping[str, float | None]]],
    metrics: Sequence[str] = HEADLINES,
    caveats: Sequence[str] = (),
) -> Table:
    """Returns the table of plain scores, given by method, then by dataset, then by metric.

    Beside its metrics, each dataset has the number of its `images`.
    """
    ranked_by = METRICS[RANKED_BY if RANKED_BY in metrics else metrics[0]]

    def table(dataset: str) -> Table:
        found = {method: own[dataset] for method, own in scores.items() if dataset in own}
        order = sorted(found, key=lambda method: sort_key(found[method][ranked_by.key], ranked_by))
        n = int(found[order[0]]["images"] or 0)
        return Table(
            key="ranking",
            title=dataset,
            caveats=caveats,
            columns=[score_column(METRICS[key], n) for key in metrics],
            rows=[Row(method, [found[method][key] for key in metrics]) for method in order],
        )

    return side_by_side({name: table(name) for name in set().union(*scores.values())})
