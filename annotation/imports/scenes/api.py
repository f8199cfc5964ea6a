"""The API for previewing and importing scenes."""

import base64
from dataclasses import asdict
from typing import Any, get_args

from django.http import Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema
from annotation.imports.scenes.importer import (
    SCENES,
    accept_preview,
    start_import,
    start_preview,
    use_table,
)
from annotation.imports.scenes.preview import ScenesPreview
from annotation.jobs.api import JobSerializer
from annotation.models import Upload
from pipeline.errors import InputError
from pipeline.formats.datasets import MAX_NAME_LENGTH, checked_name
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


class DatasetField(serializers.CharField):
    """The name of a dataset. It may be empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, max_length=MAX_NAME_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        try:
            return checked_name(super().to_internal_value(data))
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None


class DepthSerializer(serializers.Serializer):
    depth_scale = serializers.FloatField(
        default=None, allow_null=True, help_text="Units per metre of metric depth."
    )
    near = _choice(Near, "What is near in relative depth: bright for disparity.")


class ImportSerializer(DepthSerializer):
    dataset = DatasetField(
        default=None,
        allow_null=True,
        help_text="Puts all scenes in this dataset, or in none if empty. Default: by folder.",
    )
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


def _import_options(data: dict[str, Any]) -> ImportOptions:
    sets = {
        name: DepthOptions(depth.get("depth_scale"), depth.get("near"))
        for name, depth in data.pop("sets").items()
    }
    prefer = extensions_in(data.pop("prefer"))
    return ImportOptions(scale=data.pop("depth_scale"), sets=sets, prefer=prefer, **data)


class UploadImport(OwnedView):
    model = Upload

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Imports all of the upload's scenes, or none. After a refusal, post again."""
        job = start_import(self.subject, _import_options(self.validated(ImportSerializer)))
        return Response(JobSerializer(job).data, status=202)


class UploadPreview(OwnedView):
    model = Upload

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads every file as `import/` would with these options, and stores no scene."""
        job = start_preview(self.subject, _import_options(self.validated(ImportSerializer)))
        return Response(JobSerializer(job).data, status=202)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Returns the preview once its job is done: `can_import`, the `scenes` with their files and
        depth ranges, the `problems`, the questions about depth (`sets`) and other `questions`.
        """
        preview = asdict(_preview_of(self.subject))
        del preview["pictures"]
        return Response(preview)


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
        """Returns a small JPEG of one of the preview's `samples` or `examples`."""
        pictures = _preview_of(self.subject).pictures
        number = self.validated(PictureChoice)["number"]
        if number >= len(pictures):
            raise Http404("The preview has no such picture.")
        headers = {"Cache-Control": "private, no-cache"}
        return HttpResponse(base64.b64decode(pictures[number]), "image/jpeg", headers=headers)


def _preview_of(upload: Upload) -> ScenesPreview:
    if (preview := SCENES.preview_of(upload)) is None:
        raise Http404("These files have not been previewed as scenes yet.")
    return preview
