"""The entry point behind `./run`, `manage.py` and `saliency-web`."""

import os
import resource
import signal
import sys
from contextlib import suppress

from django.core.management import execute_from_command_line
from django.db import DatabaseError, OperationalError

from saliency_web.management.overview import MODULES, overview
from saliency_web.origins import foreign_package

# The most that macOS grants. Its shells start with 256, and many on Linux with 1,024.
OPEN_FILES = 10_240


def main() -> None:
    if clash := foreign_package():
        sys.exit(f"Error: {clash}")
    from pipeline import __version__  # only now is it known to be ours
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
        execute_from_command_line([program, *arguments])
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}")
    except DatabaseError as error:
        if type(error) not in (DatabaseError, OperationalError):  # a fault of ours
            raise
        cause = str(error).strip().partition("\n")[0]
        sys.exit(f"Error: the database cannot be used: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)


def _raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):  # the server then keeps fewer connections
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _clean_up_when_stopped() -> None:
    """Lets `kill` and a closed terminal unwind a command as Ctrl-C does, removing its drafts."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # nohup has told it to ignore SIGHUP
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
