from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.jobs.api import JobSerializer
from annotation.models import Scene
from evaluation.inspection import stages
from evaluation.models import Run


class StageSerializer(serializers.Serializer):
    caption = serializers.CharField()
    picture = serializers.CharField()


class StagesView(OwnedView):
    model = Run

    def scene(self) -> Scene:
        return get_object_or_404(self.subject.project.scenes, pk=self.kwargs["scene"])

    def pictures(self) -> list[list[str]]:
        scene = self.scene()
        found = stages.stages_of(scene, stages.staged_recipe(self.subject, scene))
        return found.value if found else []


class Stages(StagesView):
    @extend_schema(responses=StageSerializer(many=True))
    def get(self, request: Request, pk: int, scene: int) -> Response:
        """The run's intermediate pictures of the scene; none until they are asked for."""
        return Response(
            [
                {"caption": caption, "picture": reverse("api:stage", args=[pk, scene, number])}
                for number, (caption, _) in enumerate(self.pictures())
            ]
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int, scene: int) -> Response:
        """Has them made."""
        job = stages.request_stages(self.subject, self.scene())
        return Response(JobSerializer(job).data, status=202)


class StagePicture(StagesView):
    @picture_schema
    def get(self, request: Request, pk: int, scene: int, number: int) -> Any:
        """One intermediate picture."""
        pictures = self.pictures()
        if number >= len(pictures):
            raise Http404("There is no such stage.")
        return send_picture(request, pictures[number][1])
