"""The API for summarising a picture without a project."""

from typing import Any, get_args

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import VERSION, ApiView
from annotation.core.form_fields import labelled
from annotation.imports.scenes.questions import CHOICES
from evaluation.inspection.api import ObjectsSerializer
from evaluation.models import Trial
from evaluation.trials import actions
from pipeline.formats.depth import Near
from pipeline.methods.registry import METHODS

GONE = "There is no such picture. Pictures are deleted an hour after they were sent."


def _number(label: str, least: float, **style: Any) -> serializers.FloatField:
    options: dict[str, Any] = {
        "min_value": least,
        "max_value": 10**7,
        "required": False,
        "allow_null": True,
    }
    return serializers.FloatField(**options, **labelled(label, **style))


def _choice(label: str, choices: list[tuple[str, str]], **style: Any) -> serializers.ChoiceField:
    """The labels go to the form alone, so that the API's schema has an import's sets of values."""
    labels = {value: "Go on without depth" if value == "drop" else text for value, text in choices}
    shown = labelled(label, placeholder="Not stated", option_labels=labels, **style)
    return serializers.ChoiceField(list(labels), required=False, allow_null=True, **shown)


class OptionsSerializer(serializers.Serializer):
    """How to read the depth, as in an import, and the camera in pixels. Null unsets an option."""

    depth_scale = _number(
        "Depth units per metre", 1, hint="1 for metres, 1000 for millimetres, 5000 for TUM's files."
    )
    near = _choice(
        "Near is",
        [(near, near.capitalize()) for near in get_args(Near)],
        hint="For relative depth or disparity, which gives no boxes.",
    )
    colour_mapped = _choice(*CHOICES["colour_mapped"])
    other_size = _choice(*CHOICES["other_size"])
    fx, fy, cx, cy = _number("fx", 1), _number("fy", 1), _number("cx", 0), _number("cy", 0)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if wrong := [name for name, value in values.items() if value != value]:  # NaN is in range
            raise serializers.ValidationError({name: ["Give a number."] for name in wrong})
        return values


class NewTrialSerializer(OptionsSerializer):
    picture = serializers.FileField()
    depth = serializers.FileField(required=False, help_text="In any format that an import reads.")


class TrialSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url")
    expires = serializers.DateTimeField(help_text="When it is deleted with its files.")
    problem = serializers.JSONField(
        allow_null=True,
        help_text="The `file` at fault, the `cause`, and the options it `asks` for.",
    )
    summaries = serializers.SerializerMethodField(help_text="The address of each, by method.")

    class Meta:
        model = Trial
        fields = ["id", "name", "page", "expires", "options", "scene", "problem", "summaries"]

    @extend_schema_field(serializers.DictField(child=serializers.CharField()))
    def get_summaries(self, trial: Trial) -> dict[str, str]:
        return {
            method: reverse("api:trial-summary", args=[trial.pk, method])
            for method in actions.jobs_of(trial)
        }


class TrialSummarySerializer(ObjectsSerializer):
    picture = serializers.CharField(default=None, help_text="The address of the summary.")
    map = serializers.CharField(default=None, help_text="The address of the method's map.")


def file_address(trial: Trial, name: str) -> str:
    return reverse("api:trial-file", args=[trial.pk, *name.rsplit(".", 1)])


def with_addresses(trial: Trial, method: str, summary: dict[str, Any]) -> dict[str, Any]:
    """Adds the addresses of a summary's pictures, once it is made."""
    if summary["state"] != "made":
        return summary
    return summary | {
        "picture": file_address(trial, f"{method}-summary.png"),
        "map": file_address(trial, f"{method}-map.png"),
    }


def fetch_trial(user: Any, pk: int) -> Trial:
    if trial := actions.trials_of(user).filter(pk=pk).first():
        return trial
    raise Http404(GONE)


class Trials(ApiView, generics.ListAPIView):
    """The pictures that you have sent within the last hour."""

    serializer_class = TrialSerializer
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> QuerySet[Trial]:
        return actions.trials_of(self.request.user)

    @extend_schema(request=NewTrialSerializer, responses={201: TrialSerializer})
    def post(self, request: Request) -> Response:
        """Takes a picture, with depth or without, which a worker then summarises."""
        trial = actions.start_trial(request.user, **self.validated(NewTrialSerializer))
        return Response(TrialSerializer(trial).data, status=201)


class TrialView(ApiView):
    """A view of one trial, for the user who sent it."""

    trial: Trial

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.trial = fetch_trial(request.user, kwargs["pk"])


class TrialDetail(TrialView):
    @extend_schema(responses=TrialSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What the files hold and what was assumed, or the `problem` with them."""
        return Response(TrialSerializer(self.trial).data)

    @extend_schema(request=OptionsSerializer, responses=TrialSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Reads the files with other options, and makes each summary again."""
        actions.change_options(self.trial, **self.validated(OptionsSerializer))
        return Response(TrialSerializer(self.trial).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Deletes the picture and all that was made of it."""
        actions.delete_trial(self.trial)
        return Response(status=204)


class TrialSummary(TrialView):
    def summary(self, method: str) -> dict[str, Any]:
        if method not in METHODS:
            raise Http404(f"There is no method {method}.")
        found = actions.summaries_of(self.trial).get(method, {"state": "none"})
        return dict(TrialSummarySerializer(with_addresses(self.trial, method, found)).data)

    @extend_schema(responses=TrialSummarySerializer)
    def get(self, request: Request, pk: int, method: str) -> Response:
        """The method's summary, with its objects and the scene type."""
        return Response(self.summary(method))

    @extend_schema(request=None, responses={202: TrialSummarySerializer})
    def post(self, request: Request, pk: int, method: str) -> Response:
        """Has the picture summarised by this method too, or tries a failure again."""
        actions.request_summary(self.trial, method)
        return Response(self.summary(method), status=202)


class TrialFile(TrialView):
    @extend_schema(
        parameters=[VERSION], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, pk: int, name: str, extension: str) -> Any:
        """`picture.png`, `depth.png`, `metres.bin`, `METHOD-summary.png` or `METHOD-map.png`."""
        name = f"{name}.{extension}"
        if (file := actions.open_file(self.trial, name)) is None:
            raise Http404("There is no such file, or it is being made.")
        return FileResponse(file, filename=name, headers={"Cache-Control": "private, no-store"})
