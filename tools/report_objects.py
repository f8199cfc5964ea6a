"""Measures the objects of summaries: their classes on NYU's labels, their boxes in the demo."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.stats.intervals import METRIC_LIMITS, mean_estimate
from pipeline.summarising import summarise
from pipeline.summarising.classes import NAMES, STATIONARY, is_among
from pipeline.summarising.results import SceneObject
from tools.demo_rooms.known_boxes import furniture_shown
from tools.demo_rooms.room import SHIPPED
from tools.nyu import NyuScene, data_folder
from tools.printing import failing_in_one_line, print_head, print_row, with_interval
from tools.train_plus import split_rooms


def labelled_class(found: SceneObject, labels: np.ndarray) -> str:
    """The class that most of the object's labelled pixels have."""
    counts = np.bincount(labels[found.mask], minlength=1 + len(NAMES))[1:]
    return NAMES[counts.argmax()] if counts.any() else ""


def commonest_furniture(labels: np.ndarray) -> str:
    """The class of furniture that covers the most of a frame."""
    counts = np.bincount(labels.ravel(), minlength=1 + len(NAMES))[1:] * is_among(*STATIONARY)
    return NAMES[counts.argmax()] if counts.any() else ""


def report_classes(scenes: Sequence[NyuScene]) -> None:
    """A frame in which nothing is found counts as wrong."""
    found: dict[str, list[list[SceneObject]]] = defaultdict(list)
    for scene in tqdm(scenes, "Summarising", disable=None):
        frame = scene.frame()
        for name, given in (("Metric", frame), ("None", replace(frame, depth=None))):
            found[name].append(summarise(given, is_metric=True).objects)
    groups, labels = [scene.group for scene in scenes], [scene.labels() for scene in scenes]
    print(f"{len(scenes)} frames of {len(set(groups))} rooms that no model learnt from.")
    print_head(
        "Depth",
        "Largest object's class is right",
        "It is the frame's commonest furniture",
        "All objects' classes",
        "Objects in the median frame",
        "At most",
    )
    for name, frames in found.items():
        pairs = list(zip(frames, labels, strict=True))
        hits = [[one.name == labelled_class(one, own) for one in all_] for all_, own in pairs]
        main = [[one.name for one in all_[:1]] == [commonest_furniture(own)] for all_, own in pairs]
        largest = [any(frame[:1]) for frame in hits]
        counts = list(map(len, frames))
        print_row(
            name,
            *(with_interval(mean_estimate(c, groups, METRIC_LIMITS)) for c in (largest, main)),
            f"{sum(map(sum, hits)) / max(sum(counts), 1):.3f} of {sum(counts)}",
            f"{np.median(counts):g}",
            max(counts),
        )


def report_volumes() -> None:
    ratios, offsets = defaultdict(list), defaultdict(list)
    pieces: Counter[tuple[str, int]] = Counter()
    for files in tqdm(find_scenes(SHIPPED).scenes, "Measuring the demo's rooms", disable=None):
        objects = summarise(read_scene(files, ImportOptions()).frame, is_metric=True).objects
        for place, found in enumerate(objects):
            if found.box and (known := furniture_shown(files.name, found.mask)):
                pieces[files.name, known.number] += 1
                for row in ("Each room's largest", "All")[bool(place) :]:
                    ratios[row].append(found.box.volume / known.sides.prod())
                    offsets[row].append(np.linalg.norm(found.box.centre - known.centre))
    print_head("Objects", "Count", "Median ratio of volumes", "Within 1.5x", "Within 2x", "Centre")
    for row, found_ratios in ratios.items():
        errors = np.abs(np.log(found_ratios))
        within = (np.count_nonzero(errors <= np.log(factor)) for factor in (1.5, 2))
        middle = f"{np.median(found_ratios):.2f}"
        print_row(row, len(errors), middle, *within, f"{np.median(offsets[row]):.2f} m off")
    print(f"\n{sum(n > 1 for n in pieces.values())} of {len(pieces)} pieces are listed twice.")


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("classes", "volumes"))
    only = parser.parse_args(arguments).only
    if only != "volumes":
        report_classes(split_rooms(data_folder() / "nyu")[1])
    if only != "classes":
        report_volumes()


if __name__ == "__main__":
    main()
