"""Revisions tell in one small query whether any of a large set of rows has changed.

The database itself keeps them. On each table in `TRACKED`, triggers give a Revision a new random
token in the transaction that inserts, updates or deletes a row. So no code can forget to, and a
token never comes back, not even after a rollback or a restore.

Read a revision before the rows that it stands for. What is kept under it may then be newer than
the revision, but never older.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from functools import lru_cache, wraps
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Max, Min, Model, Q

from annotation.core.keys import key_of
from annotation.models import (
    Answer,
    Blur,
    GoldScene,
    GroundTruth,
    Participant,
    Project,
    Refusal,
    Revision,
    Scene,
    Stimulus,
    Study,
    StudyScene,
)

Value = TypeVar("Value")
# The rows of a table share a revision if they agree in this foreign key. Other apps add theirs.
TRACKED: dict[type[Model], str] = {
    Scene: "project",
    **dict.fromkeys([Blur, GroundTruth], "scene"),
    **dict.fromkeys([GoldScene, Participant, Stimulus, StudyScene], "study"),
    **dict.fromkeys([Refusal, *Answer.__subclasses__()], "participant"),
}
# Where that key is the scene, this many consecutive ids share one, so that there are few to read.
SCENES_PER_PAGE = 32
TRIGGER_PREFIX = "revise_"


class Memory:
    """Keeps values in this process: the latest one in each of the `size` slots used last.

    Threads and requests share a value, so nothing may change it.
    """

    def __init__(self, size: int) -> None:
        self.slot: Any = lru_cache(size)(lambda *name: {})

    def get(self, slot: Hashable, key: object, make: Callable[[], Value]) -> Value:
        """Returns the slot's value if it was kept under an equal key, or else keeps `make()`."""
        held = self.slot(slot)
        found = held.get("latest")
        if found is None or found[0] != key:
            found = held["latest"] = key, make()
        return found[1]


def until_scenes_change(read: Callable[..., Value]) -> Callable[..., Value]:
    """Decorates `read(project, ...)`, which reads only the project's scenes, to keep its result."""
    memory = Memory(16)

    @wraps(read)
    def remembered(project: Project, *arguments: Hashable) -> Value:
        revision = scenes_revision(project)
        return memory.get((project.pk, *arguments), revision, lambda: read(project, *arguments))

    return remembered


def scenes_revision(project: Project) -> object:
    """Returns a value that changes with any of the project's scenes."""
    return project.created, _tokens(_rows_of([Scene], number=project.pk))


def page_revisions(project_id: int, models: Collection[type[Model]]) -> dict[int, list[int]]:
    """Returns the revision of these tables' rows on each page of the project's scenes.

    A page is left out if none of its rows was ever written.
    """
    pages: dict[int, list[int]] = {}
    for page, token in _tokens(_on_pages(project_id, models)):
        pages.setdefault(page, []).append(token)
    return pages


def study_revision(study: Any) -> object:
    """Returns a value that changes with a study's settings, scenes, people, answers and masks."""

    def tracked_by(field: str) -> list[type[Model]]:
        return [model for model, own in TRACKED.items() if own == field]

    rows = _rows_of([Scene], number=study.project_id)
    rows |= _rows_of(tracked_by("study"), number=study.pk)
    rows |= _rows_of(tracked_by("participant"), number__in=study.participants.values("id"))
    if study.kind == Study.Kind.MARKING:
        rows |= _on_pages(study.project_id, [Blur, GroundTruth])
    # As the caller has them: it read the study before this revision.
    settings = [getattr(study, field.attname) for field in study._meta.concrete_fields]
    return settings, _tokens(rows)


def _rows_of(models: Collection[type[Model]], **numbers: Any) -> Q:
    return Q(table__in=[model._meta.db_table for model in models], **numbers)


def _on_pages(project_id: int, models: Collection[type[Model]]) -> Q:
    ids = Scene.all_objects.filter(project=project_id).aggregate(Min("id"), Max("id"))
    return _rows_of(models, number__range=[(pk or 0) // SCENES_PER_PAGE for pk in ids.values()])


def _tokens(rows: Q) -> list[tuple[int, int]]:
    return sorted(Revision.objects.filter(rows).values_list("number", "token"))


def install_triggers(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    """Creates the triggers that the database lacks, and drops those of other releases.

    They are in no migration, because SQLite drops a table's triggers whenever a migration rebuilds
    the table. So this runs after every `migrate`, and before anything uses a restored database.
    """
    database = connections[using]
    if Revision._meta.db_table in database.introspection.table_names():
        _set_triggers(using, dict(_triggers(database.vendor)))


def drop_triggers_before_reversal(using: str, plan: list[Any], **_: Any) -> None:
    """Drops the triggers if migrations are about to be undone, which may remove their table."""
    if any(is_backwards for _, is_backwards in plan):
        _set_triggers(using, {})


def _set_triggers(using: str, wanted: dict[str, list[str]]) -> None:
    if _trigger_names(using) == wanted.keys():
        return
    is_sqlite = connections[using].vendor == "sqlite"
    with transaction.atomic(using), connections[using].cursor() as cursor:
        present = _trigger_names(using)  # again, under the write lock
        for name in present - wanted.keys():
            cursor.execute(f"DROP TRIGGER {name}" if is_sqlite else f"DROP FUNCTION {name} CASCADE")
        for name in wanted.keys() - present:
            for statement in wanted[name]:
                cursor.execute(statement)


def _trigger_names(using: str) -> set[str]:
    with connections[using].cursor() as cursor:
        cursor.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
            if connections[using].vendor == "sqlite"
            else "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)"
        )
        return {name for (name,) in cursor.fetchall() if name.startswith(TRIGGER_PREFIX)}


def _triggers(vendor: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each trigger's name, which is a digest of its SQL, and the statements that make it."""
    insert = f'INSERT INTO {Revision._meta.db_table} ("table", number, token)'
    or_update = 'ON CONFLICT ("table", number) DO UPDATE SET token = excluded.token'
    events = [("INSERT", "NEW"), ("UPDATE", "OLD"), ("UPDATE", "NEW"), ("DELETE", "OLD")]
    for model, field in TRACKED.items():
        table = model._meta.db_table
        number = f"{field}_id / {SCENES_PER_PAGE if field == 'scene' else 1}"
        for event, row in events:
            if vendor == "sqlite":
                statements = [
                    f"CREATE TRIGGER {{name}} AFTER {event} ON {table} BEGIN "
                    f"{insert} VALUES ('{table}', {row}.{number}, random()) {or_update}; END"
                ]
            else:  # once a statement, since each update of a row slows the next in a transaction
                statements = [
                    "CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ "
                    f"BEGIN {insert} SELECT '{table}', {number}, random() * 2 ^ 62 FROM changed "
                    f"GROUP BY 2 {or_update}; RETURN NULL; END $$",
                    f"CREATE TRIGGER {{name}} AFTER {event} ON {table} "
                    f"REFERENCING {row} TABLE AS changed EXECUTE FUNCTION {{name}}()",
                ]
            name = TRIGGER_PREFIX + key_of(statements)[:16]
            yield name, [statement.format(name=name) for statement in statements]
