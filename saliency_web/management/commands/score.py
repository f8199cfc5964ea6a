import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.metrics.dataset import METRICS
from pipeline.metrics.folders import find_benchmark
from pipeline.metrics.profiles import DEFAULT, PROFILES
from pipeline.reporting.datasets import HEADLINES
from saliency_web.management.fixation_options import (
    add_fixation_options,
    fixation_options,
    refuse_fixation_options,
)
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import add_mask_option
from saliency_web.management.score_table import ScoredBenchmark, as_text

# The number of images, and each metric's score, for one folder of maps.
FolderScores = dict[str, float | None]


class Command(PlainCommand):
    help = "Scores saliency maps against masks of the same names, or against fixations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        against = parser.add_mutually_exclusive_group(required=True)
        against.add_argument(
            "--truth",
            type=Path,
            metavar="DIR",
            help="the masks: in the folder itself, in DATASET/, or in DATASET/GT/",
        )
        against.add_argument(
            "--fixations",
            type=Path,
            metavar="PATH",
            help="a table with scene, x and y, or a folder of tables or of binary fixation maps",
        )
        parser.add_argument(
            "--maps",
            type=Path,
            required=True,
            nargs="+",
            action="extend",
            metavar="DIR",
            help="one folder a method, or a folder of METHOD/DATASET/",
        )
        parser.add_argument(
            "--common",
            action="store_true",
            help="score only the scenes that every folder has a map for, instead of stopping "
            "(the table of datasets always does)",
        )
        parser.add_argument(
            "--profile",
            choices=PROFILES,
            help=f"with --truth: the metric profile (default: {DEFAULT.key})",
        )
        parser.add_argument(
            "--columns",
            nargs="+",
            choices=METRICS,
            metavar="METRIC",
            help=f"the table's metrics, by their keys in --json (default: {' '.join(HEADLINES)})",
        )
        parser.add_argument(
            "--out",
            type=Path,
            metavar="DIR",
            help="where to write the table (LaTeX, CSV, XLSX) and each dataset's curves (PDF, CSV)",
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        add_mask_option(parser)
        add_fixation_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        options["maps"] = list(dict.fromkeys(options["maps"]))
        if options["fixations"]:
            self._print_by_folder(self._against_fixations(options), options)
        else:
            self._against_masks(options)

    def _print_by_folder(self, scored: list[FolderScores], options: dict[str, Any]) -> None:
        results = dict(zip(map(str, options["maps"]), scored, strict=True))
        several = len(results) > 1
        if options["json"]:
            self.stdout.write(json.dumps(results if several else next(iter(results.values()))))
            return
        for folder, scores in results.items():
            if several:
                self.stdout.write(folder)
            width = max(11, *map(len, scores))
            for key, value in scores.items():
                shown = "-" if value is None else value if key == "images" else f"{value:.6f}"
                self.stdout.write(f"{key:<{width}} {shown}")

    def _against_fixations(self, options: dict[str, Any]) -> list[FolderScores]:
        # Imported here, so that scoring against masks need not wait for the readers of tables.
        from pipeline.attention import metrics as fixation_metrics
        from pipeline.attention.folders import mean_scores, pair_fixations, score_fixations

        for option in ("profile", "masks", "columns", "out"):
            if options[option]:
                raise InputError(f"--{option} goes with --truth, not with --fixations")
        pairing = pair_fixations(
            options["fixations"],
            options["maps"],
            common=options["common"],
            **fixation_options(options),
        )
        total = len(pairing.maps)
        scenes = list(tqdm(score_fixations(pairing), total=total, unit="scene", disable=None))
        sigma = f"{options['sigma']:g} pixels" if options["sigma"] else "1/30 of the longer side"
        protocol = f"{fixation_metrics.PROTOCOL} on {pairing.source} data, with a sigma of {sigma}"
        for note in [*pairing.notes, f"Scored by {protocol}"]:
            self.stderr.write(note)
        return [{"images": total, **mean_scores(scores)} for scores in zip(*scenes, strict=True)]

    def _against_masks(self, options: dict[str, Any]) -> None:
        refuse_fixation_options(options)
        profile, out = PROFILES[options["profile"] or DEFAULT.key], options["out"]
        benchmark = find_benchmark(options["truth"], options["maps"])
        columns = list(dict.fromkeys(options["columns"] or ()))
        if lacking := [key for key in columns if key not in profile.metrics]:
            raise InputError(f"{profile.title} has no {lacking[0]}")
        if columns and not out and (benchmark.is_flat or options["json"]):
            raise InputError("--columns is for the table, which this would not print: add --out")
        if out:
            _check_out(out, [*benchmark.masks.values(), *options["maps"]])
        common = options["common"] or not benchmark.is_flat
        scored = ScoredBenchmark(benchmark, profile, common, options["masks"])
        for note in scored.notes:
            self.stderr.write(note, str)
        if options["profile"]:
            self.stderr.write(f"Scored by {profile.protocol}")
        table = scored.table(columns or [key for key in HEADLINES if key in profile.metrics])
        if out:
            self.stderr.write(scored.write(table, out), str)
        if benchmark.is_flat:
            by_folder = [scores for own in scored.scores.values() for scores in own.values()]
            self._print_by_folder(by_folder, options)
        else:
            self.stdout.write(json.dumps(scored.scores) if options["json"] else as_text(table))


def _check_out(out: Path, inputs: list[Path]) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: --out must be a folder")
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in inputs):
        raise InputError(f"{out}: the results would mix with the pictures; choose another --out")
