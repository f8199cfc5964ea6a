"""The entry point behind `./run`, `manage.py` and `saliency-web`."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

import django
from django.core.management import execute_from_command_line, load_command_class
from django.db import DatabaseError, OperationalError

from saliency_web.installation import foreign_package
from saliency_web.management.overview import FILE_COMMANDS, MODULES, overview

# The most that macOS grants. Its shells start with 256, and many on Linux with 1,024.
OPEN_FILES = 10_240


def main() -> None:
    """Runs the command in `sys.argv`, `serve` by default, and reports errors in one line."""
    if clash := foreign_package():
        sys.exit(f"Error: {clash}")
    from pipeline import __version__  # imported only after that check
    from pipeline.errors import InputError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "saliency_web.settings")
    # The site and its workers share the cores, where threads that spin as they wait slow all.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # the shortest
    program, *arguments = sys.argv
    if not arguments or arguments[0].startswith(("--port", "--host", "--no-")):
        arguments.insert(0, "serve")
    if arguments in (["help"], ["--help"], ["-h"]):
        return print(overview())
    if arguments in (["version"], ["--version"]):
        return print(__version__)
    named = int(arguments[0] == "help")
    arguments[named] = MODULES.get(arguments[named], arguments[named])
    _clean_up_when_stopped()
    try:
        if arguments[named] in FILE_COMMANDS:
            # These load no app, so they start sooner, and run on Windows too.
            name, *rest = [arguments[1], "--help"] if named else arguments
            _collect_less_often()
            return load_command_class("saliency_web", name).run_from_argv([program, name, *rest])
        _prepare_system()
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


def _collect_less_often() -> None:
    """Spares a command on files most scans of the objects that its libraries make as they load."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # or the last scan would take longer than a small job


def _prepare_system() -> None:
    """Raises the limit on open files, or exits on a system that cannot run the site."""
    try:
        import resource
    except ImportError:
        sys.exit(
            "Error: the site needs Linux or macOS; on Windows, use WSL or Docker. "
            f"These commands run here: {', '.join(FILE_COMMANDS)}"
        )
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # the server then keeps fewer connections
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _clean_up_when_stopped() -> None:
    """Makes `kill` and a closed terminal exit as Ctrl-C does, so temporary files are removed."""
    for stop in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(stop) == signal.SIG_DFL:  # nohup has told it to ignore SIGHUP
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
