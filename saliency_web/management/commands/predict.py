import logging
from argparse import ArgumentParser
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.depth_sets import DepthNotes
from pipeline.formats.folders import some_of
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import BadFile, SceneFiles, find_scenes, read_scene
from pipeline.formats.training_mark import marked_png
from pipeline.methods.method import Method
from pipeline.methods.registry import method_named
from pipeline.overlap.fingerprint import TrainingScenes, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import add_scene_options, import_options, unpacked

logger = logging.getLogger(__name__)


class Command(PlainCommand):
    help = "Runs a method on a folder of scenes, and writes an 8-bit NAME.png for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("method", help="such as depth3d; an unknown name lists them all")
        add_scene_options(parser)
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="where the maps go"
        )
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a parameter of the method; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        method = method_named(options["method"])
        parameters = method.resolve_parameters(dict(map(_name_and_value, options["set"])))
        reading, out = import_options(options), options["out"]
        with unpacked(options["folder"]) as folder:
            listing = find_scenes(
                folder,
                reading,
                manifest=options["manifest"],
                with_depth=method.needs_depth,
                with_truth=False,
            )
            stops = [p for p in listing.problems if not (reading.skip_bad and p.can_be_skipped)]
            if stops:
                raise InputError(some_of(list(map(str, stops)), between=" | "))
            _refuse_input_folder(out, listing.scenes)
            out.mkdir(parents=True, exist_ok=True)
            seen = _seen_in_training(method, listing.scenes, reading)
            failed: dict[str, list[str]] = {}
            left_out, depth_notes = list(listing.problems), DepthNotes(reading)
            for files in tqdm(listing.scenes, unit="scene", disable=None):
                target = out / f"{files.name}.png"
                try:
                    scene = read_scene(files, reading)
                    scene.note_depth(depth_notes)
                    grey = method.predict(scene.frame, parameters)
                except Exception as error:  # whatever one scene does, the others are finished
                    # A map left by an earlier run would be scored as this run's.
                    target.unlink(missing_ok=True)
                    if (
                        isinstance(error, BadFile)
                        and reading.skip_bad
                        and error.problem.can_be_skipped
                    ):
                        left_out.append(error.problem)
                    else:
                        culprit, cause = _blame(files, error)
                        failed.setdefault(cause, []).append(culprit)
                else:
                    is_seen = files.name in seen
                    png = marked_png(grey, method.name) if is_seen else encode_png(grey)
                    target.write_bytes(png)
        if seen:
            self.stderr.write(
                f"{method.name} was trained on these scenes or their groups, so their maps are "
                f"marked and will not be scored ({len(seen)}): {some_of(sorted(seen))}",
                str,
            )
        if failed:
            count = sum(map(len, failed.values()))
            lines = [f"{some_of(names)}: {cause}" for cause, names in failed.items()]
            causes = some_of(lines, between=" | ")
            raise InputError(f"{count} of {len(listing.scenes)} scenes failed: {causes}")
        notes = [*listing.notes, *depth_notes.sentences()]
        for line in (*notes, *(f"Left out: {problem}" for problem in left_out)):
            self.stderr.write(line, str)
        written = len(listing.scenes) - len(left_out) + len(listing.problems)
        self.stdout.write(f"Wrote {written} maps to {out}")


def _seen_in_training(method: Method, scenes: list[SceneFiles], reading: ImportOptions) -> set[str]:
    """The names of the scenes that the shipped model has seen, and of the rest of their groups."""
    model = method.shipped_model
    if not (model and model.scenes):
        return set()
    training, seen = TrainingScenes(model.scenes, model.landmarks), []
    for files in tqdm(scenes, "Looking for training scenes", unit="scene", disable=None):
        with suppress(Exception):  # reported when the method is run on this scene
            rgb = read_scene(replace(files, depth=None, labels=None), reading).rgb
            if training.contain([(fingerprint(rgb), landmarks_of(rgb))])[0]:
                seen.append(files)
    groups = {files.group for files in seen if files.group}
    return {files.name for files in seen} | {f.name for f in scenes if f.group in groups}


def _blame(files: SceneFiles, error: Exception) -> tuple[str, str]:
    """Returns the file or scene at fault, and the cause in words."""
    if isinstance(error, BadFile):
        return error.problem.file, error.problem.cause
    if isinstance(error, InputError):
        return files.name, str(error)
    if isinstance(error, MemoryError):
        return files.name, "there is not enough memory"
    logger.error("Unexpected failure on %s: %r", files.name, error)
    return files.name, "the method failed unexpectedly, and the log above has the detail"


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
    return name.strip(), value


def _refuse_input_folder(out: Path, scenes: list[SceneFiles]) -> None:
    folders = {file.parent for scene in scenes for file in (scene.rgb, scene.depth) if file}
    inputs, target = {folder.resolve() for folder in folders}, out.resolve()
    # Beside rgb/, a new gt/ would pass for ground truth.
    sets = {folder.parent.resolve() for folder in folders if plain_name(folder) in NAMES["rgb"]}
    is_a_part = any(plain_name(out) in names for names in NAMES.values())
    if target in inputs or (is_a_part and out.parent.resolve() in sets):
        raise InputError(f"{out}: the maps would mix with the scenes; choose another --out")
