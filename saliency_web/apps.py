from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "saliency_web"

    def ready(self) -> None:
        import_module("saliency_web.demo.project")  # declares its kinds of job
