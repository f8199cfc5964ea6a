"""Scores methods on datasets for the `score` command, and prints or writes their table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pipeline.formats.folders import notes_on, some_of
from pipeline.formats.pictures import MaskValues
from pipeline.metrics.dataset import METRICS, Totals
from pipeline.metrics.folders import Benchmark, Pairing, pair_folders, score_pairs
from pipeline.metrics.levels import is_binary_run
from pipeline.metrics.profiles import DEFAULT, Profile
from pipeline.reporting import ReportItem, Row, Table, dagger_note, number_in
from pipeline.reporting.datasets import NO_DATASET, scores_table


class ScoredBenchmark:
    """Every method's scores on the datasets that it has maps of.

    `scores` are by method, then by dataset, then by metric. `notes` tell what was left out.
    """

    def __init__(
        self, benchmark: Benchmark, profile: Profile, common: bool, masks: MaskValues | None
    ) -> None:
        self.profile, self.notes = profile, list(benchmark.notes)
        self.scores: dict[str, dict[str, dict[str, float | None]]] = defaultdict(dict)
        self._curves: dict[str, dict[str, dict[str, np.ndarray]]] = defaultdict(dict)
        self._binary: set[tuple[str, str]] = set()
        # All are paired first, so that a missing map shows at once.
        self._pairings = {
            dataset: pair_folders(benchmark.masks[dataset], list(maps.values()), common)
            for dataset, maps in benchmark.maps.items()
        }
        self._left_out: list[str] = []
        for dataset, pairing in self._pairings.items():
            methods = list(benchmark.maps[dataset])
            notes = self._score(dataset, methods, pairing, masks)
            left_out = [f"{dataset}: {_why_left_out(methods, pairing)}"] if pairing.left_out else []
            self._left_out += left_out
            if not benchmark.is_flat:
                notes = [*left_out, *(f"{dataset}: {note}" for note in notes)]
            self.notes += notes

    def table(self, metrics: Sequence[str]) -> Table:
        """Returns the table of methods by datasets, as the dashboard has it without intervals."""
        table = scores_table(
            self.scores, metrics, [] if self.profile is DEFAULT else [self.profile.title]
        )

        def flagged(row: Row) -> list[int]:
            return [
                place
                for place, column in enumerate(table.columns)
                if (row.label, column.group) in self._binary
                and METRICS[column.key].handicaps_binary
            ]

        rows = [replace(row, flagged=flagged(row)) for row in table.rows]
        return replace(table, rows=rows, notes=[*self._left_out, *dagger_note(rows)])

    def write(self, table: Table, out: Path) -> str:
        """Writes the table and each dataset's curves. Returns a sentence that says so."""
        from pipeline.reporting import files  # slow to load
        from pipeline.reporting.curves import curve_charts

        wanted: dict[str, ReportItem] = {f"table.{kind}": table for kind in table.formats}
        has_curves = "f_max" in self.profile.metrics
        for dataset, by_method in self._curves.items() if has_curves else ():
            count = len(self._pairings[dataset].scenes)
            for chart in curve_charts(by_method, count, dataset, [r.label for r in table.rows]):
                wanted |= {f"{chart.key}.{kind}": chart for kind in ("pdf", "csv")}
        made = {name: files.write(item, name.rpartition(".")[2]) for name, item in wanted.items()}
        out.mkdir(parents=True, exist_ok=True)
        for name, content in made.items():
            (out / name).write_bytes(content)
        if has_curves:
            return f"Wrote the table and the curves to {out}"
        return f"Wrote the table to {out}; {self.profile.title} has no curves"

    def _score(
        self, dataset: str, methods: list[str], pairing: Pairing, masks: MaskValues | None
    ) -> list[str]:
        """Scores one dataset, and returns its notes."""
        paths = [mask for mask, _ in pairing.scenes]
        totals, are_binary, one_sided, departing = [Totals() for _ in methods], [], [], []
        on_masks: dict[Path, str] = {}
        scored = score_pairs(pairing, self.profile, masks, on_masks)
        progress = tqdm(scored, dataset, len(paths), unit="mask", disable=None)
        for path, scene in zip(paths, progress, strict=True):
            for own, scores in zip(totals, scene, strict=True):
                own.add(scores)
            are_binary.append([scores.is_binary for scores in scene])
            if scene[0].auc is None and "auc" in self.profile.metrics:
                one_sided.append(path)
            if any(scores.s_departs for scores in scene):
                departing.append(path)
        for method, own, binary in zip(methods, totals, np.transpose(are_binary), strict=True):
            summary = own.summary()
            offered = {key: summary[key] for key in METRICS if key in self.profile.metrics}
            self.scores[method][dataset] = {"images": len(paths)} | offered
            self._curves[dataset][method] = own.mean_curves()
            if is_binary_run(binary):
                self._binary.add((method, dataset or NO_DATASET))
        remarks = {
            "Maps without a mask, not scored": pairing.spare_maps,
            "Masks without a map in every folder, not scored": pairing.spare_masks,
            "Empty or full masks, left out of auc only": one_sided,
            "Empty or flat quadrants, where other toolboxes' s may differ": departing,
        }
        notes = [
            f"{remark} ({len(named)}): {some_of([path.name for path in named])}"
            for remark, named in remarks.items()
            if named
        ]
        return [*pairing.notes, *notes, *notes_on({path.name: on_masks[path] for path in paths})]


def _why_left_out(methods: list[str], pairing: Pairing) -> str:
    counts = zip(methods, pairing.missing, strict=True)
    reasons = [f"{method} has no map of {count:,}" for method, count in counts if count]
    if trained := pairing.left_out - len(pairing.spare_masks):
        reasons.append(f"a model was trained on {trained:,}")
    share = f"{pairing.left_out:,} of {len(pairing.scenes) + pairing.left_out:,} scenes"
    return f"{share} were left out for all methods: {'; '.join(reasons)}."


def as_text(table: Table) -> str:
    """Returns the table for a terminal, with a block of columns for each dataset."""
    places, marks = table.places(), {1: "*", 2: "+"}
    lines = [[table.heading, *(f"{column.label} " for column in table.columns)]]
    for number, row in enumerate(table.rows):
        lines.append([row.label])
        for place, (column, cell) in enumerate(zip(table.columns, row.cells, strict=True)):
            shown = "-" if (value := number_in(cell)) is None else column.show(value)
            lines[-1].append(
                row.marks(place) + shown + marks.get(places.get((number, place), 0), " ")
            )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    blocks = [["", *(line[0] for line in lines)]]
    for group in table.groups:
        cells = [" ".join(line[n + 1].rjust(widths[n + 1]) for n in group.places) for line in lines]
        blocks.append([f"{group.label} ({group.basis})", *cells])
    padded = [[text.ljust(max(map(len, block))) for text in block] for block in blocks]
    text = [" | ".join(parts).rstrip() for parts in zip(*padded, strict=True)]
    return "\n".join([*text, *(["* best, + second best"] if places else []), *table.notes])
