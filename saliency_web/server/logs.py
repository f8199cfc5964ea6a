"""Keeps secrets out of the log. A link works like a password, and an error's text may quote one."""

import logging
import re

SECRETS = re.compile(
    r"""
      (?<![a-zA-Z0-9]) [a-z0-9]{32} (?![a-zA-Z0-9])     # participants' tokens, sessions' keys
    | (?<![\w-]) (?=[\w-]*[A-Z]) [\w-]{43} (?![\w-])    # sign-in links, invitations, API tokens
    | (?<=://) [^/\s]* (?=@)                            # the password in a service's address
    | (?<=PROLIFIC_PID=) [\w-]+
    """,
    re.ASCII | re.VERBOSE,
)


class WithoutSecrets(logging.Formatter):
    """A log formatter that replaces tokens and passwords with "[hidden]"."""

    def format(self, record: logging.LogRecord) -> str:
        return SECRETS.sub("[hidden]", super().format(record))
