"""The participants' API that all kinds share. The token in the address is the only credential."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

from django.conf import settings
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext, gettext_noop
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import ParseError, UnsupportedMediaType, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import study_open_to
from annotation.core.api import ApiView, picture_schema
from annotation.models import Participant, RevokedLink, Scene, Study
from annotation.studies.assignment import join
from annotation.studies.languages import ENGLISH, in_language_of
from annotation.studies.task import answers
from annotation.studies.task.participant_task import answered_items, decline, take_task
from annotation.studies.task.pictures import send_copy
from pipeline.errors import InputError

MOST_POINTS = 20
# By which the open link knows a browser again. The study's id follows.
RETURN_COOKIE = "saliency_participant"


class ItemSerializer(serializers.Serializer):
    step = serializers.CharField(
        help_text="Where its answer goes: markings, pointings, votes or viewings."
    )
    id = serializers.CharField()
    picture = serializers.CharField()
    summary = serializers.CharField(required=False)
    depth = serializers.CharField(required=False)
    blurred = serializers.CharField(required=False)
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    block = serializers.IntegerField(required=False, help_text="A break comes between blocks.")
    feedback = serializers.CharField(
        required=False, help_text="In a qualification round: where to ask once it is answered."
    )
    is_final = serializers.BooleanField(required=False, help_text="It cannot be corrected.")
    is_practice = serializers.BooleanField(default=False, help_text="Its answer is not sent.")


class EarlierItemSerializer(ItemSerializer):
    key = serializers.UUIDField(help_text="Of their answer. A correction `replaces` it.")
    answer = serializers.DictField(help_text="Their `regions` or `score`.")


class AnsweredSerializer(serializers.Serializer):
    answered = serializers.ListField(
        child=serializers.CharField(), help_text="Each item's step and id, with a space between."
    )


class TaskSerializer(serializers.Serializer):
    status = serializers.CharField(help_text="work, or why there is none: see docs/api.md")
    done = serializers.IntegerField()
    items = ItemSerializer(many=True, help_text="Still to answer, in the order to show them.")
    earlier = EarlierItemSerializer(
        many=True, required=False, help_text="The last 100 items that they can correct, in order."
    )
    code = serializers.CharField(required=False, help_text="The completion code.")
    exit = serializers.CharField(required=False, help_text="The way back to Prolific.")


class EditionSerializer(serializers.Serializer):
    edition = serializers.IntegerField(
        default=None, allow_null=True, help_text="Of the study, when the page was loaded."
    )


class ConsentSerializer(EditionSerializer):
    agrees = serializers.BooleanField(default=False, help_text="To the study's consent text.")
    declines = serializers.BooleanField(default=False, help_text="They do not agree to it.")
    demographics = serializers.DictField(
        child=serializers.CharField(),
        default=None,
        allow_null=True,
        help_text="Their choice for each question of the study's questionnaire.",
    )


class AnswerSerializer(EditionSerializer):
    key = serializers.UUIDField(help_text="Chosen by the sender: sending twice stores once.")
    seconds = serializers.FloatField(min_value=0, default=None, allow_null=True)

    def validate_seconds(self, seconds: float | None) -> float | None:
        return seconds if seconds is not None and math.isfinite(seconds) else None


class CorrectableSerializer(AnswerSerializer):
    replaces = serializers.UUIDField(
        default=None, allow_null=True, help_text="The key of their answer that this corrects."
    )


def tuples(length: int, help_text: str, **limits: Any) -> serializers.ListField:
    """Returns a field for a list of points, each of which is a list of `length` numbers."""
    numbers = serializers.ListField(
        child=serializers.FloatField(), min_length=length, max_length=length
    )
    return serializers.ListField(
        child=numbers, max_length=MOST_POINTS, help_text=help_text, **limits
    )


class ReceiptSerializer(serializers.Serializer):
    key = serializers.UUIDField()
    is_held = serializers.BooleanField(help_text="If false, ask for the task again.")
    is_outdated = serializers.BooleanField(
        help_text="The study changed after this `edition`: the answer is kept, but does not count."
    )
    not_counted = serializers.ChoiceField(
        answers.TOLD, allow_blank=True, help_text="Why it does not count, if they need to know."
    )


# One for all requests, since building a serializer's fields takes longer than using them.
RECEIPTS = ReceiptSerializer()


class KeySerializer(serializers.Serializer):
    key = serializers.UUIDField()


class JoinSerializer(EditionSerializer):
    prolific_id = serializers.SlugField(max_length=100, allow_blank=True, default="")
    prolific_study = serializers.SlugField(max_length=100, allow_blank=True, default="")
    prolific_session = serializers.SlugField(max_length=100, allow_blank=True, default="")


class JoinedSerializer(serializers.Serializer):
    page = serializers.CharField()


class ParticipantView(ApiView):
    authentication_classes = []
    permission_classes = []
    study: Study | None = None

    def handle_exception(self, exc: Exception) -> Response:
        """Words a refusal in the study's language, and keeps the English one as its `cause`.

        Only the messages that a person can cause are in the catalogues. Others get a general one.
        """
        response = super().handle_exception(exc)
        if response.status_code not in (400, 404):
            return response
        revoked = Study.objects.filter(revoked_links__token=self.kwargs["token"])
        study = self.study or revoked.first()
        if study and study.language != ENGLISH:
            with in_language_of(study):
                detail = gettext(str(exc))
                if detail == str(exc):
                    detail = gettext("The site did not accept this. Please reload the page.")
            response.data = {"detail": detail, "cause": response.data}
        return response


class Join(ParticipantView):
    @extend_schema(request=JoinSerializer, responses=JoinedSerializer)
    def post(self, request: Request, token: str) -> Response:
        """Takes a place through a study's open link, agreeing to its consent text."""
        study = self.study = study_open_to(token)
        person = join(study, **self.validated(JoinSerializer))
        response = Response({"page": person.get_absolute_url()})
        response.set_cookie(
            f"{RETURN_COOKIE}_{study.pk}",
            person.token,
            max_age=settings.SESSION_COOKIE_AGE,
            # Above this link, so that one that replaces it knows them too.
            path=reverse("join", args=[token]).removesuffix(f"{token}/"),
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
        return response


class TaskView(ParticipantView):
    participant: Participant

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        visitor = request._request.user  # before the API, which knows no users here, clears it
        super().initial(request, *args, **kwargs)
        self.participant = answers.participant_with(kwargs["token"], visitor)
        self.study = self.participant.study

    def scene(self, pk: int) -> Scene:
        """Returns one of the study's scenes. In a draft, only a preview gets them."""
        study = self.participant.study
        if study.state == Study.State.DRAFT and not self.participant.is_preview:
            raise Http404("This study has not opened yet.")
        return get_object_or_404(study.specific.all_scenes, pk=pk, is_set_aside=False)

    def require(self, setting: str) -> None:
        """Raises Http404 unless the study has this setting switched on."""
        if not getattr(self.participant.study.specific, setting, False):
            raise Http404(gettext_noop("This study does not offer that."))


class Task(TaskView):
    @extend_schema(responses=AnsweredSerializer)
    def get(self, request: Request, token: str) -> Response:
        """What they have answered so far, on any device. This reserves nothing."""
        return Response({"answered": answered_items(self.participant)})

    @extend_schema(request=ConsentSerializer, responses=TaskSerializer)
    def post(self, request: Request, token: str) -> Response:
        """Takes or resumes a share of the study's scenes."""
        data = self.validated(ConsentSerializer)
        if data.pop("declines"):
            if data["agrees"] or data["demographics"]:
                raise InputError("Someone who declines can neither agree nor answer questions.")
            task = decline(self.participant)
        else:
            task = take_task(self.participant, **data)
        return Response(TaskSerializer(task).data)


class AnswerView(TaskView):
    submit: ClassVar[Callable[..., answers.Receipt]]
    form: ClassVar[type[AnswerSerializer]]
    reports_refusals: ClassVar[bool] = True

    def post(self, request: Request, token: str) -> Response:
        """Saves an answer, and replies once it is on the disk: 201 if it is new, else 200."""
        data = self.validated(self.form)
        answers.require_consent(self.participant)
        if (edition := data.pop("edition")) is not None:
            self.participant.study.edition = edition
        receipt = type(self).submit(self.participant, **data)
        return Response(RECEIPTS.to_representation(receipt), status=201 if receipt.is_new else 200)

    def handle_exception(self, exc: Exception) -> Response:
        """Also records why an answer was refused, for the researchers' monitor."""
        response = super().handle_exception(exc)
        if not (self.reports_refusals and isinstance(exc, InputError | ValidationError | Http404)):
            return response
        sender = getattr(self, "participant", None)
        if sender is None:
            revoked = RevokedLink.objects.filter(token=self.kwargs["token"])
            person, reason = revoked.values_list("participant", flat=True).first(), answers.REVOKED
        else:
            person = sender.pk
            reason = str(exc) if isinstance(exc, InputError) else "It was not a valid answer."
        with suppress(ParseError, UnsupportedMediaType):
            if person and (sent := KeySerializer(data=self.request.data)).is_valid():
                answers.record_refusal(person, sent.validated_data["key"], reason)
        return response


def answering(form: type[AnswerSerializer]) -> Callable[[Any], Any]:
    """Returns a decorator that describes an `AnswerView` in the API's schema."""
    receipts = {200: ReceiptSerializer, 201: ReceiptSerializer}
    return extend_schema_view(post=extend_schema(request=form, responses=receipts))


class TaskScene(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: int) -> Any:
        """The colour picture of a scene in the task. Stretch it to the item's size."""
        return send_copy(request, self.scene(pk))
