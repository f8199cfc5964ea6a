from argparse import ArgumentParser
from typing import Any

from saliency_web.accounts.credentials import ADMINISTRATOR, account, new_link
from saliency_web.management.plain_command import PlainCommand
from saliency_web.startup import prepare_site


class Command(PlainCommand):
    help = "Prints a one-time sign-in link, and makes the account if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", nargs="?", default=ADMINISTRATOR, help="the account (default: %(default)s)"
        )
        parser.add_argument("--port", type=int, default=8000, help="on which the site runs")

    def handle(self, *args: Any, name: str, port: int, **options: Any) -> None:
        prepare_site()
        self.stdout.write(new_link(account(name), f"http://127.0.0.1:{port}"))
