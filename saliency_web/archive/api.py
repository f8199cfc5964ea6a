"""The API that downloads a project's archive, and imports one."""

from collections.abc import Collection, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import fetch
from annotation.core.api import ApiView
from annotation.jobs.progress import Item, Progress
from annotation.models import Project
from annotation.projects.api import ProjectSerializer
from evaluation.exports.api import IdentitiesChoice, download_schema
from saliency_web.archive.exporting import archive_name, export_project
from saliency_web.archive.importing import start_import


class SilentProgress(Progress):
    """Shows no progress bar, since a request must not write to the server's terminal."""

    def track(self, items: Collection[Item], step: str) -> Iterator[Item]:
        return iter(items)


class ArchiveSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="A project archive, from this site or another.")


class Export(ApiView):
    @download_schema(IdentitiesChoice, ".zip")
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """Downloads the whole project as one ZIP file. Only its researchers may."""
        project = fetch(Project, request, pk, edit=True)
        identities = self.validated(IdentitiesChoice)["identities"]
        pieces = export_project(SilentProgress(), project, identities)
        response = StreamingHttpResponse(pieces, "application/zip")
        name = archive_name(project, identities)
        response["Content-Disposition"] = content_disposition_header(True, name)
        response["Cache-Control"] = "no-store"
        return response


class Import(ApiView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ArchiveSerializer, responses={202: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Imports an archive as a new project of yours. It is empty until its job has ended."""
        project = start_import(
            SilentProgress(), request.user, self.validated(ArchiveSerializer)["file"]
        )
        return Response(ProjectSerializer(project).data, status=202)
