import base64
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema
from annotation.imports.api import ImportSerializer, options_of
from annotation.imports.scenes.preview import accept_preview, start_preview, use_table
from annotation.jobs.api import JobSerializer
from annotation.models import Upload


class UploadPreview(OwnedView):
    model = Upload

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads every file as `import/` would with these options, and stores no scene."""
        job = start_preview(self.subject, options_of(self.validated(ImportSerializer)))
        return Response(JobSerializer(job).data, status=202)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Once its job is done: `can_import`, each of the `scenes` with its files and its depth
        range, the `problems`, and what is asked: in `sets` about depth, and other `questions`.
        """
        preview = _preview_of(self.subject)
        return Response({name: part for name, part in preview.items() if name != "pictures"})


class PreviewImport(OwnedView):
    model = Upload

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Imports just what the preview shows, with the options that it was given."""
        return Response(JobSerializer(accept_preview(self.subject)).data, status=202)


class TableSerializer(serializers.Serializer):
    table = serializers.FileField(help_text="A manifest, as CSV or XLSX.")


class PreviewTable(OwnedView):
    model = Upload
    parser_classes = [MultiPartParser]

    @extend_schema(request=TableSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Previews again, with this table in place of any scenes.csv among the files."""
        job = use_table(self.subject, self.validated(TableSerializer)["table"])
        return Response(JobSerializer(job).data, status=202)


class PictureChoice(serializers.Serializer):
    number = serializers.IntegerField(min_value=0, default=0, help_text="As the preview gives it.")


class PreviewPicture(OwnedView):
    model = Upload

    @extend_schema(parameters=[PictureChoice])
    @picture_schema
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A small JPEG, of one of the preview's `samples` or `examples`."""
        pictures, number = (
            _preview_of(self.subject)["pictures"],
            self.validated(PictureChoice)["number"],
        )
        if number >= len(pictures):
            raise Http404("The preview has no such picture.")
        headers = {"Cache-Control": "private, no-cache"}
        return HttpResponse(base64.b64decode(pictures[number]), "image/jpeg", headers=headers)


def _preview_of(upload: Upload) -> dict[str, Any]:
    if upload.purpose != Upload.Purpose.SCENES or not upload.preview:
        raise Http404("These files have not been previewed as scenes yet.")
    return upload.preview
