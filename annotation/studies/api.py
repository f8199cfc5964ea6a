"""The base serializer and views for the API of each kind of study."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit
from annotation.core.api import DeletableWithAnswersView, OwnedView
from annotation.core.form_fields import labelled
from annotation.models import Study
from annotation.projects import deletion
from annotation.scenes.api import SceneSerializer
from annotation.studies import actions
from annotation.studies.languages import ENGLISH, languages
from annotation.studies.participants.identities import without_code
from annotation.studies.participants.questionnaire import parse_questions
from pipeline.errors import InputError
from pipeline.formats.packing import plain_text

STUDY_FIELDS = [
    "id", "name", "state", "consent", "instructions", "farewell", "has_practice",
    "scenes_per_person", "open_places", "open_link", "completion_code", "page", "scene_filter",
    "own_question", "asks_age", "asks_gender", "asks_vision", "questionnaire", "needs_approval",
    "language",
]  # fmt: skip
STUDY_LABELS = {
    "consent": labelled(
        "Consent", rows=4, hint="If there is any, they must agree to it before they see a scene."
    ),
    "instructions": labelled(
        "Instructions",
        rows=4,
        hint="They follow the standard ones on how the task works. All texts are plain text.",
    ),
    "own_question": labelled("Ask this instead", placeholder="Your own question"),
    "asks_age": labelled("Ask for their age band"),
    "asks_gender": labelled("Ask for their gender"),
    "asks_vision": labelled("Ask about their vision"),
    "questionnaire": labelled(
        "Also ask",
        rows=3,
        placeholder="Which hand do you write with? | Left | Right | Both",
        hint="One to a line, with | before each choice. “Prefer not to say” is always added.",
    ),
    "needs_approval": labelled("Withhold each person's answers until I approve them"),
    "farewell": labelled("End page", rows=2),
    "has_practice": labelled("Begin with a practice round on a rendered room"),
    "open_places": labelled("Maximum participants"),
    "scenes_per_person": labelled("Maximum scenes per person", placeholder="All"),
}
ANSWER_FIELDS = [
    "id", "participant", "seconds", "is_late", "is_outdated", "is_correction", "is_void", "created",
]  # fmt: skip


class LanguageField(serializers.ChoiceField):
    """A choice of this site's languages."""

    def __init__(self) -> None:
        super().__init__(
            list(languages().items()),
            default=ENGLISH,
            help_text="Of the standard texts that participants read.",
            **labelled("Language", hint="Of the standard texts. Your own are shown as written."),
        )
        known = ", ".join(languages())
        refusal = f'This site has no "{{input}}". It has: {known}.'
        self.error_messages = {**self.error_messages, "invalid_choice": refusal}


class StudySerializer(serializers.ModelSerializer):
    language = LanguageField()
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    open_link = serializers.SerializerMethodField(help_text="While it is on; for researchers.")

    def get_open_link(self, study: Study) -> str | None:
        """Returns the open link if it is switched on and the user is a researcher."""
        request = self.context["request"]
        is_shown = study.open_places and can_edit(study.project_id, request.user)
        return request.build_absolute_uri(study.open_link) if is_shown else None

    def validate_questionnaire(self, text: str) -> str:
        try:
            parse_questions(text)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None
        return text

    def validate_own_question(self, text: str) -> str:
        return plain_text(text)

    def to_representation(self, instance: Study) -> dict[str, Any]:
        data = super().to_representation(instance)
        if can_edit(instance.project_id, self.context["request"].user):
            return data
        return data | without_code(instance)


class StudyDetail(DeletableWithAnswersView, generics.RetrieveUpdateAPIView):
    def perform_update(self, serializer: Any) -> None:
        actions.change_study(self.subject, **serializer.validated_data)

    def count_contents(self) -> deletion.Counts:
        deletion.require_no_collected_answers(self.subject)
        return deletion.count_study(self.subject)

    def delete_subject(self, **confirmed: Any) -> None:
        deletion.delete_study(self.subject, **confirmed)


class StudyScenes(OwnedView, generics.ListAPIView):
    """The scenes that the study has now."""

    model = Study
    serializer_class = SceneSerializer

    def get_queryset(self) -> QuerySet[Any]:
        return self.subject.specific.scenes


class Answers(OwnedView, generics.ListAPIView):
    def get_queryset(self) -> QuerySet[Any]:
        return self.subject.answers(self.get_serializer().Meta.model)


class VoidingSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    is_void = serializers.BooleanField()


class AnswerDetail(OwnedView):
    """The base of the address of one answer. Each answer model has its own."""

    serializer_class = VoidingSerializer

    def patch(self, request: Request, pk: int) -> Response:
        """Voids the answer, so that it does not count and its scene is handed out again.

        The person's other answers to the same item are voided with it. False undoes that.
        """
        actions.void_answer(self.subject, **self.validated(VoidingSerializer))
        return Response(self.get_serializer(self.subject).data)
