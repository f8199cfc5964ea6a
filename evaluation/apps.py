"""The Django app of runs, scores and reports."""

from importlib import import_module

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation.core.revisions import TRACKED

        TRACKED.update({self.get_model(name): "scene" for name in ("SaliencyMap", "Score")})
        # Importing these registers their job handlers and signal receivers.
        for module in (
            "attention.report",
            "inspection.objects",
            "papers.segmentations",
            "receivers",
            "reports.catalogue",
            "runs.summaries",
            "runs.uploaded_maps",
            "trials.actions",
        ):
            import_module(f"evaluation.{module}")
