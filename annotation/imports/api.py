from typing import Any, get_args

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit
from annotation.core.api import DeletableView, OwnedView
from annotation.imports import uploads
from annotation.imports.scenes.importer import start_import
from annotation.jobs.api import JobSerializer
from annotation.models import Upload
from annotation.models.uploads import PURPOSES_WITH_NAMES
from annotation.projects import deletion
from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions, Near
from pipeline.formats.manifest import TITLES
from pipeline.formats.options import (
    ColourMapped,
    DepthKind,
    ImportOptions,
    OtherSize,
    UnknownCamera,
    extensions_in,
)
from pipeline.formats.pictures import MaskValues


def _choice(kind: Any, help_text: str) -> serializers.ChoiceField:
    choices = list(get_args(kind))
    return serializers.ChoiceField(choices, default=None, allow_null=True, help_text=help_text)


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


class DepthSerializer(serializers.Serializer):
    depth_scale = serializers.FloatField(
        default=None, allow_null=True, help_text="Units per metre of metric depth."
    )
    near = _choice(Near, "What is near in relative depth: bright for disparity.")


class ImportSerializer(DepthSerializer):
    sets = serializers.DictField(
        child=DepthSerializer(), default=dict, help_text="By set, as the preview names them."
    )
    colour_mapped = _choice(ColourMapped, "What becomes of colour-mapped depth.")
    other_size = _choice(OtherSize, "What becomes of depth of another size than its picture.")
    prefer = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="Extensions, such as png,jpg: the first wins where two files have one name.",
    )
    depth_kind = _choice(DepthKind, "Where a data set brings both.")
    unknown_camera = _choice(UnknownCamera, "For Hypersim's depth without its table of cameras.")
    columns = serializers.DictField(
        child=serializers.CharField(),
        default=dict,
        help_text=f"The manifest's own title for any of {', '.join(TITLES)}.",
    )
    masks = _choice(MaskValues, "What the values of masks are, where they do not tell.")
    overwrite_edits = serializers.BooleanField(
        default=False, help_text="Let the files replace details that were edited on the site."
    )
    skip_bad = serializers.BooleanField(
        default=False, help_text="Leave out the scenes and files that have problems."
    )


def options_of(given: dict[str, Any]) -> ImportOptions:
    sets = {
        name: DepthOptions(said.get("depth_scale"), said.get("near"))
        for name, said in given.pop("sets").items()
    }
    prefer = extensions_in(given.pop("prefer"))
    return ImportOptions(scale=given.pop("depth_scale"), sets=sets, prefer=prefer, **given)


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
    """An upload goes away once it is imported."""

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
        given = self.validated(FilesSerializer)
        paths = given["paths"] or [file.name for file in given["files"]]
        if len(paths) != len(given["files"]):
            raise InputError("Give one path for each file.")
        uploads.add_files(self.subject, list(zip(paths, given["files"], strict=True)))
        return Response(status=204)


class UploadImport(OwnedView):
    model = Upload

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Imports all of the upload's scenes, or none. After a refusal, post again."""
        job = start_import(self.subject, options_of(self.validated(ImportSerializer)))
        return Response(JobSerializer(job).data, status=202)
