"""Methods, SAM and scene classifiers run in a child process of the worker, with a time limit."""

from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from annotation.jobs.progress import Progress
from pipeline import isolation

Result = TypeVar("Result")


def apart(
    progress: Progress,
    function: Callable[..., Result],
    *arguments: object,
    limits: float = 1,
    pool: str = "",
) -> Result:
    """Returns `function(*arguments)`, computed in a child process: see `isolation.call`.

    It may take `limits` times as long as a method may take on one scene.
    """
    seconds = limits * settings.METHOD_SECONDS
    return isolation.call(function, *arguments, seconds=seconds, wait=progress.wait, pool=pool)
