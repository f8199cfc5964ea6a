"""The monitor: a study's progress, and flags on participants whose answers look doubtful."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import Exists, OuterRef

from annotation.models import Answer, Refusal
from annotation.studies import counting
from annotation.studies.kind import FEWEST_ANSWERS, Kind, Record


@dataclass(frozen=True)
class Monitor:
    """A study's progress. `coverage[n]` is the number of scenes where n people's answers count."""

    records: list[Record]
    coverage: list[int]
    median_seconds: float | None
    late_answers: int


def monitor(kind: Kind[Any]) -> Monitor:
    """Returns the study's coverage and timing, with a record for each participant."""
    return kind.remembered("monitor", lambda: _read(kind))


def _read(kind: Kind[Any]) -> Monitor:
    study = kind.study
    done_by, seconds_by = counting.finished_scenes(study), defaultdict(list)
    answers = study.answers(study.answer_model).filter(replaces=None)
    for person, seconds in answers.exclude(seconds=None).values_list("participant", "seconds"):
        seconds_by[person].append(seconds)
    records = {
        person.pk: Record(person, len(done_by.get(person.pk, ())), seconds_by[person.pk])
        for person in study.participants.defer("held")
    }
    counted = kind.review(records)
    for record in records.values():
        typical = record.median_seconds or 0
        if len(record.seconds) >= FEWEST_ANSWERS and typical < kind.hasty_seconds:
            record.flags.append(f"Answers very fast: typically in {typical:.1f} s.")
    for person, flag in _uncounted(kind):
        if person in records:
            records[person].flags.append(flag)
    by_count = Counter(counted[scene] for scene in study.scene_ids())
    times = [seconds for record in records.values() for seconds in record.seconds]
    return Monitor(
        list(records.values()),
        [by_count[count] for count in range(study.people_per_scene + 1)],
        median(times) if times else None,
        counting.disqualified_answers(study, study.answer_model, counting.LATE).count(),
    )


def _uncounted(kind: Kind[Any]) -> Iterator[tuple[int, str]]:
    """Yields (participant, flag) for outdated answers, and refused ones never sent again."""
    study, outdated = kind.study, Counter[int]()
    refusals = Refusal.objects.filter(participant__study=study)
    for model in Answer.__subclasses__():
        stored = model._default_manager.filter(participant=OuterRef("participant"))
        refusals = refusals.exclude(Exists(stored.filter(key=OuterRef("key"))))
        if not model.is_announcement:
            theirs = counting.disqualified_answers(study, model, counting.OUTDATED)
            outdated.update(theirs.values_list("participant", flat=True))
    for person, count in outdated.items():
        yield person, f"Answers from before the study was changed, kept but not counted: {count}."
    for (person, reason), count in Counter(refusals.values_list("participant", "reason")).items():
        yield person, f"Answers refused: {count}. {reason}"
