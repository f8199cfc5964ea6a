"""Which question a trained method or a run answers, and which studies ask the other one.

Imported masks do not say what their makers were asked, and neither question is taken to be the one
that a study asks in its own words. No mismatch is claimed for those.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from annotation.models import MarkingStudy, Project
from evaluation.models import Run
from evaluation.reports.common import listed
from pipeline.errors import InputError
from pipeline.methods.method import QUESTIONS

MOST_STUDIES_NAMED = 3


@dataclass(frozen=True)
class Question:
    """A key of QUESTIONS with its text. `mismatch` names the studies that ask something else."""

    key: str = ""
    text: str = ""
    mismatch: str = ""


def marking_studies(*projects: Project) -> list[MarkingStudy]:
    """Returns the projects' marking studies that ask one of the standard questions."""
    studies = MarkingStudy.objects.filter(project__in=projects, own_question="")
    return list(studies.select_related("project"))


def questions_beside(
    studies: Sequence[MarkingStudy], *, by_project: bool = False
) -> list[Question]:
    """Returns each standard question, with a sentence on those of `studies` that ask the other."""
    questions = []
    for key, text in QUESTIONS.items():
        others = [study for study in studies if study.question != key]
        names = dict.fromkeys(study.project.name if by_project else study.name for study in others)
        where = listed([f"“{name}”" for name in names], MOST_STUDIES_NAMED)
        if by_project:
            where = f"your project{pluralize(len(names))} {where}"
        mismatch = others and (
            f"The ground truth of {where} answers another question: “{others[0].question_text}”"
        )
        questions.append(Question(key, text, mismatch or ""))
    return questions


def question_of(run: Run, studies: Sequence[MarkingStudy]) -> Question:
    """Returns the run's question, given its project's `marking_studies`. It is empty if unknown.

    A model that was trained on the project answers the question of the ground truth that it learnt.
    """
    key = ""
    if run.training:
        key = next((s.question for s in studies if str(s.pk) == run.training.get("source")), "")
    elif run.entry:
        with suppress(InputError):  # the installed release no longer has the run's parameters
            key = run.entry.question_for(run.parameters)
    return next((each for each in questions_beside(studies) if each.key == key), Question())
