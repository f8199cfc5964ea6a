"""Errors that name the file at fault, and questions that the user must answer about files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.errors import InputError


@dataclass(frozen=True)
class Question:
    """Why files can be read in more than one way, and the import `options` that would decide.

    `choices` are the option's possible values, if they depend on the files.
    """

    cause: str
    options: tuple[str, ...]
    choices: tuple[str, ...] = ()


class OpenQuestion(InputError):
    """An input error that the user can resolve by setting one of the named import options."""

    def __init__(
        self, cause: str, advice: str, *options: str, choices: tuple[str, ...] = ()
    ) -> None:
        super().__init__(f"{cause}: {advice}")
        self.question = Question(cause, options, choices)


@dataclass(frozen=True)
class Problem:
    """Why one file cannot be used. If it `concerns_all`, leaving the file out does not help."""

    file: str
    cause: str
    question: Question | None = None
    concerns_all: bool = False

    @property
    def can_be_skipped(self) -> bool:
        """Whether the import can go on without the file. A question needs an answer instead."""
        return not self.question and not self.concerns_all

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"

    @classmethod
    def at(cls, path: Path, cause: str, root: Path | None = None) -> "Problem":
        """Makes a problem whose file is shown relative to `root`, in one line that is safe to
        store.
        """
        shown = path.relative_to(root) if root and path.is_relative_to(root) else path
        return cls(_one_line(shown.as_posix()), _one_line(cause))

    @classmethod
    def for_all(cls, path: Path, cause: str, root: Path | None = None) -> "Problem":
        """Like `at`, for a problem that leaving files out would not solve."""
        return replace(cls.at(path, cause, root), concerns_all=True)


def _one_line(text: str) -> str:
    readable = text.encode(errors="replace").decode()
    return re.sub(r"[\x00-\x1f]", "\N{REPLACEMENT CHARACTER}", readable)


class BadFile(InputError):
    """An input error that carries a Problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


@contextmanager
def file_errors(path: Path, root: Path | None = None) -> Iterator[None]:
    """Turns an InputError, or a failure to read, into a BadFile that names `path`."""
    try:
        yield
    except InputError as error:
        question = error.question if isinstance(error, OpenQuestion) else None
        raise BadFile(replace(Problem.at(path, str(error), root), question=question)) from error
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror})"
        raise BadFile(Problem.at(path, cause, root)) from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Reports any exception from a library's reader as a damaged file of this `kind`."""
    try:
        yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception:
        raise InputError(f"the {kind} file is truncated or damaged") from None
