"""A project as one archive, as it was at one moment."""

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
from saliency_web.storage.databases import Row, batches, one_moment, rows_of
from saliency_web.storage.locks import files_in_use
from saliency_web.storage.zip_files import ARCHIVE, Entry, pack, stored_entry


def archive_name(project: Project, identities: bool) -> str:
    name = slugify(project.name, allow_unicode=True)[:50] or "project"
    ending = "-with-identities" if identities else ""
    return f"{name}-{timezone.now():%Y-%m-%d}{ending}.zip"


def export_project(
    progress: Progress, project: Project, identities: bool = False
) -> Iterator[bytes]:
    """With `identities` it keeps participants' labels, Prolific IDs and the like, for a move."""
    # Until its summaries exist, only its job knows what they are to be, and jobs stay behind.
    if study := RatingStudy.objects.filter(project=project, job__state__in=Job.ACTIVE).first():
        raise InputError(f"The summaries of {study.name} are being made: export after that.")
    return pack(_entries(progress, project, identities))


def _entries(progress: Progress, project: Project, identities: bool) -> Iterator[Entry]:
    with files_in_use():
        with one_moment() as alias:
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
        recipes = {run.pk: _recipe_to_keep(run) for run in queryset}
        rows = (row | {"kept_recipe": recipes[row["id"]]} for row in rows)
    yield from as_lines(rows)


def as_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    for batch in batches(rows):
        yield "".join(json.dumps(row, default=_as_text) + "\n" for row in batch).encode()


def _recipe_to_keep(run: Run) -> str:
    """For a run on a checkpoint or plug-in, which the next site may lack."""
    recipes = configurations_of(run, ()) if run.is_overlap_unknown and not run.training else []
    return recipes[0][0].key if recipes else run.kept_recipe


def _as_text(value: datetime | UUID | bytes | memoryview) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else base64.b64encode(value).decode()
