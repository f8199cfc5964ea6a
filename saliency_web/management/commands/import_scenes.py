import json
from argparse import ArgumentParser
from typing import Any

from annotation import imports
from annotation.access import projects_of
from annotation.jobs.progress import Progress
from annotation.models import Project
from annotation.projects import create_project
from pipeline.errors import InputError
from saliency_web.accounts.credentials import ADMINISTRATOR, account
from saliency_web.archive.locks import files_in_use
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import (
    add_scene_options,
    import_options,
    name_of_source,
    unpacked,
)
from saliency_web.startup import prepare_site


class Command(PlainCommand):
    help = "Adds the scenes of a folder or file to a project: all of them, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_scene_options(parser)
        parser.add_argument("--project", help="its name; made if new (default: the folder's name)")
        parser.add_argument("--user", default=ADMINISTRATOR, help="whose project it is")
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        source, said, progress = options["folder"], import_options(options), Progress()
        with unpacked(source) as folder:
            inspection = imports.inspect(progress, folder, said, manifest=options["manifest"])
            problems = [str(problem) for problem in inspection.problems]
            passed_over = [f"Left out: {problem}" for problem in inspection.passed_over]
            if options["json"]:
                self.stdout.write(json.dumps({"scenes": inspection.scenes, "problems": problems}))
            elif options["dry_run"]:
                verdict = problems or [*passed_over, imports.describe(inspection)]
                self.stdout.write("\n".join([*map(_describe, inspection.scenes), *verdict]))
            if problems:
                others = f" (and {len(problems) - 1} more: --dry-run lists all)"
                raise InputError(
                    f"nothing was imported: {problems[0]}{others * (len(problems) > 1)}"
                )
            if options["json"]:
                for line in (*passed_over, *inspection.listing.notes):
                    self.stderr.write(line, str)
            if options["dry_run"]:
                return
            prepare_site()
            project = _project_named(options["project"] or name_of_source(source), options["user"])
            with files_in_use():  # its files are stored long before their rows
                outcome = imports.import_scenes(progress, project, inspection, said)
        if not options["json"]:
            self.stdout.write("\n".join([*passed_over, f"Project {project.name}. {outcome}"]))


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
