"""What importing some files would add to which study. Nothing here stores anything."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db.models import Count

from annotation.exchange.names import person_names, person_stems
from annotation.jobs.progress import Progress
from annotation.keys import key_of
from annotation.models import Marking, MarkingStudy, Participant, Project
from pipeline.errors import InputError
from pipeline.formats.answers.survey import Found, Options, Survey, survey_folder
from pipeline.formats.folders import some_of
from pipeline.formats.problems import Problem
from pipeline.outlines import rasterise
from pipeline.outlines.borders import polygons_of

MOST_ANNOTATORS = 100
MOST_PROBLEMS_SHOWN = 200
MOST_LABELS_SHOWN = 100
SAMPLES = 6
SAMPLE_SIDE = 320


@dataclass
class Plan:
    """Without a `study`, a new one is made. `people` are those of the files that it has already."""

    project: Project
    survey: Survey
    study: MarkingStudy | None
    scene_ids: dict[str, int]
    people: dict[str, Participant] = field(default_factory=dict)
    new: list[Found] = field(default_factory=list)


def read_folder(
    progress: Progress, project: Project, folder: Path, name: str, options: Options
) -> Survey:
    scenes = MarkingStudy(project=project).scenes.values_list("name", "width", "height")
    sizes = {scene: (width, height) for scene, width, height in scenes}
    if not sizes:
        raise InputError("The project has no scenes yet: add them before the answers to them.")
    survey = survey_folder(
        folder, sizes, options, name, lambda files: progress.track(files, "Reading answers")
    )
    _refuse(progress, survey.problems)
    if survey.unknown and not survey.answers:
        raise InputError(
            f"No answer is to a scene of this project: the pictures are "
            f"{some_of(sorted(survey.unknown), 3)}; the scenes are {some_of(list(sizes), 3)}."
        )
    if not survey.answers:
        raise InputError("The files hold no answers.")
    return survey


def make_plan(progress: Progress, project: Project, survey: Survey, study_id: int | None) -> Plan:
    study = chosen_study(project, study_id) or _study_that_has(project, survey.answers)
    scene_ids = dict(MarkingStudy(project=project).scenes.values_list("name", "id"))
    if gone := sorted({found.scene for found in survey.answers} - scene_ids.keys()):
        raise InputError(f"Removed from the project while the files were read: {some_of(gone)}.")
    plan = Plan(project, survey, study, scene_ids)
    if study:
        _refuse(progress, _compare(plan, study))
    else:
        plan.new = survey.answers
    return plan


def chosen_study(project: Project, study_id: int | None) -> MarkingStudy | None:
    study = MarkingStudy.objects.filter(project=project, pk=study_id or 0).first()
    if study_id and study is None:
        raise InputError("This project has no such marking study.")
    return study


def key_for(found: Found) -> uuid.UUID:
    return uuid.UUID(key_of(found.person, found.scene, found.regions)[:32])


def _refuse(progress: Progress, problems: Sequence[Problem]) -> None:
    if count := len(problems):
        progress.problems += map(str, problems[:MOST_PROBLEMS_SHOWN])
        raise InputError(f"Nothing was imported: {count} problem{'s' * (count > 1)} in the files.")


def _study_that_has(project: Project, answers: list[Found]) -> MarkingStudy | None:
    """So that the same files do not make a second study."""
    imported = Marking.objects.filter(scene__project=project, participant__is_imported=True)
    keys: dict[int, set[uuid.UUID]] = defaultdict(set)
    for study, key in imported.values_list("participant__study", "key"):
        keys[study].add(key)
    said = [found for found in answers if not found.is_blank] or answers
    holders = (pk for pk in sorted(keys) if all(key_for(found) in keys[pk] for found in said))
    return chosen_study(project, next(holders, None))


def _compare(plan: Plan, study: MarkingStudy) -> list[Problem]:
    """Sorts out what the study lacks. An answer that is there never changes."""
    participants, names = study.participants.in_bulk(), person_names(study)
    known = {name: pk for naming in (person_stems(names), names) for pk, name in naming.items()}
    stored = defaultdict(list)
    for pk, person, scene in study.answers(Marking).values_list("id", "participant", "scene"):
        stored[person, scene].append(pk)
    theirs = defaultdict(list)
    for found in plan.survey.answers:
        theirs[found.person, found.scene].append(found)
    problems = []
    for (name, scene), given in theirs.items():
        if name not in known:
            plan.new += given
            continue
        person = plan.people[name] = participants[known[name]]
        if earlier := stored.get((person.pk, plan.scene_ids[scene])):
            there = Marking.objects.filter(pk__in=earlier).values_list("regions", flat=True)
            if not (given[0].is_blank or any(map(given[0].marks_the_same_as, there))):
                cause = f"{study.name} has another answer of theirs to {scene}: use a new study"
                problems.append(Problem(name, cause))
        elif person.is_imported:
            plan.new += given
        elif not given[0].is_blank:
            cause = f"someone with a link to {study.name} has this name: rename one of the two"
            problems.append(Problem(name, cause))
    return list(dict.fromkeys(problems))


def preview_of(plan: Plan) -> dict[str, Any]:
    survey, study = plan.survey, plan.study
    said = [found for found in plan.new if not found.is_blank]
    people: dict[str, Counter[str]] = defaultdict(Counter)
    for found in survey.answers:
        regions = len(found.regions)
        is_answer = not found.is_blank
        people[found.person].update(
            answers=int(is_answer), regions=regions, nothing=int(is_answer and not regions)
        )
    new = Counter(found.person for found in said)
    blank = Counter(found.person for found in plan.new if found.is_blank)
    per_scene = people_per_scene(said)
    return {
        "formats": sorted({found.tool for found in survey.answers}),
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
            for label, count in survey.labels.most_common(MOST_LABELS_SHOWN)
        ],
        "unknown": sorted(survey.unknown),
        "notes": [*survey.notes, *(_fit_with(study, plan) if study else ())],
        "samples": _samples(plan),
    }


def people_per_scene(answers: list[Found]) -> Counter[str]:
    return Counter(scene for scene, _ in {(found.scene, found.person) for found in answers})


def in_natural_order(names: list[str]) -> list[str]:
    return sorted(names, key=lambda n: re.sub(r"\d+", lambda run: run[0].zfill(20), n.casefold()))


def _fit_with(study: MarkingStudy, plan: Plan) -> list[str]:
    said = [found for found in plan.new if not found.is_blank]
    usable = study.usable_answers(Marking).order_by().values_list("scene")
    there = dict(usable.annotate(Count("participant", distinct=True)))
    surplus = sum(
        min(count, max(0, there.get(plan.scene_ids[scene], 0) + count - study.annotators))
        for scene, count in people_per_scene(said).items()
    )
    crowded = sum(len(found.regions) > study.max_regions for found in said)
    notes = {
        f"Answers that will not count until the study counts more than its first "
        f"{study.annotators} to a scene": surplus,
        f"Answers with more than the study's {study.max_regions} regions, kept whole": crowded,
    }
    return [f"{note}: {count:,}." for note, count in notes.items() if count]


def _samples(plan: Plan) -> list[dict[str, Any]]:
    """A few answers as SVG paths, so that a shift or a wrong pairing is seen."""
    drawn = [found for found in plan.survey.answers if not found.is_blank]
    samples = []
    for found in drawn[:: -(-len(drawn) // SAMPLES) or 1]:
        step = -(-max(found.size) // SAMPLE_SIDE)
        rings = polygons_of(rasterise(found.regions, *found.size)[::step, ::step])
        path = "".join("M" + " ".join(f"{x * step},{y * step}" for x, y in r) + "Z" for r in rings)
        about = {"person": found.person, "name": found.scene, "scene": plan.scene_ids[found.scene]}
        samples.append(about | {"width": found.size[0], "height": found.size[1], "path": path})
    return samples
