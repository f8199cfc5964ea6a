"""Erases people on a real data folder, in a process of its own, and prints what a search finds.

The search is made while the database is open, since closing SQLite would empty its log.
"""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from django.test.utils import setup_test_environment

from saliency_web.cli import set_up_django


def contents_of_site():
    """Every file in the data folder and the store, with its path."""
    from django.conf import settings
    from django.core.files.storage import default_storage

    from saliency_web.storage.ownership import stored_names

    for path in settings.DATA_DIR.rglob("*"):
        yield str(path.relative_to(settings.DATA_DIR)).encode()
        # Closing a file would lift the locks that SQLite holds on it in this process.
        if path.is_file():
            yield subprocess.run(["cat", path], capture_output=True, check=True).stdout
    for name in stored_names() if settings.STORE else ():
        with default_storage.open(name) as file:
            yield file.read()


def pictures_of_site():
    """The names of the stored files, and of those in backups."""
    from saliency_web.backup.backups import backup_folder
    from saliency_web.storage.ownership import stored_names

    names = set(stored_names())
    for path in backup_folder().glob("*.zip"):
        with zipfile.ZipFile(path) as backup:
            names.update(name.removeprefix("files/") for name in backup.namelist())
    return names


def erase_named_people(folder):
    from django.core.management import call_command
    from django.db import connection

    from annotation.jobs.progress import Progress
    from annotation.models import GroundTruth, Participant
    from saliency_web.backup import backups
    from tests.support.answers import check
    from tests.support.client import ProjectClient, finish_jobs
    from tests.support.identities import CODE, SECRETS, found_in, with_named_people
    from tests.support.rooms import write_rooms

    if connection.vendor == "sqlite":  # as in most builds of SQLite other than Debian's
        connection.cursor().execute("PRAGMA secure_delete=OFF")
    project = ProjectClient("admin", write_rooms(folder / "rooms"))
    named = with_named_people(project, folder)
    truths = GroundTruth.objects.filter(study__in=(named.imported, named.marking))
    drawn = set(truths.values_list("votes", flat=True))
    project.api.patch(f"marking-studies/{named.imported}", annotators=1, min_votes=1)
    finish_jobs()
    check(project, folder / "zelinda-again", named.coco)
    backups.back_up(
        Progress(), backups.backup_folder() / "before-migration-1.zip", with_files=False
    )
    call_command("backup", stdout=sys.stderr)
    project.api.patch(f"marking-studies/{named.imported}", annotators=2)
    finish_jobs()
    connection.cursor().execute("ANALYZE")  # as autovacuum may do at any time
    wanted = SECRETS - {CODE.lower()}
    before = found_in(*contents_of_site(), wanted=wanted)
    assert drawn <= pictures_of_site()
    for person in Participant.objects.exclude(label__in=("Quirino", "p2")):
        project.api.delete(f"participants/{person.pk}")
    finish_jobs()
    jobs = project.api.get(f"{project.at}/jobs")
    return {
        "missed": sorted(wanted - before),
        "left": sorted(found_in(*contents_of_site(), wanted=wanted)),
        "pictures": sorted(drawn & pictures_of_site()),
        "jobs": [job for job in jobs if job["state"] != "done" or job["problems"]],
    }


def erase_first_annotator():
    from annotation.models import Marking
    from tests.support.client import Api, finish_jobs
    from tests.support.identities import found_in

    person = Marking.objects.first().participant
    before = found_in(*contents_of_site(), wanted={person.token})
    Api("admin").delete(f"participants/{person.pk}")
    finish_jobs()
    return {
        "before": len(before),
        "left": len(found_in(*contents_of_site(), wanted={person.token})),
    }


def main(action):
    os.environ["DJANGO_SETTINGS_MODULE"] = "saliency_web.settings"
    set_up_django()
    setup_test_environment()
    from saliency_web.server.startup import prepare_site

    prepare_site()
    with tempfile.TemporaryDirectory() as folder:
        found = erase_named_people(Path(folder)) if action == "named" else erase_first_annotator()
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
