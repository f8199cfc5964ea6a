from typing import Any

import numpy as np
from django.http import Http404
from rest_framework import generics, serializers
from rest_framework.request import Request

from annotation import blobs, projects
from annotation.api.base import OwnedView, picture_schema, send_picture
from annotation.models import GroundTruth, Scene
from pipeline.formats.depth import colourise
from pipeline.formats.pictures import encode_png


class SceneSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Scene
        read_only_fields = [
            "name", "width", "height", "depth_settings", "median_depth_m", "intrinsics",
        ]  # fmt: skip
        fields = ["id", *read_only_fields, "group", "scene_type", "page"]


class TruthSerializer(serializers.ModelSerializer):
    class Meta:
        model = GroundTruth
        fields = ["id", "scene", "study", "state", "marking_ids", "salient_share"]


class Scenes(OwnedView, generics.ListAPIView):
    """Scenes are added through uploads."""

    serializer_class = SceneSerializer
    related = "scenes"


class SceneDetail(OwnedView, generics.RetrieveUpdateDestroyAPIView):
    """A scene on which people have answered cannot be deleted."""

    model = Scene
    serializer_class = SceneSerializer

    def perform_update(self, serializer: Any) -> None:
        projects.change_scene(self.subject, **serializer.validated_data)

    def perform_destroy(self, instance: Scene) -> None:
        projects.delete_scene(instance)


class ScenePicture(OwnedView):
    model = Scene

    @picture_schema
    def get(self, request: Request, pk: int, part: str) -> Any:
        """The colour picture (`rgb`), a small JPEG of it, or the depth in false colours."""
        scene = self.subject
        if part != "depth":
            return send_picture(request, getattr(scene, part))
        if not scene.depth:
            raise Http404("This scene has no depth.")
        return send_picture(
            request, scene.content_key, lambda: encode_png(colourise(scene.load_frame().depth))
        )


class Truths(OwnedView, generics.ListAPIView):
    """The scene's ground truth from each marking study, and (with no study) its imported mask."""

    model = Scene
    serializer_class = TruthSerializer
    related = "truths"


class TruthPicture(OwnedView):
    model = GroundTruth

    @picture_schema
    def get(self, request: Request, pk: int, part: str) -> Any:
        """The 0/255 `mask`, or the `votes`: the share of annotators who marked each pixel."""
        truth = self.subject
        if not (blob := getattr(truth, part)):
            raise Http404("There is no such picture, or it is being drawn.")
        if part == "mask":
            return send_picture(request, blob)
        step = 255 / len(truth.marking_ids)
        return send_picture(
            request,
            f"{blob} {step}",
            lambda: encode_png(np.rint(blobs.load_picture(blob) * step).astype(np.uint8)),
        )
