"""The API for inspecting a run on one scene: its errors, stages and boxes, and the depth."""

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
from evaluation.inspection import on_request
from evaluation.inspection.errors import MapErrors, made_output, stride_within
from evaluation.models import Run
from evaluation.results.matrix import scored_mask
from evaluation.results.truth_sources import source_named
from evaluation.runs.api import TruthChoice
from pipeline.metrics.profiles import DEFAULT, PROFILES

# The depth for the browser's point cloud is subsampled to this side.
CLOUD_SIDE = 640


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
    of = serializers.CharField(help_text="The method's own `segments`, or `regions` of its map.")
    error = serializers.CharField()
    boxes = BoxSerializer(many=True)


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


class BoxesView(RunOnSceneView):
    @extend_schema(responses=BoxesSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's oriented boxes in the scene. Empty until a POST has had them made."""
        boxes = on_request.Boxes.of(self.subject, self.scene())
        found, is_pending = boxes.read()
        state = "waiting" if is_pending else "none"
        if found:
            state = "failed" if found.error else "made"
        return Response(
            {
                "state": state,
                "of": "segments" if boxes.configuration else "regions",
                "error": found.error if found else "",
                "boxes": found.value if found else [],
            }
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Starts a job that computes the run's oriented boxes in the scene."""
        job = on_request.Boxes.of(self.subject, self.scene()).request()
        return Response(JobSerializer(job).data, status=202)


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
        step = stride_within(scene, CLOUD_SIDE)
        response = send_picture(
            request,
            f"metres {scene.content_key}",
            lambda: scene.load_frame().depth[::step, ::step].astype("<f4").tobytes(),
        )
        response["Content-Type"] = "application/octet-stream"
        return response
