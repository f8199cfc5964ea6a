import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.attention import metrics as fixation_metrics
from pipeline.attention.folders import mean_scores, pair_fixations, score_fixations
from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.metrics.dataset import Scores, summarise
from pipeline.metrics.folders import Pairing, notes_on_masks, pair_folders, score_pairs
from pipeline.metrics.profiles import DEFAULT, PROFILES, Profile
from saliency_web.management.fixation_options import (
    add_fixation_options,
    fixation_options,
    refuse_fixation_options,
)
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import add_mask_option

# The number of images, and each metric's score, for one folder of maps.
FolderScores = dict[str, float | None]


class Command(PlainCommand):
    help = "Scores saliency maps against masks of the same names, or against fixations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        against = parser.add_mutually_exclusive_group(required=True)
        against.add_argument("--truth", type=Path, metavar="DIR", help="the masks")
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
            help="one folder a method; with several, the scores are listed by folder",
        )
        parser.add_argument(
            "--common",
            action="store_true",
            help="score only the scenes that every folder has a map for, instead of stopping",
        )
        parser.add_argument(
            "--profile",
            choices=PROFILES,
            help=f"with --truth: the metric profile (default: {DEFAULT.key})",
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        add_mask_option(parser)
        add_fixation_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        score = self._against_fixations if options["fixations"] else self._against_masks
        results = dict(zip(map(str, options["maps"]), score(options), strict=True))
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
        for option in ("profile", "masks"):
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

    def _against_masks(self, options: dict[str, Any]) -> list[FolderScores]:
        refuse_fixation_options(options)
        profile = PROFILES[options["profile"] or DEFAULT.key]
        pairing = pair_folders(options["truth"], options["maps"], common=options["common"])
        total = len(pairing.scenes)
        scored = score_pairs(pairing, profile, options["masks"])
        scenes = list(tqdm(scored, total=total, unit="mask", disable=None))
        for note in pairing.notes:
            self.stderr.write(note)
        self._note_what_is_left_out(pairing, scenes, profile)
        for note in notes_on_masks([mask for mask, _ in pairing.scenes], options["masks"]):
            self.stderr.write(note)
        if options["profile"]:
            self.stderr.write(f"Scored by {profile.protocol}")
        return [
            {"images": total} | {k: v for k, v in summarise(scores).items() if k in profile.metrics}
            for scores in zip(*scenes, strict=True)
        ]

    def _note_what_is_left_out(
        self, pairing: Pairing, scenes: list[list[Scores]], profile: Profile
    ) -> None:
        by_mask = dict(zip((mask for mask, _ in pairing.scenes), scenes, strict=True))
        one_sided = []
        if "auc" in profile.metrics:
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
