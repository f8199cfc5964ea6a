"""The Django app of the site itself: accounts, archives, backups and commands."""

from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "saliency_web"

    def ready(self) -> None:
        # Importing these registers their job handlers and signal receivers.
        for module in (
            "cleanup.collection",
            "cleanup.erasure",
            "archive.importing",
            "demo.project",
            "weights.sharing",
        ):
            import_module(f"saliency_web.{module}")
