"""The API for downloading answers, ground truth and maps."""

from pathlib import PurePosixPath
from typing import Any

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from annotation.core.access import require_researcher
from annotation.core.api import OwnedView
from annotation.core.validation import require_unset
from annotation.models import MarkingStudy, RatingStudy
from annotation.scenes.filters import SceneFilter, SceneFilterSerializer
from annotation.studies.export_names import download_name
from annotation.studies.marking.export import export_markings
from annotation.studies.rating.export import VOTE_FORMATS, export_votes
from evaluation.exports.benchmark import STATES, TRUTH_CONTENTS, export_truth
from evaluation.exports.maps import RUN_CONTENTS, SceneMap, export_run
from evaluation.exports.objects import export_objects
from evaluation.models import Run, SaliencyMap
from evaluation.results.truth_sources import source_named
from evaluation.runs.api import TruthChoice
from pipeline.formats.answers import FORMATS
from pipeline.formats.packing import Download

MEDIA_TYPES = {
    ".zip": "application/zip",
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".ply": "application/octet-stream",
}


def send(download: Download) -> StreamingHttpResponse:
    """Streams a download while it is being made."""
    media_type = MEDIA_TYPES[PurePosixPath(download.name).suffix]
    response = StreamingHttpResponse(download.chunks(), content_type=media_type)
    response["Content-Disposition"] = str(content_disposition_header(True, download.name))
    response["Cache-Control"] = "private, no-store"
    response["X-Accel-Buffering"] = "no"  # or nginx would copy it all to its disk
    return response


def download_schema(choice: type[serializers.Serializer], *extensions: str) -> Any:
    """Describes a download's query parameters and media types in the OpenAPI schema."""
    kinds = [MEDIA_TYPES[extension].partition(";")[0] for extension in extensions]
    return extend_schema(
        parameters=[choice], responses={(200, kind): OpenApiTypes.BINARY for kind in kinds}
    )


def download_options(view: OwnedView, choice: type[SceneFilterSerializer]) -> dict[str, Any]:
    """Returns the validated options, with the scene filter as `scenes`."""
    options = view.validated(choice)
    options["scenes"] = SceneFilter.pop(options)
    return options


class IdentitiesChoice(SceneFilterSerializer):
    identities = serializers.BooleanField(
        default=False, help_text="Also what identifies participants. For researchers only."
    )


def download_choice(view: OwnedView, choice: type[IdentitiesChoice]) -> dict[str, Any]:
    """Returns the `download_options`, refusing `identities` to anyone but a researcher."""
    options = download_options(view, choice)
    if options["identities"]:
        require_researcher(view.subject.project_id, view.request.user)
    return options


class AnswersChoice(IdentitiesChoice):
    everything = serializers.BooleanField(
        default=False, help_text="Also the answers that do not count, each marked so."
    )


class MarkingsChoice(AnswersChoice):
    format = serializers.ChoiceField(list(FORMATS), default="masks")
    pictures = serializers.BooleanField(default=False, help_text="Add the scenes, in images/.")


class VoteFileChoice(AnswersChoice):
    format = serializers.ChoiceField(list(VOTE_FORMATS), default="csv")


class TruthFilesChoice(TruthChoice, SceneFilterSerializer):
    content = serializers.ChoiceField(list(TRUTH_CONTENTS), default="benchmark")
    state = serializers.ChoiceField(STATES, default="complete")


class CutChoice(serializers.Serializer):
    rule = serializers.ChoiceField(["adaptive", "equal-area"], default="adaptive")
    share = serializers.FloatField(
        default=0.3, min_value=0.01, max_value=1, help_text="Of the picture, for equal-area."
    )

    def validate_share(self, share: float) -> float:
        if share != share:  # NaN passes both limits
            raise serializers.ValidationError("Give a number.")
        return share

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("content") == "maps":
            require_unset(self, values, ["rule", "share"], "Maps are sent whole, and are not cut.")
        if values.get("content") == "objects":
            why = "Objects are those of the summary at the adaptive threshold."
            require_unset(self, values, ["rule", "share"], why)
        if values["rule"] != "equal-area":
            require_unset(self, values, ["share"], "This applies only to the rule equal-area.")
        return values


class RunFilesChoice(CutChoice, SceneFilterSerializer):
    content = serializers.ChoiceField([*RUN_CONTENTS, "objects"], default="maps")


class MarkingFiles(OwnedView):
    model = MarkingStudy

    @download_schema(MarkingsChoice, ".zip")
    def get(self, request: Request, pk: int) -> Any:
        """Downloads each annotator's outlines, as masks or in another tool's format."""
        return send(export_markings(self.subject, **download_choice(self, MarkingsChoice)))


class VoteFiles(OwnedView):
    model = RatingStudy

    @download_schema(VoteFileChoice, ".csv", ".json", ".zip")
    def get(self, request: Request, pk: int) -> Any:
        """Downloads the votes, the objects that viewers pointed out, or the pictures rated."""
        return send(export_votes(self.subject, **download_choice(self, VoteFileChoice)))


class TruthFiles(OwnedView):
    @download_schema(TruthFilesChoice, ".zip")
    def get(self, request: Request, pk: int) -> Any:
        """Downloads ground truth in the benchmarks' layout, or as summaries or point clouds."""
        options = download_options(self, TruthFilesChoice)
        return send(export_truth(source_named(self.subject, options.pop("truth")), **options))


class RunFiles(OwnedView):
    model = Run

    @download_schema(RunFilesChoice, ".zip")
    def get(self, request: Request, pk: int) -> Any:
        """Downloads the run's maps, its summaries, their objects, or its salient points as PLY."""
        options = download_options(self, RunFilesChoice)
        if options["content"] == "objects":
            return send(export_objects(self.subject, options["scenes"]))
        return send(export_run(self.subject, **options))


class MapCloud(OwnedView):
    model = SaliencyMap

    @download_schema(CutChoice, ".ply")
    def get(self, request: Request, pk: int) -> Any:
        """Downloads the salient points of one map, as PLY."""
        scene, picture = self.subject.scene, self.subject.picture
        if not picture:
            raise Http404("The method failed on this scene.")
        name = download_name(scene.full_name, extension="ply")
        cloud = SceneMap(scene, name, picture, **self.validated(CutChoice)).cloud()
        return send(Download(name, [(name, cloud)]))
