"""The Django app of projects, scenes, studies and jobs."""

from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        # Importing these registers their job handlers and receivers. List any new such module.
        for module in (
            "imports.answers.importer",
            "imports.scenes.importer",
            "studies.gaze.importer",
            "studies.marking.click_segmentation",
            "studies.marking.ground_truth",
            "studies.marking.later_scenes",
            "studies.task.pictures",
        ):
            import_module(f"annotation.{module}")
        from annotation.core import revisions

        pre_migrate.connect(revisions.drop_triggers_before_reversal, self)
        post_migrate.connect(revisions.install_triggers, self)
