"""The researchers' API for participants, their links and the monitor."""

from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit, require_researcher
from annotation.core.api import DeletableView, OwnedView
from annotation.models import Participant, Study
from annotation.projects import deletion
from annotation.studies import actions
from annotation.studies.kind import kind_of
from annotation.studies.participants.erasure import erase_participant
from annotation.studies.participants.monitor import monitor
from annotation.studies.participants.roster import export_roster

FOR_RESEARCHERS = ("link", "prolific_id", "prolific_study", "prolific_session", "demographics")


class ParticipantSerializer(serializers.ModelSerializer):
    """Readers get the pseudonym as the label, no reason for exclusion, and null for the link,
    Prolific's ids and the answers to the questionnaire.
    """

    pseudonym = serializers.CharField(read_only=True, help_text="Their name in downloads.")
    link = serializers.SerializerMethodField()

    class Meta:
        model = Participant
        fields = [
            "id",
            "label",
            "pseudonym",
            "is_simulated",
            "is_imported",
            "started",
            "has_declined",
            "exclusion_reason",
            "withheld",
            "is_approved",
            *FOR_RESEARCHERS,
        ]
        extra_kwargs = {name: {"allow_null": True} for name in FOR_RESEARCHERS[1:]}

    def get_link(self, person: Participant) -> str | None:
        link = self.context["request"].build_absolute_uri(person.get_absolute_url())
        return link if person.has_link else None

    def to_representation(self, instance: Participant) -> dict[str, Any]:
        data = super().to_representation(instance)
        if can_edit(instance.project_id, self.context["request"].user):
            return data
        reason = "Excluded" if instance.exclusion_reason else ""
        public = {"label": instance.pseudonym, "exclusion_reason": reason}
        return data | public | dict.fromkeys(FOR_RESEARCHERS)


class NewParticipantsSerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=500, default=1)


class RecordSerializer(serializers.Serializer):
    participant = serializers.IntegerField(source="participant.pk")
    status = serializers.CharField()
    scenes = serializers.IntegerField()
    median_seconds = serializers.FloatField(allow_null=True)
    agreement = serializers.FloatField(
        allow_null=True, help_text="With the others: mean Dice, or the correlation of scores."
    )
    gold_kappa = serializers.FloatField(allow_null=True, help_text="The mean over gold scenes.")
    flags = serializers.ListField(child=serializers.CharField())


class MonitorSerializer(serializers.Serializer):
    records = RecordSerializer(many=True)
    coverage = serializers.ListField(
        child=serializers.IntegerField(), help_text="How many scenes have 0, 1, 2... answers."
    )
    median_seconds = serializers.FloatField(allow_null=True)
    late_answers = serializers.IntegerField()


class Participants(OwnedView, generics.ListAPIView):
    """The participants of a study of any kind."""

    model = Study
    serializer_class = ParticipantSerializer
    related = "participants"

    @extend_schema(
        request=NewParticipantsSerializer, responses={201: ParticipantSerializer(many=True)}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Adds participants, each with a private link."""
        added = actions.add_participants(self.subject, **self.validated(NewParticipantsSerializer))
        return Response(self.get_serializer(added, many=True).data, status=201)


class ParticipantDetail(DeletableView, generics.RetrieveUpdateAPIView):
    """One participant. While `exclusion_reason` is set, their answers do not count.

    Nor do they while `withheld` is set, which `is_approved` overrules. Deleting a participant
    erases them and all of their answers.
    """

    model = Participant
    serializer_class = ParticipantSerializer

    def perform_update(self, serializer: Any) -> None:
        actions.change_participant(self.subject, **serializer.validated_data)

    def count_contents(self) -> deletion.Counts:
        return deletion.count_answers(Participant.objects.filter(pk=self.subject.pk))

    def delete_subject(self, **confirmed: Any) -> None:
        erase_participant(self.subject)


class ParticipantLink(OwnedView):
    model = Participant
    serializer_class = ParticipantSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Revokes their private link and makes a new one, under which they carry on."""
        actions.replace_link(self.subject)
        return Response(self.get_serializer(self.subject).data)


class OpenLinkSerializer(serializers.Serializer):
    open_link = serializers.CharField()


class OpenLink(OwnedView):
    model = Study

    @extend_schema(request=None, responses=OpenLinkSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Revokes the study's open link and makes a new one. Those who came by it carry on."""
        actions.replace_open_link(self.subject)
        return Response({"open_link": request.build_absolute_uri(self.subject.open_link)})


class RosterChoice(serializers.Serializer):
    identities = serializers.BooleanField(
        default=False,
        help_text="Also labels, Prolific's ids, reasons for exclusion and the questionnaire.",
    )


class Roster(OwnedView):
    model = Study

    @extend_schema(parameters=[RosterChoice], responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """Downloads each participant's status, consent time and time worked. For researchers."""
        require_researcher(self.subject.project_id, request.user)
        roster = export_roster(self.subject, **self.validated(RosterChoice))
        response = HttpResponse(roster.chunks(), content_type="text/csv; charset=utf-8")
        response["Content-Disposition"] = str(content_disposition_header(True, roster.name))
        response["Cache-Control"] = "private, no-store"
        return response


class StudyMonitor(OwnedView):
    model = Study

    @extend_schema(responses=MonitorSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Coverage, and each participant's pace, agreement and flags."""
        return Response(MonitorSerializer(monitor(kind_of(self.subject))).data)
