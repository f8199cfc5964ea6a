"""A plan, as a researcher is shown it before anything is stored."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count

from annotation.imports.answers.plan import Plan, in_natural_order, people_per_scene
from annotation.models import Marking, MarkingStudy
from annotation.studies.marking.exported_settings import describe
from pipeline.formats.answers.scan import Found
from pipeline.outlines import rasterise
from pipeline.outlines.borders import polygons_of

MOST_LABELS_SHOWN = 100
SAMPLES = 6
SAMPLE_SIDE = 320
ANSWERS_COMPARED = 5


def preview_of(plan: Plan) -> dict[str, Any]:
    scan, study = plan.scan, plan.study
    said = [found for found in plan.new if not found.is_blank]
    people: dict[str, Counter[str]] = defaultdict(Counter)
    for found in scan.answers:
        regions = found.region_count
        is_answer = not found.is_blank
        people[found.person].update(
            answers=int(is_answer), regions=regions, nothing=int(is_answer and not regions)
        )
    new = Counter(found.person for found in said)
    blank = Counter(found.person for found in plan.new if found.is_blank)
    per_scene = people_per_scene(said)
    return {
        "formats": sorted({found.tool for found in scan.answers}),
        "study": study and study.pk,
        "study_name": study and study.name,
        "people": [
            {"name": name, **people[name], "new": new[name], "blank": blank[name]}
            for name in in_natural_order(list(people))
        ],
        "new": len(said),
        "blank": blank.total(),
        "scenes": len(per_scene),
        "fewest_people": min(per_scene.values(), default=0),
        "most_people": max(per_scene.values(), default=0),
        "labels": [
            {"label": label, "shapes": count}
            for label, count in scan.labels.most_common(MOST_LABELS_SHOWN)
        ],
        "unknown": sorted(scan.unknown),
        "settings": scan.study_settings,
        "notes": [
            *scan.notes,
            *_settings_notes(plan),
            *_doubles(plan),
            *(_fit_with(study, plan) if study else ()),
        ],
        "samples": _samples(plan),
    }


def _settings_notes(plan: Plan) -> list[str]:
    if not (settings := plan.scan.study_settings):
        return []
    theirs = f"The files' study had these settings: {describe(settings)}."
    if not plan.study:
        return [f"{theirs} The new study gets them, unless you choose others."]
    own = {field: getattr(plan.study, field) for field in settings}
    if describe(own) == describe(settings):
        return []
    return [f"{theirs} {plan.study.name} keeps its own: {describe(own)}."]


def _doubles(plan: Plan) -> list[str]:
    """One person's files under two names would vote twice, and so make ground truth alone."""
    drawn: dict[str, list[Found]] = defaultdict(list)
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


def _fit_with(study: MarkingStudy, plan: Plan) -> list[str]:
    said = [found for found in plan.new if not found.is_blank]
    usable = study.usable_answers(Marking).order_by().values_list("scene")
    there = dict(usable.annotate(Count("participant", distinct=True)))
    surplus = sum(
        min(count, max(0, there.get(plan.scene_ids[scene], 0) + count - study.annotators))
        for scene, count in people_per_scene(said).items()
    )
    crowded = sum(found.region_count > study.max_regions for found in said)
    notes = {
        f"Answers that will not count until the study counts more than its first "
        f"{study.annotators} to a scene": surplus,
        f"Answers with more than the study's {study.max_regions} regions, kept whole": crowded,
    }
    return [f"{note}: {count:,}." for note, count in notes.items() if count]


def _samples(plan: Plan) -> list[dict[str, Any]]:
    """A few answers as SVG paths, so that a shift or a wrong pairing is seen."""
    drawn = [found for found in plan.scan.answers if not found.is_blank]
    samples = []
    for found in drawn[:: -(-len(drawn) // SAMPLES) or 1]:
        step = -(-max(found.size) // SAMPLE_SIDE)
        rings = polygons_of(rasterise(found.regions, *found.size)[::step, ::step])
        path = "".join("M" + " ".join(f"{x * step},{y * step}" for x, y in r) + "Z" for r in rings)
        about = {"person": found.person, "name": found.scene, "scene": plan.scene_ids[found.scene]}
        samples.append(about | {"width": found.size[0], "height": found.size[1], "path": path})
    return samples
