from importlib import import_module

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        # Workers find a kind of job only once its module has declared it.
        for module in (
            "imports.answers.importer",
            "imports.scenes.importer",
            "studies.gaze.importer",
            "studies.marking.click_segmentation",
            "studies.marking.ground_truth",
        ):
            import_module(f"annotation.{module}")
