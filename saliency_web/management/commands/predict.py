from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.folders import entries, some_of
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import FOLDERS, BadFile, SceneFiles, find_scenes, read_scene
from pipeline.methods.registry import method_named
from saliency_web.management.depth_options import add_depth_options, depth_options
from saliency_web.management.plain_command import PlainCommand


class Command(PlainCommand):
    help = "Runs a method on a folder of scenes, and writes an 8-bit NAME.png for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("method")
        parser.add_argument(
            "folder", type=Path, help="holds rgb/, and depth/ if the method uses it"
        )
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a parameter of the method; may be repeated",
        )
        add_depth_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        method = method_named(options["method"])
        parameters = method.settle(dict(map(_name_and_value, options["set"])))
        depth = depth_options(options)
        listing = find_scenes(options["folder"], with_depth=method.needs_depth, with_truth=False)
        if listing.problems:
            raise InputError(some_of(list(map(str, listing.problems)), between=" | "))
        out = options["out"]
        _refuse_input_folder(out, listing.scenes[0])
        out.mkdir(parents=True, exist_ok=True)

        failed: dict[str, list[str]] = {}
        for files in tqdm(listing.scenes, unit="scene", disable=None):
            target = out / f"{files.name}.png"
            try:
                grey = method.predict(read_scene(files, depth).frame, parameters)
            except Exception as error:  # whatever one scene does, the others are finished
                culprit, cause = _blame(files, error)
                failed.setdefault(cause, []).append(culprit)
                # A map left by an earlier run would be scored as this run's.
                target.unlink(missing_ok=True)
            else:
                target.write_bytes(encode_png(grey))
        if failed:
            count = sum(map(len, failed.values()))
            lines = [f"{some_of(names)}: {cause}" for cause, names in failed.items()]
            causes = some_of(lines, between=" | ")
            raise InputError(f"{count} of {len(listing.scenes)} scenes failed: {causes}")
        self.stdout.write(f"Wrote {len(listing.scenes)} maps to {out}")


def _blame(files: SceneFiles, error: Exception) -> tuple[str, str]:
    """The file or scene at fault, and the cause."""
    if isinstance(error, BadFile):
        return error.problem.file, error.problem.cause
    return files.name, str(error) if isinstance(error, InputError) else repr(error)


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
    return name.strip(), value


def _refuse_input_folder(out: Path, scene: SceneFiles) -> None:
    root = scene.rgb.parent.parent
    parts = [path for path in entries(root) if path.name.casefold() in FOLDERS]
    parts += [root / name for name in FOLDERS]  # a new gt/ would pass for ground truth
    if out.resolve() in [part.resolve() for part in parts]:
        raise InputError(f"{out}: the maps would mix with the scenes; choose another --out")
