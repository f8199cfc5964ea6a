"""Methods that other packages add through the entry point group `saliency_web.methods`."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from pipeline.methods.method import Method
from pipeline.methods.model import Model

GROUP = "saliency_web.methods"


def load_plugins(taken: Collection[str]) -> tuple[dict[str, Method], dict[str, str]]:
    """Returns the plug-in methods by name, and the error of each that could not be loaded."""
    methods: dict[str, Method] = {}
    problems = {}
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            method = _load(point)
            if method.name in taken or method.name in methods:
                raise ValueError(f"there is already a method called {method.name}")
            methods[method.name] = method
        # A script that reads its arguments when it is imported exits.
        except (Exception, SystemExit) as error:
            problems[point.name] = f"{type(error).__name__}: {error}"
    while lacking := [m for m in methods.values() if set(m.upstream) - {*taken, *methods}]:
        for method in lacking:
            absent = ", ".join(sorted(set(method.upstream) - {*taken, *methods}))
            problems[method.name] = f"It builds on {absent}, which this site does not have."
            del methods[method.name]
    return methods, problems


def _load(point: EntryPoint) -> Method:
    method = point.load()
    if not isinstance(method, Method):
        raise TypeError(f"{point.value} is not a Method")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", method.name):
        raise ValueError("a method's name has up to 60 small letters, digits, - and _")
    spec = find_spec(method.module)
    if not (spec and spec.origin and point.dist):
        raise ModuleNotFoundError(f"there is no module {method.module}")
    if method.default_model:  # Otherwise every page that lists a run of it would fail.
        Model.load(method.default_model)
    # Maps are keyed by these, so a release or an edit never leaves old maps in the scores.
    source = hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest()[:12]
    return replace(method, package=f"{point.dist.name} {point.dist.version} ({source})")
