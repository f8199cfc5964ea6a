"""Hides people's names in downloads and archives, and from a project's readers.

These functions use only models' fields, so they also work on the rows of an older backup.
"""

import re
from collections.abc import Iterable
from typing import Any

# The labels that the site makes. Any other was typed or imported, and may be a real name.
SITE_LABEL = re.compile(r"(simulated )?(annotator|viewer|participant) (\d{1,6}|[0-9a-f]{8})", re.I)
CODES = ("completion_code", "screen_out_code")


def pseudonym(label: str, seed: str) -> str:
    """Returns the label if the site made it, or else a code that survives renaming."""
    return label if SITE_LABEL.fullmatch(label) else f"Participant {seed[:8]}"


def mentions(text: str, names: Iterable[str]) -> bool:
    """Whether one of the names is in the text as whole words, in any case or punctuation."""

    def words(phrase: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", phrase.casefold()), ""])

    # A participant called "2" is not named by "Pilot 2".
    return any(re.search(r"[^\W\d_]", name) and words(name) in words(text) for name in names)


def private_labels(study: Any) -> list[str]:
    """Returns the labels that were typed or imported, and so may be real names."""
    labels = study.participants.values_list("label", flat=True)
    return [label for label in labels if not SITE_LABEL.fullmatch(label)]


def public_name(study: Any, labels: Iterable[str] | None = None) -> str:
    """Returns the study's name, or a neutral one if it is a file's or names a participant.

    `labels` are the names to look for; by default, all of its participants'.
    """
    imports = study.gazestudy.imports if study.kind == "gaze" else ()
    is_named_after_file = any(study.name == record["name"][:100] for record in imports)
    labels = private_labels(study) if labels is None else labels
    if is_named_after_file or mentions(study.name, labels):
        return f"{study.kind.capitalize()} study"
    return study.name


def without_code(study: Any) -> dict[str, str]:
    """Returns the study's fields that may hold one of its codes, with the codes removed."""
    codes = {name: code for name in CODES if (code := getattr(study, name, ""))}
    if not codes:
        return {}
    found = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, codes.values()))})(?!\w)")
    texts = ("consent", "instructions", "farewell")
    return dict.fromkeys(codes, "") | {name: found.sub("…", getattr(study, name)) for name in texts}


def public_imports(imports: list[dict[str, Any]], labels: list[str]) -> list[dict[str, Any]]:
    """Returns a gaze study's `imports` without file names, or notes that name a person."""
    return [
        {
            "name": f"Import {number}",
            "summary": record["summary"],
            "notes": [note for note in record["notes"] if not mentions(note, labels)],
        }
        for number, record in enumerate(imports, 1)
    ]
