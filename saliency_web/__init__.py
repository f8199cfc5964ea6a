"""Saliency methods and metrics on arrays: `score`, `Evaluator`, `predict` and `summarise`.

docs/python.md describes them. The package is also the Django project, which puts the apps together
and adds what concerns the whole site.

python/      the public Python API, which imports no Django
cli          the entry point of every command
management/  the commands themselves
settings     Django's settings, from the variables that `environment` reads
server/      the web server, its middleware and its worker processes
accounts/    sign-in links, API tokens and invitations
archive/     exports and imports one project as a ZIP file
backup/      backs up and restores the whole site
cleanup/     deletes unused files, and what is left of erased participants
storage/     the database, lock and ZIP helpers that those three share
services/    PostgreSQL, Redis and S3, for a site on several hosts
weights/     the Methods page, and the networks' checkpoints
demo/        the demo project
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Evaluator", "InputError", "Summary", "predict", "score", "summarise", "summarize"]

if TYPE_CHECKING:
    from saliency_web.python import (
        Evaluator,
        InputError,
        Summary,
        predict,
        score,
        summarise,
        summarize,
    )

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """Loads the API at its first use, since the site and the commands import this too."""
        if name not in (*__all__, "__version__"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from saliency_web.installation import foreign_package

        if clash := foreign_package(["pipeline"]):
            raise ImportError(clash)
        globals()[name] = getattr(import_module("saliency_web.python"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
