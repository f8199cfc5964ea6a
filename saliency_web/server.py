"""waitress keeps a whole request on the disk before the site sees it. So that a stranger cannot
fill the disk, or the memory that would parse it, only an account may send a large one.
"""

import copy
import socket
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections
from django.http import parse_cookie
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server

from saliency_web.accounts.credentials import user_with_token
from saliency_web.wsgi import site_application

# Four times the largest answer that a participant can give.
MAX_STRANGER_BYTES = 8 * 2**20
MAX_UPLOAD_BYTES = 64 * 2**30


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= MAX_STRANGER_BYTES
        if may_be_large and _has_account(self.headers):
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD_BYTES


class Channel(HTTPChannel):
    parser_class = Parser


def _has_account(headers: Mapping[str, str]) -> bool:
    close_old_connections()  # Django does this only for the threads that answer requests
    match headers.get("AUTHORIZATION", "").split():
        case [scheme, token] if scheme.lower() == "bearer":
            return user_with_token(token) is not None
    key = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME, "")
    return key.isalnum() and SESSION_KEY in SessionStore(key)


def site_server(listener: socket.socket) -> BaseWSGIServer:
    server: Any = create_server(
        site_application(),
        sockets=[listener],
        threads=16,
        connection_limit=500,
        ident="",
        clear_untrusted_proxy_headers=False,  # a middleware judges them
        asyncore_use_poll=True,
        max_request_body_size=MAX_STRANGER_BYTES,
    )
    server.channel_class = Channel
    return server
