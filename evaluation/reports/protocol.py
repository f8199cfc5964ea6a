"""The protocol report: how the scores were computed, in words for a paper, and from what."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from annotation.core.keys import key_of
from annotation.models import RatingStudy, Stimulus
from annotation.studies.counting import counted_votes
from annotation.studies.marking.description import ground_truth_sentences
from annotation.studies.participants.description import participant_sentences
from annotation.studies.rating.votes import VoteTable
from evaluation.models import Run
from evaluation.models.runs import TRAINED_HERE
from evaluation.reports.assumptions import Assumptions
from evaluation.reports.blanks import set_aside_notes, without_cause
from evaluation.reports.common import basis, caveats, counted, declared_training, listed
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.mask_scores import MaskScores
from evaluation.results.opinion_scores import OpinionScores, votes_key
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.runs.configuration import expected_maps
from evaluation.runs.overlap import has_training_scenes
from evaluation.runs.training import describe
from pipeline import __version__
from pipeline.metrics.profiles import DEFAULT
from pipeline.opinion.models import agreement_with_panel
from pipeline.reporting import Column, Paragraph, ReportItem, Row, Table
from pipeline.stats.resampling import DRAWS

# How each metric profile computes its scores, by the profile's key.
PROFILE_DESCRIPTIONS = {
    "pysodmetrics": "Scores follow PySODMetrics 1.6. Each 8-bit map was resized bilinearly to its "
    "mask and stretched to [0, 1]. Adaptive F and E keep the pixels at or above twice the map's "
    "mean (at most 1); mean and max F and E are taken over 256 thresholds after averaging the "
    "scenes' curves. AUC is the mean of the scenes' exact areas.",
    "ji": "Scores follow Ji's Saliency Evaluation Toolbox. Each 8-bit map was resized bicubically "
    "to its mask and stretched to [0, 1]. The threshold is twice the map's mean (at most 1): "
    "adaptive F keeps the pixels at or above it, adaptive E those above it.",
}


def items(leaderboard: Leaderboard) -> Iterator[ReportItem]:
    """Yields the protocol paragraph, and then the table of provenance."""
    if not (leaderboard.scored_parts or leaderboard.rated):
        return
    rated, chosen = leaderboard.rated, leaderboard.scene_filter
    sentences = [
        *(_mask_sentences(leaderboard) if leaderboard.scored_parts else ()),
        *([f"The scenes were chosen by this filter: {chosen}."] if chosen else ()),
        *_method_sentences(leaderboard),
        *(_opinion_sentences(rated, leaderboard.matrix.cache) if rated else ()),
        *_type_sentences(leaderboard),
        f"The 95% intervals are percentiles of {DRAWS:,} bootstrap draws of groups of scenes"
        + (" (for MOS, of viewers too)" if leaderboard.rated else "")
        + ", widened as Student's t widens a normal interval.",
        *_test_sentences(leaderboard),
        f"Scores were computed with Saliency Web {__version__}.",
    ]
    item_caveats = caveats(leaderboard, votes=True)
    yield Paragraph(
        key="protocol", title="Protocol", text=" ".join(sentences), caveats=item_caveats
    )
    yield _provenance(leaderboard, item_caveats)


def _sample(masks: MaskScores) -> str:
    """Says how many methods were scored on how many scenes, to follow "We"."""
    count, left_out = len(masks.runs), masks.coverage.left_out_count
    done = f"compared {count} methods on the same" if count > 1 else "scored one method on"
    more = f", leaving out {counted(left_out, 'further scene')}" if left_out else ""
    return f"{done} {basis(masks.coverage)}{more}."


def _mask_sentences(leaderboard: Leaderboard) -> Iterator[str]:
    scored = leaderboard.scored_parts
    masks = scored[0]
    for part in leaderboard.parts:
        if part.scored:
            is_named = part.dataset or leaderboard.is_split
            yield f"{f'On {part.heading}, we' if is_named else 'We'} {_sample(part.scored)}"
    if aside := leaderboard.project.all_scenes.filter(is_set_aside=True).count():
        yield f"The project has {counted(aside, 'further scene')} set aside."
    yield from ground_truth_sentences(masks.source.study)
    if masks.is_provisional:
        yield "These scores are provisional: the scenes do not yet have all of their answers."
    yield PROFILE_DESCRIPTIONS[masks.profile.key]
    if "f_max_pr" in leaderboard.columns:
        yield "Max F (PR) is the largest F along the mean of the scenes' precision-recall curves."
    yield "F uses β² = 0.3, weighted F β² = 1, and S weighs objects and regions equally."
    if empty := sum(each.empty_masks for each in scored):
        of_auc = ", and not for AUC" if masks.profile is DEFAULT else ""
        yield f"{counted(empty, 'empty mask')} counted with F = 0{of_auc}."
    truths = leaderboard.matrix.truths
    full = sum(truths[s.pk].salient_share == 1 for each in scored for s in each.coverage.scenes)
    if full and masks.profile is DEFAULT:
        yield f"{counted(full, 'full mask')} did not count for AUC."
    if departures := sum(each.s_departures for each in scored):
        yield (
            f"On {counted(departures, 'map')} with a flat or empty quadrant, S was "
            "computed exactly, where the toolbox gives NaN or rounding noise."
        )


def _method_sentences(leaderboard: Leaderboard) -> Iterator[str]:
    if any(map(has_training_scenes, leaderboard.runs)):
        yield "No trained model was scored on a group of scenes that it is known to have seen."
    if own := [run.label for run in leaderboard.runs if run.is_network_trained_here]:
        yield (
            f"The weights of {listed(own, 99)} were trained on this project's ground truth from "
            "ImageNet backbones, and are not their authors'."
        )
    if unknown := [run.label for run in leaderboard.runs if run.is_overlap_unknown]:
        yield f"Whether {listed(unknown, 99)} saw these scenes in training is unknown."
    if declared := [
        f"{r.label} was {how}" for r in leaderboard.runs if (how := declared_training(r))
    ]:
        yield f"As declared with their maps, {'; '.join(declared)}."
    yield from Assumptions.of(leaderboard).sentences("any metric")
    if leaderboard.is_unfinished:
        yield "The methods had not made all of their maps."


def _opinion_sentences(opinion: OpinionScores, cache: StatisticsCache) -> Iterator[str]:
    study = opinion.study
    summaries = study.stimuli.filter(role=Stimulus.Role.SUMMARY).order_by()
    rule = summaries.values_list("rule", flat=True).first()
    viewers = counted(opinion.viewers, "viewer")
    if opinion.is_simulated:
        viewers += ", some or all simulated,"
    yield (
        f"Blind to the method, {viewers} scored summaries ({rule}) of "
        f"{counted(len(opinion.coverage.scenes), 'scene')} from 1 to 5. MOS is the mean over "
        "scenes of each summary's mean vote, without screening."
    )
    if study.own_question:
        yield f"They were asked: “{study.own_question}”"
    yield from participant_sentences(study)
    slot = ["viewer agreement", study.pk]
    if found := cache.quick(slot, votes_key(study), lambda: _viewer_agreement(study)):
        yield (
            f"A viewer's scores had a mean correlation of {fmean(found):.2f} with the others' "
            f"mean (n = {len(found):,})."
        )


def _viewer_agreement(study: RatingStudy) -> list[float]:
    """Returns each viewer's correlation with the others, where there is one."""
    correlations = agreement_with_panel(VoteTable.of(counted_votes(study)).votes)
    return [value for value in correlations if value is not None]


def _test_sentences(leaderboard: Leaderboard) -> Iterator[str]:
    if len(leaderboard.runs) > 1:
        yield (
            "Differences were tested in pairs, two-sided, by swapping the two methods within groups"
            + (
                " (for MOS, by Student's t on the resampled differences)"
                if leaderboard.rated
                else ""
            )
            + ", with Holm's correction over all pairs within each metric"
            + (" and dataset." if leaderboard.is_split else ".")
        )


def _type_sentences(leaderboard: Leaderboard) -> Iterator[str]:
    if classified := next(
        (classified for classified in leaderboard.types if classified.by_run), None
    ):
        yield (
            "Scene accuracy is that of classifiers trained on whole pictures and tested on the "
            "summaries, in four folds by group."
        )
        for other in leaderboard.types:
            if other.by_run and other.classifier.learns_from_summaries:
                yield (
                    f"“{other.classifier.title}” also learns from each training picture cut down "
                    "to its furniture, the same for every run."
                )
        yield classified.chance_note


def _provenance(leaderboard: Leaderboard, item_caveats: list[str]) -> Table:
    """Returns the table of each run's code version, parameters, training and digest."""

    def row(run: Run) -> Row:
        method, settings = (
            run.entry,
            ", ".join(f"{k}={v}" for k, v in sorted(run.parameters.items())),
        )
        shipped = "shipped model" if method and method.default_model else "none"
        model = describe(run.training) if run.training else shipped
        if run.is_network_trained_here:
            model = f"{TRAINED_HERE}, {model}"
        expected = None if run.external_key else expected_maps(run, ())
        recipes = expected.keys if expected else []
        version = run.earlier_version or (method and method.version)
        return Row(
            run.label,
            [
                f"{run.method} v{version}" if recipes else "made elsewhere",
                settings or "none",
                "unknown" if run.is_overlap_unknown else declared_training(run) or model,
                key_of(recipes)[:12] if recipes else None,
            ],
        )

    notes = [f"Saliency Web {__version__}."]
    if scored := leaderboard.scored_parts:
        truths, protocol = leaderboard.matrix.truths, leaderboard.profile.protocol
        used = (scene for masks in scored for scene in masks.coverage.scenes)
        data = key_of([(str(s), s.content_key, truths[s.pk].mask) for s in used])
        notes.append(f"Scores: {protocol}. Digest of scenes and masks: {data[:16]}.")
        left_out: Counter[str] = Counter()
        for part in leaderboard.parts:
            if not part.runs:
                left_out[f"No run has a map of {part.heading}"] += len(part.matrix.scenes)
            elif part.masks:
                for why, scenes in part.masks.coverage.reasons:
                    left_out[without_cause(why)] += len(scenes)
        notes += [f"Left out ({count}): {why}." for why, count in left_out.items()]
    notes += set_aside_notes(leaderboard)
    return Table(
        key="provenance",
        title="Provenance",
        about="Equal digests mean the same code version, parameters and weights.",
        caveats=item_caveats,
        columns=[Column("Code"), Column("Parameters"), Column("Training"), Column("Digest")],
        rows=list(map(row, leaderboard.runs)),
        notes=notes,
    )
