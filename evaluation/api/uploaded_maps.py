from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import OwnedView
from annotation.api.projects import JobSerializer
from annotation.models import Upload
from evaluation.api.runs import RunSerializer
from evaluation.uploaded_maps import accept_maps, start_pairing


class PairSerializer(serializers.Serializer):
    scene = serializers.IntegerField()
    name = serializers.CharField()
    file = serializers.CharField()
    is_resized = serializers.BooleanField()


class PairingSerializer(serializers.Serializer):
    pairs = PairSerializer(many=True)
    pattern = serializers.CharField(help_text="How the files are named, such as NAME_sal.")
    spare_files = serializers.ListField(child=serializers.CharField())
    training_scenes = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Left out, since `predict` marked their maps as those of training scenes.",
    )
    scenes_without = serializers.ListField(child=serializers.CharField())


class AcceptSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=60, help_text="Of the new run.")


class Pairing(OwnedView):
    model = Upload

    @extend_schema(responses=PairingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Which file would be which scene's map."""
        if "pairs" not in (self.subject.preview or {}):
            raise Http404("These maps have not been paired with the scenes yet.")
        return Response(PairingSerializer(self.subject.preview).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads the upload's files as one method's maps, and pairs them with scenes by name."""
        return Response(JobSerializer(start_pairing(self.subject)).data, status=202)


class Accept(OwnedView):
    model = Upload

    @extend_schema(request=AcceptSerializer, responses={201: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Makes a run of the paired maps."""
        run = accept_maps(self.subject, **self.given(AcceptSerializer))
        return Response(RunSerializer(run).data, status=201)
