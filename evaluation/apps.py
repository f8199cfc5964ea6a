from importlib import import_module

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        # These declare kinds of job and listen to signals.
        for module in (
            "attention.report",
            "inspection.on_request",
            "papers.segmentations",
            "receivers",
            "reports.catalogue",
            "runs.summaries",
            "runs.uploaded_maps",
        ):
            import_module(f"evaluation.{module}")
