from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import marking, studies
from annotation.access import can_edit
from annotation.api.base import OwnedView, picture_schema, send_picture
from annotation.api.projects import JobSerializer
from annotation.models import (
    Marking,
    MarkingStudy,
    Participant,
    RatingStudy,
    Stimulus,
    Study,
    Vote,
)


class StudySerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)


class MarkingStudySerializer(StudySerializer):
    class Meta:
        model = MarkingStudy
        fields = ["id", "name", "question", "annotators", "min_votes", "max_regions", "page"]


class RatingStudySerializer(StudySerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = RatingStudy
        fields = ["id", "name", "job", "page"]


class ParticipantSerializer(serializers.ModelSerializer):
    link = serializers.SerializerMethodField(help_text="Shown to researchers only.")

    class Meta:
        model = Participant
        fields = ["id", "label", "is_simulated", "exclusion_reason", "link"]

    def get_link(self, person: Participant) -> str | None:
        request = self.context["request"]
        if person.is_simulated or not can_edit(person.project_id, request.user):
            return None
        return request.build_absolute_uri(person.get_absolute_url())


class NewParticipantsSerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=500, default=1)


class MarkingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Marking
        fields = ["id", "participant", "scene", "regions", "seconds", "created"]


class StimulusSerializer(serializers.ModelSerializer):
    class Meta:
        model = Stimulus
        fields = ["id", "scene", "condition", "rule"]


class VoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Vote
        fields = ["id", "participant", "stimulus", "score", "seconds", "created"]


class MarkingStudies(OwnedView, generics.ListCreateAPIView):
    """A new study comes with a private link for each annotator that it needs."""

    serializer_class = MarkingStudySerializer

    def get_queryset(self) -> QuerySet[MarkingStudy]:
        return MarkingStudy.objects.filter(project=self.subject)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = marking.create_marking_study(
            self.subject, **serializer.validated_data
        )


class StudyDetail(OwnedView, generics.RetrieveUpdateDestroyAPIView):
    def perform_destroy(self, instance: Study) -> None:
        studies.delete_study(instance)


class MarkingStudyDetail(StudyDetail):
    """Changing the vote redraws the ground truth. A study with answers cannot be deleted."""

    model = MarkingStudy
    serializer_class = MarkingStudySerializer

    def perform_update(self, serializer: Any) -> None:
        marking.change_marking_study(self.subject, **serializer.validated_data)


class RatingStudyDetail(StudyDetail):
    """A study with votes cannot be deleted."""

    model = RatingStudy
    serializer_class = RatingStudySerializer


class Participants(OwnedView, generics.ListAPIView):
    """The participants of a marking or rating study."""

    model = Study
    serializer_class = ParticipantSerializer
    related = "participants"

    @extend_schema(
        request=NewParticipantsSerializer, responses={201: ParticipantSerializer(many=True)}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Adds participants, each with a private link."""
        added = studies.add_participants(self.subject, **self.given(NewParticipantsSerializer))
        return Response(self.get_serializer(added, many=True).data, status=201)


class ParticipantDetail(OwnedView, generics.RetrieveUpdateAPIView):
    """An `exclusion_reason` hides their answers; emptying it brings them back."""

    model = Participant
    serializer_class = ParticipantSerializer

    def perform_update(self, serializer: Any) -> None:
        studies.change_participant(self.subject, **serializer.validated_data)


class Markings(OwnedView, generics.ListAPIView):
    """Every stored answer, whether or not it counts."""

    model = MarkingStudy
    serializer_class = MarkingSerializer

    def get_queryset(self) -> QuerySet[Marking]:
        return Marking.objects.filter(participant__study=self.subject)


class Votes(OwnedView, generics.ListAPIView):
    """Every stored vote, whether or not it counts."""

    model = RatingStudy
    serializer_class = VoteSerializer

    def get_queryset(self) -> QuerySet[Vote]:
        return Vote.objects.filter(participant__study=self.subject)


class Stimuli(OwnedView, generics.ListAPIView):
    """The pictures that the study's viewers rate."""

    model = RatingStudy
    serializer_class = StimulusSerializer
    related = "stimuli"


class StimulusPicture(OwnedView):
    model = Stimulus

    @picture_schema
    def get(self, request: Request, pk: str) -> Any:
        """The picture as viewers saw it."""
        return send_picture(request, self.subject.picture)
