from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.core import scratch
from pipeline import extras
from pipeline.errors import InputError
from pipeline.formats.problems import BadFile
from pipeline.methods.checkpoints import checkpoint_digest, missing_parts, weights_folder
from pipeline.methods.networks import METHODS
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.startup import prepare_site
from saliency_web.weights.sharing import are_shared, changing_checkpoints


class Command(PlainCommand):
    help = "Adds the checkpoints that a method's authors publish, or lists which are in place."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Not subparsers, whose errors would take several lines.
        parser.add_argument("action", choices=("add", "list"))
        parser.add_argument("method", nargs="?", metavar="METHOD", help="for add")
        parser.add_argument(
            "files", nargs="*", default=[], type=Path, metavar="FILE", help="for add"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "add" and options["files"]:
            extras.require("networks", "adding weights")
            if are_shared():
                prepare_site()
            with changing_checkpoints():
                self._add(options["method"], options["files"])
        elif options["action"] == "list" and not options["method"]:
            self._list()
        else:
            raise InputError("give either weights add METHOD FILE..., or weights list")

    def _add(self, method_name: str, files: list[Path]) -> None:
        """Adds each file. One that is refused does not hold back the others."""
        from pipeline.methods.networks.importer import add_checkpoint  # loads torch

        refusals = []
        for file in files:
            try:
                self.stdout.write(add_checkpoint(method_name, file, scratch.draft_of))
            except BadFile as refusal:
                refusals.append(str(refusal))
        if refusals:
            raise InputError(" | ".join(refusals))

    def _list(self) -> None:
        for method in METHODS:
            name = method.name
            assert method.checkpoint
            if method.lacking:
                state = method.lacking.removeprefix(f"{name} ")
            elif digest := checkpoint_digest(name):
                state = f"ready, digest {digest[:16]}"
            else:
                state = f"needs {', '.join(missing_parts(name))} from {method.checkpoint.source}"
                state += f"\n{'':<9}{method.checkpoint.files}"
            self.stdout.write(f"{name:<8} {state}")
        self.stdout.write(f"Weights are kept in {weights_folder()}")
