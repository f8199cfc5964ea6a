import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pipeline.formats.folders import some_of
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import LoadedScene
from pipeline.methods.method import NETWORKS_AT_ONCE
from pipeline.methods.registry import method_named
from pipeline.scene_types.nyu_types import shipped_model
from pipeline.summarising import DEFAULT_METHOD, require_networks, summarise
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_batch import SeenInTraining, open_batch
from saliency_web.management.scene_options import add_scene_options


class Command(PlainCommand):
    help = (
        "Summarises a picture or a folder of scenes, with depth or without. Writes NAME.png for "
        "each, and prints its scene type and the objects that define it."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_scene_options(parser)
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="where the summaries go"
        )
        parser.add_argument(
            "--method",
            default=DEFAULT_METHOD,
            metavar="NAME",
            help="whose map decides what a summary keeps (default: %(default)s)",
        )
        parser.add_argument("--json", action="store_true", help="print JSON, with the 3D boxes")

    def handle(self, *args: Any, **options: Any) -> None:
        method = method_named(options["method"])
        require_networks()
        described: dict[str, dict[str, Any]] = {}

        def make_png(scene: LoadedScene) -> bytes:
            is_metric = scene.median_depth_m is not None
            summary = summarise(scene.frame, method.name, is_metric=is_metric)
            described[scene.full_name] = {"name": scene.full_name} | summary.as_json()
            seen.check(scene)
            if is_metric and (scene.intrinsics is None or scene.intrinsics_assumed):
                with_assumed_camera.append(scene.full_name)
            return encode_png(summary.picture)

        with_assumed_camera: list[str] = []
        with open_batch(options, with_depth=True) as batch:
            from pipeline.backbones import dinov2  # loads torch

            dinov2.network(dinov2.BASE)  # without its weights, say so once, not for every scene
            seen = SeenInTraining(batch, shipped_model())
            batch.write_each(make_png, min(method.most_at_once, NETWORKS_AT_ONCE))
        names = [files.full_name for files in batch.listing.scenes]
        scenes = [described[name] for name in names if name in described]
        notes = batch.notes()
        if with_assumed_camera:
            notes.append(
                "The sizes rest on an assumed camera, unless you give fx, fy, cx and cy in "
                f"scenes.csv: {some_of(sorted(with_assumed_camera))}."
            )
        if seen.names:
            notes.append(
                "The scene classifier was trained on these scenes or their groups, so they are no "
                f"test of it ({len(seen.names)}): {some_of(sorted(seen.names))}."
            )
        for line in notes:
            self.stderr.write(line, str)
        if options["json"]:
            failed = [f"{name}: {cause}" for cause, names in batch.failed.items() for name in names]
            problems = [*map(str, batch.left_out), *failed]
            self.stdout.write(json.dumps({"scenes": scenes, "problems": problems}))
        elif scenes:
            self.stdout.write("\n".join(map(_in_words, scenes)))
            self.stdout.write(
                f"Wrote {batch.written} of {len(batch.listing.scenes)} summaries to {batch.out}"
            )
        batch.raise_failures()


def _in_words(scene: dict[str, Any]) -> str:
    lines = [f"{scene['name']}: {scene['scene_type']} (probability {scene['probability']:.2f})"]
    for found in scene["objects"]:
        line = f"  {found['class']:15}{found['share']:4.0%} of the picture"
        if found["extent"]:
            sides = " x ".join(f"{side:.2f}" for side in found["extent"])
            line += f"  {found['volume_m3']:6.2f} m3  ({sides} m)"
        lines.append(line)
    return "\n".join(lines if scene["objects"] else [*lines, "  no objects"])
