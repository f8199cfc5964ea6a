from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import uploads
from annotation.api.base import OwnedView
from annotation.api.projects import JobSerializer
from annotation.imports import start_import
from annotation.models import Upload
from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions


class UploadSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Upload
        fields = ["id", "name", "purpose", "job"]


class FilesSerializer(serializers.Serializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="One ZIP, or up to 100 files a request.",
    )
    paths = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="Each file's path in the folder, such as rgb/1.png. Default: its name.",
    )


class ImportSerializer(serializers.Serializer):
    depth_scale = serializers.FloatField(
        default=None, allow_null=True, help_text="Units per metre of 16-bit depth."
    )
    near = serializers.ChoiceField(
        ["bright", "dark"], default=None, allow_null=True, help_text="What is near in 8-bit depth."
    )


class Uploads(OwnedView, generics.ListCreateAPIView):
    """To add scenes: make an upload, post its files, then post to its `import/`.

    For a method's maps, post to its `pairing/` instead, and then to `accept/`.
    """

    serializer_class = UploadSerializer
    related = "uploads"

    def perform_create(self, serializer: Any) -> None:
        serializer.save(project=self.subject)


class UploadDetail(OwnedView, generics.RetrieveDestroyAPIView):
    """An upload goes away once it is imported."""

    model = Upload
    serializer_class = UploadSerializer

    def perform_destroy(self, instance: Upload) -> None:
        uploads.abandon(instance)


class UploadFiles(OwnedView):
    model = Upload
    parser_classes = [MultiPartParser]

    @extend_schema(request=FilesSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Adds files to the upload."""
        given = self.given(FilesSerializer)
        paths = given["paths"] or [file.name for file in given["files"]]
        if len(paths) != len(given["files"]):
            raise InputError("Give one path for each file.")
        for path, file in zip(paths, given["files"], strict=True):
            uploads.add_file(self.subject, path, file)
        return Response(status=204)


class UploadImport(OwnedView):
    model = Upload

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Imports all of the upload's scenes, or none. After a refusal, post again."""
        given = self.given(ImportSerializer)
        job = start_import(self.subject, DepthOptions(given["depth_scale"], given["near"]))
        return Response(JobSerializer(job).data, status=202)
