"""Works on each scene in a folder, for `predict`, `summarise` and `train`."""

import logging
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.depth_sets import DepthNotes
from pipeline.formats.folders import entries, some_of
from pipeline.formats.layouts import MANIFEST
from pipeline.formats.layouts.matching import PICTURES, Pictures, depth_beside, extension_of
from pipeline.formats.layouts.named_folders import NAMES, plain_name
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import stored_shape
from pipeline.formats.scenes import (
    BadFile,
    Listing,
    LoadedScene,
    SceneFiles,
    find_scenes,
    read_scene,
)
from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import TrainingScenes
from pipeline.parallel import in_threads, thread_count
from saliency_web.management.scene_options import import_options, unpacked

logger = logging.getLogger(__name__)
Result = TypeVar("Result")


class SceneBatch:
    """The scenes that a command's options name, and what became of them.

    `failed` has the files or scenes at fault, by cause. `left_out` is what --skip-bad passed over.
    """

    def __init__(self, listing: Listing, reading: ImportOptions, out: Path) -> None:
        self.listing, self.reading, self.out = listing, reading, out
        self.written = 0
        self.failed: dict[str, list[str]] = {}
        self.left_out = list(listing.problems)
        self._depth_notes = DepthNotes(reading)

    def write_each(self, make_png: Callable[[LoadedScene], bytes], most_at_once: int) -> None:
        """Writes NAME.png, or DATASET/NAME.png."""
        for files, png in self.results(make_png, most_at_once):
            target = self.out / f"{files.full_name}.png"
            target.parent.mkdir(parents=True, exist_ok=True)
            if png is None:  # a file left by an earlier run would be taken for this run's
                target.unlink(missing_ok=True)
            else:
                target.write_bytes(png)
                self.written += 1

    def results(
        self, work: Callable[[LoadedScene], Result], most_at_once: int
    ) -> Iterator[tuple[SceneFiles, Result | None]]:
        """Yields each scene with its result, or with None. Whatever one does, the rest go on.

        `work` is called from up to `most_at_once` threads, and in no fixed order.
        """

        def attempt(files: SceneFiles) -> tuple[LoadedScene, Result] | Exception:
            try:
                scene = read_scene(files, self.reading)
                return scene, work(scene)
            except Exception as error:
                return error

        def outcomes() -> Iterator[tuple[LoadedScene, Result] | Exception]:
            waiting = iter(scenes)
            # One scene goes ahead alone, so that libraries and weights are loaded only once.
            for files in waiting:
                yield (outcome := attempt(files))
                if not isinstance(outcome, Exception):
                    break
            pixels = max((math.prod(stored_shape(files.rgb)) for files in scenes), default=1)
            yield from in_threads(attempt, waiting, min(thread_count(pixels), most_at_once))

        scenes = self.listing.scenes
        progress = tqdm(outcomes(), total=len(scenes), unit="scene", disable=None)
        for files, outcome in zip(scenes, progress, strict=True):
            if isinstance(outcome, Exception):
                self._record_failure(files, outcome)
                yield files, None
            else:
                outcome[0].note_depth(self._depth_notes)
                yield files, outcome[1]

    def _record_failure(self, files: SceneFiles, error: Exception) -> None:
        problem = error.problem if isinstance(error, BadFile) else None
        if problem and problem.can_be_skipped and self.reading.skip_bad:
            self.left_out.append(problem)
        else:
            culprit, cause = _blame(files, error)
            self.failed.setdefault(cause, []).append(culprit)

    def raise_failures(self) -> None:
        if self.failed:
            count = sum(map(len, self.failed.values()))
            lines = [f"{some_of(names)}: {cause}" for cause, names in self.failed.items()]
            causes = some_of(lines, between=" | ")
            raise InputError(f"{count} of {len(self.listing.scenes)} scenes failed: {causes}")

    def notes(self) -> list[str]:
        """How the files were read, and which were left out."""
        left_out = [f"Left out: {problem}" for problem in self.left_out]
        return [*self.listing.notes, *self._depth_notes.sentences(), *left_out]


class SeenInTraining:
    """Tells which scenes of a batch a model has seen, or shares a group with one that it has.

    It looks at a group when the first of its scenes is asked about. `names` has those found so far.
    """

    def __init__(self, batch: SceneBatch, model: Model | None) -> None:
        self.names: set[str] = set()
        self._reading, self._training = batch.reading, None
        if model and model.scenes:
            self._training = TrainingScenes(model.scenes, model.landmarks)
        self._groups: dict[tuple[str, str], list[SceneFiles]] = defaultdict(list)
        for files in batch.listing.scenes:
            self._groups[files.dataset, files.group].append(files)
        self._locks = {group: threading.Lock() for group in self._groups}
        self._verdicts: dict[tuple[str, str], bool] = {}

    def check(self, scene: LoadedScene) -> bool:
        """Returns whether the scene counts as seen, and if so adds it to `names`."""
        if not self._training:
            return False
        group = scene.dataset, scene.group
        if scene.group:
            with self._locks[group]:
                if group not in self._verdicts:
                    self._verdicts[group] = any(map(self._training.has, self._pictures(group)))
        is_seen = self._verdicts[group] if scene.group else self._training.has(scene.rgb)
        if is_seen:
            self.names.add(scene.full_name)
        return is_seen

    def _pictures(self, group: tuple[str, str]) -> Iterator[np.ndarray]:
        for files in self._groups[group]:
            with suppress(Exception):  # reported when the method is run on this scene
                yield read_scene(replace(files, depth=None, labels=None), self._reading).rgb


@contextmanager
def open_batch(
    options: dict[str, Any], with_depth: bool, with_truth: bool = False
) -> Iterator[SceneBatch]:
    """Finds the scenes. Raises InputError for problems that show before any picture is read."""
    reading = import_options(options)
    with unpacked(options["folder"]) as source:

        def find(path: Path) -> Listing:
            manifest = options["manifest"]
            return find_scenes(
                path, reading, manifest=manifest, with_depth=with_depth, with_truth=with_truth
            )

        listing = _among_its_set(source, find) or find(source)
        stops = [p for p in listing.problems if not (reading.skip_bad and p.can_be_skipped)]
        if stops:
            raise InputError(some_of(list(map(str, stops)), between=" | "))
        if not with_truth:  # training writes one file, which cannot pass for a scene's
            _refuse_input_folder(options["out"], listing.scenes)
        yield SceneBatch(listing, reading, options["out"])


def _among_its_set(picture: Path, find: Callable[[Path], Listing]) -> Listing | None:
    """Lists one picture with the depth and camera that its set gives it, if it is part of one."""
    if not picture.is_file() or extension_of(picture) not in PICTURES:
        return None
    picture = picture.absolute()
    folder = picture.parent.parent if plain_name(picture.parent) in NAMES["rgb"] else picture.parent
    if not _may_have_depth(picture, folder):
        return None
    whole = find(folder)
    own = [replace(scene, dataset="") for scene in whole.scenes if scene.rgb == picture]
    problems = [
        problem
        for problem in whole.problems
        if (own and problem.concerns_all) or Path(problem.file).stem == picture.stem
    ]
    return Listing(own, problems) if own or problems else None


def _may_have_depth(picture: Path, folder: Path) -> bool:
    """Tells by names whether to list the picture's set, which may be a whole home folder."""
    around = entries(folder)
    if any(MANIFEST.fullmatch(path.name) for path in around):
        return True
    if folder != picture.parent:
        if any("depth" in path.name.casefold() and path.is_dir() for path in around):
            return True
        around = entries(picture.parent)
    own = Pictures([picture])
    return bool(depth_beside([p for p in around if p == picture or own.owner_of(p, "depth")]))


def _blame(files: SceneFiles, error: Exception) -> tuple[str, str]:
    """Returns the file or scene at fault, and the cause in words."""
    name = files.full_name
    if isinstance(error, BadFile):
        return error.problem.file, error.problem.cause
    if isinstance(error, InputError):
        return name, str(error)
    if isinstance(error, MemoryError):
        return name, "there is not enough memory"
    logger.error("Unexpected failure on %s: %r", name, error)
    return name, "the method failed unexpectedly, and the log above has the detail"


def _refuse_input_folder(out: Path, scenes: list[SceneFiles]) -> None:
    folders = {file.parent for scene in scenes for file in (scene.rgb, scene.depth) if file}
    inputs = {folder.resolve() for folder in folders}
    # Beside rgb/, a new gt/ would pass for ground truth.
    parts = folders | {folder.parent for folder in folders}  # as in rgb/DATASET/
    sets = {part.parent.resolve() for part in parts if plain_name(part) in NAMES["rgb"]}
    for target in {out, *(out / scene.dataset for scene in scenes)}:
        is_a_part = any(plain_name(target) in names for names in NAMES.values())
        if target.resolve() in inputs or (is_a_part and target.parent.resolve() in sets):
            raise InputError(f"{out}: the results would mix with the scenes; choose another --out")
