"""The names of scenes, people and files in downloads, and the downloads' README."""

import re
from collections import defaultdict
from typing import Any

from annotation.models import Project, Study
from annotation.studies.participants.identities import pseudonym, public_name
from pipeline.formats.answers.exported import NOT_COUNTED
from pipeline.formats.answers.files import PHOTO_FOLDERS
from pipeline.formats.datasets import NO_DATASET, full_name
from pipeline.formats.packing import distinct, file_stem, plain_text

SIMULATED = re.compile(r"simulated\b", re.I)


def scene_stems(project: Project) -> dict[int, str]:
    """Returns, by scene id, a distinct path without an extension, such as `DES/1`.

    In a project without datasets it is only a file's name.
    """
    datasets: dict[str, dict[int, str]] = defaultdict(dict)
    for dataset, name, pk in sorted(project.all_scenes.values_list("dataset", "name", "id")):
        datasets[dataset][pk] = name
    unnamed = NO_DATASET if any(datasets) else ""
    return {
        pk: full_name(dataset or unnamed, stem)
        for dataset, names in datasets.items()
        for pk, stem in distinct(names).items()
    }


def person_names(study: Study, identities: bool = False) -> dict[int, str]:
    """Returns, by participant id, their pseudonym, or with `identities` their label.

    Equal names are made distinct, and a simulated person's name says that they are simulated.
    """
    names = {}
    rows = study.participants.values_list("id", "label", "seed", "is_simulated")
    for pk, label, seed, is_simulated in rows:
        name = plain_text(label if identities else pseudonym(label, seed)) or "Participant"
        names[pk] = f"Simulated {name}" if is_simulated and not SIMULATED.match(name) else name
    return distinct(names, tidy=str)


def study_name(study: Study, identities: bool) -> str:
    """Returns the study's title in a download. Without `identities` it names nobody."""
    return f"{study.name} (with identities)" if identities else public_name(study)


def person_stems(names: dict[int, str]) -> dict[int, str]:
    """Returns, by participant id, a distinct name for their file or folder."""
    return distinct(names, reserved=(*PHOTO_FOLDERS, NOT_COUNTED))


def download_name(*parts: str, extension: str = "zip", is_simulated: bool = False) -> str:
    """Returns a download's file name. "simulated" comes first, so it is never cut off."""
    words = [plain_text(part) for part in parts]
    if is_simulated:
        words.insert(0, "simulated")
    return f"{file_stem(' - '.join(words))}.{extension}"


def set_aside_notes(owner: Any) -> list[str]:
    """Returns the README's line on the project's or study's scenes that are set aside, if any."""
    count = owner.all_scenes.filter(is_set_aside=True).count()
    return [f"Scenes that were set aside: {count:,}"] if count else []


def legend(meanings: dict[str, str]) -> list[str]:
    """Returns the lines of a README that explain the answers' statuses."""
    return [f"  {status}: {meaning}" for status, meaning in meanings.items()]


def readme(title: str, lines: list[str], is_simulated: bool = False) -> tuple[str, bytes]:
    """Returns the name and the content of a download's README."""
    if is_simulated:
        warning = "SIMULATED: some or all of the answers behind these files are no person's."
        lines = [warning, "", *lines]
    return "README.txt", "\n".join([title, "", *lines, ""]).encode()
