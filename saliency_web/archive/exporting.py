"""Writes a project's archive, from a consistent snapshot of the database."""

import base64
import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.text import slugify

from annotation.jobs.progress import Progress
from annotation.models import Job, Project, RatingStudy
from evaluation.models import Run
from evaluation.runs.configuration import configurations_of
from pipeline.errors import InputError
from saliency_web.archive import contents
from saliency_web.archive.identities import without_identities
from saliency_web.storage.databases import Row, batches, consistent_view, rows_of
from saliency_web.storage.locks import files_in_use
from saliency_web.storage.zip_files import ARCHIVE, Entry, pack, stored_entry


def archive_name(project: Project, identities: bool) -> str:
    """Returns the archive's file name, which says whether it holds identities."""
    name = slugify(project.name, allow_unicode=True)[:50] or "project"
    ending = "-with-identities" if identities else ""
    return f"{name}-{timezone.now():%Y-%m-%d}{ending}.zip"


def export_project(
    progress: Progress, project: Project, identities: bool = False
) -> Iterator[bytes]:
    """Returns the archive as a stream of bytes.

    With `identities`, it keeps participants' labels, Prolific IDs and the like, for moving a
    project to another site.
    """
    # Until the summaries exist, only their job knows which to make, and jobs are not archived.
    if study := RatingStudy.objects.filter(project=project, job__state__in=Job.ACTIVE).first():
        raise InputError(f"The summaries of {study.name} are being made: export after that.")
    return pack(_entries(progress, project, identities))


def _entries(progress: Progress, project: Project, identities: bool) -> Iterator[Entry]:
    with files_in_use():
        with consistent_view() as alias:
            models = contents.carried_models()
            tables = {model: contents.belonging_to(project.pk, model, alias) for model in models}
            yield ARCHIVE.manifest(
                contents.current_migrations(),
                project=project.name,
                identities=identities,
                rows={model._meta.label: rows.count() for model, rows in tables.items()},
            )
            for model in progress.track(tables, "Writing tables"):
                # If the download is given up, its cursor must end before its connection.
                with closing(_lines(model, tables[model], identities)) as lines:
                    yield contents.table_name(model._meta.label), lines
            files = sorted(contents.files_of_project(project.pk, alias))
        for name in progress.track(files, "Writing files"):
            if (entry := stored_entry(name)) is None:
                raise InputError(f"The stored file {name} is missing or damaged: restore a backup.")
            yield entry


def _lines(model: Any, queryset: Any, identities: bool) -> Generator[bytes]:
    rows = rows_of(queryset, contents.carried_fields(model))
    if not identities:
        rows = without_identities(queryset, rows)
    if model is Run:
        keys = {run.pk: _key_to_keep(run) for run in queryset}
        rows = (row | {"kept_recipe": keys[row["id"]]} for row in rows)
    yield from as_lines(rows)


def as_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    """Encodes rows as JSON Lines, a batch at a time."""
    for batch in batches(rows):
        yield "".join(json.dumps(row, default=_as_text) + "\n" for row in batch).encode()


def _key_to_keep(run: Run) -> str:
    """Returns the key that finds the run's maps on a site without its checkpoint or plug-in."""
    configurations = configurations_of(run) if run.is_from_elsewhere and not run.training else []
    return configurations[0].key if configurations else run.kept_recipe


def _as_text(value: datetime | UUID | bytes | memoryview) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else base64.b64encode(value).decode()
