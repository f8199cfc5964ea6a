from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from pipeline.errors import InputError
from saliency_web.accounts.browsers import browsers_of
from saliency_web.management.plain_command import PlainCommand
from saliency_web.models import Secret
from saliency_web.server.startup import prepare_site


class Command(PlainCommand):
    help = "Signs an account out everywhere, and revokes its links, tokens and invitations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the account")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        prepare_site()
        with transaction.atomic():
            user = User.objects.filter(username=name).first()
            if user is None:
                raise InputError(f"there is no account named {name!r}")
            for kind in Secret.__subclasses__():
                kind._default_manager.filter(user=user).delete()
            for browser in browsers_of(user):
                browser.session.delete()
        self.stdout.write(f"{name} is signed out everywhere. Only a new link lets them in again.")
