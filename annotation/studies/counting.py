"""The rule that decides which answers count. All other code asks this module.

A study's answers are taken in the order in which they arrived:

1. An answer that meets a condition in `DISQUALIFIED` does not count.
2. Of one person's other answers to one item, the first is used and the rest are repeats. If they
   corrected it, their latest correction is used instead, in the first answer's place.
3. That answer does not count if it is a hidden check, is on a gold scene, or is a viewing that was
   interrupted.
4. A person takes a place on a scene when they have answered all of its items. Until then their
   answers are unfinished.
5. The answers of the first `people_per_scene` people count. Those of later people are surplus.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, Count, F, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast

from annotation.models import Answer, Marking, Participant, Showing, Stimulus, Study, Viewing, Vote

COUNTED, EXCLUDED, OUTDATED, LATE, REPEAT = "counted", "excluded", "outdated", "late", "repeat"
CHECK, INTERRUPTED, UNFINISHED, SURPLUS = "check", "interrupted", "unfinished", "surplus"
REPLACED, VOID, SET_ASIDE, WITHHELD = "replaced", "void", "set-aside", "withheld"

# The statuses that an answer has whatever the other answers are. The first match applies.
DISQUALIFIED = {
    EXCLUDED: ~Q(participant__exclusion_reason=""),
    OUTDATED: Q(is_outdated=True),
    VOID: Q(voided__isnull=False),
    SET_ASIDE: Q(scene__is_set_aside=True),
    LATE: Q(is_late=True),
    WITHHELD: ~Q(participant__withheld=""),  # decided in `quality.py`
}
# A vote reaches its scene through its stimulus.
DISQUALIFIED_VOTES = DISQUALIFIED | {SET_ASIDE: Q(stimulus__scene__is_set_aside=True)}
# Step 3, for the kinds of answer whose own columns tell. A vote's stimulus tells if it is a check.
OWN_REASONS = {
    Marking: Case(When(gold_kappa__isnull=False, then=Value(CHECK))),
    Viewing: Case(When(is_interrupted=True, then=Value(INTERRUPTED))),
}
# Those statuses that leave the item undone: the participant is asked for it again, or for another.
ASKED_AGAIN = (OUTDATED, VOID, SET_ASIDE)

# How a download's README explains each status.
MEANINGS = {
    COUNTED: "It is part of the study's results.",
    CHECK: "It is on a gold scene, which tests the annotator and gets no ground truth.",
    EXCLUDED: "A researcher excluded the person.",
    LATE: "It came while the study was closed.",
    OUTDATED: "It was given on a page from before the study's question or task was changed.",
    REPEAT: "The person had answered this before, and their first answer counts.",
    REPLACED: "The person corrected it, and their correction took its place.",
    SET_ASIDE: "A researcher set the scene aside, or replaced its picture.",
    SURPLUS: "Enough other people had answered the scene.",
    VOID: "A researcher voided it.",
    WITHHELD: "The person has not passed the study's quality checks, or is not approved.",
}
VOTE_MEANINGS = MEANINGS | {
    UNFINISHED: "The person did not score all of the scene's summaries.",
    CHECK: "A hidden check of the viewer's attention, and no score of a method.",
}
# What the rule reads of an answer whose item is a whole scene.
COLUMNS = ("id", "participant", "scene", "reason", "replaces", "correction_key")

# The ids of the scenes to look at, or None for all of them.
Among = Collection[int] | None


class Row(NamedTuple):
    """What the rule needs of one answer. `reason` is why it cannot count, if that is known."""

    pk: int
    person: int
    scene: int
    reason: str
    # Only corrections have these: the key of the answer that it corrects, and its own.
    replaces: UUID | None = None
    key: UUID | None = None
    # Only votes have these. For other answers, the item is the scene.
    stimulus: Any = None
    score: int = 0

    @property
    def item(self) -> tuple[int, Any]:
        return self.person, self.stimulus or self.scene


class CountedVote(NamedTuple):
    stimulus: UUID
    viewer: int
    score: int


def statuses(study: Any, model: type[Answer], among: Among = None) -> dict[int, str]:
    """Returns the status of each stored answer, by its id."""
    return {row.pk: status for row, status in _classify(study, model, among)}


def counted_ids(study: Any, among: Among = None) -> dict[int, list[int]]:
    """Returns the ids of the answers that count, by scene, in the order in which they arrived."""
    return _counted_by_scene(_classify(study, study.answer_model, among))


def counted_ids_in(rows: Iterable[Sequence[Any]], places: int) -> dict[int, list[int]]:
    """Like `counted_ids`, for a caller that has itself read the `COLUMNS` of `with_reasons`."""
    return _counted_by_scene(_apply_rule((Row(*values) for values in rows), places))


def counted_votes(study: Any) -> list[CountedVote]:
    """Returns the votes that count. All of a scene's summaries have those of the same viewers."""
    rows = (row for row, status in _classify(study, Vote) if status == COUNTED)
    return [CountedVote(row.stimulus, row.person, row.score) for row in rows]


def first_votes(study: Any) -> list[Row]:
    """Returns each viewer's vote on each picture, as corrected, whether or not it counts."""
    classified = _classify(study, Vote, reasons=ASKED_AGAIN)
    return [row for row, status in classified if status not in (*ASKED_AGAIN, REPEAT, REPLACED)]


def latest_ids(study: Study, model: type[Answer], person: Participant | None = None) -> list[int]:
    """Returns the id of each person's answer to each item, as corrected, whether or not it counts.

    They are in the order of the first answers.
    """
    answers = with_reasons(_only(study.answers(model), None, person), ASKED_AGAIN)
    found = own_statuses(answers.values_list(*item_columns(model)))
    return [pk for pk, status in found.items() if status == COUNTED]


def item_columns(model: type[Answer]) -> tuple[str, ...]:
    """Returns `COLUMNS` with the model's item in place of the scene."""
    return tuple(model.item_field if name == "scene" else name for name in COLUMNS)


def own_statuses(rows: Iterable[Sequence[Any]]) -> dict[int, str]:
    """Applies steps 1 and 2 alone, to the `item_columns` of `with_reasons`. Returns them by id."""
    classified = _apply_rule((Row(*values) for values in rows), float("inf"))
    return {row.pk: status for row, status in classified}


def with_reasons(answers: QuerySet[Any], reasons: Iterable[str] = DISQUALIFIED) -> QuerySet[Any]:
    """Annotates each answer with `reason`: the first of these statuses that it has, or ""."""
    conditions = _conditions(answers.model)
    cases = (When(conditions[reason], then=Value(reason)) for reason in reasons)
    return answers.annotate(
        reason=Case(*cases, default=Value("")),
        # Parsing every answer's key would take longer than all the rest.
        correction_key=Case(When(replaces__isnull=False, then=F("key"))),
    ).order_by("id")


def usable_answers(study: Study, model: type[Answer]) -> QuerySet[Any]:
    """Returns the answers that are not disqualified, oldest first. Repeats and surplus remain."""
    return _without(study.answers(model), DISQUALIFIED).order_by("id")


def current_answers(study: Study, model: type[Answer]) -> QuerySet[Any]:
    """Returns the answers that will not be asked for again, whether or not they count."""
    return _without(study.answers(model), ASKED_AGAIN)


def disqualified_answers(study: Study, model: type[Answer], reason: str) -> QuerySet[Any]:
    """Returns the answers that meet one of the conditions in `DISQUALIFIED`."""
    return study.answers(model).filter(_conditions(model)[reason])


def has_answers(study: Study) -> bool:
    """Whether the study has an answer of any kind that counts, or could come to count.

    Those of a researcher's preview on Prolific are left out.
    """
    is_preview = Q(participant__withheld=Participant.Withheld.PREVIEW)
    kinds = (study.answers(model).exclude(is_preview) for model in Answer.__subclasses__())
    return any(_without(answers, [OUTDATED]).exists() for answers in kinds)


def finished_scenes(
    study: Any, person: Participant | None = None, among: Among = None
) -> dict[int, set[int]]:
    """Returns, by participant, the scenes that they have done and will not be given again."""
    model = study.answer_model
    if model is Vote:
        pairs = _fully_scored(study, _only(current_answers(study, Vote), among, person))
    elif model is Viewing:  # only a first look is of use, so any sight of a scene ends it
        seen = (_without(study.answers(each), [SET_ASIDE]) for each in (Showing, Viewing))
        pairs = [pair for some in seen for pair in _people_and_scenes(_only(some, among, person))]
    else:  # gold scenes come on top of a person's share
        markings = current_answers(study, Marking).filter(gold_kappa=None)
        pairs = _people_and_scenes(_only(markings, among, person))
    finished = defaultdict(set)
    for participant, scene in pairs:
        finished[participant].add(scene)
    return finished


def spoilt_scenes(study: Any, among: Among = None) -> dict[int, set[int]]:
    """Returns, by participant, their finished scenes that need someone else's answer instead."""
    if study.answer_model is not Viewing:
        return {}
    spoilt = finished_scenes(study, among=among)
    for row, status in _classify(study, Viewing, among, ASKED_AGAIN):
        if status in (COUNTED, SURPLUS):
            spoilt[row.person].discard(row.scene)
    return spoilt


def begun_scenes(study: Any, person: Participant) -> set[int]:
    """Returns the scenes on which the person has at least one current answer."""
    answers = _only(current_answers(study, study.answer_model), None, person)
    return {scene for _, scene in _people_and_scenes(answers)}


def seen_twice(study: Study, among: Among = None) -> set[tuple[int, int]]:
    """Returns the (participant, scene) pairs that were shown more than once.

    A browser that was offline may send either viewing first, so neither counts.
    """
    times = Counter(_people_and_scenes(_only(study.answers(Showing), among)))
    return {pair for pair, count in times.items() if count > 1}


def _apply_rule(
    rows: Iterable[Row], places: float, sizes: Mapping[int, int] | None = None
) -> Iterator[tuple[Row, str]]:
    """Yields each row with its status. `sizes` is each scene's number of items, if not 1."""
    answered, taken = set(), Counter[int]()
    unfinished: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in _corrected(list(rows)):
        if row.reason in DISQUALIFIED or row.reason == REPLACED:
            yield row, row.reason
            continue
        item = row.item
        reason = REPEAT if item in answered else row.reason
        answered.add(item)
        if reason:
            yield row, reason
            continue
        theirs = unfinished[row.person, row.scene]
        theirs.append(row)
        if len(theirs) == (sizes[row.scene] if sizes else 1):
            taken[row.scene] += 1
            for each in unfinished.pop((row.person, row.scene)):
                yield each, COUNTED if taken[row.scene] <= places else SURPLUS
    for theirs in unfinished.values():
        for row in theirs:
            yield row, UNFINISHED


def _corrected(rows: list[Row]) -> Iterator[Row]:
    """Yields the rows with each item's latest correction moved to its first answer's place."""
    corrections = defaultdict(list)
    for row in rows:
        if row.replaces and row.reason not in DISQUALIFIED:
            corrections[row.item].append(row)
    latest = {item: _latest(found) for item, found in corrections.items()}
    placed, has_original = set(), set()
    for row in rows:
        if not latest or row.item not in latest or row.reason in DISQUALIFIED:
            yield row
            continue
        if row.item not in placed:
            placed.add(row.item)
            yield latest[row.item]
        if row is not latest[row.item]:
            is_repeat = not row.replaces and row.item in has_original
            yield row if is_repeat else row._replace(reason=REPLACED)
        if not row.replaces:
            has_original.add(row.item)


def _latest(corrections: list[Row]) -> Row:
    """Returns the last to arrive of the corrections that were not themselves corrected."""
    replaced = {row.replaces for row in corrections}
    return max(corrections, key=lambda row: (row.key not in replaced, row.pk))


def _classify(
    study: Any, model: type[Answer], among: Among = None, reasons: Iterable[str] = DISQUALIFIED
) -> Iterator[tuple[Row, str]]:
    """Reads a study's answers of one model, and yields each with its status."""
    answers = with_reasons(_only(study.answers(model), among), reasons)
    # Answers that only accompany the main ones, such as pointings, are never surplus.
    places = study.people_per_scene if model is study.answer_model else float("inf")
    if model is Vote:
        scene_of = dict(_summaries(study).values_list("id", "scene"))
        return _apply_rule(_vote_rows(answers, scene_of), places, Counter(scene_of.values()))
    twice = seen_twice(study, among) if model is Viewing else ()
    return _apply_rule(_scene_rows(answers, twice), places)


def _scene_rows(answers: QuerySet[Any], twice: Collection[tuple[int, int]]) -> Iterator[Row]:
    """Yields the rows of answers whose item is a whole scene."""
    for *values, own in answers.values_list(*COLUMNS, OWN_REASONS.get(answers.model, Value(""))):
        row = Row(*values)
        own = REPEAT if twice and row.item in twice else own
        yield row._replace(reason=own) if own and not row.reason else row


def _vote_rows(votes: QuerySet[Any], scene_of: Mapping[UUID, int]) -> Iterator[Row]:
    # As text, so that each stimulus's id is parsed once and not for every vote.
    columns = (Cast("stimulus", TextField()) if name == "scene" else name for name in COLUMNS)
    parsed = cache(UUID)
    for pk, person, text, reason, replaces, key, score in votes.values_list(*columns, "score"):
        stimulus = parsed(text)
        scene = scene_of.get(stimulus, 0)
        reason = reason or ("" if scene else CHECK)
        yield Row(pk, person, scene, reason, replaces, key, stimulus, score)


def _counted_by_scene(classified: Iterable[tuple[Row, str]]) -> dict[int, list[int]]:
    counted = defaultdict(list)
    for row, status in classified:
        if status == COUNTED:
            counted[row.scene].append(row.pk)
    return dict(counted)


def _fully_scored(study: Any, votes: QuerySet[Any]) -> list[tuple[int, int]]:
    """Returns the (viewer, scene) pairs for which `votes` cover all of the scene's summaries."""
    votes = votes.filter(stimulus__role=Stimulus.Role.SUMMARY).order_by()
    summaries = _summaries(study).filter(scene__in=votes.values("stimulus__scene"))
    sizes = Counter(summaries.values_list("scene", flat=True))
    scored = votes.values_list("participant", "stimulus__scene")
    counts = scored.annotate(Count("stimulus", distinct=True))
    return [(viewer, scene) for viewer, scene, count in counts if count == sizes[scene]]


def _summaries(study: Any) -> QuerySet[Stimulus]:
    return study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()


def _people_and_scenes(answers: QuerySet[Any]) -> list[tuple[int, int]]:
    return list(answers.order_by().values_list("participant", answers.model.scene_lookup))


def _without(answers: QuerySet[Any], reasons: Iterable[str]) -> QuerySet[Any]:
    return answers.filter(*(~_conditions(answers.model)[reason] for reason in reasons))


def _conditions(model: type[Answer]) -> Mapping[str, Q]:
    return DISQUALIFIED_VOTES if model is Vote else DISQUALIFIED


def _only(answers: QuerySet[Any], among: Among, person: Participant | None = None) -> QuerySet[Any]:
    if person is not None:
        answers = answers.filter(participant=person.pk or 0)  # a preview has no row
    if among is not None:
        answers = answers.filter(**{f"{answers.model.scene_lookup}__in": among})
    return answers
