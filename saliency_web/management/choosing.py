"""Finds the project, study or run that a command's options name."""

from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any, TypeVar

from django.contrib.auth.models import User

from annotation.core.access import projects_of
from annotation.models import Project
from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from saliency_web.accounts.credentials import ADMINISTRATOR
from saliency_web.server.startup import prepare_site

Named = TypeVar("Named")


def add_project_options(parser: ArgumentParser) -> None:
    parser.add_argument("--project", help="its name (default: the only one)")
    parser.add_argument("--user", default=ADMINISTRATOR, help="whose project it is")


def chosen_project(options: dict[str, Any], *, edit: bool = False) -> Project:
    """Prepares the site, and returns the project that --project and --user name."""
    prepare_site()
    user = User.objects.filter(username=options["user"]).first()
    return choose(projects_of(user, edit=edit) if user else [], options["project"], "project")


def choose(candidates: Iterable[Named], name: str | None, kind: str, option: str = "") -> Named:
    """Returns the candidate called `name`, or the only candidate if `name` is None.

    Otherwise it raises an InputError that lists the names to choose from.
    """
    named = [(getattr(found, "label", str(found)), found) for found in candidates]
    matches = [found for label, found in named if name in (None, label)]
    if len(matches) == 1:
        return matches[0]
    if not named:
        raise InputError(f"there is no {kind}")
    if name is not None and matches:
        raise InputError(f"{name!r} is the name of more than one {kind}: rename one")
    names = some_of([repr(label) for label, _ in named], 20)
    wanted = f"choose the {kind}" if name is None else f"no {kind} is called {name!r}; choose one"
    raise InputError(f"{wanted} with --{option or kind}: {names}")
