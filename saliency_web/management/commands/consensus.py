from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from pipeline.consensus.vote import consensus
from pipeline.errors import InputError
from pipeline.formats.datasets import dataset_key, full_name, mask_folders
from pipeline.formats.folders import name_of, notes_on, require_pictures, some_of
from pipeline.formats.pairing import pair_folder
from pipeline.formats.pictures import MaskValues, encode_png, read_mask_with_remark, size_in_words
from pipeline.formats.problems import file_errors
from pipeline.parallel import in_threads, thread_count
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import add_mask_option


class Command(PlainCommand):
    help = "Turns one folder of masks per annotator into ground truth, by pixel vote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folders", type=Path, nargs="+", metavar="DIR", help="one for each annotator"
        )
        parser.add_argument(
            "--min-votes",
            type=int,
            required=True,
            metavar="K",
            help="how many make a pixel salient",
        )
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="where the masks go"
        )
        parser.add_argument(
            "--partial",
            action="store_true",
            help="take a missing mask for no answer; scenes with fewer than K are left out",
        )
        add_mask_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        folders, min_votes, out = options["folders"], options["min_votes"], options["out"]
        if not 1 <= min_votes <= len(folders):
            raise InputError(f"--min-votes must be from 1 to {len(folders)}, the number of folders")
        if len({folder.resolve() for folder in [*folders, out]}) <= len(folders):
            raise InputError("a folder is given twice: each annotator and --out need their own")
        scenes = _masks_by_scene(folders, options["partial"])

        def vote(paths: list[Path]) -> tuple[bytes, dict[str, str]]:
            masks, remarks = _read_alike(paths, options["masks"])
            return encode_png(consensus(masks, min_votes)), remarks

        too_few = [name for name, paths in scenes.items() if len(paths) < min_votes]
        scenes = {name: paths for name, paths in scenes.items() if len(paths) >= min_votes}
        # Nothing is written until every mask has been read.
        agreed = {}
        remarks: dict[str, str] = {}
        voted = in_threads(vote, scenes.values(), thread_count())
        for name, (png, own) in zip(tqdm(scenes, unit="scene", disable=None), voted, strict=True):
            agreed[name] = png
            remarks |= own
        for note in notes_on(remarks):
            self.stderr.write(note)
        if too_few:
            self.stderr.write(f"Too few answers, left out ({len(too_few)}): {some_of(too_few)}")
        out.mkdir(parents=True, exist_ok=True)
        for name, png in agreed.items():
            (target := out / f"{name}.png").parent.mkdir(exist_ok=True)
            target.write_bytes(png)
        self.stdout.write(f"Wrote {len(agreed)} masks to {out}")


def _masks_by_scene(annotators: list[Path], is_partial: bool) -> dict[str, list[Path]]:
    """Returns each scene's masks, by its full name. An annotator may have a folder per dataset."""
    datasets: dict[str, dict[Path, Path]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for annotator in annotators:
        for dataset, folder in mask_folders(annotator).items():
            datasets[spellings.setdefault(dataset_key(dataset), dataset)][annotator] = folder
    if "" in datasets and len(datasets) > 1:
        raise InputError(f"{min(datasets[''])} has no folders of datasets, unlike the others")
    scenes = {}
    for dataset, folders in datasets.items():
        found = [require_pictures(folder) for folder in folders.values()]
        # A missing file could be "nothing stands out" or no answer, and the two count differently.
        if not is_partial:
            if lacking := [annotator for annotator in annotators if annotator not in folders]:
                raise InputError(f"{lacking[0]} lacks {dataset} (--partial counts the rest)")
            names = [name_of(path) for path in max(found, key=len).values()]
            found = [pair_folder(folder, names).files for folder in folders.values()]
        for key in dict.fromkeys(key for masks in found for key in masks):
            paths = [masks[key] for masks in found if key in masks]
            scenes[full_name(dataset, name_of(paths[0]))] = paths
    return scenes


def _read_alike(
    paths: list[Path], values: MaskValues | None
) -> tuple[list[np.ndarray], dict[str, str]]:
    """Reads masks that must have one size. Returns them, and a remark on how each was read."""
    masks, remarks = [], {}
    for path in paths:
        with file_errors(path):
            mask, remarks[str(path)] = read_mask_with_remark(path, values)
            masks.append(mask)
            if masks[-1].shape != masks[0].shape:
                raise InputError(
                    f"the mask is {size_in_words(masks[-1])} "
                    f"but {paths[0]} is {size_in_words(masks[0])}"
                )
    return masks, remarks
