from argparse import ArgumentParser
from typing import Any

from saliency_web.accounts.credentials import ADMINISTRATOR, account, new_token
from saliency_web.management.plain_command import PlainCommand
from saliency_web.server.startup import prepare_site


class Command(PlainCommand):
    help = "Prints a new API token, and makes the account if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", nargs="?", default=ADMINISTRATOR, help="the account (default: %(default)s)"
        )

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        prepare_site()
        self.stdout.write(new_token(account(name), "From the command line")[1])
