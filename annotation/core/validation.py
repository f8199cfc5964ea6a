"""Checks on requests that DRF lacks: unknown fields, and values that a database cannot store."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.http import QueryDict
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer

Errors = dict[Any, Any]
LARGEST_INTEGER = 2**63 - 1
MAX_NESTING = 32
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def require_known(serializer: Any, data: Any) -> None:
    """Refuses unknown fields at any depth, and read-only ones that differ from the instance's."""
    if errors := _ignored(serializer, data):
        raise serializers.ValidationError(errors)


def query_errors(query: QueryDict, fields: Mapping[str, Any]) -> Errors:
    """Returns errors for parameters that are not in `fields`, or are wrongly repeated."""
    return _unknown(query, fields, "parameter") | _repeated(query, fields)


def require_unset(
    serializer: serializers.Serializer, values: Mapping[str, Any], names: Iterable[str], why: str
) -> None:
    """Refuses, with the message `why`, each field in `names` whose value is not its default.

    It is for a serializer's `validate`, where one option rules out others.
    """
    errors = {
        name: [why]
        for name in names
        if values.get(name) not in (None, serializer.fields[name].default)
    }
    if errors:
        raise serializers.ValidationError(errors)


def _ignored(field: Any, data: Any) -> Errors:
    """Returns errors for the parts of `data` that the serializer would silently ignore.

    Data of the wrong type is left for the serializer to refuse.
    """
    if isinstance(field, serializers.Serializer) and isinstance(data, Mapping):
        errors = _unknown(data, field.fields, "field") | _changed(field, data)
        if isinstance(data, QueryDict):
            return errors | _repeated(data, field.fields)
        parts: list[tuple[Any, Any, Any]] = [
            (name, inner, data[name])
            for name, inner in field.fields.items()
            if name in data and not inner.read_only
        ]
    elif _holds_serializers(field) and isinstance(data, Mapping | list):
        members = data.items() if isinstance(data, Mapping) else enumerate(data)
        errors, parts = {}, [(key, field.child, value) for key, value in members]
    else:
        return {}
    nested = {name: _ignored(inner, value) for name, inner, value in parts}
    return errors | {name: found for name, found in nested.items() if found}


def _holds_serializers(field: Any) -> bool:
    child = getattr(field, "child", None)
    return child is not None and (
        isinstance(child, serializers.Serializer) or _holds_serializers(child)
    )


def _unknown(names: Iterable[str], known: Collection[str], noun: str) -> Errors:
    offered = f"The {noun}s are: {', '.join(known)}." if known else "This address takes none."
    return {name: [f"There is no such {noun}. {offered}"] for name in names if name not in known}


def _repeated(query: QueryDict, fields: Mapping[str, Any]) -> Errors:
    return {
        name: ["Give this only once."]
        for name, values in query.lists()
        if name in fields
        and not isinstance(fields[name], serializers.ListField)
        and any(value != values[0] for value in values)
    }


def _changed(serializer: serializers.Serializer, data: Mapping[str, Any]) -> Errors:
    """Returns errors for read-only fields that were sent with another value than the stored one."""
    sent = [name for name, field in serializer.fields.items() if field.read_only and name in data]
    if not sent or serializer.instance is None:
        return {name: ["This field is read-only."] for name in sent}
    stored = json.loads(JSONRenderer().render(serializer.to_representation(serializer.instance)))
    return {
        name: ["This field is read-only, and cannot be changed."]
        for name in sent
        if _identity(data[name]) != _identity(stored.get(name))
    }


def _identity(value: Any) -> Any:
    """Returns the id of a nested object, such as a job, whose other fields may have changed."""
    return value.get("id", value) if isinstance(value, dict) else value


class StorableJsonParser(JSONParser):
    """A JSON parser that refuses values which a database cannot store."""

    def parse(self, stream: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            body = super().parse(stream, *args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        require_storable(body)
        return body


def require_storable(body: object) -> None:
    """Raises ParseError for a huge number, a NUL, a lone surrogate or very deep nesting."""
    level = [body]
    for _ in range(MAX_NESTING):
        inner: list[object] = []
        for value in level:
            if isinstance(value, float):
                if math.isinf(value):
                    raise ParseError("A number is too large.")
            elif isinstance(value, list):
                inner += value
            elif isinstance(value, int):
                if abs(value) > LARGEST_INTEGER:
                    raise ParseError("A number is too large.")
            elif isinstance(value, dict):
                inner += [*value, *value.values()]
            elif isinstance(value, str) and UNSTORABLE.search(value):
                raise ParseError("A text holds a NUL character or half of a surrogate pair.")
        if not (level := inner):
            return
    raise ParseError("The JSON is nested too deeply.")
