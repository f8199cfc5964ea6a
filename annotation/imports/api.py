"""The API for making uploads and adding files to them, whatever they will be imported as."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit
from annotation.core.api import DeletableView, OwnedView
from annotation.imports import uploads
from annotation.jobs.api import JobSerializer
from annotation.models import Upload
from annotation.models.uploads import PURPOSES_WITH_NAMES
from annotation.projects import deletion
from pipeline.errors import InputError


class UploadSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Upload
        fields = ["id", "name", "purpose", "job", "file_count", "size"]


class FilesSerializer(serializers.Serializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="Up to 100 a request. A ZIP or TAR file is unpacked.",
    )
    paths = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        default=list,
        help_text="Each file's path in the folder, such as rgb/1.png. Default: its name.",
    )


class Uploads(OwnedView, generics.ListCreateAPIView):
    """To add scenes: make an upload, post its files, then post to its `import/`. To see first what
    that would add, post to its `preview/`.

    For a method's maps, post to its `pairing/` instead, and then to `accept/`.
    """

    serializer_class = UploadSerializer

    def get_queryset(self) -> QuerySet[Upload]:
        if can_edit(self.subject.pk, self.request.user):
            return self.subject.uploads.all()
        return self.subject.uploads.exclude(purpose__in=PURPOSES_WITH_NAMES)

    def perform_create(self, serializer: Any) -> None:
        serializer.save(project=self.subject)


class UploadDetail(DeletableView, generics.RetrieveAPIView):
    """Files that wait to be imported. The upload is deleted once they are."""

    model = Upload
    serializer_class = UploadSerializer

    def count_contents(self) -> deletion.Counts:
        uploads.require_idle(self.subject)
        return {"files": self.subject.file_count}

    def delete_subject(self, **confirmed: Any) -> None:
        uploads.abandon(self.subject)


class UploadFiles(OwnedView):
    model = Upload
    parser_classes = [MultiPartParser]

    @extend_schema(request=FilesSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Adds files to the upload."""
        data = self.validated(FilesSerializer)
        paths = data["paths"] or [file.name for file in data["files"]]
        if len(paths) != len(data["files"]):
            raise InputError("Give one path for each file.")
        uploads.add_files(self.subject, list(zip(paths, data["files"], strict=True)))
        return Response(status=204)
