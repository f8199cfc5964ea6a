"""The API of scenes, their pictures and their ground truth."""

from typing import Any

import numpy as np
from django.db import transaction
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core import blobs
from annotation.core.api import DeletableView, OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.imports.scenes.api import DatasetField
from annotation.models import GroundTruth, Scene
from annotation.projects import deletion
from annotation.scenes import actions, blurring, corrections
from annotation.scenes.bulk_editing import change_scenes
from annotation.scenes.filters import SceneFilter, SceneFilterSerializer, size_in_words
from pipeline.attention.blurring import PAPER_KERNEL, POSITIONS
from pipeline.errors import InputError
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
    name = serializers.CharField(max_length=255)
    dataset = DatasetField(required=False, help_text="Names and groups are unique within it.")
    has_picture = serializers.BooleanField(read_only=True, help_text="False: it has only a mask.")

    class Meta:
        model = Scene
        read_only_fields = [
            "width", "height", "depth_settings", "depth_unit_assumed", "median_depth_m",
            "intrinsics", "intrinsics_assumed",
        ]  # fmt: skip
        fields = [
            "id",
            "dataset",
            "name",
            *read_only_fields,
            "has_picture",
            "group",
            "scene_type",
            "tags",
            "split",
            "is_set_aside",
            "page",
        ]


class TruthSerializer(serializers.ModelSerializer):
    class Meta:
        model = GroundTruth
        fields = ["id", "scene", "study", "state", "marking_ids", "salient_share", "kappa"]


class ScenesChoice(SceneFilterSerializer):
    is_set_aside = serializers.BooleanField(
        default=False, help_text="The scenes that are set aside, in place of those in use."
    )


def _detail(label: str) -> serializers.CharField:
    style = labelled(label, placeholder="Unchanged")
    return serializers.CharField(required=False, allow_blank=True, max_length=200, **style)


class BulkEditSerializer(serializers.Serializer):
    count = serializers.IntegerField(
        required=False, help_text="How many scenes you expect. Any other number is refused."
    )
    dataset = DatasetField(required=False, **labelled("Dataset", placeholder="Unchanged"))
    split = _detail("Split")
    scene_type = _detail("Type")
    group = _detail("Group")
    add_tags = TagsField(required=False, **labelled("Add tags", placeholder="With commas between"))
    remove_tags = TagsField(required=False, label="Remove tags")
    clear = serializers.ListField(
        child=serializers.ChoiceField(
            [("dataset", "Dataset"), ("split", "Split"), ("scene_type", "Type"), ("group", "Group")]
        ),
        required=False,
        help_text="The details to empty.",
    )
    is_set_aside = serializers.BooleanField(required=False, allow_null=True)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        for name in values.pop("clear", ()):
            if values.setdefault(name, ""):
                raise serializers.ValidationError({name: ["Either set it or clear it."]})
        if all(value in (None, []) for name, value in values.items() if name != "count"):
            raise InputError("Give something to change.")
        return values


class EditedSerializer(serializers.Serializer):
    count = serializers.IntegerField()


class Scenes(OwnedView, generics.ListAPIView):
    """The project's scenes. To add some, make an upload and import it."""

    serializer_class = SceneSerializer

    def selected(self) -> list[int]:
        """Returns the ids of the scenes that the query selects."""
        query = ScenesChoice(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        scene_filter, is_set_aside = (
            SceneFilter.of(query.validated_data),
            query.validated_data["is_set_aside"],
        )
        if not is_set_aside:
            scene_filter.require_known(self.subject)
        return scene_filter.select(self.subject.all_scenes.filter(is_set_aside=is_set_aside))

    @extend_schema(parameters=[ScenesChoice], responses=SceneSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        scenes = self.subject.all_scenes.in_bulk(ids := self.selected())
        return Response(SceneSerializer([scenes[pk] for pk in ids if pk in scenes], many=True).data)

    @extend_schema(
        parameters=[ScenesChoice], request=BulkEditSerializer, responses=EditedSerializer
    )
    @transaction.atomic
    def patch(self, request: Request, pk: int) -> Response:
        """Edits all of the scenes that the query selects."""
        changes, ids = self.validated(BulkEditSerializer), self.selected()
        if (expected := changes.pop("count", len(ids))) != len(ids):
            raise InputError(
                f"Nothing was changed: the number of these scenes is now {len(ids):,}, and not "
                f"{expected:,}. Reload the page."
            )
        change_scenes(self.subject, ids, **changes)
        return Response({"count": len(ids)})


class SceneCountSerializer(serializers.Serializer):
    selected = serializers.IntegerField()
    total = serializers.IntegerField()
    summary = serializers.CharField()


class SceneCount(OwnedView):
    @extend_schema(parameters=[SceneFilterSerializer], responses=SceneCountSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """How many of the project's scenes a filter selects."""
        scene_filter = SceneFilter.of(self.validated(SceneFilterSerializer))
        scene_filter.require_known(self.subject)
        scenes = self.subject.scenes.order_by()
        selected, total = len(scene_filter.select(scenes)), scenes.count()
        summary = size_in_words(selected, total) + (f" ({scene_filter})" if scene_filter else "")
        return Response({"selected": selected, "total": total, "summary": summary})


class SceneDetail(DeletableView, generics.RetrieveUpdateAPIView):
    """One scene. It cannot be deleted once people have answered on it.

    Deleting one that participants have been given sets it aside instead.
    """

    model = Scene
    serializer_class = SceneSerializer

    def perform_update(self, serializer: Any) -> None:
        actions.change_scene(self.subject, **serializer.validated_data)

    def count_contents(self) -> deletion.Counts:
        deletion.require_no_answers_on(self.subject)
        return deletion.count_scene(self.subject)

    def delete_subject(self, **confirmed: Any) -> None:
        deletion.delete_scene(self.subject)


class ReplacementSerializer(serializers.Serializer):
    picture = serializers.FileField()
    keeps_files = serializers.BooleanField(
        default=False,
        help_text="The scene's depth, camera, labels and imported mask belong to this picture.",
        **labelled(
            "The depth, camera, labels and imported mask belong to the new picture",
            hint="Otherwise it starts without them, and an import can add the right ones.",
        ),
    )


class PictureReplacement(OwnedView):
    model = Scene
    parser_classes = [MultiPartParser]

    @extend_schema(request=ReplacementSerializer, responses={201: SceneSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds a scene with this picture in the place of this one, which is set aside."""
        new = corrections.replace_picture(self.subject, **self.validated(ReplacementSerializer))
        return Response(SceneSerializer(new).data, status=201)


class ScenePicture(OwnedView):
    model = Scene

    @picture_schema
    def get(self, request: Request, pk: int, part: str) -> Any:
        """The colour picture (`rgb`), a small JPEG of it, or the depth in false colours.

        The picture of a scene that has only a mask is plain grey.
        """
        if part == "depth":
            return send_depth(request, self.subject)
        if blob := getattr(scene := self.subject, part):
            return send_picture(request, blob)
        size = f"blank {scene.width} {scene.height}"
        return send_picture(request, size, lambda: encode_png(scene.shown_picture()))


def send_depth(request: Request, scene: Scene) -> Any:
    """Responds with the scene's depth in false colours."""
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
        truth, at_least = self.subject, self.validated(VotesChoice)["at_least"]
        if at_least and part != "votes":
            raise serializers.ValidationError({"at_least": ["This applies only to the votes."]})
        if not (blob := getattr(truth, part)):
            raise Http404("There is no such picture, or it is being computed.")
        if part != "votes":
            return send_picture(request, blob)

        def render() -> bytes:
            votes = blobs.load_picture(blob).astype(int)
            shares = votes >= at_least if at_least else votes / len(truth.marking_ids)
            return encode_png(np.rint(255 * shares).astype(np.uint8))

        return send_picture(request, f"{truth.key} {at_least}", render)


class BlurSerializer(serializers.Serializer):
    beyond_m = serializers.FloatField(
        min_value=0.001, max_value=10_000, label="Blur beyond, in metres"
    )
    kernel = serializers.IntegerField(
        min_value=3,
        max_value=255,
        default=PAPER_KERNEL,
        help_text="An odd number of pixels.",
        **labelled("Gaussian kernel, in pixels", step=2),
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
        scene, options = self.subject, self.validated(BlurChoice)
        options["beyond_m"] = options["beyond_m"] or blurring.depth_range(scene)["median_m"]
        return send_picture(
            request,
            f"{scene.content_key} {options}",
            lambda: encode_png(blurring.blurred_picture(scene, **options)[0]),
        )

    @extend_schema(request=BlurSerializer, responses={201: SceneSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds that picture as a scene, in the same group and tagged "blurred"."""
        variant = blurring.add_blurred_scene(self.subject, **self.validated(BlurSerializer))
        return Response(SceneSerializer(variant, context={"request": request}).data, status=201)


class DepthRange(OwnedView):
    model = Scene

    @extend_schema(responses=DepthRangeSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The depths between which the scene can be blurred."""
        return Response(blurring.depth_range(self.subject))


class Position(OwnedView):
    model = Scene

    @extend_schema(request=PositionSerializer, responses=PositionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Tags the scene with the position of its near object."""
        options = self.validated(PositionSerializer)
        blurring.set_position(self.subject, **options)
        return Response(options)
