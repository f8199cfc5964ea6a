"""Decides whose answers are withheld: by gold scenes, by the corner check, or until approval.

The decision is stored in `Participant.withheld`, where `counting.py` reads it. It never affects
whether someone who has done their share gets the completion code.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from annotation.models import GoldScene, Marking, Participant, Study
from annotation.studies import counting

Withheld, Role = Participant.Withheld, GoldScene.Role
# The answers of these people are not expected to count, so their scenes go to others.
REJECTED = (Withheld.SCREENED_OUT, Withheld.FAILED, Withheld.CORNER, Withheld.PREVIEW)
FEWEST_CORNER_ANSWERS, CORNER_SHARE = 5, 0.8


@dataclass
class Evidence:
    """What the checks know of one annotator: their kappa by gold scene, and their corners."""

    kappas: dict[int, float] = field(default_factory=dict)
    corners: list[int] = field(default_factory=list)
    has_begun_share: bool = False

    @property
    def mean_kappa(self) -> float | None:
        return fmean(self.kappas.values()) if self.kappas else None

    @property
    def marks_one_corner(self) -> bool:
        most = max(Counter(filter(None, self.corners)).values(), default=0)
        return most >= max(FEWEST_CORNER_ANSWERS, CORNER_SHARE * len(self.corners))


def gold_roles(study: Study) -> dict[int, str]:
    """Returns the role of each of the study's gold scenes, by the scene's id."""
    in_use = GoldScene.objects.filter(study=study.pk, scene__is_set_aside=False)
    return dict(in_use.values_list("scene", "role"))


def evidence_of(study: Study, people: Collection[Participant] | None = None) -> dict[int, Evidence]:
    """Returns the evidence on these annotators, or on all, by their id."""
    roles, answers = gold_roles(study), study.answers(Marking)
    if people is not None:
        answers = answers.filter(participant__in=people)
    # Late answers are left out, so that a closed study's results do not change.
    answers = counting.with_reasons(answers, [*counting.ASKED_AGAIN, counting.LATE])
    rows = list(answers.values_list(*counting.COLUMNS, "gold_kappa", "corner"))
    statuses = counting.own_statuses(row[:-2] for row in rows)
    found: dict[int, Evidence] = defaultdict(Evidence)
    for pk, person, scene, reason, *_, kappa, corner in rows:
        is_latest = statuses[pk] == counting.COUNTED
        if is_latest:
            found[person].corners.append(corner)
        found[person].has_begun_share |= kappa is None and reason != counting.OUTDATED
        if kappa is None or reason or scene not in roles:
            continue
        if roles[scene] == Role.QUALIFICATION:  # after their first answer they saw the mask
            found[person].kappas.setdefault(scene, kappa)
        elif is_latest:
            found[person].kappas[scene] = kappa
    return found


def update_withheld(study: Any, people: Collection[Participant] | None = None) -> bool:
    """Decides again for these participants, or for all, and returns whether anything changed."""
    roles = gold_roles(study)
    has_checks = roles or getattr(study, "checks_corners", False)
    evidence = evidence_of(study, people) if has_checks else defaultdict(Evidence)
    has_changed = False
    for person in study.participants.defer("held") if people is None else people:
        withheld = _decide(study, person, roles, evidence[person.pk])
        if withheld != person.withheld:
            person.withheld, has_changed = withheld, True
            person.save(update_fields=["withheld"])
    return has_changed


def _decide(study: Any, person: Participant, roles: dict[int, str], evidence: Evidence) -> str:
    if person.is_approved or not person.has_link:
        return ""
    if person.is_prolific_preview:
        return Withheld.PREVIEW
    for role in (Role.QUALIFICATION, Role.HIDDEN):
        scenes = {scene for scene in roles if roles[scene] == role}
        is_complete = scenes and scenes <= evidence.kappas.keys()
        if is_complete and fmean(evidence.kappas[scene] for scene in scenes) < study.pass_mark:
            # Screening out ends the task. It must not cost someone who was let in their pay.
            is_screened_out = role == Role.QUALIFICATION and not evidence.has_begun_share
            return Withheld.SCREENED_OUT if is_screened_out else Withheld.FAILED
    if evidence.marks_one_corner and study.checks_corners:
        return Withheld.CORNER
    if roles.keys() - evidence.kappas.keys():
        return Withheld.PENDING
    return Withheld.APPROVAL if study.needs_approval else ""
