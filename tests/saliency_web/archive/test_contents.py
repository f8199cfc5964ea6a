"""Each of these fails when a new model or field needs a decision in archive/contents.py."""

from django.apps import apps
from django.db import models

from saliency_web.archive import contents
from saliency_web.archive.renumbering import EMBEDDED_IDS
from saliency_web.storage.references import NEEDED_ONLY_IF, label_of

LEFT_OUT = set().union(*contents.LEFT_OUT.values())
CARRIED_FIELDS = [f for m in contents.carried_models() for f in contents.carried_fields(m)]
JSON_WITH_IDS = {
    "annotation.GroundTruth.agreement",
    "annotation.GroundTruth.marking_ids",
    "evaluation.Run.scene_ids",
    "evaluation.Run.training",
}
# These hold neither a row's id nor a stored file's name.
PLAIN_JSON = {
    "annotation.GazeStudy.imports",
    "annotation.Marking.regions",
    "annotation.Participant.demographics",
    "annotation.Pointing.points",
    "annotation.Scene.depth_settings",
    "annotation.Scene.imported_details",
    "annotation.Scene.intrinsics",
    "annotation.Scene.tags",
    "annotation.Study.scene_filter",
    "annotation.Viewing.path",
    "annotation.Viewing.points",
    "evaluation.Run.made_by",
    "evaluation.Run.parameters",
    "evaluation.Run.training_settings",
    "evaluation.Run.training_status",
    "evaluation.Run.trained_on",
    "evaluation.Score.values",
    "evaluation.Snapshot.sections",
    "evaluation.TrainedModel.card",
    "evaluation.TrainedModel.fingerprints",
    "evaluation.TrainedModel.groups",
}
# No reader unpickles these.
PLAIN_BYTES = {"evaluation.Score.curves", "evaluation.Snapshot.scene_scores"}


def labels(kind):
    return {label_of(field) for field in CARRIED_FIELDS if isinstance(field, kind)}


def test_every_model_of_a_project_is_carried_or_left_out():
    own = {
        model._meta.label
        for app in ("annotation", "evaluation")
        for model in apps.get_app_config(app).get_models(include_auto_created=True)
    }
    assert own - LEFT_OUT == contents.CARRIED.keys()


def test_every_name_in_the_lists_exists():
    known = {model._meta.label for model in apps.get_models()}
    known |= {label_of(field) for model in apps.get_models() for field in model._meta.local_fields}
    assert (LEFT_OUT | contents.JSON_WITH_FILES | NEEDED_ONLY_IF.keys()) - known == set()


def test_a_carried_row_refers_only_to_tables_before_its_own():
    order = contents.carried_models()
    for field in CARRIED_FIELDS:
        if field.is_relation:
            assert field.related_model in order[: order.index(field.model)], label_of(field)


def test_it_is_known_what_each_json_or_binary_field_holds():
    assert labels(models.JSONField) == PLAIN_JSON | JSON_WITH_IDS | contents.JSON_WITH_FILES
    assert {apps.get_model(label.rpartition(".")[0]) for label in JSON_WITH_IDS} <= set(
        EMBEDDED_IDS
    )
    assert labels(models.BinaryField) == PLAIN_BYTES


def test_no_token_is_carried_and_nothing_that_must_be_unique_on_a_site():
    suspects = [
        label_of(field)
        for field in CARRIED_FIELDS
        if "token" in field.name or (field.unique and not (field.primary_key or field.is_relation))
    ]
    assert suspects == []


def test_a_field_that_is_left_out_has_a_value_to_fall_back_on():
    for model in contents.carried_models():
        for field in set(model._meta.local_fields) - set(CARRIED_FIELDS):
            assert field.has_default() or field.null or field.blank, label_of(field)
