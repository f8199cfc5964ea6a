import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from pipeline.formats.folders import some_of
from pipeline.metrics.dataset import Scores, summarise
from pipeline.metrics.folders import Pairing, pair_folders, score_pairs


class Command(BaseCommand):
    help = "Scores saliency maps against masks of the same names."
    requires_system_checks = []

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
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        pairing = pair_folders(options["truth"], options["maps"])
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
        one_sided = [
            mask
            for (mask, _), scores in zip(pairing.scenes, scenes, strict=True)
            if scores[0].auc is None
        ]
        for paths, note in (
            (pairing.spare_maps, "Maps without a mask, not scored"),
            (one_sided, "Empty or full masks, left out of auc only"),
        ):
            if paths:
                self.stderr.write(f"{note} ({len(paths)}): {some_of([p.name for p in paths])}")
