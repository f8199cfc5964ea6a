from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from pipeline.errors import InputError
from saliency_web.accounts.credentials import ADMINISTRATOR, LOCAL_ADDRESS, account, new_link
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.startup import prepare_site


class Command(PlainCommand):
    help = "Prints a one-time sign-in link, and makes the account if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", nargs="?", default=ADMINISTRATOR, help="the account (default: %(default)s)"
        )
        parser.add_argument("--port", type=int, help="on which the site runs (default: 8000)")

    def handle(self, *args: Any, name: str, port: int | None, **options: Any) -> None:
        if port is not None and settings.PUBLIC_URL:
            raise InputError(
                "--port does not apply, since the link leads to SALIENCY_PUBLIC_URL: leave it out"
            )
        prepare_site()
        address = LOCAL_ADDRESS if port is None else f"http://127.0.0.1:{port}"
        self.stdout.write(new_link(account(name), address))
