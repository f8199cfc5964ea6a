"""Describes a study's participants in sentences for a paper. It gives totals, and names nobody."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef
from django.template.defaultfilters import pluralize

from annotation.models import Participant
from annotation.studies import counting
from annotation.studies.kind import kind_of
from annotation.studies.languages import language_name
from annotation.studies.participants import questionnaire

Withheld = Participant.Withheld
# With fewer people, the questionnaire's totals would come close to each person's answers.
FEWEST_RESPONDENTS = 5
EXCLUDED = "excluded"
# What follows "the answers of 2 annotators".
LEFT_OUT = {
    EXCLUDED: "were excluded",
    Withheld.SCREENED_OUT: "were left out for failing the qualification round",
    Withheld.FAILED: "were left out for failing the gold scenes",
    Withheld.CORNER: "were left out for marking the same corner of nearly every scene",
    Withheld.PENDING: "were left out because the gold scenes were not finished",
    Withheld.APPROVAL: "were left out because they had not been approved",
}


def participant_sentences(study: Any) -> Iterator[str]:
    """Yields who took part, how they were checked, who was left out, and their agreement."""
    answers = study.answers(study.answer_model).filter(participant=OuterRef("pk"))
    everyone = study.participants.filter(Exists(answers)).exclude(withheld=Withheld.PREVIEW)
    people, role = list(everyone.defer("held")), study.role.lower()
    if not people:
        return
    kept = [person for person in people if not (person.exclusion_reason or person.withheld)]
    yield from _recruitment(study, people)
    kind = kind_of(study)
    yield from kind.describe_checks()
    reasons = Counter(EXCLUDED if p.exclusion_reason else p.withheld for p in people)
    given = kind.answers_name
    for reason, fate in LEFT_OUT.items():
        if count := reasons[reason]:
            yield f"The {given} of {count:,} {role}{pluralize(count)} {fate}."
    voided = counting.disqualified_answers(study, study.answer_model, counting.VOID).order_by()
    if count := voided.values("participant", study.answer_model.item_field).distinct().count():
        yield f"The researchers voided {count:,} of the {given}."
    if not study.needs_approval and (approved := sum(person.is_approved for person in kept)):
        yield f"The researchers admitted {approved:,} {role}{pluralize(approved)} by hand."
    yield from _demographics(study, kept)
    yield from kind.describe_agreement()


def _recruitment(study: Any, people: list[Participant]) -> Iterator[str]:
    count, role = len(people), study.role.lower()
    origins = {
        "through Prolific": sum(bool(person.prolific_id) for person in people),
        "simulated": sum(person.is_simulated for person in people),
        "imported": sum(person.is_imported for person in people),
    }
    parts = ", ".join(f"{number:,} {origin}" for origin, number in origins.items() if number)
    yield f"In all, {count:,} {role}{pluralize(count)} took part{f' ({parts})' if parts else ''}."
    if not any(person.has_link for person in people):
        return
    yield f"The {role}s read the task's standard texts in {language_name(study.language)}."
    if study.consent:
        yield f"Every {role} who answered on the site first agreed to a consent text."


def _demographics(study: Any, people: list[Participant]) -> Iterator[str]:
    answers = [person.demographics for person in people if person.demographics]
    if len(answers) >= FEWEST_RESPONDENTS:
        yield f"Of those who remained, {len(answers):,} answered a questionnaire."
        for question, counts in questionnaire.totals(study, answers).items():
            listed = ", ".join(f"{choice} ({count:,})" for choice, count in counts.items())
            yield f"{question}{'' if question.endswith(('?', ':')) else ':'} {listed}."
    elif answers:
        yield f"The questionnaire is reported once {FEWEST_RESPONDENTS} people have answered it."
