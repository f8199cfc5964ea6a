from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.jobs.progress import Progress
from annotation.models import Project
from annotation.projects.deletion import count_project, in_words
from pipeline.errors import InputError
from saliency_web.archive.exporting import archive_name, export_project
from saliency_web.archive.importing import discard
from saliency_web.archive.reading import check_archive
from saliency_web.management.plain_command import PlainCommand, file_or_folder
from saliency_web.server.startup import prepare_site
from saliency_web.storage.locks import is_site_running, starting_lock
from saliency_web.storage.zip_files import ARCHIVE, new_file, save_whole, unpacked


class Command(PlainCommand):
    help = "Writes a project to one archive, and prints its path. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="its name, or the number in its address")
        parser.add_argument(
            "target", type=file_or_folder, nargs="?", default=Path(), help="a new file, or a folder"
        )
        parser.add_argument(
            "--identities",
            action="store_true",
            help="keep names, Prolific IDs, exclusion reasons and completion codes, for a move",
        )
        parser.add_argument(
            "--then-delete",
            action="store_true",
            help="the project, once an archive with identities is written; stop the site first",
        )

    def handle(self, *args: Any, project: str, target: Path, **options: Any) -> None:
        prepare_site()
        chosen = _project(project)
        identities = options["identities"] or options["then_delete"]
        target = new_file(target, archive_name(chosen, identities))
        if options["then_delete"]:
            archived = dict(count_project(chosen))
            lost = {
                "waiting uploads": archived.pop("waiting uploads"),
                "memberships": chosen.memberships.count(),
                "invitations": chosen.invitations.count(),
            }
            _move_out(chosen, target)
            self.stderr.write(
                f"{chosen.name} is now only in its archive, with {in_words(archived)}. "
                f"Deleted, and not in the archive: {in_words(lost)}.",
                style_func=str,
            )
        else:
            save_whole(export_project(Progress(), chosen, identities), target)
        if identities:
            self.stderr.write("The archive identifies participants: keep it private.", str)
        self.stdout.write(str(target))


def _move_out(project: Project, target: Path) -> None:
    """Archives and then deletes the project, on a stopped site so that no answer is lost."""
    if is_site_running():
        raise InputError("the site is running: stop it and all of its workers first")
    with starting_lock():
        save_whole(export_project(Progress(), project, identities=True), target)
        with target.open("rb") as file, unpacked(file, ARCHIVE) as archive:
            check_archive(Progress(), archive)
        with transaction.atomic():
            discard(project)


def _project(wanted: str) -> Project:
    projects = list(Project.objects.exclude(memberships=None).order_by("id"))
    named = [project for project in projects if project.name == wanted]
    found = [project for project in projects if str(project.pk) == wanted] or named
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{project.pk} ({project.name!r})" for project in found or projects)
    cause = "several projects are" if found else "no project is"
    raise InputError(f"{cause} named {wanted!r}; the site has {choices or 'none'}")
