"""Lists what a project archive holds. A test fails if a model or field is in neither list."""

from typing import Any

from django.apps import apps
from django.db import models

from annotation.core import blobs
from saliency_web.storage.databases import known_migrations
from saliency_web.storage.references import label_of, texts_in

# The archived models, each with its lookup to the project. A model follows those it refers to.
CARRIED = {
    "annotation.Project": "pk",
    "annotation.Scene": "project",
    "annotation.Blur": "scene__project",
    "annotation.Study": "project",
    "annotation.MarkingStudy": "project",
    "annotation.RatingStudy": "project",
    "annotation.PointerStudy": "project",
    "annotation.GazeStudy": "project",
    "annotation.StudyScene": "study__project",
    "annotation.GoldScene": "study__project",
    "annotation.Participant": "study__project",
    "annotation.Stimulus": "study__project",
    "annotation.Marking": "participant__study__project",
    "annotation.Pointing": "participant__study__project",
    "annotation.Vote": "participant__study__project",
    "annotation.Showing": "participant__study__project",
    "annotation.Viewing": "participant__study__project",
    "annotation.GroundTruth": "scene__project",
    "evaluation.Run": "project",
    "evaluation.TrainedModel": "run__project",
    "evaluation.SaliencyMap": "scene__project",
    "evaluation.Score": "scene__project",
    "evaluation.Finding": "scene__project",
    "evaluation.TypeModels": "project",
    "evaluation.Snapshot": "project",
}
# The models and fields that are not archived, by reason. On import such a field gets its default.
LEFT_OUT = {
    "Opens the old site": {
        "annotation.Membership",
        "annotation.Participant.token",
        "annotation.RevokedLink",
        "annotation.Study.open_token",
        "evaluation.Snapshot.public_token",
    },
    "Work under way on the old site": {
        "annotation.Claim",
        "annotation.Job",
        "annotation.Refusal",
        "annotation.Upload",
        "annotation.UploadedFile",
        "annotation.Participant.held",
        "annotation.Participant.held_until",
        "annotation.RatingStudy.job",
        "evaluation.Run.job",
    },
    "Part of no project that has members": {"evaluation.Trial"},
    "Made again when needed": {
        "annotation.Encoding",
        "annotation.Revision",
        "annotation.Selection",
        "evaluation.Memo",
        "evaluation.SceneLandmarks",
    },
}
# JSON fields that name stored files. Columns that hold a single name are found by their length.
JSON_WITH_FILES = {
    "evaluation.Finding.value",
    "evaluation.Run.training",
    "evaluation.TypeModels.files",
}


def carried_models() -> list[Any]:
    """Returns the models that an archive holds, each after the models that it refers to."""
    return [apps.get_model(label) for label in CARRIED]


def carried_fields(model: Any) -> list[Any]:
    """Returns the columns of the model's own table that an archive holds."""
    left_out = set().union(*LEFT_OUT.values())
    return [f for f in model._meta.local_concrete_fields if label_of(f) not in left_out]


def belonging_to(project_id: int, model: Any, alias: str | None = None) -> Any:
    """Returns the queryset of the model's rows that belong to the project."""
    return model._base_manager.using(alias).filter(**{CARRIED[model._meta.label]: project_id})


def files_of_project(project_id: int, alias: str | None = None) -> set[str]:
    """Returns the names of the stored files that the project's archived rows refer to."""
    names: set[str] = set()
    for model in carried_models():
        for field in carried_fields(model):
            rows = belonging_to(project_id, model, alias)
            if isinstance(field, models.CharField) and field.max_length == blobs.NAME_LENGTH:
                names.update(texts_in(rows, field))
            elif label_of(field) in JSON_WITH_FILES:
                names.update(n for text in texts_in(rows, field) for n in blobs.NAME.findall(text))
    return names


def current_migrations() -> set[str]:
    """Returns this release's migrations for the apps whose models are archived."""
    labels = {label.split(".")[0] for label in CARRIED}
    return {name for name in known_migrations() if name.split(".")[0] in labels}


def table_name(label: str) -> str:
    """Returns the path, within an archive, of a model's rows."""
    return f"tables/{label}.jsonl"
