"""Queries whose SQL is built once, for the code that saves a participant's answer.

Building SQL is most of what a small query costs, and saving an answer takes a dozen queries. This
module relies on private parts of Django, so only the `answers.py` modules may import it. All other
code uses the ORM. Lookups are those of `filter`, with plain values other than None.
"""

import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.sql import UpdateQuery

Row = TypeVar("Row", bound=Model)
# For each thread. A study that is being answered adds one or two to the dozen that all share.
CACHED_STATEMENTS = 128


@dataclass(frozen=True)
class Subset(Generic[Row]):
    """A queryset to prepare. `name` is its cache key, and must cover all that `build` uses."""

    model: type[Row]
    name: Hashable
    build: Callable[[], QuerySet[Row]] = field(compare=False)


def rows(source: type[Row] | Subset[Row], columns: Sequence[str], **lookups: Any) -> list[Any]:
    """Returns the matching rows as `values_list` would, ordered by primary key."""
    return _statement(source, lookups, columns=columns).rows([*lookups.values()])


def find(
    source: type[Row] | Subset[Row],
    *,
    only: Collection[str] = (),
    without: Collection[str] = (),
    **lookups: Any,
) -> Row | None:
    """Returns the first match, or None. Fields are deferred as by the ORM's `only` and `defer`."""
    model = source.model if isinstance(source, Subset) else source
    names = _columns(model, tuple(only), tuple(without))
    found = rows(source, names, **lookups)
    return model.from_db(DEFAULT_DB_ALIAS, names, found[0]) if found else None


@cache
def _columns(model: type[Model], only: tuple[str, ...], without: tuple[str, ...]) -> list[str]:
    fields = (f for f in model._meta.concrete_fields if f.primary_key or not only or f.name in only)
    return [f.attname for f in fields if f.name not in without]


def get(model: type[Row], **lookups: Any) -> Row:
    if (found := find(model, **lookups)) is None:
        raise model.DoesNotExist  # type: ignore[attr-defined]
    return found


def update(model: type[Model], lookups: Mapping[str, Any], **changes: Any) -> int:
    """Updates the matching rows, and returns how many there were."""
    statement = _statement(model, lookups, changes=changes)
    return statement.update([*lookups.values(), *changes.values()])


def insert(row: Model) -> None:
    """Saves a new row of a model that has one table, and sets its primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(type(row))
    values = [f.get_db_prep_save(f.pre_save(row, True), connection) for f in fields]
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        ((row.pk,),) = cursor.fetchall()


@cache
def _insertion(model: type[Model]) -> tuple[str, list[Field]]:
    fields = [f for f in model._meta.concrete_fields if not f.primary_key]
    columns = ", ".join(f'"{f.column}"' for f in fields)
    slots = ", ".join("%s" for _ in fields)
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({slots}) RETURNING id", fields


class _Slot(Expression):
    """A placeholder in the compiled SQL's parameters for the value at index `place`."""

    def __init__(self, place: int, kind: Field) -> None:
        super().__init__(kind)
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(
        self,
        connection: object,
        source: type[Model] | Subset[Any],
        lookups: Sequence[str],
        columns: Sequence[str],
        changes: Sequence[str],
    ) -> None:
        """`connection` is only part of the cache's key: a compiler keeps the one it began with."""
        among = source.build() if isinstance(source, Subset) else source._default_manager.all()
        model = among.model
        slots = {name: _Slot(place, _field(model, name)) for place, name in enumerate(lookups)}
        matches = among.filter(**slots).order_by("pk")
        query: Any = matches.values_list(*columns).query
        if changes:
            query = matches.order_by().query.chain(UpdateQuery)
            numbered = enumerate(changes, len(lookups))
            query.add_update_values({name: _Slot(n, _field(model, name)) for n, name in numbered})
        self.compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        self.slots = [pair for pair in enumerate(self.parameters) if isinstance(pair[1], _Slot)]
        selected = [] if changes else [column[0] for column in self.compiler.select]
        self.converters = self.compiler.get_converters(selected)

    def rows(self, values: list[Any]) -> list[Any]:
        with self.compiler.connection.cursor() as cursor:
            cursor.execute(self.sql, self._filled(values))
            return list(self.compiler.apply_converters(cursor.fetchall(), self.converters))

    def update(self, values: list[Any]) -> int:
        with self.compiler.connection.cursor() as cursor:
            cursor.execute(self.sql, self._filled(values))
            return cursor.rowcount

    def _filled(self, values: list[Any]) -> list[Any]:
        filled, connection = list(self.parameters), self.compiler.connection
        for index, slot in self.slots:
            filled[index] = slot.output_field.get_db_prep_save(values[slot.place], connection)
        return filled


def _field(model: type[Model], lookup: str) -> Field:
    """The last field that the lookup names."""
    query: Any = model._default_manager.all().query
    return query.names_to_path(lookup.split("__"), model._meta)[2][0]


class _Cache(threading.local):
    """The statements used most recently. Each thread has its own, as it has its own connection."""

    def __init__(self) -> None:
        self.statement = lru_cache(CACHED_STATEMENTS)(_Statement)


_cache = _Cache()


def _statement(
    source: Any,
    lookups: Collection[str],
    columns: Collection[str] = (),
    changes: Collection[str] = (),
) -> _Statement:
    connection = connections[DEFAULT_DB_ALIAS]
    return _cache.statement(connection, source, tuple(lookups), tuple(columns), tuple(changes))
