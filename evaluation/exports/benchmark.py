"""Ground truth in the layout of the salient-object benchmarks: `RGB/`, `depth/`, `GT/`."""

import io
import textwrap
from collections.abc import Iterator

import numpy as np
from PIL import Image

from annotation.core import blobs
from annotation.models import GroundTruth
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.export_names import download_name, readme, scene_stems, set_aside_notes
from annotation.studies.marking.description import ground_truth_sentences
from annotation.studies.participants.identities import public_name
from evaluation.exports.maps import SceneMap, salient_files
from evaluation.results.truth_sources import TruthSource
from pipeline.errors import InputError
from pipeline.formats.manifest import CAMERA_COLUMNS
from pipeline.formats.packing import Download, File, with_checksums
from pipeline.formats.pictures import encode_png
from pipeline.reporting.spreadsheets import csv_of

TRUTH_CONTENTS = {
    "benchmark": "Benchmark: RGB, depth and masks",
    "masks": "Masks and vote counts",
    "summaries": "Summaries",
    "clouds": "Point clouds (PLY)",
}
STATES = (GroundTruth.State.COMPLETE.value, GroundTruth.State.PROVISIONAL.value)


def export_truth(
    source: TruthSource | None,
    content: str,
    state: str = "complete",
    scenes: SceneFilter = ALL_SCENES,
) -> Download:
    """Returns a ZIP of the ground truth in one `state`: provisional and complete never mix."""
    if source is None:
        raise InputError("This project has no ground truth yet.")
    project = source.project
    truths = list(source.truths.filter(state=state).select_related("scene").order_by("scene"))
    if scenes:
        selected = set(scenes.require(project))
        truths = [truth for truth in truths if truth.scene_id in selected]
    if not truths:
        which = "selected scene" if scenes else "scene"
        raise InputError(f"{source.label} has no {which} whose ground truth is {state}.")
    if waiting := sum(not truth.mask for truth in truths):
        raise InputError(f"The votes on {waiting:,} scenes are being counted: try again shortly.")
    name = public_name(source.study) if source.study else source.label
    title = [project.name, name, content]
    if state != GroundTruth.State.COMPLETE:
        title.insert(2, state)
    about = [f"Scenes with {state} ground truth: {len(truths):,} of {project.scenes.count():,}"]
    about += scenes.notes + set_aside_notes(project)
    if study := source.study:
        about += [f"Question: {study.question_text}", f"Rule: {study.rule}"]
    stems, protocol = scene_stems(project), " ".join(ground_truth_sentences(source.study))

    def files() -> Iterator[File]:
        heading = " - ".join(title)
        if content in ("summaries", "clouds"):
            yield readme(heading, about, source.is_simulated)
            masks = [SceneMap(truth.scene, stems[truth.scene_id], truth.mask) for truth in truths]
            yield from salient_files(masks, content)
            return
        yield readme(heading, [*about, "", *_legend(source, content)], source.is_simulated)
        yield from _documents(source, protocol)
        yield "scenes.csv", csv_of(_manifest(truths, stems))
        for truth in truths:
            yield from _truth_files(truth, stems[truth.scene_id])
            if content == "benchmark":
                yield from _scene_files(truth, stems[truth.scene_id])

    is_documented = content in ("benchmark", "masks")
    file_name = download_name(*title, is_simulated=source.is_simulated)
    return Download(file_name, with_checksums(files()) if is_documented else files())


def _documents(source: TruthSource, protocol: str) -> Iterator[File]:
    """Yields the protocol, and the project's licence and citation if it has them."""
    project = source.project
    texts = {
        "LICENSE.txt": project.licence,
        "CITATION.txt": project.citation,
        "PROTOCOL.txt": textwrap.fill(protocol, 100, break_on_hyphens=False),
    }
    return ((name, f"{text}\n".encode()) for name, text in texts.items() if text)


def _legend(source: TruthSource, content: str) -> list[str]:
    """Returns the README's lines that explain the folders."""
    lines = ["GT/ is 255 where a pixel is salient, and 0 elsewhere."]
    if source.study:
        lines += [
            "votes/ holds how many people marked each pixel, and so looks black.",
            "vote-shares/ holds the same as a share of the scene's answers, 255 being all.",
        ]
    if content == "benchmark":
        lines += [
            "depth/ has the values that were imported. In scenes.csv, depth_scale is the units",
            "per metre of metric depth, and near tells which way relative depth runs.",
            "The column assumed says where that unit, or the camera options, is an assumption.",
        ]
    return [
        *lines,
        "PROTOCOL.txt says how the masks were made.",
        "To check the files, run: sha256sum -c SHA256SUMS.txt",
    ]


def _manifest(truths: list[GroundTruth], stems: dict[int, str]) -> Iterator[list]:
    """Yields the header and rows of scenes.csv."""
    has_datasets = any(truth.scene.dataset for truth in truths)
    is_mixed = len({truth.scene.has_picture for truth in truths}) > 1
    yield [
        "name", "group", "scene_type", "split", "tags", *CAMERA_COLUMNS, "depth_scale", "near",
        "answers", "original_name", "assumed", *(["dataset"] if has_datasets else []),
        *(["has_picture"] if is_mixed else []),
    ]  # fmt: skip
    for truth in truths:
        scene = truth.scene
        assumed = {"unit": scene.depth_unit_assumed, "camera": scene.intrinsics_assumed}
        yield [
            stems[scene.pk].rpartition("/")[2],
            scene.group,
            scene.scene_type,
            scene.split,
            ", ".join(scene.tags),
            *map((scene.intrinsics or {}).get, CAMERA_COLUMNS),
            *map((scene.depth_settings or {}).get, ("scale", "near")),
            len(truth.marking_ids) or None,
            scene.name,
            ", ".join(name for name, is_assumed in assumed.items() if is_assumed),
            *([scene.dataset] if has_datasets else []),
            *(["yes" if scene.has_picture else "no"] if is_mixed else []),
        ]


def _truth_files(truth: GroundTruth, stem: str) -> Iterator[File]:
    yield f"GT/{stem}.png", blobs.load(truth.mask).getvalue()
    if truth.votes:
        counts = blobs.load_picture(truth.votes)
        shares = np.rint(counts.astype(int) * 255 / len(truth.marking_ids)).astype(np.uint8)
        yield f"votes/{stem}.png", encode_png(counts)
        yield f"vote-shares/{stem}.png", encode_png(shares)


def _scene_files(truth: GroundTruth, stem: str) -> Iterator[File]:
    scene = truth.scene
    if scene.rgb:
        yield f"RGB/{stem}.png", blobs.load(scene.rgb).getvalue()
    if scene.depth:
        depth = blobs.load_array(scene.depth)
        if depth.dtype.kind == "f":  # no PNG could hold it exactly
            tiff = io.BytesIO()
            Image.fromarray(depth).save(tiff, "TIFF")
            yield f"depth/{stem}.tif", tiff.getvalue()
        else:
            yield f"depth/{stem}.png", encode_png(depth)
    if scene.labels:
        yield f"labels/{stem}.png", encode_png(blobs.load_array(scene.labels))
