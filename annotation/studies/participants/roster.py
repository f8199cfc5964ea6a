"""The roster: one row for each participant, for paying people and for an ethics board."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import Max, Sum

from annotation.models import Answer, Participant, Study
from annotation.studies.export_names import download_name, person_names, study_name
from annotation.studies.kind import kind_of
from annotation.studies.participants.monitor import monitor
from annotation.studies.participants.questionnaire import questions_of
from pipeline.formats.packing import Download
from pipeline.reporting.spreadsheets import csv_of


def has_earned_pay(person: Participant) -> bool:
    """Whether they did their share. It does not matter whether their answers count."""
    return person.has_finished and person.withheld != Participant.Withheld.PREVIEW


def prolific_ids_to_approve(people: Iterable[Participant]) -> list[str]:
    return [p.prolific_id for p in people if p.prolific_id and has_earned_pay(p)]


def export_roster(study: Study, identities: bool = False) -> Download:
    """Returns the roster as CSV.

    Only with `identities` does it hold labels, Prolific's ids, reasons for exclusion and answers to
    the questionnaire.
    """
    name = download_name(study_name(study, identities), "roster", extension="csv")
    return Download(name, [(name, csv_of(_rows(study, identities)))])


def _rows(study: Study, identities: bool) -> Iterator[list[object]]:
    records = monitor(kind_of(study)).records
    names, (seconds, last) = person_names(study), _times(study)
    questions = [question.key for question in questions_of(study)] if identities else []
    private = ["label", "prolific_id", "prolific_study", "prolific_session", "exclusion_reason"]
    private = private if identities else []
    yield [
        "participant", "status", "earned_pay", "answers", "consented", "started", "last_answer",
        "minutes_worked", "scenes", "agreement", "gold_kappa", *private, *questions,
    ]  # fmt: skip
    for record in records:
        person = record.participant
        if person.pk not in names:  # erased meanwhile
            continue
        yield [
            names[person.pk],
            record.status,
            "yes" if has_earned_pay(person) else "no",
            "excluded" if person.exclusion_reason else person.withheld or "count",
            _as_text(person.started if study.consent else None),
            _as_text(person.started),
            _as_text(last.get(person.pk)),
            round(seconds[person.pk] / 60, 2),
            record.scenes,
            record.agreement,
            record.gold_kappa,
            *(getattr(person, name) for name in private),
            *map((person.demographics or {}).get, questions),
        ]


def _times(study: Study) -> tuple[Counter[int], dict[int, datetime]]:
    """Returns, by participant, the seconds that items were in view, and when they last answered."""
    seconds, last = Counter[int](), dict[int, datetime]()
    for model in Answer.__subclasses__():
        answers = study.answers(model).order_by().values_list("participant")
        for person, total, newest in answers.annotate(Sum("seconds"), Max("created")):
            seconds[person] += total or 0
            last[person] = max(newest, last.get(person, newest))
    return seconds, last


def _as_text(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds") if moment else ""
