"""Opens and migrates temporary databases, and copies rows from one database to another."""

import itertools
import tempfile
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DataError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from annotation.core.scratch import own_folder
from pipeline.errors import InputError

# Each as app.name.
Migrations = Collection[str]
Row = dict[str, Any]
BATCH_ROWS = 100


def known_migrations() -> set[str]:
    """Returns the migrations that this release has, each as "app.name"."""
    return set(map(".".join, MigrationLoader(None).graph.nodes))


def applied_migrations(alias: str = DEFAULT_DB_ALIAS) -> set[str]:
    """Returns the migrations that a database has applied, each as "app.name"."""
    return set(map(".".join, MigrationRecorder(connections[alias]).applied_migrations()))


def models_at(migrations: Migrations) -> Any:
    """Returns the registry of historical models as they were after these migrations."""
    loader = MigrationLoader(None)
    nodes = [node for node in loader.graph.nodes if ".".join(node) in migrations]
    return loader.project_state(nodes).apps


def create_tables(alias: str, migrations: Migrations) -> Any:
    """Gives an empty database the tables that `migrate` would, in a fraction of its time.

    Returns the historical models. Rows that a migration would add are not added.
    """
    registry = models_at(migrations)
    with connections[alias].schema_editor() as editor:
        for model in registry.get_models():
            if model._meta.can_migrate(alias):
                editor.create_model(model)
    migrate(alias, migrations, fake=True)
    return registry


def migrate(alias: str, migrations: Migrations, fake: bool = False) -> Any:
    """Applies these migrations and their dependencies, and returns the historical models.

    With `fake`, it only records them as applied.
    """
    executor = MigrationExecutor(connections[alias])
    graph, done = executor.loader.graph, executor.loader.applied_migrations
    wanted = {
        step
        for node in graph.nodes
        if ".".join(node) in migrations
        for step in graph.forwards_plan(node)
    }
    plan = [
        (step, False)
        for step, _ in executor.migration_plan(graph.leaf_nodes(), clean_start=True)
        if (node := (step.app_label, step.name)) in wanted and node not in done
    ]
    # A data migration that names no database must not reach the site's own.
    own, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], connections[alias]
    try:
        return executor.migrate(None, plan, fake=fake).apps
    finally:
        connections[DEFAULT_DB_ALIAS] = own


@contextmanager
def scratch_file() -> Iterator[Path]:
    """Yields a path for a temporary SQLite database, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(dir=own_folder()) as folder:
        yield Path(folder) / "site.sqlite3"


def opened(file: Path) -> AbstractContextManager[str]:
    """Opens a SQLite file as a Django database for this thread, and yields its alias."""
    own = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(file),
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    return _registered(DatabaseWrapper(connection.settings_dict | own, uuid.uuid4().hex))


@contextmanager
def _registered(database: BaseDatabaseWrapper) -> Iterator[str]:
    connections[database.alias] = database
    try:
        yield database.alias
    finally:
        database.close()
        del connections[database.alias]


@contextmanager
def consistent_view() -> Iterator[str]:
    """Yields an alias for a consistent view of the site's database. It blocks no writer."""
    if connection.in_atomic_block:
        yield DEFAULT_DB_ALIAS
        return
    # Not atomic() or SQLite's BEGIN, which here wait for the write lock and then hold it.
    is_sqlite = connection.vendor == "sqlite"
    begin = "SAVEPOINT moment" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with _registered(connection.copy(uuid.uuid4().hex)) as alias:
        with connections[alias].cursor() as cursor:
            cursor.execute(begin)
        yield alias


def rows_of(queryset: Any, fields: Sequence[Any]) -> Iterator[Row]:
    """Streams these fields of the queryset as dicts, ordered by primary key."""
    ordered = queryset.order_by(queryset.model._meta.pk.attname)
    return ordered.values(*(field.attname for field in fields)).iterator(BATCH_ROWS)


def batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, BATCH_ROWS)):
        yield batch


def insert(alias: str, model: Any, rows: Iterable[Row]) -> list[Any]:
    """Inserts rows into the model's own table, and returns their primary keys.

    A missing field gets its default. This is raw SQL because bulk_create overwrites creation times
    and refuses models with multi-table inheritance.
    """
    database, meta, keys = connections[alias], model._meta, []
    quote = database.ops.quote_name
    with database.cursor() as cursor:
        for row in rows:
            values = {
                quote(field.column): field.get_db_prep_save(
                    row[field.attname] if field.attname in row else field.get_default(), database
                )
                for field in meta.local_concrete_fields
                if field.attname in row or field is not meta.auto_field
            }
            cursor.execute(
                f"INSERT INTO {quote(meta.db_table)} ({', '.join(values)}) "
                f"VALUES ({', '.join(['%s'] * len(values))}) RETURNING {quote(meta.pk.column)}",
                list(values.values()),
            )
            keys.append(cursor.fetchone()[0])
    return keys


def copy_database(source: str, target: str) -> None:
    """Copies all rows with their ids into an empty database. Either may be SQLite or PostgreSQL."""
    models = migrate(target, applied_migrations(source)).get_models(include_auto_created=True)
    with transaction.atomic(target), connections[target].cursor() as cursor:
        if connections[target].vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # migrations have made some immediate
        for model in models:
            model._base_manager.using(target).all()._raw_delete(target)  # what migrations put in
        for model in models:
            rows = rows_of(model._base_manager.using(source), model._meta.local_concrete_fields)
            for batch in batches(rows):
                try:
                    insert(target, model, batch)
                except DataError as error:  # SQLite enforces no lengths, and takes NUL in text
                    cause = str(error).partition("\n")[0]
                    raise InputError(
                        f"a row of {model._meta.label} does not fit: {cause}"
                    ) from None
        for statement in connections[target].ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
