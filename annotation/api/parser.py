import math
import re
from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

LARGEST_INTEGER = 2**63 - 1
DEEPEST = 32
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class StorableJsonParser(JSONParser):
    """Refuses what JSON can say but a database cannot hold."""

    def parse(self, stream: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            body = super().parse(stream, *args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        require_storable(body)
        return body


def require_storable(body: object) -> None:
    level = [body]
    for _ in range(DEEPEST):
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
