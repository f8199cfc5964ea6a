"""The entry point behind `./run`, `manage.py` and `saliency-web`."""

import base64
import gc
import hashlib
import os
import resource
import signal
import sys
from contextlib import suppress
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

import django
from django.core.management import execute_from_command_line
from django.db import DatabaseError, OperationalError

from saliency_web.management.overview import MODULES, overview

# The most that macOS grants. Its shells start with 256, and many on Linux with 1,024.
OPEN_FILES = 10_240
ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("annotation", "evaluation", "pipeline")
REMEDY = "install Saliency Web again, in an environment of its own"


def main() -> None:
    """Runs the command in `sys.argv`, `serve` by default, and reports errors in one line."""
    if clash := foreign_package():
        sys.exit(f"Error: {clash}")
    from pipeline import __version__  # imported only after that check
    from pipeline.errors import InputError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "saliency_web.settings")
    # The site and its workers share the cores, where threads that spin as they wait slow all.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    program, *arguments = sys.argv
    if not arguments or arguments[0].startswith(("--port", "--host", "--no-")):
        arguments.insert(0, "serve")
    if arguments in (["help"], ["--help"], ["-h"]):
        return print(overview())
    if arguments in (["version"], ["--version"]):
        return print(__version__)
    named = int(arguments[0] == "help")
    arguments[named] = MODULES.get(arguments[named], arguments[named])
    _raise_open_file_limit()
    _clean_up_when_stopped()
    try:
        set_up_django()
        execute_from_command_line([program, *arguments])
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}")
    except DatabaseError as error:
        if type(error) not in (DatabaseError, OperationalError):  # a bug: show the traceback
            raise
        cause = str(error).strip().partition("\n")[0]
        sys.exit(f"Error: the database cannot be used: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)


def set_up_django() -> None:
    """Loads the apps, and keeps the garbage collector away from the objects that this makes.

    They stay to the end, and scanning them took a third of a short command's time.
    """
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def _raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # the server then keeps fewer connections
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _clean_up_when_stopped() -> None:
    """Makes `kill` and a closed terminal exit as Ctrl-C does, so temporary files are removed."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # nohup has told it to ignore SIGHUP
            signal.signal(stop, lambda number, _: sys.exit(128 + number))


def foreign_package() -> str:
    """Returns an error message if one of our package names imports other code, or else "".

    Other distributions use the same plain names, and pip lets one overwrite another.
    """
    for package in PACKAGES:
        spec = find_spec(package)
        if not (spec and spec.origin):
            return f"the package {package} is missing: {REMEDY}"
        if (origin := Path(spec.origin).resolve()) != ROOT / package / "__init__.py":
            return f"{origin} hides Saliency Web's package {package}: move it, or {REMEDY}"
    first_files = {f"{package}/__init__.py" for package in PACKAGES}
    for installed in distributions(name="saliency-web", path=[str(ROOT)]):
        for file in installed.files or ():
            if str(file) in first_files and file.hash:
                digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
                if base64.urlsafe_b64encode(digest).decode().rstrip("=") != file.hash.value:
                    return f"another distribution has overwritten {file.locate()}: {REMEDY}"
    return ""
