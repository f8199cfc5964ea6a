from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "saliency_web"

    def ready(self) -> None:
        # These declare kinds of job and listen to signals.
        for module in (
            "cleanup.collection",
            "cleanup.erasure",
            "archive.importing",
            "demo.project",
            "weights.sharing",
        ):
            import_module(f"saliency_web.{module}")
