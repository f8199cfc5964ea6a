import json
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from annotation import imports
from annotation.access import projects_of
from annotation.jobs.progress import Progress
from annotation.models import Project
from annotation.projects import create_project
from pipeline.errors import InputError
from pipeline.formats.archive import unpack
from pipeline.formats.problems import blaming
from saliency_web.accounts.credentials import ADMINISTRATOR, account
from saliency_web.management.depth_options import add_depth_options, depth_options
from saliency_web.management.plain_command import PlainCommand
from saliency_web.startup import prepare_site


class Command(PlainCommand):
    help = "Adds the scenes of a folder or ZIP to a project: all of them, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="with rgb/, depth/, gt/ and scenes.csv")
        parser.add_argument("--project", help="its name; made if new (default: the folder's name)")
        parser.add_argument("--user", default=ADMINISTRATOR, help="whose project it is")
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        parser.add_argument("--json", action="store_true")
        add_depth_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source, depth, progress = options["folder"], depth_options(options), Progress()
        with _as_folder(source) as folder:
            inspection = imports.inspect(progress, folder, depth)
            problems = [str(problem) for problem in inspection.problems]
            if options["json"]:
                self.stdout.write(json.dumps({"scenes": inspection.scenes, "problems": problems}))
            elif options["dry_run"]:
                verdict = problems or [imports.describe(inspection.files)]
                self.stdout.write("\n".join([*map(_describe, inspection.scenes), *verdict]))
            if problems:
                others = f" (and {len(problems) - 1} more: --dry-run lists all)"
                raise InputError(
                    f"nothing was imported: {problems[0]}{others * (len(problems) > 1)}"
                )
            if options["dry_run"]:
                return
            prepare_site()
            default = source.stem if source.is_file() else source.resolve().name
            project = _project_named(options["project"] or default, options["user"])
            outcome = imports.import_scenes(progress, project, inspection, depth)
        if not options["json"]:
            self.stdout.write(f"Project {project.name}. {outcome}")


@contextmanager
def _as_folder(source: Path) -> Iterator[Path]:
    if not source.is_file():
        yield source
        return
    with tempfile.TemporaryDirectory() as folder, source.open("rb") as archive:
        with blaming(source):
            unpack(archive, Path(folder))
        yield Path(folder)


def _describe(scene: dict[str, Any]) -> str:
    median = scene["median_depth_m"]
    depth = "no metric depth" if median is None else f"median depth {median:.2f} m"
    return f"{scene['name']}: {scene['width']}x{scene['height']}, {depth}"


def _project_named(name: str, username: str) -> Project:
    user, name = account(username), name.strip()[:100]
    found = projects_of(user, edit=True).filter(name=name)
    if len(found) > 1:
        raise InputError(f"{username} has {len(found)} projects named {name!r}: rename one")
    return found.first() or create_project(user, name=name)
