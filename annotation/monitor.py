"""How a study is going, and what stands out about each participant, in plain words."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import mean, median

from annotation.assignment import is_present
from annotation.models import Marking, MarkingStudy, Participant, RatingStudy, Stimulus, Study, Vote
from annotation.rating import VoteTable, counted_votes
from pipeline.opinion.models import agreement_with_panel, screen_bt500

# A flag rests on at least this many answers.
FEWEST_ANSWERS = 5
HASTY_SECONDS = {Study.Kind.MARKING: 3.0, Study.Kind.RATING: 1.0}
# Dice for outlines, correlation for votes.
LOW_AGREEMENT = 0.3


@dataclass
class Record:
    participant: Participant
    scenes: int
    seconds: list[float] = field(default_factory=list)
    agreement: float | None = None
    flags: list[str] = field(default_factory=list)

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None

    @property
    def status(self) -> str:
        person = self.participant
        if person.has_finished or person.is_simulated:
            return "finished"
        if is_present(person):
            return "working"
        return "away" if person.started or self.scenes else "not started"


@dataclass(frozen=True)
class Monitor:
    """`coverage` counts the scenes by how many people's answers count there, from none to all."""

    records: list[Record]
    coverage: list[int]
    median_seconds: float | None
    late_answers: int


def monitor(study: MarkingStudy | RatingStudy) -> Monitor:
    done_by = study.finished_scenes()
    records = {p.pk: Record(p, len(done_by.get(p.pk, ()))) for p in study.participants.all()}
    answers = study.answers(Marking if isinstance(study, MarkingStudy) else Vote)
    for person, seconds in answers.exclude(seconds=None).values_list("participant", "seconds"):
        records[person].seconds.append(seconds)
    if isinstance(study, MarkingStudy):
        counted = _review_markings(study, records)
    else:
        counted = _review_votes(study, records)
    for record in records.values():
        typical = record.median_seconds or 0
        if (
            len(record.seconds) >= FEWEST_ANSWERS
            and typical < HASTY_SECONDS[Study.Kind(study.kind)]
        ):
            record.flags.append(f"Answers very fast: typically in {typical:.1f} s.")
    by_count = Counter(counted[scene] for scene in study.scene_ids())
    times = [seconds for record in records.values() for seconds in record.seconds]
    return Monitor(
        list(records.values()),
        [by_count[count] for count in range(study.people_per_scene + 1)],
        median(times) if times else None,
        answers.filter(is_late=True).count(),
    )


def _review_markings(study: MarkingStudy, records: dict[int, Record]) -> Counter[int]:
    truths = list(study.truths.all())
    dice = {int(pk): value for truth in truths for pk, value in truth.agreement.items()}
    markings = study.answers(Marking)
    empty = Counter(markings.filter(regions=[]).values_list("participant", flat=True))
    overlaps = defaultdict(list)
    for marking, person in markings.values_list("id", "participant"):
        if dice.get(marking) is not None:
            overlaps[person].append(dice[marking])
    for person, record in records.items():
        record.agreement = mean(overlaps[person]) if overlaps[person] else None
        if len(overlaps[person]) >= FEWEST_ANSWERS and mean(overlaps[person]) < LOW_AGREEMENT:
            record.flags.append("Marks other things than the others do.")
        if record.scenes >= FEWEST_ANSWERS and empty[person] > record.scenes / 2:
            record.flags.append(f"Said that nothing stands out {empty[person]} times.")
    return Counter({truth.scene_id: len(truth.marking_ids) for truth in truths})


def _review_votes(study: RatingStudy, records: dict[int, Record]) -> Counter[int]:
    stimuli = study.stimuli.in_bulk()
    scores: dict[int, dict[Stimulus, int]] = defaultdict(dict)
    for person, stimulus, score in study.answers(Vote).values_list(
        "participant", "stimulus", "score"
    ):
        scores[person].setdefault(stimuli[stimulus], score)
    for person, record in records.items():
        record.flags += _flags_of_votes(scores[person])
    counted = counted_votes(study)
    table = VoteTable.of(counted)
    judged = zip(agreement_with_panel(table.votes), screen_bt500(table.votes), strict=True)
    for person, (agreement, is_rejected) in zip(table.viewers, judged, strict=True):
        records[person].agreement = agreement
        if agreement is not None and agreement < LOW_AGREEMENT:
            records[person].flags.append("Their scores hardly follow the others'.")
        if is_rejected:
            records[person].flags.append("Often far above and far below the others (BT.500).")
    return Counter(
        scene for scene, _ in {(stimuli[v.stimulus].scene_id, v.viewer) for v in counted}
    )


def _flags_of_votes(scores: dict[Stimulus, int]) -> list[str]:
    by_role: dict[str, dict[tuple[int, str], int]] = defaultdict(dict)
    for stimulus, score in scores.items():
        by_role[stimulus.role][stimulus.scene_id, stimulus.condition] = score
    plain, again = by_role[Stimulus.Role.SUMMARY], by_role[Stimulus.Role.REPEAT]
    misses = {
        "Scored an obviously bad summary 3 or more": [
            s >= 3 for s in by_role[Stimulus.Role.BAD].values()
        ],
        "Scored an obviously good summary 2 or less": [
            s <= 2 for s in by_role[Stimulus.Role.GOOD].values()
        ],
        "Scored a repeated summary 2 or more steps apart": [
            abs(score - plain[shown]) >= 2 for shown, score in again.items() if shown in plain
        ],
    }
    flags = [f"{what} ({sum(each)} of {len(each)})." for what, each in misses.items() if any(each)]
    for score, count in Counter(plain.values()).most_common(1):
        if len(plain) >= 2 * FEWEST_ANSWERS and count >= 0.9 * len(plain):
            flags.append(f"Nearly always gives a {score}.")
    return flags
