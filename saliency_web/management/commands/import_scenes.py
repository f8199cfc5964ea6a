import json
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import connection

from annotation.core.access import projects_of
from annotation.imports.scenes import importer
from annotation.imports.scenes.inspection import Inspection, describe, inspect
from annotation.jobs.progress import Progress
from annotation.models import Project
from annotation.projects.actions import create_project
from pipeline.errors import InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.layouts.unread import MOST_ALIKE
from saliency_web.accounts.credentials import ADMINISTRATOR, account
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import (
    add_scene_options,
    import_options,
    name_of_source,
    unpacked,
)
from saliency_web.server.startup import prepare_site
from saliency_web.storage.databases import applied_migrations, known_migrations
from saliency_web.storage.locks import files_in_use


class Command(PlainCommand):
    help = "Adds the scenes of a folder or file to a project: all of them, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_scene_options(parser)
        parser.add_argument("--project", help="its name; made if new (default: the folder's name)")
        parser.add_argument("--user", default=ADMINISTRATOR, help="whose project it is")
        parser.add_argument(
            "--overwrite-edits",
            action="store_true",
            help="let the files replace details that were edited on the site",
        )
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        source, progress = options["folder"], Progress()
        reading = replace(import_options(options), overwrite_edits=options["overwrite_edits"])
        name = (options["project"] or name_of_source(source)).strip()[:100]
        project = _existing_project(name, options["user"], may_migrate=not options["dry_run"])
        with unpacked(source) as folder:
            inspection = inspect(
                progress, folder, reading, project, options["manifest"], name=source.resolve().name
            )
            problems = [str(problem) for problem in inspection.problems]
            skipped = [f"Left out: {problem}" for problem in inspection.skipped]
            if options["json"]:
                self.stdout.write(json.dumps({"scenes": inspection.scenes, "problems": problems}))
            elif options["dry_run"]:
                self.stdout.write("\n".join(_report(inspection, problems or skipped)))
            if problems:
                more = len(problems) - 1
                others = f" (and {more} more: --dry-run lists all)" if more else ""
                raise InputError(f"nothing was imported: {problems[0]}{others}")
            if options["json"]:
                for line in (*skipped, *inspection.listing.notes):
                    self.stderr.write(line, str)
            if options["dry_run"]:
                return
            prepare_site()
            user = account(options["user"])
            project = _project_named(name, user) or create_project(user, name=name)
            with files_in_use():  # its files are stored long before their rows
                outcome = importer.import_scenes(progress, project, inspection, reading)
        if not options["json"]:
            self.stdout.write("\n".join([*skipped, f"Project {project.name}. {outcome}"]))


def _report(inspection: Inspection, problems: list[str]) -> list[str]:
    """All that a dry run found. Its last line, like the import's own, shortens long lists."""
    lines = [*map(_describe, inspection.scenes), *map(str, inspection.changes)]
    if len(unread := inspection.listing.unread) > MOST_ALIKE:
        lines += [f"Not read: {path}" for path in unread]
    if inspection.problems:
        return [*lines, *inspection.listing.notes, *problems]
    return [*lines, *problems, describe(inspection)]


def _describe(scene: dict[str, Any]) -> str:
    median = scene["median_depth_m"]
    depth = "no metric depth" if median is None else f"median depth {median:.3f} m"
    if "assumed_unit" in scene:
        depth += f" (assumed {scene['assumed_unit']})"
    name = full_name(scene.get("dataset", ""), scene["name"])
    return f"{name}: {scene['width']}x{scene['height']}, {depth}"


def _existing_project(name: str, username: str, may_migrate: bool) -> Project | None:
    """Makes neither a site nor an account, so that a dry run or a refusal leaves nothing."""
    is_a_file = connection.vendor == "sqlite" and not connection.is_in_memory_db()  # type: ignore[attr-defined]
    if is_a_file and not Path(connection.settings_dict["NAME"]).exists():
        return None
    if applied_migrations() != known_migrations():
        if not may_migrate:
            return None
        prepare_site()
    user = User.objects.filter(username=User.normalize_username(username)).first()
    return _project_named(name, user) if user else None


def _project_named(name: str, user: User) -> Project | None:
    found = projects_of(user, edit=True).filter(name=name)
    if len(found) > 1:
        raise InputError(f"{user.username} has {len(found)} projects named {name!r}: rename one")
    return found.first()
