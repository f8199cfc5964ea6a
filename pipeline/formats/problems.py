"""Ties the cause of a failure to the file that it lies in."""

import os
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
        """Names the file relative to `root`, or as given, in text that can always be stored."""
        shown = path.relative_to(root) if root else path
        return cls(os.fsencode(shown.as_posix()).decode(errors="replace"), cause)


class BadFile(InputError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


@contextmanager
def blaming(path: Path, root: Path | None = None) -> Iterator[None]:
    """Turns an InputError into a BadFile that names `path`."""
    try:
        yield
    except InputError as error:
        raise BadFile(Problem.at(path, str(error), root)) from error
