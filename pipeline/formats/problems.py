"""Ties the cause of a failure to the file that it lies in."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import InputError


@dataclass(frozen=True)
class Problem:
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"

    @classmethod
    def at(cls, path: Path, cause: str, root: Path | None = None) -> "Problem":
        """Names the file relative to `root`, or as given, in one line that can always be stored."""
        shown = path.relative_to(root) if root else path
        text = os.fsencode(shown.as_posix()).decode(errors="replace")
        return cls(re.sub(r"[\x00-\x1f]", "\N{REPLACEMENT CHARACTER}", text), cause)


class BadFile(InputError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


@contextmanager
def blaming(path: Path, root: Path | None = None) -> Iterator[None]:
    """Turns an InputError, or a failure to read, into a BadFile that names `path`."""
    try:
        yield
    except InputError as error:
        raise BadFile(Problem.at(path, str(error), root)) from error
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror})"
        raise BadFile(Problem.at(path, cause, root)) from error
