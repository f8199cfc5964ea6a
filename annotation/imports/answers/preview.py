"""The preview of an upload of answers: a summary of the plan, with warnings and samples."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count

from annotation.imports.answers.plan import Plan, in_natural_order, people_per_scene
from annotation.models import Marking, MarkingStudy
from annotation.studies.counting import usable_answers
from annotation.studies.marking.exported_settings import describe
from pipeline.formats.answers.scan import ScannedAnswer
from pipeline.outlines import rasterise
from pipeline.outlines.borders import polygons_of

MOST_LABELS_SHOWN = 100
SAMPLES = 6
SAMPLE_SIDE = 320
ANSWERS_COMPARED = 5


@dataclass(frozen=True)
class Person:
    """One person's counts. The API's AnswersPersonSerializer explains the fields."""

    name: str
    answers: int
    regions: int
    nothing: int
    new: int
    blank: int


@dataclass(frozen=True)
class Sample:
    """One answer as an SVG `path`, over the scene with this `name` and id."""

    person: str
    name: str
    scene: int
    width: int
    height: int
    path: str


@dataclass(frozen=True)
class AnswersPreview:
    """What importing the answers would add. AnswersPreviewSerializer explains the fields."""

    formats: list[str]
    study: int | None
    study_name: str | None
    people: list[Person]
    new: int
    blank: int
    scenes: int
    fewest_people: int
    most_people: int
    labels: list[dict[str, Any]]
    unknown: list[str]
    notes: list[str]
    samples: list[Sample]
    settings: dict[str, Any] = field(default_factory=dict)


def build_preview(plan: Plan) -> AnswersPreview:
    scan, study = plan.scan, plan.study
    answers = [found for found in plan.new if not found.is_blank]
    people: dict[str, Counter[str]] = defaultdict(Counter)
    for found in scan.answers:
        regions = found.region_count
        is_answer = not found.is_blank
        people[found.person].update(
            answers=int(is_answer), regions=regions, nothing=int(is_answer and not regions)
        )
    new = Counter(found.person for found in answers)
    blank = Counter(found.person for found in plan.new if found.is_blank)
    per_scene = people_per_scene(answers)
    return AnswersPreview(
        formats=sorted({found.tool for found in scan.answers}),
        study=study.pk if study else None,
        study_name=study.name if study else None,
        people=[
            Person(name, **people[name], new=new[name], blank=blank[name])
            for name in in_natural_order(list(people))
        ],
        new=len(answers),
        blank=blank.total(),
        scenes=len(per_scene),
        fewest_people=min(per_scene.values(), default=0),
        most_people=max(per_scene.values(), default=0),
        labels=[
            {"label": label, "shapes": count}
            for label, count in scan.labels.most_common(MOST_LABELS_SHOWN)
        ],
        unknown=sorted(scan.unknown),
        notes=[
            *scan.notes,
            *_settings_notes(plan),
            *_duplicate_people_notes(plan),
            *(_study_limit_notes(study, plan) if study else ()),
        ],
        samples=_samples(plan),
        settings=scan.study_settings,
    )


def _settings_notes(plan: Plan) -> list[str]:
    if not (settings := plan.scan.study_settings):
        return []
    theirs = f"The files' study had these settings: {describe(settings)}."
    if not plan.study:
        return [f"{theirs} The new study gets them, unless you choose others."]
    own = {name: getattr(plan.study, name) for name in (*settings, "question", "own_question")}
    if describe(own) == describe(settings):
        return []
    return [f"{theirs} {plan.study.name} keeps its own: {describe(own)}."]


def _duplicate_people_notes(plan: Plan) -> list[str]:
    """Warns of two names with identical answers: one person with two votes decides ground truth."""
    drawn: dict[str, list[ScannedAnswer]] = defaultdict(list)
    for found in plan.new:
        if len(drawn[found.person]) < ANSWERS_COMPARED and found.region_count:
            drawn[found.person].append(found)
    scenes = {found.scene for first in drawn.values() for found in first}
    others = defaultdict(list)
    for found in plan.new:
        if found.scene in scenes:
            others[found.scene].append((found.person, found.regions))
    for scene in scenes if plan.study else ():
        there = Marking.objects.filter(participant__study=plan.study, scene=plan.scene_ids[scene])
        others[scene] += there.values_list("participant__label", "regions")
    pairs = set()
    for person, first in drawn.items():
        alike = [
            {name for name, regions in others[found.scene] if regions == own}
            for found, own in ((found, found.regions) for found in first)
        ]
        for name in set.intersection(*alike or [set()]) - {person}:
            pairs.add(" and ".join(sorted((person, name))))
    return [f"{pair} drew the very same: is that one person twice?" for pair in sorted(pairs)[:10]]


def _study_limit_notes(study: MarkingStudy, plan: Plan) -> list[str]:
    """Warns of answers that exceed the study's number of annotators or of regions."""
    answers = [found for found in plan.new if not found.is_blank]
    usable = usable_answers(study, Marking).order_by().values_list("scene")
    there = dict(usable.annotate(Count("participant", distinct=True)))
    surplus = sum(
        min(count, max(0, there.get(plan.scene_ids[scene], 0) + count - study.annotators))
        for scene, count in people_per_scene(answers).items()
    )
    crowded = sum(found.region_count > study.max_regions for found in answers)
    notes = {
        f"Answers that will not count until the study counts more than its first "
        f"{study.annotators} to a scene": surplus,
        f"Answers with more than the study's {study.max_regions} regions, kept whole": crowded,
    }
    return [f"{note}: {count:,}." for note, count in notes.items() if count]


def _samples(plan: Plan) -> list[Sample]:
    """Returns a few answers to show on their scenes, so that a shift or wrong pairing is seen."""
    drawn = [found for found in plan.scan.answers if not found.is_blank]
    samples = []
    for found in drawn[:: -(-len(drawn) // SAMPLES) or 1]:
        step = -(-max(found.size) // SAMPLE_SIDE)
        rings = polygons_of(rasterise(found.regions, *found.size)[::step, ::step])
        path = "".join("M" + " ".join(f"{x * step},{y * step}" for x, y in r) + "Z" for r in rings)
        scene_id = plan.scene_ids[found.scene]
        samples.append(Sample(found.person, found.scene, scene_id, *found.size, path))
    return samples
