from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import FOLDERS, SceneFiles, find_scenes, read_scene
from pipeline.methods.registry import method_named
from saliency_web.management.depth_options import add_depth_options, depth_options


class Command(BaseCommand):
    help = "Runs a method on a folder of scenes, and writes an 8-bit NAME.png for each."
    requires_system_checks = []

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
            raise InputError(some_of([str(problem) for problem in listing.problems], most=1))
        out = options["out"]
        _refuse_input_folder(out, listing.scenes[0])
        out.mkdir(parents=True, exist_ok=True)

        failed: dict[str, str] = {}
        for files in tqdm(listing.scenes, unit="scene", disable=None):
            target = out / f"{files.name}.png"
            try:
                grey = method.predict(read_scene(files, depth).frame, parameters)
            except Exception as error:  # whatever one scene does, the others are finished
                cause = str(error) if isinstance(error, InputError) else repr(error)
                failed[files.name] = cause
                # A map left by an earlier run would be scored as this run's.
                target.unlink(missing_ok=True)
            else:
                target.write_bytes(encode_png(grey))
        if failed:
            self._fail(failed, len(listing.scenes))
        self.stdout.write(f"Wrote {len(listing.scenes)} maps to {out}")

    def _fail(self, failed: dict[str, str], total: int) -> None:
        *others, last = (f"{name}: {cause}" for name, cause in failed.items())
        for line in others:
            self.stderr.write(line)
        raise InputError(f"{last} ({len(failed)} of {total} scenes failed)")


def _name_and_value(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
    return name.strip(), value


def _refuse_input_folder(out: Path, scene: SceneFiles) -> None:
    beside_pictures = out.resolve().parent == scene.rgb.parent.parent.resolve()
    if beside_pictures and out.resolve().name.casefold() in FOLDERS:
        raise InputError(f"{out}: the maps would overwrite the scenes; choose another --out")
