import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.formats.folders import some_of
from pipeline.metrics.dataset import Scores, summarise
from pipeline.metrics.folders import Pairing, pair_folders, score_pairs
from saliency_web.management.plain_command import PlainCommand


class Command(PlainCommand):
    help = "Scores saliency maps against masks of the same names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--truth", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--maps",
            type=Path,
            required=True,
            nargs="+",
            action="extend",
            metavar="DIR",
            help="one folder a method; with several, the figures are listed by folder",
        )
        parser.add_argument(
            "--common",
            action="store_true",
            help="score only the masks that every folder has a map for, instead of stopping",
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        pairing = pair_folders(options["truth"], options["maps"], common=options["common"])
        scenes = list(
            tqdm(score_pairs(pairing), total=len(pairing.scenes), unit="mask", disable=None)
        )
        self._note_what_is_left_out(pairing, scenes)
        results = {
            str(folder): {"images": len(scores), **summarise(scores)}
            for folder, scores in zip(options["maps"], zip(*scenes, strict=True), strict=True)
        }
        several = len(results) > 1
        if options["json"]:
            self.stdout.write(json.dumps(results if several else next(iter(results.values()))))
            return
        for folder, figures in results.items():
            if several:
                self.stdout.write(folder)
            for key, value in figures.items():
                shown = "-" if value is None else value if key == "images" else f"{value:.6f}"
                self.stdout.write(f"{key:<11} {shown}")

    def _note_what_is_left_out(self, pairing: Pairing, scenes: list[list[Scores]]) -> None:
        by_mask = dict(zip((mask for mask, _ in pairing.scenes), scenes, strict=True))
        one_sided = [mask for mask, scores in by_mask.items() if scores[0].auc is None]
        departing = [mask for mask, scores in by_mask.items() if any(s.s_departs for s in scores)]
        for paths, note in (
            (pairing.spare_maps, "Maps without a mask, not scored"),
            (pairing.spare_masks, "Masks without a map in every folder, not scored"),
            (one_sided, "Empty or full masks, left out of auc only"),
            (departing, "Empty or flat quadrants, where other toolboxes' s may differ"),
        ):
            if paths:
                self.stderr.write(f"{note} ({len(paths)}): {some_of([p.name for p in paths])}")
