from typing import Any

from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.jobs.api import JobSerializer
from annotation.models import Scene
from evaluation.inspection.boxes import Boxes
from evaluation.inspection.inspected import Inspected, made_output, stride_within
from evaluation.inspection.stages_api import StagesView
from evaluation.results.matrix import scored_mask
from evaluation.results.truth_sources import source_named
from evaluation.runs.api import TruthChoice
from pipeline.metrics.profiles import DEFAULT, PROFILES

CLOUD_SIDE = 640


class Counts(serializers.ListField):
    child = serializers.IntegerField()


class Numbers(serializers.ListField):
    child = serializers.FloatField()


class ErrorsChoice(TruthChoice):
    profile = serializers.ChoiceField(list(PROFILES), default=DEFAULT.key)


class ErrorsSerializer(serializers.Serializer):
    """Each list has a value for each threshold from 0 to 255, or is null without ground truth."""

    adaptive_threshold = serializers.IntegerField(help_text="It keeps what adaptive F scores.")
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


class InspectedView(StagesView):
    def inspected(self) -> Inspected:
        scene, choice = self.scene(), self.validated(ErrorsChoice)
        source = source_named(scene.project, choice["truth"])
        mask = scored_mask(source.truths.filter(scene=scene).first()) if source else ""
        picture = made_output(self.subject, scene).picture
        return Inspected(scene, picture, mask, PROFILES[choice["profile"]])


class Errors(InspectedView):
    @extend_schema(parameters=[ErrorsChoice], responses=ErrorsSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's hits, false alarms and misses on the scene, at each threshold."""
        return Response(self.inspected().figures())


class ErrorLayers(InspectedView):
    @extend_schema(parameters=[ErrorsChoice])
    @picture_schema
    def get(self, request: Request, pk: int, scene: int) -> Any:
        """Red is the highest threshold that keeps the pixel, and green is the ground truth.

        Beyond 1,280 pixels a side, every second (third, ...) row and column is taken.
        """
        inspected = self.inspected()
        return send_picture(request, inspected.key, inspected.layers)


class BoxesView(StagesView):
    @extend_schema(responses=BoxesSerializer)
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's oriented boxes in the scene; none until they are asked for."""
        return Response(Boxes.of(self.subject, self.scene()).standing())

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Has them made."""
        job = Boxes.of(self.subject, self.scene()).request()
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
