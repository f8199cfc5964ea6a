"""Writes a marking study's settings into a download's README.txt, and reads them on import.

A JSON file among the answers would be taken for one of them by other tools.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annotation.models import MarkingStudy
from pipeline.errors import InputError

# By field of MarkingStudy. Downloads from 0.2.0 have only the question and the ground truth.
Settings = dict[str, Any]
NUMBERS = {"min_votes": "Votes needed", "max_regions": "Maximum regions per scene"}
SWITCHES = {"shows_depth": "Depth shown", "allows_selection": "Click to select"}
RULE = re.compile(r"(?:at least (?P<votes>\d{1,3}) of|STAPLE over) (?P<annotators>\d{1,3})")
MOST_CHARACTERS_READ = 10_000
LONGEST_QUESTION = 200


def settings_lines(study: MarkingStudy) -> list[str]:
    """Returns the lines of the README that state the study's settings."""
    lines = [f"Question: {study.question_text}", f"Ground truth: {study.rule}"]
    if study.consensus == study.Consensus.STAPLE:  # its rule leaves these unsaid
        lines.append(f"{NUMBERS['min_votes']}: {study.min_votes}")
    lines.append(f"{NUMBERS['max_regions']}: {study.max_regions}")
    for field, title in SWITCHES.items():
        lines.append(f"{title}: {'yes' if getattr(study, field) else 'no'}")
    return lines


def read_settings(root: Path, answer_files: Iterable[Path]) -> tuple[Settings, list[str]]:
    """Returns the settings in the READMEs above these files, and notes for the preview.

    The settings are empty unless all of those READMEs agree.
    """
    folders = {root / above for file in answer_files for above in file.relative_to(root).parents}
    found = list(filter(None, (_read(folder / "README.txt") for folder in sorted(folders))))
    if not found:
        if any((folder / "answers.csv").is_file() for folder in folders):  # it is a download
            return {}, ["No README.txt gives the study's settings, so a new one has the defaults."]
        return {}, []
    if any(other != found[0] for other in found):
        studies = "; ".join(sorted({describe(settings) for settings in found}))
        return {}, [f"The files' studies had different settings, so none is kept: {studies}."]
    return found[0], []


def describe(settings: Settings) -> str:
    """Returns the consensus rule and the question in words."""
    study = MarkingStudy(**settings)
    return f"{study.rule}, “{study.question_text}”"


def _read(path: Path) -> Settings:
    """Returns one README's settings, or none if it is missing or is not a marking study's."""
    if not path.is_file():
        return {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(MOST_CHARACTERS_READ).splitlines()
    stated = {title: text.strip() for title, _, text in (line.partition(": ") for line in lines)}
    questions = {label: value for value, label in MarkingStudy.Question.choices}
    rule = RULE.fullmatch(stated.get("Ground truth", ""))
    if not (rule and (asked := stated.get("Question"))):
        return {}
    numbers = {field: stated[title] for field, title in NUMBERS.items() if title in stated}
    numbers["annotators"] = rule["annotators"]
    if rule["votes"]:
        numbers["min_votes"] = rule["votes"]
    if not all(re.fullmatch("[1-9][0-9]?|100", number) for number in numbers.values()):
        raise InputError(f"The study's numbers in {path.name} must be from 1 to 100.")
    if len(asked) > LONGEST_QUESTION or not asked.isprintable():
        raise InputError(
            f"The question in {path.name} must be text of up to {LONGEST_QUESTION} characters."
        )
    consensus = MarkingStudy.Consensus.VOTE if rule["votes"] else MarkingStudy.Consensus.STAPLE
    return {
        **({"question": questions[asked]} if asked in questions else {"own_question": asked}),
        "consensus": consensus.value,
        **{field: int(number) for field, number in numbers.items()},
        **{field: stated[title] == "yes" for field, title in SWITCHES.items() if title in stated},
    }
