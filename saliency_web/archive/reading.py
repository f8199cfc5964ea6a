"""Checks an archive, and loads its rows into a temporary database with today's schema.

That database gets the tables of the migrations that the archive names, is filled, and is migrated
like any site's. So archives from older releases need no code of their own.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction

from annotation.core import blobs
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.runs.configuration import expected_maps
from evaluation.runs.epochs import NETWORK_SETTINGS, curve_charts
from evaluation.snapshots.actions import sections_of
from pipeline.errors import InputError
from pipeline.overlap.fingerprint import among
from pipeline.reporting import Chart, ReportItem, Table
from saliency_web.archive import contents
from saliency_web.storage import databases
from saliency_web.storage.databases import Row
from saliency_web.storage.zip_files import ARCHIVE, FILES, MANIFEST, Packed

MAX_ROW_BYTES = 2**26
MAX_FILE_BYTES = 2**30
# The keys by which a Vega-Lite chart loads or links to something.
OUTWARD_KEY = re.compile(r'"(url|href|embedOptions)": ')
# What rows of the wrong shape raise, in our code or in the database.
MALFORMED = (
    ArithmeticError,
    AttributeError,
    DataError,
    IntegrityError,
    LookupError,
    RecursionError,
    TypeError,
    ValidationError,
    ValueError,
)


@contextmanager
def file_errors(part: str) -> Iterator[None]:
    """Turns the exceptions that malformed rows cause into an InputError that names `part`."""
    try:
        yield
    except InputError:
        raise
    except MALFORMED as error:
        if isinstance(error, ValidationError):
            cause = error.messages[0].partition("\n")[0][:200].rstrip(".")
        elif isinstance(error, IntegrityError):
            cause = "a row is there twice, is incomplete, or refers to one that is missing"
        else:
            cause = "a value is missing or of the wrong kind"
        raise ARCHIVE.damaged(f"{part} cannot be read ({cause})") from error


def check_archive(progress: Progress, archive: Packed) -> None:
    """Raises InputError if any part of the archive is missing or damaged. It stores nothing."""
    rows = archive.manifest.get("rows")
    if not (isinstance(rows, dict) and isinstance(archive.manifest.get("project"), str)):
        raise ARCHIVE.damaged(f"{MANIFEST} names no project")
    for label in rows:
        archive.open(contents.table_name(label)).close()
    for name in archive.files:
        size = archive.members.getinfo(FILES + name).file_size
        if not blobs.NAME.fullmatch(name) or size > MAX_FILE_BYTES:
            raise ARCHIVE.damaged(f"{name[:100]!r} is no stored file")
    archive.verify(progress)


@contextmanager
def read_archive(progress: Progress, archive: Packed) -> Iterator[Project]:
    """Stores the archive's files, and yields its project in a temporary database."""
    with databases.scratch_file() as file, databases.opened(file) as alias:
        registry = databases.create_tables(alias, archive.manifest["migrations"])
        with file_errors("its tables"), transaction.atomic(alias):
            for label in progress.track(archive.manifest["rows"], "Reading tables"):
                _fill(alias, registry.get_model(label), archive)
        for name in progress.track(archive.files, "Storing files"):
            blobs.store(b"".join(archive.pieces(FILES + name)), name.rpartition(".")[2])
        with file_errors("its tables"):
            databases.migrate(alias, contents.current_migrations())
            projects = list(Project.objects.using(alias)[:2])
        if len(projects) != 1:
            raise ARCHIVE.damaged("it does not hold one project")
        if outside := contents.files_of_project(projects[0].pk, alias) - set(archive.files):
            raise ARCHIVE.damaged(f"it lacks the file {min(outside)[:100]!r}")
        _check_project(projects[0])
        yield projects[0]


def _check_project(project: Project) -> None:
    with file_errors("a run"):
        for run in project.runs.all():
            expected_maps(run, ())
            curve_charts(run.training_status)
            if not run.training_settings.keys() <= set(NETWORK_SETTINGS):
                raise ARCHIVE.damaged("a run has unknown settings")
            for model in run.trained_models.all():
                among([], model.fingerprints)  # raises if they are malformed
    with file_errors("a snapshot"):
        for snapshot in project.snapshots.defer("scene_scores").iterator(1):
            if not all(_is_self_contained(e) for _, found in sections_of(snapshot) for e in found):
                raise ARCHIVE.damaged("a snapshot refers to something outside it")


def _is_self_contained(item: ReportItem) -> bool:
    """Whether a report item is safe to show: it has no links, and loads nothing from outside.

    Its key must be a plain word too, since it goes into URLs and LaTeX unescaped.
    """
    has_links = isinstance(item, Table) and any(row.link for row in item.rows)
    loads = isinstance(item, Chart) and OUTWARD_KEY.search(json.dumps(item.spec))
    return bool(re.fullmatch(r"[\w-]+", item.key)) and not (has_links or loads)


def _fill(alias: str, model: Any, archive: Packed) -> None:
    table, count = contents.table_name(model._meta.label), 0
    fields = {field.attname: field for field in model._meta.local_concrete_fields}
    with archive.open(table) as lines:
        for count, line in enumerate(iter(partial(lines.readline, MAX_ROW_BYTES), b""), 1):
            with file_errors(f"row {count} of {table}"):
                databases.insert(alias, model, [_parsed(json.loads(line), fields)])
    if count != (expected := archive.manifest["rows"][model._meta.label]):
        raise ARCHIVE.damaged(f"{table} has {count} rows, not {expected}")


def _parsed(values: Row, fields: dict[str, Any]) -> Row:
    row = {}
    for name, value in values.items():
        if (field := fields.get(name)) is None:
            raise ValidationError(f"there is no column {name!r}")
        row[name] = None if value is None else field.to_python(value)
        if field.choices and value not in (None, "") and row[name] not in dict(field.flatchoices):
            raise ValidationError(f"{name} cannot be {value!r}")
    return row
