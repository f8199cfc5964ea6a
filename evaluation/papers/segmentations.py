"""Compares ways to segment a scene against its imported label picture."""

from typing import Any

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.worker import explain
from annotation.models import Project, Scene
from annotation.scenes.filters import SceneFilter
from evaluation.models import Finding
from evaluation.papers.tables import Line, PaperSettings, Table
from evaluation.reports.common import counted
from evaluation.results.matrix import cover
from pipeline.errors import InputError
from pipeline.methods.registry import method_named
from pipeline.reporting.datasets import NO_DATASET, dataset_order
from pipeline.stats.intervals import mean_estimate

# The two comparisons. These names are stored in jobs and in the keys of their results.
SUPERPIXELS, MERGING = "superpixel_comparison", "merging_comparison"
MEASURES = {"bde": "BDE (pixels)", "voi": "VOI (bits)", "segments": "Segments"}
NEEDS_LABELS = "This needs scenes with depth and a picture in labels/."


def start_comparison(choice: PaperSettings, comparison: str) -> None:
    """Queues the comparison SUPERPIXELS or MERGING, also for the scenes on which it failed."""
    project, scenes = choice.project, choice.scenes
    if not (keys := _keys(project, comparison, scenes)):
        raise InputError(NEEDS_LABELS)
    Finding.objects.filter(key__in=keys.values()).exclude(error="").delete()
    compare_missing.start(project, "Compare segmentations", comparison=comparison, **scenes.values)


@job_handler("segment", "heavy")
def compare_missing(progress: Progress, project: Project, comparison: str, **scenes: Any) -> None:
    """Segments and measures each selected scene that has no stored result for this comparison."""
    from pipeline.methods.meena import ablations  # loads numba, which the web process must not

    compare = {SUPERPIXELS: ablations.superpixel_comparison, MERGING: ablations.merging_comparison}[
        comparison
    ]
    keys = _keys(project, comparison, SceneFilter.of(scenes))
    for scene in progress.track(sorted(keys.keys() - Finding.of(keys), key=str), "Segmenting"):
        try:
            rows = compare(scene.load_frame(), blobs.load_array(scene.labels))
        except Exception as error:  # one scene's failure must not stop the rest
            Finding.record(scene, keys[scene], error=explain(error))
        else:
            Finding.record(scene, keys[scene], list(rows.items()))


def comparison_table(choice: PaperSettings, comparison: str) -> Table:
    """Returns the mean measures of each segmentation over each dataset's scenes that are done."""
    project = choice.project
    if not (keys := _keys(project, comparison, choice.scenes)):
        return Table([], notes=[NEEDS_LABELS])
    found = Finding.of(keys)

    def obstacle(scene: Scene) -> str:
        if scene not in keys:
            return "No depth" if scene.labels else "No label picture"
        if scene not in found:
            return "Not segmented yet"
        return found[scene].error and f"Failed: {found[scene].error}"

    selected = set(choice.scenes.select(project.scenes.order_by()))
    datasets = sorted({scene.dataset for scene in keys}, key=dataset_order)
    samples, lines, left = {}, [], len(keys)
    for dataset in datasets:
        heading = (dataset or NO_DATASET) if len(datasets) > 1 else ""
        scenes = [s for s in project.scenes.filter(dataset=dataset) if s.pk in selected]
        sample = samples[heading] = cover(scenes, {scene.pk: obstacle(scene) for scene in scenes})
        rows = [dict(found[scene].value) for scene in sample.scenes]
        left -= len(rows)
        for label in rows[0] if rows else ():
            cells = [mean_estimate([r[label][m] for r in rows], sample.groups) for m in MEASURES]
            lines.append(Line(label, cells, dataset=heading))
    return Table(lines, samples, counted(left, "scene") if left else "", [], choice.scenes.caveats)


def _keys(project: Project, comparison: str, scenes: SceneFilter) -> dict[Scene, str]:
    """Returns the key of the stored result for each selected scene with depth and labels."""
    version = method_named("volume-only").version
    selected = set(scenes.select(project.scenes.order_by()))
    return {
        scene: key_of(comparison, version, scene.content_key, scene.labels)
        for scene in project.scenes.exclude(labels="").exclude(depth="")
        if scene.pk in selected
    }
