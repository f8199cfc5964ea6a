"""The API for inspecting a run on one scene: its errors, stages and objects, and the depth."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.jobs.api import JobSerializer
from annotation.models import Scene
from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from evaluation.inspection import on_request
from evaluation.inspection.errors import CLOUD_SIDE, MapErrors, made_output, stride_within
from evaluation.inspection.objects import is_seen_in_training, request_objects
from evaluation.models import Run
from evaluation.results.stored_results import scored_mask
from evaluation.results.truth_sources import source_named
from evaluation.runs.api import TruthChoice
from pipeline.errors import InputError
from pipeline.metrics.profiles import DEFAULT, PROFILES


class Counts(serializers.ListField):
    child = serializers.IntegerField()


class Numbers(serializers.ListField):
    child = serializers.FloatField()


class ErrorsChoice(TruthChoice):
    profile = serializers.ChoiceField(list(PROFILES), default=DEFAULT.key)


class ErrorsSerializer(serializers.Serializer):
    """Each list has a value for each threshold from 0 to 255, or is null without ground truth."""

    adaptive_threshold = serializers.IntegerField(
        help_text="The threshold at which adaptive F is scored."
    )
    pixels = serializers.IntegerField()
    kept = Counts()
    hits = Counts(allow_null=True)
    false_alarms = Counts(allow_null=True)
    misses = Counts(allow_null=True)
    precision = Numbers(allow_null=True)
    recall = Numbers(allow_null=True)
    f = Numbers(allow_null=True)


class BoxSerializer(serializers.Serializer):
    """In metres from the camera: x to the right, y down, z forward."""

    name = serializers.CharField()
    is_kept = serializers.BooleanField()
    share = serializers.FloatField(allow_null=True, help_text="Of the scene's volume.")
    centre = Numbers()
    axes = serializers.ListField(child=Numbers(), help_text="Three unit vectors.")
    sides = Numbers(help_text="The length along each.")


class BoxesSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="none, waiting, made or failed")
    of = serializers.CharField(help_text="The method's own `segments`, or its summary's `objects`.")
    error = serializers.CharField()
    boxes = BoxSerializer(many=True)


class ObjectSerializer(serializers.Serializer):
    """The box is in metres from the camera: x to the right, y down, z forward.

    Its fields are null without metric depth.
    """

    share = serializers.FloatField(help_text="Of the picture.")
    volume_m3 = serializers.FloatField(allow_null=True)
    centre = Numbers(allow_null=True)
    extent = Numbers(allow_null=True, help_text="Length, width and height.")
    axes = serializers.ListField(child=Numbers(), allow_null=True, help_text="Their directions.")
    outline = serializers.ListField(
        child=serializers.ListField(child=Counts()), help_text="Polygons of [x, y] in the picture."
    )

    def get_fields(self) -> dict[str, Any]:
        return {"class": serializers.CharField(help_text="NYU's name.")} | super().get_fields()


class ObjectsSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="none, waiting, made or failed")
    error = serializers.CharField(default="")
    scene_type = serializers.CharField(default=None, allow_null=True)
    probability = serializers.FloatField(default=None, allow_null=True)
    seen_in_training = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="The networks were trained on this picture or its room: it is no test of them.",
    )
    kept = serializers.FloatField(default=None, allow_null=True, help_text="Share of the picture.")
    objects = ObjectSerializer(many=True, default=list, help_text="The largest first.")


class StageSerializer(serializers.Serializer):
    caption = serializers.CharField()
    picture = serializers.CharField()


class RunOnSceneView(OwnedView):
    """A view whose address names a run and one scene of its project."""

    model = Run

    def scene(self) -> Scene:
        return get_object_or_404(self.subject.project.all_scenes, pk=self.kwargs["scene"])

    def stage_pictures(self) -> list[list[str]]:
        found = on_request.Stages.of(self.subject, self.scene()).stored()
        return found.value if found else []

    def errors(self) -> MapErrors:
        scene, choice = self.scene(), self.validated(ErrorsChoice)
        source = source_named(scene.project, choice["truth"])
        mask = scored_mask(source.truths.filter(scene=scene).first()) if source else ""
        picture = made_output(self.subject, scene).picture
        return MapErrors(scene, picture, mask, PROFILES[choice["profile"]])


class Errors(RunOnSceneView):
    @extend_schema(parameters=[ErrorsChoice], responses=ErrorsSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's hits, false alarms and misses on the scene, at each threshold."""
        return Response(self.errors().by_threshold())


class ErrorLayers(RunOnSceneView):
    @extend_schema(parameters=[ErrorsChoice])
    @picture_schema
    def get(self, request: Request, pk: int, scene: int) -> Any:
        """A PNG in which red is the highest threshold that keeps a pixel, and green is the mask.

        Beyond 1,280 pixels a side, every second (third, ...) row and column is taken.
        """
        errors = self.errors()
        return send_picture(request, errors.key, errors.layers)


class Stages(RunOnSceneView):
    @extend_schema(responses=StageSerializer(many=True))
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's intermediate pictures of the scene. Empty until a POST has had them made."""
        return Response(
            [
                {"caption": caption, "picture": reverse("api:stage", args=[pk, scene, number])}
                for number, (caption, _) in enumerate(self.stage_pictures())
            ]
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Starts a job that makes the run's intermediate pictures of the scene."""
        job = on_request.Stages.of(self.subject, self.scene()).request()
        return Response(JobSerializer(job).data, status=202)


class StagePicture(RunOnSceneView):
    @picture_schema
    def get(self, request: Request, pk: int, scene: int, number: int) -> Any:
        """One of the run's intermediate pictures of the scene."""
        pictures = self.stage_pictures()
        if number >= len(pictures):
            raise Http404("There is no such stage.")
        return send_picture(request, pictures[number][1])


def _read(result: on_request.SceneResult) -> tuple[dict[str, Any], Any]:
    """Returns the result's `state` and `error`, and its value if it has been made."""
    found, is_pending = result.read()
    if found is None:
        return {"state": "waiting" if is_pending else "none", "error": ""}, None
    return {"state": "failed" if found.error else "made", "error": found.error}, found.value


class ObjectsView(RunOnSceneView):
    @extend_schema(responses=ObjectsSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The objects in the run's summary, and the scene's type. Empty until after a POST."""
        objects = on_request.Objects.of(self.subject, self.scene())
        answer, value = _read(objects)
        if value:
            answer |= value | {"seen_in_training": is_seen_in_training(objects.scene)}
        return Response(ObjectsSerializer(answer).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Starts a job that finds the objects in the run's summary of the scene."""
        job = on_request.Objects.of(self.subject, self.scene()).request()
        return Response(JobSerializer(job).data, status=202)


class RunObjects(OwnedView):
    model = Run

    @extend_schema(parameters=[SceneFilterSerializer], request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a job that finds the objects of all scenes, for `files/?content=objects`."""
        query = SceneFilterSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        job = request_objects(self.subject, SceneFilter.of(query.validated_data))
        return Response(JobSerializer(job).data, status=202)


class BoxesView(RunOnSceneView):
    def boxes(self) -> on_request.SceneResult:
        """Returns the method's own boxes if it has any, and otherwise the summary's objects."""
        run, scene = self.subject, self.scene()
        if not scene.depth:
            raise InputError(f"{scene.full_name} has no depth, so it has no boxes.")
        configuration = made_output(run, scene).configuration
        if configuration and configuration.method.has_boxes:
            return on_request.Boxes.of(run, scene)
        if not scene.has_metric_depth:
            raise InputError(
                f"The depth of {scene.full_name} is relative, so its objects have no boxes."
            )
        return on_request.Objects.of(run, scene)

    @extend_schema(responses=BoxesSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's oriented boxes in the scene. Empty until a POST has had them made."""
        answer, value = _read(result := self.boxes())
        if isinstance(result, on_request.Boxes):
            return Response(answer | {"of": "segments", "boxes": value or []})
        boxes = [
            {"name": found["class"], "is_kept": True, "share": None}
            | {"centre": found["centre"], "axes": found["axes"], "sides": found["extent"]}
            for found in (value["objects"] if value else ())
            if found["extent"]
        ]
        return Response(answer | {"of": "objects", "boxes": boxes})

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Starts a job that computes the run's oriented boxes in the scene."""
        return Response(JobSerializer(self.boxes().request()).data, status=202)


class Metres(OwnedView):
    model = Scene

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> Any:
        """The depth in metres, row by row, as little-endian 32-bit floats; NaN where missing.

        Beyond 640 pixels a side, every second (third, ...) row and column is taken.
        """
        scene = self.subject
        if not scene.depth:
            raise Http404("This scene has no depth.")
        step = stride_within((scene.height, scene.width), CLOUD_SIDE)
        response = send_picture(
            request,
            f"metres {scene.content_key}",
            lambda: scene.load_frame().depth[::step, ::step].astype("<f4").tobytes(),
        )
        response["Content-Type"] = "application/octet-stream"
        return response
