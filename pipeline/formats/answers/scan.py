"""Reads a folder of other tools' files, and finds who marked what on which scene."""

import hashlib
import json
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.answers import files, label_studio, labelme, parsed
from pipeline.formats.answers.parsed import ParsedAnswer
from pipeline.formats.answers.to_regions import Size, reaches_outside, to_regions
from pipeline.formats.folders import notes_on
from pipeline.formats.packing import json_of, plain_text
from pipeline.formats.pairing import PLAIN, Matcher, Matches
from pipeline.formats.pictures import MaskValues
from pipeline.formats.problems import BadFile, Problem, file_errors
from pipeline.outlines import rasterise

MAX_NAME_LENGTH = 100
MOST_SKIPPED_SHOWN = 200
COUNT_NOTES = {
    "scaled": "Answers drawn on a picture of another size, and scaled to their scene",
    "outside": "Answers that reach past the picture, and are cut at its edge",
    "no area": "Points, lines and empty shapes, which have no area and are left out",
    "holes": 'Shapes labelled "background", which cut holes in those below them',
    "cancelled": "Annotations that were skipped or cancelled, and are left out",
    "copies": "Exact copies of another answer, which are taken once",
    "repeats": "Second answers of a person to a scene, which are kept but do not count",
}


@dataclass(frozen=True)
class Options:
    """The user's choices for reading answers.

    `annotator` gives all answers to one person. `by_place` names people after their file or folder,
    and ignores names inside the files. Shapes with one of `skip_labels` are not salient. `skip_bad`
    leaves out the shapes, pictures and files that cannot be read. `masks` says whether masks hold
    classes or grey levels.
    """

    annotator: str = ""
    by_place: bool = False
    skip_labels: Sequence[str] = ()
    skip_bad: bool = False
    masks: MaskValues | None = None


@dataclass(slots=True)
class ScannedAnswer:
    """One person's answer to one of the project's scenes, in that scene's pixels.

    An answer `is_blank` if it has no shapes and its file does not say whether the person looked.
    """

    person: str
    scene: str
    size: Size
    # Compressed, since a large study's answers are all held at once.
    packed: bytes
    region_count: int
    seconds: float | None
    is_blank: bool
    file: Path
    picture: str
    tool: str

    @property
    def text(self) -> str:
        """The regions as JSON."""
        return zlib.decompress(self.packed).decode()

    @property
    def regions(self) -> list[dict]:
        return json.loads(self.text)

    @property
    def key(self) -> uuid.UUID:
        """A hash of person, scene and regions, by which an answer is known if imported twice."""
        identity = json_of([self.person, self.scene]) + self.text.encode()
        return uuid.UUID(bytes=hashlib.sha256(identity).digest()[:16])

    def marks_the_same_as(self, regions: list[dict]) -> bool:
        """Returns whether these regions cover the same pixels as this answer."""
        own = self.regions
        return own == regions or np.array_equal(
            rasterise(own, *self.size), rasterise(regions, *self.size)
        )


@dataclass
class Scan:
    """Everything that was read from a folder. `labels` counts the shapes with each label."""

    answers: list[ScannedAnswer] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)
    # Pictures with an answer that are no scene.
    unknown: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Of the study that the files were downloaded from, where they say.
    study_settings: dict[str, object] = field(default_factory=dict)


def scan_folder(
    root: Path,
    sizes: Mapping[str, Size],
    options: Options,
    fallback_name: str,
    track: Callable[[Collection[Path]], Iterable[Path]] = iter,
) -> Scan:
    """Reads every file of answers under `root`.

    `sizes` has each scene's width and height by full name. `fallback_name` names the person when
    neither a file nor its path gives one. `track` wraps the list of files, to report progress.
    """
    listing = files.list_answers(root)
    reader = _Reader(root, sizes, options)
    reader.scan.notes += listing.notes
    for path in track(listing.files):
        try:
            reader.read(path)
        except BadFile as bad:
            reader.scan.problems.append(bad.problem)
    reader.take_the_rest()
    reader.name_people(fallback_name)
    reader.drop_copies()
    counts = {note: reader.counts[key] for key, note in COUNT_NOTES.items()}
    reader.scan.notes += [f"{note}: {count:,}." for note, count in counts.items() if count]
    reader.scan.notes += notes_on(reader.remarks)
    if options.skip_bad and reader.scan.answers:
        _skip_bad(reader.scan)
    return reader.scan


def _skip_bad(scan: Scan) -> None:
    bad = [problem for problem in scan.problems if problem.can_be_skipped]
    scan.problems = [problem for problem in scan.problems if not problem.can_be_skipped]
    scan.notes += [f"Left out: {problem}." for problem in bad[:MOST_SKIPPED_SHOWN]]
    if more := len(bad[MOST_SKIPPED_SHOWN:]):
        scan.notes.append(f"Left out for problems too: {more:,} more.")


class _Reader:
    """Builds a Scan file by file."""

    def __init__(self, root: Path, sizes: Mapping[str, Size], options: Options) -> None:
        self.root, self.sizes, self.options = root, sizes, options
        self.matcher = Matcher(sizes)
        self.scan = Scan()
        self.counts: Counter[str] = Counter()
        self.remarks: dict[str, str] = {}
        # By the folder or file of one person's work: the pictures that it names, and the
        # answers whose scene can only be told from all of those names together.
        self.pictures: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self.waiting: dict[tuple[str, ...], list[tuple[ParsedAnswer, Path, str]]] = defaultdict(
            list
        )

    def read(self, path: Path) -> None:
        with file_errors(path, self.root):
            tool, found = files.read_answers(path, self.options.masks)
            place = files.place_of(path, self.root, tool)
            # A folder or file that is named after a dataset says where its pictures belong.
            within = "".join(f"{part}/" for part in place if self.matcher.is_dataset(part))
            for answer in found:
                own = [within + name for name in (answer.picture, *answer.aliases) if name]
                if telling := [name for name in own if self.matcher.dataset_in(name) is not None]:
                    answer = replace(answer, picture=telling[0], aliases=telling[1:])
                # Renaming a labelme file along with its picture leaves the old name inside.
                renamed = [within + path.stem] if tool == labelme.TITLE else []
                names = [answer.picture, *answer.aliases, *renamed]
                fits = [(*self.matcher.find(name), name) for name in names]
                _, scenes, name = min(fits, key=lambda fit: (not fit[1], fit[0]))
                if name:
                    self.pictures[place].append(name)
                if len(scenes) == 1:
                    self.take(answer, path, tool, Matches({answer.picture: scenes[0]}))
                else:
                    self.waiting[place].append((answer, path, tool))

    def take_the_rest(self) -> None:
        """Matches the remaining pictures with scenes, by a shared prefix or suffix."""
        patterns = set()
        for place, waiting in self.waiting.items():
            try:
                matches = self.matcher.match(self.pictures[place])
            except InputError as error:
                self.scan.problems.append(Problem.for_all(waiting[0][1], str(error), self.root))
                continue
            patterns.add(matches.pattern)
            for answer, path, tool in waiting:
                self.take(answer, path, tool, matches)
        self.scan.notes += [f"Pictures are named {p}." for p in sorted(patterns - {PLAIN})]

    def take(self, answer: ParsedAnswer, path: Path, tool: str, matches: Matches) -> None:
        if answer.is_cancelled:
            self.counts["cancelled"] += 1
            return
        scene = matches.names.get(answer.picture)
        try:
            with parsed.reading():
                matches.require_clear(answer.picture)
                if answer.fault:
                    raise InputError(answer.fault)
                if scene:
                    self.add(answer, path, tool, scene)
                elif answer.marks or answer.is_submitted:
                    self.scan.unknown.add(plain_text(answer.picture)[-200:])
        except InputError as error:
            self.add_problem(answer, path, str(error))

    def add_problem(self, answer: ParsedAnswer, path: Path, cause: str) -> None:
        picture = "" if answer.picture in ("", path.name) else f"{answer.picture!r:.120}: "
        self.scan.problems.append(Problem.at(path, picture + cause, self.root))

    def add(self, answer: ParsedAnswer, path: Path, tool: str, scene: str) -> None:
        for number, mark in enumerate(answer.marks, 1):
            if mark.fault:
                whose = f" of {answer.annotator:.100}" if answer.annotator else ""
                self.add_problem(answer, path, f"shape {number}{whose}: {mark.fault}")
        sound = [mark for mark in answer.marks if not mark.fault]
        labelled = [(plain_text(mark.label)[:MAX_NAME_LENGTH], mark) for mark in sound]
        self.scan.labels.update(label for label, _ in labelled if label)
        marks = [mark for label, mark in labelled if label not in self.options.skip_labels]
        size = self.sizes[scene]
        regions = to_regions(marks, answer.size, size)
        self.counts["scaled"] += answer.size not in (None, size)
        self.counts["outside"] += reaches_outside(marks, answer.size or size)
        self.counts["no area"] += sum(mark.shape is None for mark in marks)
        self.counts["holes"] += sum(mark.erases for mark in marks)
        if not regions and len(sound) < len(answer.marks):
            return  # what the person marked is lost, which is not "nothing stands out"
        if answer.remark:
            self.remarks[Problem.at(path, "", self.root).file] = answer.remark
        # Someone who only pointed did not say that nothing stands out.
        is_nothing = not marks and bool(answer.is_submitted or answer.marks)
        own_name = "" if self.options.by_place else answer.annotator
        self.scan.answers.append(
            ScannedAnswer(
                plain_text(self.options.annotator or own_name),
                scene,
                size,
                zlib.compress(json_of(regions), 1),
                len(regions),
                answer.seconds,
                not (regions or is_nothing),
                path,
                answer.picture,
                tool,
            )
        )

    def name_people(self, fallback: str) -> None:
        """Names people after their file or folder, where the files give no name."""
        nameless = [found for found in self.scan.answers if not found.person]
        places = {
            file: tuple(filterfalse(self.matcher.is_dataset, files.place_of(file, self.root, tool)))
            for file, tool in {(found.file, found.tool) for found in nameless}
        }
        names = files.names_of(set(places.values()), fallback)
        for found in nameless:
            found.person = plain_text(names[places[found.file]]) or "Annotator"
        for person, file in {found.person: found.file for found in self.scan.answers}.items():
            if len(person) > MAX_NAME_LENGTH:
                cause = f"the name {person[:40]!r}... has more than {MAX_NAME_LENGTH} characters"
                self.scan.problems.append(Problem.for_all(file, cause, self.root))

    def drop_copies(self) -> None:
        """Drops exact copies. Two different answers to a scene under one name are a problem, since
        they most often come from two people.
        """
        answered = {(f.person, f.scene) for f in self.scan.answers if not f.is_blank}
        earlier: dict[tuple[str, str], list[ScannedAnswer]] = defaultdict(list)
        kept = []
        for found in self.scan.answers:
            if found.is_blank and (found.person, found.scene) in answered:
                continue
            theirs = earlier[found.person, found.scene]
            if any(found.marks_the_same_as(other.regions) for other in theirs):
                self.counts["copies"] += not found.is_blank
            elif theirs and not _is_second_go(theirs[0], found):
                first = Problem.at(theirs[0].file, "", self.root).file
                cause = (
                    f"{found.person} has another answer to {found.scene} in {first}: keep one, "
                    "or give each person a file or folder and name people after those"
                )
                self.scan.problems.append(Problem.for_all(found.file, cause, self.root))
            else:
                self.counts["repeats"] += bool(theirs)
                theirs.append(found)
                kept.append(found)
        self.scan.answers = kept


def _is_second_go(first: ScannedAnswer, second: ScannedAnswer) -> bool:
    """Returns whether one person answered twice, which only Label Studio can record."""
    is_same_task = (first.file, first.picture) == (second.file, second.picture)
    return is_same_task and first.tool == label_studio.TITLE
