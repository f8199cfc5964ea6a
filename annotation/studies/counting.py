"""Whether each answer counts, and why not."""

from collections.abc import Hashable

COUNTED = "counted"
STATUS_FIELDS = ("participant__exclusion_reason", "is_late", "is_outdated")
MEANINGS = {
    COUNTED: "It is part of the study's figures.",
    "excluded": "A researcher excluded the person.",
    "late": "It came while the study was closed.",
    "outdated": "It was given on a page from before the study's question or task was changed.",
    "repeat": "The person had answered this before, and their first answer counts.",
    "surplus": "Enough other people had answered the scene.",
}
VOTE_MEANINGS = MEANINGS | {
    "unfinished": "The person did not score all of the scene's summaries.",
    "check": "A hidden check of the viewer's attention, and no score of a method.",
}


class Standings:
    """Is shown a study's answers in the order that they came."""

    def __init__(self) -> None:
        self.answered: set[Hashable] = set()

    def why_unusable(
        self, person_and_item: Hashable, exclusion_reason: str, is_late: bool, is_outdated: bool
    ) -> str:
        """Empty for the first answer in time of a person who is not excluded."""
        if exclusion_reason:
            return "excluded"
        if is_outdated or is_late:
            return "outdated" if is_outdated else "late"
        if person_and_item in self.answered:
            return "repeat"
        self.answered.add(person_and_item)
        return ""


def legend(meanings: dict[str, str]) -> list[str]:
    return [f"  {status}: {meaning}" for status, meaning in meanings.items()]


def readme(title: str, lines: list[str], is_simulated: bool = False) -> tuple[str, bytes]:
    warning = ["SIMULATED: some or all of the answers behind these files are no person's.", ""]
    return "README.txt", "\n".join([title, "", *warning * is_simulated, *lines, ""]).encode()
