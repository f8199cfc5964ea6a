"""The API for methods, and for starting, training and changing their runs."""

from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import ApiView, DeletableView, OwnedView
from annotation.core.form_fields import labelled
from annotation.core.validation import require_unset
from annotation.jobs.api import JobSerializer
from annotation.models import MarkingStudy, Project
from annotation.projects.deletion import Counts
from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from annotation.studies.export_names import download_name
from evaluation.models import Run, SaliencyMap, TrainedModel
from evaluation.reports.common import counted
from evaluation.results.truth_sources import source_named
from evaluation.runs import actions
from evaluation.runs.editing import TrainedOnField, change_run
from evaluation.runs.epochs import NETWORK_SETTINGS, duration
from evaluation.runs.questions import Question, marking_studies, question_of
from evaluation.runs.training import FOLDS, SPLIT, estimate, plan_training
from pipeline.errors import InputError
from pipeline.methods.method import QUESTIONS
from pipeline.methods.registry import METHODS, method_named
from pipeline.methods.training import FROZEN, MOST_EPOCHS, TRAINED


def id_list(help_text: str) -> serializers.ListField:
    """Returns a field for a list of ids, empty by default."""
    return serializers.ListField(
        child=serializers.IntegerField(), default=list, help_text=help_text
    )


class TruthChoice(serializers.Serializer):
    truth = serializers.CharField(
        default=None, allow_null=True, help_text='A marking study\'s id, or "imported".'
    )


class ParameterSerializer(serializers.Serializer):
    name = serializers.CharField()
    default = serializers.JSONField()
    help = serializers.CharField()
    limits = serializers.ListField(child=serializers.FloatField(), help_text="Of a number.")
    choices = serializers.ListField(child=serializers.CharField(), help_text="Of a text.")


class MethodSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    citation = serializers.CharField()
    needs_depth = serializers.BooleanField()
    uses_depth = serializers.BooleanField(help_text="True also if it can run without.")
    is_ready = serializers.BooleanField(
        help_text="False without its extra or its checkpoint, which training does not need."
    )
    lacking = serializers.CharField(help_text="Names the extra that it lacks, or is empty.")
    is_trainable = serializers.BooleanField()
    questions = serializers.ListField(
        child=serializers.ChoiceField(list(QUESTIONS)),
        help_text="What its shipped models or its authors' checkpoint answer, the default first.",
    )
    parameters = ParameterSerializer(many=True)


class TrainedModelSerializer(serializers.ModelSerializer):
    file = serializers.SerializerMethodField(help_text="The address of its download.")

    class Meta:
        model = TrainedModel
        fields = ["card", "groups", "file"]

    def get_file(self, model: TrainedModel) -> str:
        return reverse("api:trained-model-file", args=[model.pk])


class EpochSerializer(serializers.Serializer):
    loss = serializers.FloatField(help_text="The mean over the training scenes.")
    validation_mae = serializers.FloatField(help_text="On groups held out from the training ones.")
    seconds = serializers.FloatField()


class TrainingStatusSerializer(serializers.Serializer):
    epochs = serializers.IntegerField(help_text="The most for a fold, which may stop early.")
    backbones = serializers.CharField()
    device = serializers.CharField()
    curves = serializers.ListField(
        child=EpochSerializer(many=True), help_text="The finished epochs of each fold so far."
    )


class RunSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)
    trained_models = TrainedModelSerializer(many=True, read_only=True)
    training_status = TrainingStatusSerializer(
        read_only=True, allow_null=True, help_text="Of a network, once its training has begun."
    )
    earlier_version = serializers.IntegerField(
        read_only=True,
        allow_null=True,
        help_text="Set if its maps are by a version of the method that has been replaced.",
    )
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    label = serializers.CharField(max_length=200, label="Name")  # type: ignore[assignment]
    trained_on = TrainedOnField()
    question = serializers.SerializerMethodField(
        help_text="What it was trained to answer: attracts, defines, or empty if that is not known."
    )
    question_mismatch = serializers.SerializerMethodField(
        help_text="Names the project's marking studies that ask the other question, or is empty."
    )
    _studies: list[MarkingStudy] | None = None

    class Meta:
        model = Run
        read_only_fields = ["method", "parameters", "scene_ids", "is_listed", "is_cancelled"]
        fields = [
            "id",
            "method",
            "label",
            "parameters",
            "scene_ids",
            "is_listed",
            "is_cancelled",
            "job",
            "trained_models",
            "training_status",
            "earlier_version",
            "trained_on",
            "question",
            "question_mismatch",
            "page",
        ]

    def get_question(self, run: Run) -> str:
        return self._question(run).key

    def get_question_mismatch(self, run: Run) -> str:
        return self._question(run).mismatch

    def _question(self, run: Run) -> Question:
        if self._studies is None:  # read once for a list, whose runs are of one project
            self._studies = marking_studies(run.project)
        return question_of(run, self._studies)


class TrainingSerializer(TruthChoice, SceneFilterSerializer):
    """Its scene filter selects the scenes to learn from."""

    scheme = serializers.ChoiceField(
        [FOLDS, SPLIT],
        default=FOLDS,
        style={"option_labels": {FOLDS: "Cross-validation by group", SPLIT: "Fixed split"}},
    )
    folds = serializers.IntegerField(min_value=2, max_value=10, default=4)
    share = serializers.FloatField(
        min_value=0.05,
        max_value=0.95,
        default=0.25,
        label="Share of groups to train on",
        help_text="Of the groups, for a fixed split.",
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)
    epochs = serializers.IntegerField(
        min_value=1,
        max_value=MOST_EPOCHS,
        default=None,
        allow_null=True,
        help_text="For a network, which may stop earlier. By default there are fewer on a CPU.",
        **labelled("Maximum epochs", placeholder="Automatic"),
    )
    backbones = serializers.ChoiceField(
        [FROZEN, TRAINED],
        default=None,
        allow_null=True,
        help_text="For a network. By default they are frozen on a CPU and trained on a GPU.",
        style={
            "placeholder": "Frozen on a CPU, trained on a GPU",
            "option_labels": {FROZEN: "Frozen", TRAINED: "Trained"},
        },
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["scheme"] == SPLIT:
            require_unset(self, values, ["folds"], "This applies only to cross-validation.")
        if values["scheme"] == FOLDS or SceneFilter.of(values):
            why = "This applies only to a fixed split whose scenes are not chosen."
            require_unset(self, values, ["share"], why)
        return values


class NewRunsSerializer(SceneFilterSerializer):
    methods = serializers.ListField(
        child=serializers.CharField(),
        allow_empty=False,
        error_messages=dict.fromkeys(["empty", "required"], "Choose one or more."),
    )
    parameters = serializers.DictField(
        child=serializers.DictField(), default=dict, help_text="By method, then by name."
    )
    training = TrainingSerializer(required=False, help_text="Without it, models run as they ship.")


class TrainingEstimateSerializer(serializers.Serializer):
    cpu_seconds = serializers.FloatField(help_text="A rough figure, if no fold stops early.")
    summary = serializers.CharField()


class Methods(ApiView):
    @extend_schema(responses=MethodSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every method that the site can run."""
        return Response(MethodSerializer(list(METHODS.values()), many=True).data)


class Runs(OwnedView, generics.ListAPIView):
    """A run is a method with its settings, on all of the project's scenes or on a filter's."""

    serializer_class = RunSerializer
    related = "runs"

    @extend_schema(request=NewRunsSerializer, responses={201: RunSerializer(many=True)})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a run of each method. If the same run exists, it gets these scenes too."""
        validated = self.validated(NewRunsSerializer)
        if unknown := validated["parameters"].keys() - METHODS.keys():
            raise InputError(f"There are parameters for {min(unknown)!r}, which is no method.")
        for name in sorted(validated["parameters"].keys() - set(validated["methods"])):
            if (
                METHODS[name].resolve_parameters(validated["parameters"][name])
                != METHODS[name].resolve_parameters()
            ):
                raise InputError(f"There are parameters for {name}, which is not chosen to run.")
        plan, chosen = _training(self.subject, validated)
        scenes, parameters = SceneFilter.of(validated), validated["parameters"]
        with transaction.atomic():
            started = [
                actions.start_run(
                    self.subject,
                    method,
                    parameters.get(method),
                    plan,
                    scenes=scenes,
                    training_settings=chosen,
                )
                for method in validated["methods"]
            ]
        return Response(RunSerializer(started, many=True).data, status=201)


def _training(
    project: Project, validated: dict[str, Any]
) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """Returns the plan that a request for new runs asks for, and its settings for networks."""
    if (training := validated.get("training")) is None:
        return None, {}
    given = {name: training.pop(name) for name in NETWORK_SETTINGS}
    chosen = {name: value for name, value in given.items() if value is not None}
    if chosen and not any(method_named(name).network for name in validated["methods"]):
        raise InputError(f"The setting {min(chosen)} applies only to networks, and none is chosen.")
    source = source_named(project, training.pop("truth"))
    return plan_training(source, SceneFilter.pop(training), **training), chosen


class TrainingEstimate(OwnedView):
    @extend_schema(request=NewRunsSerializer, responses=TrainingEstimateSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Says how long the networks among these runs would train on a CPU. It starts nothing."""
        validated = self.validated(NewRunsSerializer)
        plan, chosen = _training(self.subject, validated)
        methods = map(method_named, set(validated["methods"]))
        if not (plan and (networks := [method.network for method in methods if method.network])):
            raise InputError("Only the training of networks has an estimate.")
        seconds = estimate(self.subject, plan, networks, chosen)
        models = counted(plan["folds"] * len(networks), "model")
        summary = (
            f"On this server's CPU, training {models} with {chosen.get('backbones', FROZEN)} "
            f"backbones takes roughly {duration(seconds)}. A GPU is much faster."
        )
        return Response({"cpu_seconds": round(seconds), "summary": summary})


class TrainedModelFile(OwnedView):
    model = TrainedModel

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The model as a file for `./run predict --model`. A network's is safetensors."""
        run, stored = self.subject.run, self.subject.whole_file
        models = list(run.trained_models.values_list("pk", flat=True))
        fold = [f"fold {models.index(pk) + 1}"] if len(models) > 1 else []
        return FileResponse(
            default_storage.open(stored),
            as_attachment=True,
            filename=download_name(run.label, *fold, extension=stored.rpartition(".")[2]),
            content_type="application/octet-stream",
            headers={"Cache-Control": "private, no-store"},
        )


class RunDetail(DeletableView, generics.RetrieveUpdateAPIView):
    """Deleting a run also stops it. Votes on its summaries are kept."""

    model = Run
    serializer_class = RunSerializer

    def perform_update(self, serializer: Any) -> None:
        change_run(self.subject, **serializer.validated_data)

    def count_contents(self) -> Counts:
        """Counts what deleting loses. Maps that the site made are kept for a later run."""
        return {
            "uploaded maps": SaliencyMap.objects.filter(recipe=self.subject.upload_key).count(),
            "trained models": self.subject.trained_models.count(),
        }

    def delete_subject(self, **confirmed: Any) -> None:
        actions.delete_run(self.subject)


class RunRetry(OwnedView):
    model = Run

    @extend_schema(request=None, responses={202: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Runs the method again on the scenes where it failed."""
        actions.retry(self.subject)
        return Response(RunSerializer(self.subject).data, status=202)


class RunCancel(OwnedView):
    model = Run

    @extend_schema(request=None, responses=RunSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Stops the run until it is resumed. The maps that it has made stay."""
        actions.cancel(self.subject)
        return Response(RunSerializer(self.subject).data)


class RunResume(OwnedView):
    model = Run

    @extend_schema(request=None, responses={202: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Continues the run on the scenes that it has not tried yet."""
        actions.resume(self.subject)
        return Response(RunSerializer(self.subject).data, status=202)
