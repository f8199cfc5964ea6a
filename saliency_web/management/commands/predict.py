from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pipeline.formats.folders import some_of
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import LoadedScene
from pipeline.formats.training_mark import marked_png
from pipeline.methods.registry import method_named
from saliency_web.management.plain_command import PlainCommand, add_set_option, chosen_parameters
from saliency_web.management.scene_batch import SeenInTraining, open_batch
from saliency_web.management.scene_options import add_scene_options


class Command(PlainCommand):
    help = "Runs a method on a folder of scenes, and writes an 8-bit NAME.png for each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("method", help="such as depth3d; an unknown name lists them all")
        add_scene_options(parser)
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="where the maps go"
        )
        parser.add_argument("--model", type=Path, help="the file of a model that you have trained")
        add_set_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        method = method_named(options["method"])
        method.require_extra()
        model, parameters = method.chosen_model(chosen_parameters(options), options["model"])
        with open_batch(options, with_depth=method.uses_depth) as batch:
            seen = SeenInTraining(batch, model)

            def make_png(scene: LoadedScene) -> bytes:
                grey = method.predict(scene.frame, parameters, model)
                return marked_png(grey, method.name) if seen.check(scene) else encode_png(grey)

            batch.write_each(make_png, method.most_at_once)
        if seen.names:
            self.stderr.write(
                f"{method.name} was trained on these scenes or their groups, so their maps are "
                f"marked and will not be scored ({len(seen.names)}): "
                f"{some_of(sorted(seen.names))}",
                str,
            )
        batch.raise_failures()
        for line in batch.notes():
            self.stderr.write(line, str)
        self.stdout.write(f"Wrote {batch.written} maps to {batch.out}")
