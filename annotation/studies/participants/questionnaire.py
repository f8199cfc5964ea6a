"""The optional questionnaire that participants answer between their consent and the task."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from annotation.models import Participant, Study
from pipeline.errors import InputError

MOST_QUESTIONS, MOST_CHOICES, LONGEST_TEXT = 10, 12, 200
# The answer that every question offers.
NOT_SAID = "prefer not to say"


class Question(NamedTuple):
    """`key` and the keys of `choices` are what is stored and reported. The rest is shown."""

    key: str
    text: object
    choices: Mapping[str, object]

    @property
    def options(self) -> list[tuple[str, object]]:
        """For templates, where `choices.items` would find a choice that is called "items"."""
        return list(self.choices.items())


STANDARD = {
    "asks_age": Question(
        "Age",
        _("How old are you?"),
        {
            "under 18": _("Under 18"),
            **{band: band for band in ("18–24", "25–34", "35–44", "45–54", "55–64")},
            "65 or over": _("65 or over"),
        },
    ),
    "asks_gender": Question(
        "Gender",
        _("What is your gender?"),
        {
            "woman": _("Woman"),
            "man": _("Man"),
            "non-binary": _("Non-binary"),
            "another gender": _("Another gender"),
        },
    ),
    "asks_vision": Question(
        "Vision",
        _("How well do you see the screen?"),
        {
            "normal": _("Normally, without glasses or contact lenses"),
            "corrected to normal": _("Normally, with glasses or contact lenses"),
            "impaired": _("My vision is impaired"),
        },
    ),
}
SETTINGS = (*STANDARD, "questionnaire")


def questions_of(study: Study) -> list[Question]:
    """Returns the study's questions, each with "prefer not to say" as its last choice."""
    standard = [question for setting, question in STANDARD.items() if getattr(study, setting)]
    return [
        question._replace(choices={**question.choices, NOT_SAID: _("Prefer not to say")})
        for question in [*standard, *parse_questions(study.questionnaire)]
    ]


def parse_questions(text: str) -> list[Question]:
    """Reads a researcher's questions, one to a line, as "Question | choice | choice"."""
    questions: list[Question] = []
    taken = {question.key for question in STANDARD.values()}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        asked, *parts = (" ".join(part.split()) for part in line.split("|"))
        choices = [part for part in parts if part and part.casefold() != NOT_SAID]
        if not (asked and 2 <= len(choices) <= MOST_CHOICES):
            raise InputError(
                f"Line {number} needs a question and 2 to {MOST_CHOICES} choices, as in "
                "“Which hand do you write with? | Left | Right”."
            )
        if max(map(len, [asked, *choices])) > LONGEST_TEXT:
            raise InputError(f"Line {number} has a text of over {LONGEST_TEXT} characters.")
        if asked in taken or len(set(choices)) < len(choices):
            raise InputError(f"Line {number} repeats a choice, or the name of another question.")
        taken.add(asked)
        questions.append(Question(asked, asked, {choice: choice for choice in choices}))
    if len(questions) > MOST_QUESTIONS:
        raise InputError(f"A questionnaire has at most {MOST_QUESTIONS} questions of your own.")
    return questions


def is_due(person: Participant) -> bool:
    """Whether the study has a questionnaire that this person has yet to answer."""
    return person.demographics is None and bool(questions_of(person.study))


def record_answers(person: Participant, chosen: dict[str, str]) -> None:
    """Stores the person's choice for each question. A preview's are only checked."""
    questions = questions_of(person.study)
    if unknown := chosen.keys() - {question.key for question in questions}:
        raise InputError(f"The questionnaire has no question {min(unknown)!r}.")
    for question in questions:
        if chosen.get(question.key) not in question.choices:
            raise InputError(f"{question.key} needs one of: {', '.join(question.choices)}.")
    Participant.objects.filter(pk=person.pk).update(demographics=chosen)
    person.demographics = chosen


def totals(study: Study, answers: Iterable[Mapping[str, str]]) -> dict[str, dict[str, int]]:
    """Returns, by question, how many people made each choice that anyone made."""
    counts = Counter(pair for chosen in answers for pair in chosen.items())
    return {
        key: {choice: counts[key, choice] for choice in choices if counts[key, choice]}
        for key, _text, choices in questions_of(study)
    }
