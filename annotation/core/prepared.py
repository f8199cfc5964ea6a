"""Queries whose SQL is built once. Building it is most of what a small query costs, and each
answer takes a dozen. Lookups are those of `filter`, with plain values other than None.
"""

import threading
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.sql import UpdateQuery

Row = TypeVar("Row", bound=Model)
# A compiler belongs to its thread's connection.
_thread = threading.local()


@dataclass(frozen=True)
class Subset(Generic[Row]):
    """Some of a model's rows. `name` holds all that the query from `build` depends on."""

    model: type[Row]
    name: Hashable
    build: Callable[[], QuerySet[Row]] = field(compare=False)


def rows(source: type[Row] | Subset[Row], columns: Sequence[str], **lookups: Any) -> list[Any]:
    """Like `values_list`, in the order of their primary keys."""
    return _prepared(source, tuple(lookups), columns=tuple(columns)).rows([*lookups.values()])


def find(
    source: type[Row] | Subset[Row], *, without: Collection[str] = (), **lookups: Any
) -> Row | None:
    """The first match. The fields in `without` are read only when they are used."""
    model = source.model if isinstance(source, Subset) else source
    names = [f.attname for f in model._meta.concrete_fields if f.name not in without]
    found = rows(source, names, **lookups)
    return model.from_db(DEFAULT_DB_ALIAS, names, found[0]) if found else None


def get(model: type[Row], **lookups: Any) -> Row:
    if (found := find(model, **lookups)) is None:
        raise model.DoesNotExist  # type: ignore[attr-defined]
    return found


def update(model: type[Model], lookups: Mapping[str, Any], **changes: Any) -> int:
    statement = _prepared(model, tuple(lookups), changes=tuple(changes))
    return statement.update([*lookups.values(), *changes.values()])


class _Slot(Expression):
    """Stands in the compiled parameters for the value that comes at `place`."""

    def __init__(self, place: int, kind: Field) -> None:
        super().__init__(kind)
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Statement:
    def __init__(
        self,
        among: QuerySet[Any],
        lookups: Sequence[str],
        columns: Sequence[str],
        changes: Sequence[str],
    ) -> None:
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
        return [
            found.output_field.get_db_prep_save(values[found.place], self.compiler.connection)
            if isinstance(found, _Slot)
            else found
            for found in self.parameters
        ]


def _field(model: type[Model], lookup: str) -> Field:
    """The last field that the lookup names."""
    query: Any = model._default_manager.all().query
    return query.names_to_path(lookup.split("__"), model._meta)[2][0]


def _prepared(
    source: type[Model] | Subset[Any],
    lookups: tuple[str, ...],
    columns: tuple[str, ...] = (),
    changes: tuple[str, ...] = (),
) -> _Statement:
    key = connections[DEFAULT_DB_ALIAS], source, lookups, columns, changes
    statements = vars(_thread).setdefault("statements", {})
    if key not in statements:
        among = source.build() if isinstance(source, Subset) else source._default_manager.all()
        statements[key] = _Statement(among, lookups, columns, changes)
    return statements[key]
