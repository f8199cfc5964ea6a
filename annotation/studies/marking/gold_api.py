"""The API of gold scenes: researchers choose them, and annotators get feedback on some."""

import base64
import io
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from PIL import Image
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.models import GoldScene, MarkingStudy
from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from annotation.studies.marking import gold
from annotation.studies.task.api import TaskView
from pipeline.errors import InputError


class GoldSceneSerializer(serializers.ModelSerializer):
    class Meta:
        model = GoldScene
        fields = ["id", "scene", "role"]


class NewGoldScenesSerializer(SceneFilterSerializer):
    role = serializers.ChoiceField(GoldScene.Role.choices, **labelled("Use them"))
    masks_from = serializers.IntegerField(
        default=None,
        allow_null=True,
        help_text="The marking study whose ground truth gives the masks. Null: the imported masks.",
    )


class GoldScenes(OwnedView, generics.ListAPIView):
    """The scenes with known masks on which the study tests its annotators."""

    model = MarkingStudy
    serializer_class = GoldSceneSerializer
    related = "gold_scenes"

    @extend_schema(request=NewGoldScenesSerializer, responses={201: GoldSceneSerializer(many=True)})
    def post(self, request: Request, pk: int) -> Response:
        """Adds the scenes that the filter selects, among those that have a mask."""
        data = self.validated(NewGoldScenesSerializer)
        others = MarkingStudy.objects.filter(project=self.subject.project_id).exclude(pk=pk)
        source = others.filter(pk=data["masks_from"]).first()
        if source is None and data["masks_from"] is not None:
            raise InputError(f"This project has no other marking study {data['masks_from']}.")
        added = gold.add_gold_scenes(self.subject, data["role"], source, SceneFilter.of(data))
        return Response(self.get_serializer(added, many=True).data, status=201)


class GoldSceneDetail(OwnedView):
    model = GoldScene

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Makes the scene an ordinary one again."""
        gold.remove_gold_scene(self.subject)
        return Response(status=204)


class GoldMask(OwnedView):
    model = GoldScene

    @picture_schema
    def get(self, request: Request, pk: int) -> Any:
        """The mask by which answers on the scene are judged."""
        return send_picture(request, self.subject.mask)


class JpegField(serializers.CharField):
    """A picture, as a JPEG file in base64."""

    def to_representation(self, value: np.ndarray) -> str:  # type: ignore[override]
        file = io.BytesIO()
        Image.fromarray(value).save(file, "JPEG", quality=85)
        return base64.b64encode(file.getvalue()).decode()


class FeedbackRequestSerializer(serializers.Serializer):
    item = serializers.IntegerField()
    regions = serializers.JSONField(required=False, help_text="Only in a preview.")


class FeedbackSerializer(serializers.Serializer):
    is_close = serializers.BooleanField(help_text="Its kappa reaches the pass mark.")
    marked = JpegField(help_text="The scene with their regions lit, as a JPEG in base64.")
    expected = JpegField(help_text="The same with the known mask.")


class TaskFeedback(TaskView):
    @extend_schema(request=FeedbackRequestSerializer, responses=FeedbackSerializer)
    def post(self, request: Request, token: str) -> Response:
        """Compares their stored answer on a qualification scene with its mask."""
        found = gold.feedback(self.participant, **self.validated(FeedbackRequestSerializer))
        return Response(FeedbackSerializer(found).data)


ROUTES = {
    "gold-scenes": ("marking-studies/<int:pk>/gold-scenes/", GoldScenes),
    "gold-scene": ("gold-scenes/<int:pk>/", GoldSceneDetail),
    "gold-mask": ("gold-scenes/<int:pk>/mask/", GoldMask),
    "task-feedback": ("tasks/<slug:token>/feedback/", TaskFeedback),
}
