from typing import Any

import numpy as np
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import deletion, studies
from annotation.access import can_edit
from annotation.api.base import DeletableWithAnswersView, OwnedView, picture_schema, send_picture
from annotation.api.projects import JobSerializer
from annotation.identities import without_code
from annotation.models import Marking, MarkingStudy, Pointing, RatingStudy, Stimulus, Study, Vote
from annotation.opinions import model_opinions
from annotation.rating import counted_votes
from pipeline.formats.pictures import encode_png
from pipeline.outlines import RASTERISER_VERSION, rasterise

STUDY_FIELDS = [
    "id", "name", "state", "consent", "instructions", "farewell", "has_practice",
    "scenes_per_person", "open_places", "open_link", "completion_code", "page",
]  # fmt: skip
ANSWER_FIELDS = ["id", "participant", "seconds", "is_late", "is_outdated", "created"]


class StudySerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    open_link = serializers.SerializerMethodField(help_text="While it is on; for researchers.")

    def get_open_link(self, study: Study) -> str | None:
        request = self.context["request"]
        is_shown = study.open_places and can_edit(study.project_id, request.user)
        return request.build_absolute_uri(study.open_link) if is_shown else None

    def to_representation(self, instance: Study) -> dict[str, Any]:
        data = super().to_representation(instance)
        if can_edit(instance.project_id, self.context["request"].user):
            return data
        return data | without_code(instance)


class MarkingStudySerializer(StudySerializer):
    class Meta:
        model = MarkingStudy
        fields = [
            *STUDY_FIELDS, "question", "annotators", "min_votes", "max_regions", "consensus",
            "shows_depth", "allows_selection",
        ]  # fmt: skip


class RatingStudySerializer(StudySerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = RatingStudy
        fields = [*STUDY_FIELDS, "viewers", "block_scenes", "asks_pointing", "has_checks", "job"]


class MarkingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Marking
        fields = [*ANSWER_FIELDS, "scene", "regions"]


class PointingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Pointing
        fields = [*ANSWER_FIELDS, "scene", "points", "names"]


class VoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Vote
        fields = [*ANSWER_FIELDS, "stimulus", "score"]


class StimulusSerializer(serializers.ModelSerializer):
    class Meta:
        model = Stimulus
        fields = ["id", "scene", "condition", "role", "rule"]


class ModelOpinionSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True))
    rejected = serializers.ListField(child=serializers.CharField())
    warning = serializers.CharField()


class MarkingStudies(OwnedView, generics.ListCreateAPIView):
    """A new study is a draft unless its `state` is given."""

    serializer_class = MarkingStudySerializer

    def get_queryset(self) -> QuerySet[MarkingStudy]:
        return MarkingStudy.objects.filter(project=self.subject)

    def perform_create(self, serializer: Any) -> None:
        fields = {"project": self.subject, "kind": Study.Kind.MARKING}
        serializer.instance = studies.create_study(
            MarkingStudy,
            MarkingStudy(**fields).scenes.count(),
            **fields,
            **serializer.validated_data,
        )


class StudyDetail(DeletableWithAnswersView, generics.RetrieveUpdateAPIView):
    def perform_update(self, serializer: Any) -> None:
        studies.change_study(self.subject, **serializer.validated_data)

    def count_contents(self) -> deletion.Counts:
        deletion.require_no_collected_answers(self.subject)
        return deletion.count_study(self.subject)

    def delete_subject(self, **confirmed: Any) -> None:
        deletion.delete_study(self.subject, **confirmed)


class MarkingStudyDetail(StudyDetail):
    """Changing the vote redraws the ground truth. Answers given here prevent deleting."""

    model = MarkingStudy
    serializer_class = MarkingStudySerializer


class RatingStudyDetail(StudyDetail):
    """A study with answers cannot be deleted."""

    model = RatingStudy
    serializer_class = RatingStudySerializer


class Answers(OwnedView, generics.ListAPIView):
    def get_queryset(self) -> QuerySet[Any]:
        return self.subject.answers(self.get_serializer().Meta.model)


class Markings(Answers):
    """Every stored answer, whether or not it counts."""

    model = MarkingStudy
    serializer_class = MarkingSerializer


class Pointings(Answers):
    """The objects that viewers pointed out before they scored a scene."""

    model = RatingStudy
    serializer_class = PointingSerializer


class Votes(Answers):
    """Every stored vote, whether or not it counts."""

    model = RatingStudy
    serializer_class = VoteSerializer


class Stimuli(OwnedView, generics.ListAPIView):
    """The pictures that the study's viewers rate, hidden checks included."""

    model = RatingStudy
    serializer_class = StimulusSerializer
    related = "stimuli"


class Opinions(OwnedView):
    model = RatingStudy

    @extend_schema(responses=ModelOpinionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Each condition's score by plain MOS, BT.500, P.913 and P.910."""
        opinions = model_opinions(self.subject, counted_votes(self.subject))
        return Response(ModelOpinionSerializer(opinions, many=True).data)


class StimulusPicture(OwnedView):
    model = Stimulus

    @picture_schema
    def get(self, request: Request, pk: str) -> Any:
        """The picture as viewers saw it."""
        return send_picture(request, self.subject.picture)


class MarkingMask(OwnedView):
    model = Marking

    @picture_schema
    def get(self, request: Request, pk: int) -> Any:
        """The 0/255 mask of one person's outlines."""
        marking, scene = self.subject, self.subject.scene

        def render() -> bytes:
            mask = rasterise(marking.regions, scene.width, scene.height)
            return encode_png(mask.astype(np.uint8) * 255)

        return send_picture(request, f"{marking.key} {RASTERISER_VERSION}", render)
