"""Matches the names in files and tables with scenes, looking past what tools add to a name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from pipeline.errors import InputError
from pipeline.formats.datasets import MAX_NAME_LENGTH, NO_DATASET, dataset_key, full_name
from pipeline.formats.folders import name_of, require_pictures, some_of
from pipeline.formats.packing import distinct

EXTENSION = re.compile(r"\.(png|jpe?g|bmp|tiff?|webp|gif|p[bgpn]m)$", re.I)
WORD = re.compile(r"\d+|[^\W\d_]+")
HASH = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{8,64}"
# Label Studio adds one on upload, and another when it exports the pictures.
UPLOAD_PREFIX = re.compile(rf"^(?:(?:{HASH})[-_.]+|\d{{8}}(?:-|__))")
HASHES = (
    re.compile(r"(?:_[a-z]{3,4})?\.rf\.\w+$"),
    UPLOAD_PREFIX,
    UPLOAD_PREFIX,
    re.compile(rf"[-_.](?:{HASH})$"),
)
ROLE = "gt|truth|mask|labels?|rgb|colou?r|ori|fixmap|fixpts"
ROLES = re.compile(rf"^(?:{ROLE})[-_. ]|[-_. ](?:{ROLE})$")
# The most words and numbers in a prefix or suffix. It keeps the cost of a long name linear.
MAX_AFFIX = 12
PLAIN = "NAME"

Affixes = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass
class Matches:
    """The result of matching labels with scenes.

    `names` has each label's scene, and `ambiguous` the scenes of a label that fits several.
    `pattern` shows the prefix and suffix that the labels share, as in `NAME_sal`.
    """

    names: dict[str, str] = field(default_factory=dict)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)
    pattern: str = PLAIN

    def add(self, label: str, fitting: list[str]) -> None:
        if len(fitting) == 1:
            self.names[label] = fitting[0]
        elif fitting:
            self.ambiguous[label] = fitting

    def require_clear(self, label: str) -> None:
        """Raises if the label fits more than one scene."""
        if fitting := self.ambiguous.get(label):
            is_in_datasets = any("/" in name for name in fitting)
            advice = "put its dataset's folder before it" if is_in_datasets else "rename it"
            raise InputError(f"{label} could be {some_of(fitting, between=' or ')}: {advice}")


class Matcher:
    """Finds the scenes that labels mean. A label is a picture's name, path or address.

    Scenes go by their full names. A label is of the dataset that one of its folders is named after.
    Without such a folder it may be of any, or have its dataset as a prefix, as in `DES_1`.
    """

    def __init__(self, names: Collection[str]) -> None:
        members: dict[str, list[str]] = defaultdict(list)
        self._namesakes: dict[str, list[str]] = defaultdict(list)
        for full in sorted(names):
            dataset, _, name = full.rpartition("/")
            members[dataset].append(name)
            self._namesakes[name].append(full)
        self._in_any = _NameMatcher(self._namesakes)
        self._in = {d: _NameMatcher(own) for d, own in members.items()} if any(members) else {}
        self._by_folder = {dataset_key(dataset or NO_DATASET): dataset for dataset in self._in}

    def is_dataset(self, folder: str) -> bool:
        return dataset_key(folder) in self._by_folder

    def dataset_in(self, label: str) -> str | None:
        """Returns the dataset that the label's innermost such folder is named after, if any."""
        folders = re.split(r"[/\\=]", unquote(label))[-2::-1] if self._in else []
        return next((self._by_folder[dataset_key(f)] for f in folders if self.is_dataset(f)), None)

    def find(self, label: str) -> tuple[int, list[str]]:
        """Returns how loosely the label had to be read to match (0 is exactly), and its scenes."""
        dataset, rest = self._split(label)
        looseness, names = self._matcher(dataset).find(rest)
        return looseness, self._in_full(dataset, names)

    def match(self, labels: Iterable[str]) -> Matches:
        """Matches labels with scenes, also past a prefix or suffix that a dataset's labels share.

        Several labels may mean one scene. Raises if two different prefixes or suffixes fit.
        """
        parts: dict[str | None, dict[str, str]] = defaultdict(dict)
        for label in dict.fromkeys(labels):
            dataset, rest = self._split(label)
            parts[dataset][label] = rest
        whole = Matches()
        for dataset, rests in parts.items():
            found = self._matcher(dataset).match(rests.values())
            whole.pattern = max(whole.pattern, found.pattern, key=len)
            for label, rest in rests.items():
                names = [found.names[rest]] if rest in found.names else found.ambiguous.get(rest)
                whole.add(label, self._in_full(dataset, names or []))
        return whole

    def _matcher(self, dataset: str | None) -> "_NameMatcher":
        return self._in_any if dataset is None else self._in[dataset]

    def _split(self, label: str) -> tuple[str | None, str]:
        """Returns the dataset that the label names, or None, and the text to match within it."""
        if (dataset := self.dataset_in(label)) is not None or not self._in:
            return dataset, label
        if not self._in_any.find(label)[1]:
            stem = stem_of(label)
            for gap in reversed(list(re.finditer("[-_. ]", stem[: MAX_NAME_LENGTH + 1]))):
                if (dataset := self._by_folder.get(dataset_key(stem[: gap.start()]))) is not None:
                    return dataset, stem[gap.end() :]
        return None, label

    def _in_full(self, dataset: str | None, names: list[str]) -> list[str]:
        if dataset is not None:
            return [full_name(dataset, name) for name in names]
        namesakes = ([n] if n in self._namesakes[n] else self._namesakes[n] for n in names)
        return [full for each in namesakes for full in each]


class _NameMatcher:
    """Does the Matcher's work on names without a dataset."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = sorted(names)
        exported = distinct({name: name for name in self.names})
        self._exact = {stem: [name] for name, stem in exported.items()} | self._index(str)
        self._by_case = self._index(_folded)
        self._by_key = self._index(lambda name: _key(stem_of(name)))
        self._by_core = self._index(
            lambda name: _key(_unhashed(ROLES.sub("", _folded(name)))[-1])
        ) | self._index(lambda name: _key(ROLES.sub("", _folded(name))))
        words = [_words(name) for name in self.names]
        start, end = shared_length(words), shared_length([w[::-1] for w in words])
        self._by_own_part = self._index(lambda name: _joined(_words(name)[start : -end or None]))

    def find(self, label: str) -> tuple[int, list[str]]:
        return next(((n, found) for n, found in enumerate(self._readings(label)) if found), (0, []))

    def match(self, labels: Iterable[str]) -> Matches:
        labels, plain = list(dict.fromkeys(labels)), Matches()
        for label in labels:
            plain.add(label, self.find(label)[1])
        is_done = len(plain.names) + len(plain.ambiguous) == len(labels)
        if is_done or _count(plain) == len(self.names):
            return plain
        if affixed := self._match_past_affixes(labels, plain):
            return affixed
        if not plain.names and not plain.ambiguous:  # the scenes may be the ones with an affix
            for label in labels:
                plain.add(label, self._by_own_part.get(_key(stem_of(label)), []))
        return plain

    def _index(self, read: Callable[[str], str]) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in self.names:
            index[read(name)].append(name)
        return {key: names for key, names in index.items() if key}

    def _readings(self, label: str) -> Iterator[list[str] | None]:
        """Yields the scenes that fit each way of reading the label, from strict to loose."""
        stem = stem_of(label)
        yield self._exact.get(label) or self._exact.get(stem)
        yield self._by_case.get(_folded(label)) or self._by_case.get(_folded(stem))
        for text in _unhashed(stem):
            yield self._by_case.get(text)
            yield self._by_key.get(_key(text))
        yield self._by_core.get(_key(stem))

    def _match_past_affixes(self, labels: list[str], plain: Matches) -> Matches | None:
        """Matches by the prefix and suffix that fit most scenes. None if `plain` fits as many."""
        readings: dict[Affixes, Matches] = {}
        for label in labels:
            texts = _unhashed(stem_of(label))
            # Two names that differ in their hashes or dates are two pictures.
            cuts = (list(self._cuts(text, by_core=text == texts[0])) for text in texts)
            for affixes, pattern, fitting in next(filter(None, cuts), []):
                reading = readings.setdefault(affixes, Matches(pattern=pattern))
                reading.pattern = min(reading.pattern, pattern, key=len)
                reading.add(label, fitting)
        if not readings:
            return None
        affixes = min(readings, key=lambda a: (-_count(readings[a]), len(readings[a].pattern)))
        best = readings.pop(affixes)
        most = _count(best)
        if most <= _count(plain):
            return None
        for other, rival in [(((), ()), plain), *readings.items()]:
            has_other_labels = any(label not in best.names for label in rival.names)
            if (has_other_labels and 2 * _count(rival) > most) or (
                _count(rival) == most and not _has_affixes(other[0] + other[1], affixes)
            ):
                raise InputError(
                    f"both {best.pattern} and {rival.pattern} fit the scenes' names: "
                    "keep only one kind"
                )
        return None if _may_be_chance(affixes, most, labels) else best

    def _cuts(self, text: str, by_core: bool) -> Iterator[tuple[Affixes, str, list[str]]]:
        """Yields each way to cut the text into a prefix, a scene's name and a suffix.

        No cut is inside a number or a word, so that "11" is not scene "1" with a prefix.
        """
        spans, words = [word.span() for word in WORD.finditer(text)], _words(text)
        for start in range(min(len(words), MAX_AFFIX + 1)):
            for end in range(max(start + 1, len(words) - MAX_AFFIX), len(words) + 1):
                key = _joined(words[start:end])
                if fitting := self._by_key.get(key) or (by_core and self._by_core.get(key)):
                    first, last = spans[start][0], spans[end - 1][1]
                    fitting = self._by_case.get(text[first:last], fitting)
                    pattern = f"{text[:first]}{PLAIN}{text[last:]}"
                    if len(_unhashed(pattern)) == 1:
                        yield (words[:start], words[end:]), pattern, fitting


def shared_length(sequences: Iterable[tuple[str, ...]]) -> int:
    """Returns the length of the common prefix of the sequences."""
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, columns)))


def _count(matches: Matches) -> int:
    """Counts the matched scenes, plus one for each label that fits several."""
    return len(set(matches.names.values())) + len(matches.ambiguous)


def _has_affixes(words: tuple[str, ...], affixes: Affixes) -> bool:
    prefix, suffix = affixes
    return words[: len(prefix)] == prefix and words[len(words) - len(suffix) :] == suffix


def _may_be_chance(affixes: Affixes, matched: int, labels: list[str]) -> bool:
    """Returns whether too few labels share the affixes to trust them.

    A lone `room_2`, or one `living_room` among other pictures, is not the scene `room`.
    """
    if matched == 1 and "".join(affixes[0] + affixes[1]).isdigit():
        return True
    sharing = sum(
        any(_has_affixes(_words(text), affixes) for text in _unhashed(stem_of(label)))
        for label in labels
    )
    return matched < 3 and 2 * sharing <= len(labels)


def stem_of(label: str) -> str:
    """Returns the label without its folders, its picture extension and any URL query."""
    path = label.partition("?")[0]
    name = re.split(r"[/\\]", path if EXTENSION.search(path) else label)[-1].strip()
    return unicodedata.normalize("NFC", EXTENSION.sub("", name)).strip()


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _unhashed(text: str) -> list[str]:
    """Returns the text in lower case, followed by versions with tools' hashes removed in turn."""
    texts = [_folded(unquote(text))]
    for added in HASHES:
        if (shorter := added.sub("", texts[-1])) != texts[-1]:
            texts.append(shorter)
    return texts


def _words(text: str) -> tuple[str, ...]:
    """Splits the text into words and numbers, the numbers without leading zeros."""
    return tuple(word.lstrip("0") or "0" for word in WORD.findall(_folded(text)))


def _joined(words: tuple[str, ...]) -> str:
    return "".join(f"{word} " if word.isdigit() else word for word in words)


def _key(text: str) -> str:
    """Returns a key that ignores a name's case, punctuation and leading zeros."""
    return _joined(_words(text))


def both_sides(labels: Iterable[str], names: Iterable[str], theirs: str, ours: str) -> str:
    """Words a few labels and scene names for a message about names that do not match.

    `theirs` and `ours` are what the message calls the two lists.
    """
    return f"the {theirs} are {some_of(list(labels), 3)}; the {ours} are {some_of(list(names), 3)}"


@dataclass(frozen=True)
class NamePairing:
    """Files paired with scenes. `files` is by scene name, and `spare` belong to no scene."""

    files: dict[str, Path]
    pattern: str
    spare: list[Path]


def pair_by_name(files: Collection[Path], scenes: Collection[str]) -> NamePairing:
    """Pairs each scene with the file whose name is closest, if any. Raises on a tie."""
    matcher, by_label = Matcher(scenes), {name_of(file): file for file in files}
    matches = matcher.match(by_label)
    rivals = defaultdict(list)
    for label, scene in matches.names.items():
        looseness = matcher.find(label)[0] if matches.pattern == PLAIN else 0
        rivals[scene].append((looseness, by_label[label]))
    for label, fitting in matches.ambiguous.items():
        if not all(scene in rivals for scene in fitting):
            matches.require_clear(label)
    paired = {}
    for scene, ranked in rivals.items():
        (looseness, paired[scene]), *others = sorted(ranked)
        if others and others[0][0] == looseness:
            both = f"{paired[scene].name} and {others[0][1].name}"
            raise InputError(f"both {both} fit {scene}: keep one of the two")
    used = set(paired.values())
    return NamePairing(paired, matches.pattern, [file for file in files if file not in used])


def pair_folder(folder: Path, scenes: Collection[str], may_lack: bool = False) -> NamePairing:
    """Pairs the folder's pictures with scenes. Raises if a scene has none, unless `may_lack`."""
    files = list(require_pictures(folder).values())
    try:
        pairing = pair_by_name(files, scenes)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    if not may_lack and (missing := [scene for scene in scenes if scene not in pairing.files]):
        spare = some_of([file.name for file in pairing.spare], 3)
        raise MissingNames(
            f"{folder}: {len(missing)} of {len(scenes)} names are missing: {some_of(missing)}"
            + (f"; the files left over are {spare}" if spare else "")
        )
    return pairing


class MissingNames(InputError):
    """A folder lacks the pictures of some scenes."""
