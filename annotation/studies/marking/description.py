"""Describes a marking study's ground truth, checks and agreement in sentences for a paper."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from django.template.defaultfilters import pluralize

from annotation.models import GoldScene, GroundTruth, Marking, MarkingStudy
from annotation.studies import counting, quality
from annotation.studies.participants.description import participant_sentences


def ground_truth_sentences(study: MarkingStudy | None) -> Iterator[str]:
    """Yields how the study's ground truth was made, and by whom. None is the imported masks."""
    if study is None:
        yield "The ground truth is the masks that came with the scenes."
        return
    rule = (
        f"the ground truth is the STAPLE consensus of {study.annotators}"
        if study.consensus == study.Consensus.STAPLE
        else f"a pixel is salient where {study.rule} marked it"
    )
    answers = counting.usable_answers(study, Marking)
    if answers.filter(participant__is_imported=False).exists():
        people = "Simulated annotators" if study.has_simulated_answers else "Annotators"
        regions = f"{study.max_regions} region{pluralize(study.max_regions)}"
        yield f"{people} outlined up to {regions} in answer to “{study.question_text}”, and {rule}."
        if answers.filter(participant__is_imported=True).exists():
            yield "Some of the outlines were imported from another tool."
    else:
        yield f"Outlines were imported from another tool; {rule}."
    yield from participant_sentences(study)


def gold_sentences(study: MarkingStudy) -> Iterator[str]:
    sizes = Counter(quality.gold_roles(study).values())
    uses = {
        GoldScene.Role.QUALIFICATION: "in a qualification round with feedback",
        GoldScene.Role.HIDDEN: "hidden among the others",
    }
    for role, use in uses.items():
        if size := sizes[role]:
            yield (
                f"Annotators had to reach a mean Cohen's kappa of {study.pass_mark:g} with the "
                f"known mask{pluralize(size)} of {size} gold scene{pluralize(size)} {use}."
            )


def agreement_sentences(study: MarkingStudy) -> Iterator[str]:
    complete = study.truths.filter(state=GroundTruth.State.COMPLETE)
    if kappas := [k for k in complete.values_list("kappa", flat=True) if k is not None]:
        yield (
            f"Fleiss' kappa over pixels averaged {fmean(kappas):.2f} on the study's "
            f"{len(kappas):,} complete scene{pluralize(len(kappas))}."
        )
