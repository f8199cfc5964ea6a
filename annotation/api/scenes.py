from typing import Any

import numpy as np
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request

from annotation import blobs, deletion, projects
from annotation.api.base import DeletableView, OwnedView, picture_schema, send_picture
from annotation.models import GroundTruth, Scene
from pipeline.formats.depth import colourise
from pipeline.formats.manifest import tags_in
from pipeline.formats.pictures import encode_png


class TagsField(serializers.ListField):
    child = serializers.CharField(allow_blank=True, max_length=2000)

    def to_internal_value(self, data: Any) -> list[str]:
        return tags_in(super().to_internal_value([data] if isinstance(data, str) else data))


class SceneSerializer(serializers.ModelSerializer):
    tags = TagsField(required=False, help_text="A list, or one text with commas between them.")
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Scene
        read_only_fields = [
            "name", "width", "height", "depth_settings", "depth_unit_assumed", "median_depth_m",
            "intrinsics", "intrinsics_assumed",
        ]  # fmt: skip
        fields = ["id", *read_only_fields, "group", "scene_type", "tags", "split", "page"]


class TruthSerializer(serializers.ModelSerializer):
    class Meta:
        model = GroundTruth
        fields = ["id", "scene", "study", "state", "marking_ids", "salient_share", "kappa"]


class Scenes(OwnedView, generics.ListAPIView):
    """Scenes are added through uploads."""

    serializer_class = SceneSerializer
    related = "scenes"


class SceneDetail(DeletableView, generics.RetrieveUpdateAPIView):
    """A scene on which people have answered cannot be deleted."""

    model = Scene
    serializer_class = SceneSerializer

    def perform_update(self, serializer: Any) -> None:
        projects.change_scene(self.subject, **serializer.validated_data)

    def count_contents(self) -> deletion.Counts:
        deletion.require_no_answers_on(self.subject)
        return deletion.count_scene(self.subject)

    def delete_subject(self, **confirmed: Any) -> None:
        deletion.delete_scene(self.subject)


class ScenePicture(OwnedView):
    model = Scene

    @picture_schema
    def get(self, request: Request, pk: int, part: str) -> Any:
        """The colour picture (`rgb`), a small JPEG of it, or the depth in false colours."""
        if part == "depth":
            return send_depth(request, self.subject)
        return send_picture(request, getattr(self.subject, part))


def send_depth(request: Request, scene: Scene) -> Any:
    if not scene.depth:
        raise Http404("This scene has no depth.")
    return send_picture(
        request,
        scene.content_key,
        lambda: encode_png(colourise(scene.load_frame().require_depth())),
    )


class Truths(OwnedView, generics.ListAPIView):
    """The scene's ground truth from each marking study, and (with no study) its imported mask."""

    model = Scene
    serializer_class = TruthSerializer
    related = "truths"


class VotesChoice(serializers.Serializer):
    at_least = serializers.IntegerField(
        min_value=1, default=None, help_text="With `votes`: the mask that this many would give."
    )


class TruthPicture(OwnedView):
    model = GroundTruth

    @extend_schema(parameters=[VotesChoice])
    @picture_schema
    def get(self, request: Request, pk: int, part: str) -> Any:
        """The 0/255 `mask`, the `staple` one, or the `votes`: the share who marked each pixel."""
        truth, at_least = self.subject, self.given(VotesChoice)["at_least"]
        if at_least and part != "votes":
            raise serializers.ValidationError({"at_least": ["This applies only to the votes."]})
        if not (blob := getattr(truth, part)):
            raise Http404("There is no such picture, or it is being drawn.")
        if part != "votes":
            return send_picture(request, blob)

        def render() -> bytes:
            votes = blobs.load_picture(blob).astype(int)
            shares = votes >= at_least if at_least else votes / len(truth.marking_ids)
            return encode_png(np.rint(255 * shares).astype(np.uint8))

        return send_picture(request, f"{truth.key} {at_least}", render)
