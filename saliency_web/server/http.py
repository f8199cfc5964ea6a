"""The HTTP server: waitress, with limits on the size of requests and on idle connections.

waitress writes a whole request to disk before Django sees it. So that an anonymous caller cannot
fill the disk, or the memory that would parse it, only someone with an account may send a large one.
"""

import copy
import heapq
import json
import logging
import resource
import select
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections
from django.http import parse_cookie
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer
from waitress.utilities import Error

from annotation.core.outages import DATA_FOLDER_GONE, outage
from saliency_web.accounts.credentials import user_with_token
from saliency_web.server.health import is_data_folder_gone
from saliency_web.server.wsgi import site_application

logger = logging.getLogger(__name__)
# Four times the largest answer that a participant can give.
MAX_ANONYMOUS_BYTES = 8 * 2**20
MAX_UPLOAD_BYTES = 64 * 2**30
MAX_CONNECTIONS = 4000
# For the threads' databases, pictures and pipes.
RESERVED_FILES = 128
# Connections are accepted in batches that would fill the server in this many passes of its loop.
PASSES_TO_FILL = 32
# A connection that was quiet for less may have a request on its way.
IDLE_SECONDS = 0.1
# The most that select() takes, where Python lacks poll().
SELECT_FILES = 1024


class Unavailable(Error):
    """A 503 response with a JSON body, sent by waitress itself."""

    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"detail": self.body}).encode()
        return "503 Service Unavailable", [("Content-Type", "application/json")], body


class Body(OverflowableBuffer):
    """A request's body. If it cannot be written to disk, it records why instead of hanging up."""

    failure = ""

    def append(self, s: bytes) -> None:
        if self.failure:
            return
        try:
            super().append(s)
        except OSError as error:
            self.failure = outage(error) or DATA_FOLDER_GONE
            logger.error("%s (%s)", self.failure, error)
            with suppress(OSError):  # closing tries the write again
                self.close()


class Parser(HTTPRequestParser):
    """Parses a request, and raises the limit on its size if it comes from an account."""

    body: Body | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is None:
            return
        self.body = self.body_rcv.buf = Body(self.adj.inbuf_overflow)
        if self.chunked or self.content_length >= MAX_ANONYMOUS_BYTES:
            if is_data_folder_gone():  # no account can be looked up, and nothing will be kept
                self.body.failure = DATA_FOLDER_GONE
            if self.body.failure or _has_account(self.headers):
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = MAX_UPLOAD_BYTES

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        # Only at the end, since a browser reads no response while it is still sending.
        if self.completed and self.body is not None and self.body.failure:
            self.error = Unavailable(self.body.failure)
        return consumed


class Channel(HTTPChannel):
    parser_class = Parser


class Server(TcpWSGIServer):
    """A server that closes idle connections when it is full, so that new ones need not wait."""

    channel_class = Channel
    active_channels: Any  # channels by descriptor, which waitress's stubs get wrong

    def handle_accept(self) -> None:
        # Each pass of waitress's loop visits every connection, so accepting one per pass is slow.
        for _ in range(self.adj.connection_limit // PASSES_TO_FILL):
            before = len(self.active_channels)
            super().handle_accept()
            if len(self.active_channels) == before:
                break

    def readable(self) -> bool:
        """Closes connections to stay below the limit at which waitress stops accepting new ones.

        waitress calls this on each pass of its loop.
        """
        if (excess := len(self.active_channels) - self.adj.connection_limit * 7 // 8) > 0:
            self._close_longest_idle(excess)
        return super().readable()

    def _close_longest_idle(self, count: int) -> None:
        """Closes the longest idle connections. A browser opens another when it needs one."""
        quiet_since = time.time() - IDLE_SECONDS
        idle = [
            channel
            for channel in self.active_channels.values()
            if not (channel.requests or channel.writable()) and channel.last_activity < quiet_since
        ]
        for channel in heapq.nsmallest(count, idle, key=lambda each: each.last_activity):
            channel.will_close = True


def _connection_limit() -> int:
    """Returns how many connections the limit on open files allows, at two files each."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not hasattr(select, "poll"):
        files = min(files, SELECT_FILES)
    if files == resource.RLIM_INFINITY:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, max(PASSES_TO_FILL, (files - RESERVED_FILES) // 2))


def _has_account(headers: Mapping[str, str]) -> bool:
    """Returns whether the headers hold a valid API token or a signed-in session."""
    close_old_connections()  # Django does this only for the threads that answer requests
    match headers.get("AUTHORIZATION", "").split():
        case [scheme, token] if scheme.lower() == "bearer":
            return user_with_token(token) is not None
    key = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME, "")
    return key.isalnum() and SESSION_KEY in SessionStore(key)


def site_server(listener: socket.socket) -> Server:
    """Returns the server of the site on this socket, ready to `run`."""
    server: Any = Server(
        site_application(),
        _sock=listener,
        bind_socket=False,
        threads=16,
        connection_limit=_connection_limit(),
        ident="",
        clear_untrusted_proxy_headers=False,  # `proxy.py` decides which to trust
        asyncore_use_poll=True,
        max_request_body_size=MAX_ANONYMOUS_BYTES,
    )
    server.adj.asyncore_loop_timeout = IDLE_SECONDS  # as an argument, it takes only whole seconds
    return server
