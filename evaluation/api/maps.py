from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import blobs
from annotation.api.base import OwnedView, picture_schema, send_picture
from annotation.api.projects import JobSerializer
from annotation.models import Scene
from evaluation import stages
from evaluation.api.runs import TruthChoice
from evaluation.comparison import compare
from evaluation.map_pictures import load_map
from evaluation.models import Run, SaliencyMap
from evaluation.models.runs import UPLOADED
from evaluation.recipes import Outputs
from evaluation.truth_sources import source_named
from pipeline.formats.pictures import encode_png
from pipeline.summary import summarise_picture


class MapSerializer(serializers.Serializer):
    scene = serializers.IntegerField()
    name = serializers.CharField()
    picture = serializers.CharField(allow_null=True, help_text="The address of the 8-bit map.")
    absence = serializers.CharField(help_text="Why there is no map.")
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True))


class StageSerializer(serializers.Serializer):
    caption = serializers.CharField()
    picture = serializers.CharField()


class Maps(OwnedView):
    model = Run

    @extend_schema(parameters=[TruthChoice], responses=MapSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The run's map of each scene, and its scores there."""
        project = self.subject.project
        outputs = Outputs(project, [self.subject])
        source = source_named(project, self.given(TruthChoice)["truth"])
        maps = [
            {
                "scene": row.scene.pk,
                "name": row.scene.name,
                "picture": reverse("api:map", args=[found.map.pk])
                if found.map and found.picture
                else None,
                "absence": found.absence,
                "scores": result.scores,
            }
            for row in compare(outputs, outputs.scenes, source)
            for result in row.results
            for found in [result.output]
        ]
        return Response(maps)


class MapPicture(OwnedView):
    model = SaliencyMap

    @picture_schema
    def get(self, request: Request, pk: int, is_summary: bool) -> Any:
        """The 8-bit map, or the summary that its adaptive threshold gives."""
        picture, scene = self.subject.picture, self.subject.scene
        if not picture:
            raise Http404("The method failed on this scene.")
        if not (is_summary or self.subject.recipe.startswith(UPLOADED)):
            return send_picture(request, picture)

        def render() -> bytes:
            grey = load_map(picture, scene)
            if is_summary:
                return encode_png(
                    summarise_picture(blobs.load_picture(scene.rgb), grey, "adaptive")
                )
            return encode_png(grey)

        return send_picture(request, f"{scene.rgb} {picture}", render)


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
