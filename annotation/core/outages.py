"""Recognises failures of the machine, such as a full disk, after which trying again may work."""

import errno

from django.db import InterfaceError, OperationalError

DISK_FULL = "The server's disk is full. Free some space on it, then try again."
DATABASE_AWAY = "The database cannot be used just now. Try again shortly."
DATA_FOLDER_GONE = "The server cannot reach its data folder just now. Try again shortly."
FULL_DISK_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# From SQLite's and PostgreSQL's error messages.
FULL_DISK_WORDS = ("disk is full", "No space left")


def outage(error: BaseException) -> str:
    """Returns a message fit for a participant if the error is an outage, and otherwise ""."""
    if isinstance(error, OSError) and error.errno in FULL_DISK_CODES:
        return DISK_FULL
    if isinstance(error, ChildProcessError):
        return str(error)
    if isinstance(error, ConnectionError):
        return "The file store cannot be used just now. Try again shortly."
    if isinstance(error, OperationalError | InterfaceError):
        is_full = any(words in str(error) for words in FULL_DISK_WORDS)
        return DISK_FULL if is_full else DATABASE_AWAY
    return ""
