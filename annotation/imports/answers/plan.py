"""Works out which answers an import would add, and to which study, without storing anything."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.template.defaultfilters import pluralize

from annotation.jobs.progress import Progress
from annotation.models import Marking, MarkingStudy, Participant, Project
from annotation.studies.export_names import person_names, person_stems
from annotation.studies.marking.exported_settings import read_settings
from pipeline.errors import InputError
from pipeline.formats.answers.scan import Options, Scan, ScannedAnswer, scan_folder
from pipeline.formats.datasets import full_name
from pipeline.formats.folders import some_of
from pipeline.formats.pairing import both_sides
from pipeline.formats.problems import Problem

MOST_ANNOTATORS = 100
MOST_PROBLEMS_SHOWN = 200


@dataclass
class Plan:
    """The `new` answers that an import would add to `study`, or to a new study if that is None.

    `people` are the study's existing participants, by their names in the files.
    """

    project: Project
    scan: Scan
    study: MarkingStudy | None
    scene_ids: dict[str, int]
    people: dict[str, Participant] = field(default_factory=dict)
    new: list[ScannedAnswer] = field(default_factory=list)


def read_folder(
    progress: Progress, project: Project, folder: Path, name: str, options: Options
) -> Scan:
    """Reads the answers in a folder, and raises if any file has a problem or none has an answer.

    `name` is the person's name when neither a file nor its path gives one.
    """
    rows = MarkingStudy(project=project).scenes.values_list("dataset", "name", "width", "height")
    sizes = {full_name(dataset, scene): (width, height) for dataset, scene, width, height in rows}
    if not sizes and project.scenes.filter(rgb="").exists():
        raise InputError("The scenes have masks but no pictures: import those before the answers.")
    if not sizes:
        raise InputError("The project has no scenes yet: add them before the answers to them.")
    scan = scan_folder(
        folder, sizes, options, name, lambda files: progress.track(files, "Reading answers")
    )
    can_skip = scan.answers and all(problem.can_be_skipped for problem in scan.problems)
    _refuse(progress, scan.problems, " The rest can be imported (--skip-bad)." if can_skip else "")
    if scan.unknown and not scan.answers:
        examples = both_sides(sorted(scan.unknown), sizes, "pictures", "scenes")
        raise InputError(f"No answer is to a scene of this project: {examples}.")
    if not scan.answers:
        raise InputError("The files hold no answers.")
    scan.study_settings, notes = read_settings(folder, {found.file for found in scan.answers})
    scan.notes += notes
    return scan


def make_plan(progress: Progress, project: Project, scan: Scan, study_id: int | None) -> Plan:
    """Compares the answers with the chosen study, or with one that already holds them all."""
    study = chosen_study(project, study_id) or _study_that_has(project, scan.answers)
    rows = MarkingStudy(project=project).scenes.values_list("dataset", "name", "id")
    scene_ids = {full_name(dataset, name): pk for dataset, name, pk in rows}
    if gone := sorted({found.scene for found in scan.answers} - scene_ids.keys()):
        raise InputError(f"Removed from the project while the files were read: {some_of(gone)}.")
    plan = Plan(project, scan, study, scene_ids)
    if study:
        own = set(study.all_scenes.values_list("id", flat=True))
        if others := sorted({a.scene for a in scan.answers if scene_ids[a.scene] not in own}):
            raise InputError(f"{study.name} lacks {some_of(others)}: import into a new study.")
        _refuse(progress, _compare(plan, study))
        gold = set(study.gold_scenes.values_list("scene", flat=True))
        if tests := sorted({a.scene for a in plan.new if scene_ids[a.scene] in gold}):
            raise InputError(
                f"Gold scenes of {study.name} take no imported answers: {some_of(tests)}. "
                "Import into a new study."
            )
    else:
        plan.new = scan.answers
    return plan


def chosen_study(project: Project, study_id: int | None) -> MarkingStudy | None:
    """Returns the project's marking study with this id, or None if no id is given."""
    study = MarkingStudy.objects.filter(project=project, pk=study_id or 0).first()
    if study_id and study is None:
        raise InputError("This project has no such marking study.")
    return study


def _refuse(progress: Progress, problems: Sequence[Problem], advice: str = "") -> None:
    if count := len(problems):
        progress.problems += map(str, problems[:MOST_PROBLEMS_SHOWN])
        counted = f"{count} problem{pluralize(count)}"
        raise InputError(f"Nothing was imported: {counted} in the files.{advice}")


def _study_that_has(project: Project, answers: list[ScannedAnswer]) -> MarkingStudy | None:
    """Finds a study that holds all these answers, so that importing twice makes no second one."""
    imported = Marking.objects.filter(scene__project=project, participant__is_imported=True)
    keys: dict[int, set[uuid.UUID]] = defaultdict(set)
    for study, key in imported.values_list("participant__study", "key"):
        keys[study].add(key)
    answered = [found for found in answers if not found.is_blank] or answers
    # A download has pseudonyms in place of the names that the keys were made from.
    people = Participant.objects.filter(study__project=project, is_imported=True)
    labels = {person.pseudonym: person.label for person in people}
    wanted = [{f.key, replace(f, person=labels.get(f.person, f.person)).key} for f in answered]
    holders = (pk for pk in sorted(keys) if all(either & keys[pk] for either in wanted))
    return chosen_study(project, next(holders, None))


def _compare(plan: Plan, study: MarkingStudy) -> list[Problem]:
    """Adds the answers that the study lacks to the plan, and returns the conflicts.

    A stored answer is never changed.
    """
    participants = study.participants.in_bulk()
    known: dict[str, int] = {}
    for names in (person_names(study), person_names(study, identities=True)):
        known |= {n: pk for naming in (person_stems(names), names) for pk, n in naming.items()}
    known = {name.casefold(): pk for name, pk in known.items()} | known
    stored: dict[tuple[int, int], dict[int, uuid.UUID]] = defaultdict(dict)
    rows = study.answers(Marking).values_list("id", "key", "participant", "scene")
    authors = {}
    for pk, key, author, scene_id in rows:
        stored[author, scene_id][pk] = key
        authors[key] = author
    theirs = defaultdict(list)
    for found in plan.scan.answers:
        theirs[found.person, found.scene].append(found)
        # A key holds the name in the files, and so finds someone who was renamed since.
        if author := authors.get(found.key):
            known[found.person] = author
    problems = []
    for (name, scene), answers in theirs.items():
        if (known_as := known.get(name) or known.get(name.casefold())) is None:
            plan.new += answers
            continue
        person = plan.people[name] = participants[known_as]
        if earlier := stored.get((person.pk, plan.scene_ids[scene])):
            if answers[0].is_blank or answers[0].key in earlier.values():
                continue
            there = Marking.objects.filter(pk__in=earlier).values_list("regions", flat=True)
            if not any(map(answers[0].marks_the_same_as, there)):
                cause = (
                    f"{study.name} has another answer of theirs to {scene}: "
                    "choose a new study, or another name if this is someone else"
                )
                problems.append(Problem(name, cause))
        elif person.is_imported:
            plan.new += answers
        elif not answers[0].is_blank:
            cause = f"someone with a link to {study.name} has this name: rename one of the two"
            problems.append(Problem(name, cause))
    return list(dict.fromkeys(problems))


def people_per_scene(answers: list[ScannedAnswer]) -> Counter[str]:
    """Counts the different people who answered each scene."""
    return Counter(scene for scene, _ in {(found.scene, found.person) for found in answers})


def in_natural_order(names: list[str]) -> list[str]:
    """Sorts names so that "Person 2" comes before "Person 10"."""
    return sorted(names, key=lambda n: re.sub(r"\d+", lambda run: run[0].zfill(20), n.casefold()))
