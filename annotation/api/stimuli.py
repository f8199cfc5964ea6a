from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import stimuli
from annotation.api.base import OwnedView, picture_schema, send_picture
from annotation.api.scenes import SceneSerializer
from annotation.models import Scene
from pipeline.attention.stimuli import PAPER_KERNEL, POSITIONS
from pipeline.formats.pictures import encode_png


class BlurSerializer(serializers.Serializer):
    beyond_m = serializers.FloatField(min_value=0.001, max_value=10_000)
    kernel = serializers.IntegerField(
        min_value=3, max_value=255, default=PAPER_KERNEL, help_text="An odd number of pixels."
    )


class BlurChoice(BlurSerializer):
    beyond_m = serializers.FloatField(
        min_value=0.001, max_value=10_000, default=None, help_text="Default: the median depth."
    )


class DepthRangeSerializer(serializers.Serializer):
    nearest_m = serializers.FloatField()
    median_m = serializers.FloatField()
    farthest_m = serializers.FloatField()


class PositionSerializer(serializers.Serializer):
    position = serializers.ChoiceField(POSITIONS, allow_blank=True)


class Blurred(OwnedView):
    model = Scene

    @extend_schema(parameters=[BlurChoice])
    @picture_schema
    def get(self, request: Request, pk: int) -> Any:
        """A preview of the scene, blurred beyond a depth."""
        scene, given = self.subject, self.given(BlurChoice)
        given["beyond_m"] = given["beyond_m"] or stimuli.depth_range(scene)["median_m"]
        return send_picture(
            request,
            f"{scene.content_key} {given}",
            lambda: encode_png(stimuli.blurred_picture(scene, **given)[0]),
        )

    @extend_schema(request=BlurSerializer, responses={201: SceneSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds that picture as a scene, in the same group and tagged "blurred"."""
        variant = stimuli.add_blurred_scene(self.subject, **self.given(BlurSerializer))
        return Response(SceneSerializer(variant, context={"request": request}).data, status=201)


class DepthRange(OwnedView):
    model = Scene

    @extend_schema(responses=DepthRangeSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The depths between which the scene can be blurred."""
        return Response(stimuli.depth_range(self.subject))


class Position(OwnedView):
    model = Scene

    @extend_schema(request=PositionSerializer, responses=PositionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Tags the scene by where its near object stands."""
        given = self.given(PositionSerializer)
        stimuli.set_position(self.subject, **given)
        return Response(given)
