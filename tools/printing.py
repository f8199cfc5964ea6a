"""What the commands print: Markdown tables, and a failure as one line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.errors import InputError
from pipeline.stats.resampling import Estimate


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def with_interval(found: Estimate, digits: int = 3) -> str:
    """Formats an estimate with its interval, if it has one: a single room's scenes have none."""
    interval = "" if found.low is None else f" ({found.low:.{digits}f} to {found.high:.{digits}f})"
    return f"{found.value:.{digits}f}{interval}"


@contextmanager
def failing_in_one_line() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(str(error))
