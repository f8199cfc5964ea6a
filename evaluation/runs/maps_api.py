"""The API for a run's maps, and for making a run from uploaded maps."""

from math import isnan
from typing import Any

import numpy as np
from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.jobs.api import JobSerializer
from annotation.models import Upload
from evaluation.models import Run, SaliencyMap
from evaluation.models.runs import UPLOADED
from evaluation.results.matrix import ResultMatrix
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from evaluation.results.truth_sources import TruthSource, source_named
from evaluation.runs.api import RunSerializer, TruthChoice
from evaluation.runs.editing import TrainedOnField
from evaluation.runs.files import load_map
from evaluation.runs.uploaded_maps import MAPS, MAX_NAME_LENGTH, accept_maps, start_pairing
from pipeline.formats.pictures import encode_png
from pipeline.summary import summarise_picture


class MapSerializer(serializers.Serializer):
    scene = serializers.IntegerField()
    name = serializers.CharField()
    picture = serializers.CharField(allow_null=True, help_text="The address of the 8-bit map.")
    absence = serializers.CharField(help_text="Why there is no map.")
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True))


class Maps(OwnedView):
    model = Run

    @extend_schema(parameters=[TruthChoice], responses=MapSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The run's map of each scene, and its scores there."""
        source = source_named(self.subject.project, self.validated(TruthChoice)["truth"])
        return Response(retry_stale_reads(lambda: _maps_of(self.subject, source)))


def _maps_of(run: Run, source: TruthSource | None) -> list[dict[str, Any]]:
    matrix = ResultMatrix(StatisticsCache(run.project), [run], source)
    if run not in matrix.states:
        return []
    maps, scores = (matrix.entry(run, field).tolist() for field in ("map", "score"))
    table = np.column_stack([matrix.entry(run, key) for key in matrix.profile.metrics])
    values = [[None if isnan(value) else value for value in row] for row in table.tolist()]
    absent = matrix.missing_maps([run])
    return [
        {
            "scene": scene.pk,
            "name": scene.full_name,
            "picture": None if scene.pk in absent else reverse("api:map", args=[maps[place]]),
            "absence": matrix.absence(run, place) if scene.pk in absent else "",
            "scores": dict(zip(matrix.profile.metrics, values[place], strict=True))
            if scores[place]
            else {},
        }
        for place, scene in enumerate(matrix.scenes)
    ]


class MapPicture(OwnedView):
    model = SaliencyMap

    @picture_schema
    def get(self, request: Request, pk: int, is_summary: bool) -> Any:
        """The 8-bit map, or the summary that is cut from the scene at its adaptive threshold."""
        picture, scene = self.subject.picture, self.subject.scene
        if not picture:
            raise Http404("The method failed on this scene.")
        if not (is_summary or self.subject.recipe.startswith(UPLOADED)):
            return send_picture(request, picture)

        def render() -> bytes:
            grey = load_map(picture, scene)
            if is_summary:
                return encode_png(summarise_picture(scene.shown_picture(), grey, "adaptive"))
            return encode_png(grey)

        return send_picture(request, f"{scene.rgb} {picture}", render)


class PairSerializer(serializers.Serializer):
    scene = serializers.IntegerField()
    name = serializers.CharField()
    file = serializers.CharField()
    is_resized = serializers.BooleanField()
    method = serializers.CharField()


class DatasetCoverageSerializer(serializers.Serializer):
    dataset = serializers.CharField()
    maps = serializers.IntegerField()
    scenes = serializers.IntegerField()


class UploadedMethodSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="That of its folder, or else of the upload.")
    datasets = DatasetCoverageSerializer(many=True)


class PairingSerializer(serializers.Serializer):
    methods = UploadedMethodSerializer(many=True)
    pairs = PairSerializer(many=True)
    pattern = serializers.CharField(help_text="How the files are named, such as NAME_sal.")
    spare_files = serializers.ListField(child=serializers.CharField())
    training_scenes = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Left out, since `predict` marked their maps as those of training scenes.",
    )
    scenes_without = serializers.ListField(
        child=serializers.CharField(), help_text="In the datasets that a method has maps of."
    )
    spare_folders = serializers.ListField(
        child=serializers.CharField(), help_text="Of datasets that the project does not have."
    )


class MethodChoiceSerializer(serializers.Serializer):
    name = serializers.CharField(
        max_length=MAX_NAME_LENGTH,
        required=False,
        help_text="Of the run. Default: as the preview names the method.",
        label="Name of the method",
    )
    trained_on = TrainedOnField()


class AcceptSerializer(MethodChoiceSerializer):
    methods = serializers.DictField(
        child=MethodChoiceSerializer(), default=dict, help_text="By their names in the preview."
    )


class AcceptedSerializer(RunSerializer):
    runs = RunSerializer(many=True, read_only=True, help_text="One for each method.")

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "runs"]


class Pairing(OwnedView):
    model = Upload

    @extend_schema(responses=PairingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The preview of uploaded maps: which file is paired with which scene."""
        if (preview := MAPS.preview_of(self.subject)) is None:
            raise Http404(MAPS.no_preview)
        return Response(PairingSerializer(preview).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads the upload's files as methods' maps, and pairs them with scenes by name."""
        return Response(JobSerializer(start_pairing(self.subject)).data, status=202)


class Accept(OwnedView):
    model = Upload

    @extend_schema(request=AcceptSerializer, responses={201: AcceptedSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Makes a run of each method's maps, and returns the first with a list of all.

        Maps of further datasets join the uploaded run that has their method's name.
        """
        runs = accept_maps(self.subject, **self.validated(AcceptSerializer))
        described = RunSerializer(runs, many=True).data
        return Response(described[0] | {"runs": described}, status=201)
