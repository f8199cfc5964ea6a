"""The one rule of which scenes a filter selects, and the serializer that reads a filter.

Studies, runs, training, dashboards, exports and the list of scenes all take the same parameters.
"""

import json
from collections import Counter
from collections.abc import Mapping, MutableMapping, Sequence, Set
from dataclasses import asdict, dataclass, fields, replace
from hashlib import sha256
from heapq import nsmallest
from typing import Any

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast
from django.template.defaultfilters import pluralize
from rest_framework import serializers

from annotation.core.form_fields import labelled
from annotation.core.revisions import until_scenes_change
from annotation.core.validation import LARGEST_INTEGER
from annotation.models import Project, Scene
from pipeline.errors import ChoiceError, InputError
from pipeline.formats.datasets import full_name
from pipeline.formats.folders import some_of
from pipeline.formats.spellings import spelling_key

# The details by which scenes are chosen: each one's parameter, and its name in a sentence.
DETAILS = {"dataset": "dataset", "tag": "tag", "split": "split", "scene_type": "type"}
# As a value of a detail, it stands for the scenes that have none.
NONE = "(none)"
# As text, so that each set of tags is parsed once and not for every scene.
TAGS = Cast("tags", TextField())


@dataclass(frozen=True)
class SceneFilter:
    """Selects the scenes that meet every condition, and then a random `sample` of them.

    A condition that lists several values is met by any of them. An empty one is met by all scenes.
    """

    dataset: Sequence[str] = ()
    tag: Sequence[str] = ()
    split: Sequence[str] = ()
    scene_type: Sequence[str] = ()
    search: str = ""
    scene_ids: Sequence[int] = ()
    sample: int | None = None
    sample_seed: int = 0

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "SceneFilter":
        """Builds it from a serializer's validated values, ignoring those that are not its own."""
        return cls(**{name: values[name] for name in FILTER_FIELDS if values.get(name)})

    @classmethod
    def pop(cls, values: MutableMapping[str, Any]) -> "SceneFilter":
        """Like `of`, and removes its own values from `values`."""
        return cls.of({name: values.pop(name, None) for name in FILTER_FIELDS})

    def __bool__(self) -> bool:
        return bool(self.values)

    def __str__(self) -> str:
        """The conditions in words, such as "dataset DES or DUT; split test; 50 at random"."""
        parts = [
            f"{noun} {some_of(chosen, between=' or ')}"
            for name, noun in DETAILS.items()
            if (chosen := getattr(self, name))
        ]
        if self.search:
            parts.append(f"search “{self.search}”")
        if count := len(self.scene_ids):
            parts.append(f"{count:,} ticked scene{pluralize(count)}")
        if self.sample:
            parts.append(f"{self.sample:,} at random with seed {self.sample_seed}")
        return "; ".join(parts) or "all"

    @property
    def values(self) -> dict[str, Any]:
        """The conditions that are set, as JSON. `of` reads them back."""
        found = {name: value for name, value in asdict(self).items() if value}
        if not self.sample:
            found.pop("sample_seed", None)
        return found

    @property
    def query(self) -> dict[str, Any]:
        """The same for an address, with the ids in one parameter to keep it short."""
        ids = {"scene_ids": ",".join(map(str, self.scene_ids))} if self.scene_ids else {}
        return self.values | ids

    @property
    def notes(self) -> list[str]:
        """The line that names it under a table or in a README, unless it is empty."""
        return [f"Scene filter: {self}."] if self else []

    @property
    def caveats(self) -> list[str]:
        """The label that names it beside the title of a table or chart, unless it is empty."""
        return [f"Scenes: {self}"] if self else []

    @property
    def is_fixed(self) -> bool:
        """Whether it is ticked or sampled scenes, which a later scene cannot join."""
        return bool(self.scene_ids or self.sample)

    def select(self, scenes: QuerySet[Scene], without: Set[int] = frozenset()) -> list[int]:
        """Returns the ids of the selected ones among `scenes`, in the queryset's order.

        The sample is drawn from `scenes` less the ids in `without`, so that it has only those that
        the caller can use.
        """
        for name in ("dataset", "split", "scene_type"):
            if chosen := getattr(self, name):
                values = [*chosen, ""] if NONE in chosen else chosen
                scenes = scenes.filter(**{f"{name}__in": values})
        if self.tag or self.search:
            ids = self._with_tags_and_words(scenes)
        else:
            ids = list(scenes.values_list("id", flat=True))
        if (ticked := set(self.scene_ids)) or without:
            ids = [pk for pk in ids if pk not in without and (not ticked or pk in ticked)]
        if not self.sample or self.sample >= len(ids):
            return ids
        # By name, since ids change when a project is moved. A larger sample holds the smaller one.
        rows, matching = scenes.order_by().values_list("id", "dataset", "name"), set(ids)
        lots = (
            (sha256(f"{self.sample_seed} {dataset}/{name}".encode()).digest(), pk)
            for pk, dataset, name in rows
            if pk in matching
        )
        drawn = {pk for _, pk in nsmallest(self.sample, lots)}
        return [pk for pk in ids if pk in drawn]

    def ids_in(self, project: Project) -> Sequence[int]:
        """Returns the ids that it selects among all of the project's scenes, in no set order."""
        return _selected_ids(project, json.dumps(self.values))

    def _with_tags_and_words(self, scenes: QuerySet[Scene]) -> list[int]:
        """Tests in Python what SQLite cannot: a list's members, and case beyond ASCII."""
        rows = list(
            scenes.values_list("id", "dataset", "name", "group", "scene_type", "split", TAGS)
        )
        tags = {text: json.loads(text) for text in {row[-1] for row in rows}}
        if wanted := set(self.tag):
            fitting = {text for text, own in tags.items() if wanted.intersection(own or [NONE])}
            rows = [row for row in rows if row[-1] in fitting]
        if not (words := set(spelling_key(self.search).split())):
            return [row[0] for row in rows]
        texts = (
            (pk, spelling_key(" ".join([full_name(dataset, name), *details, *tags[own]])))
            for pk, dataset, name, *details, own in rows
        )
        return [pk for pk, text in texts if all(word in text for word in words)]

    def require_known(self, project: Project) -> None:
        """Raises ChoiceError if it names a value or a scene that the project does not have."""
        if any(getattr(self, name) for name in DETAILS):
            for name, known in detail_counts(project).items():
                chosen = getattr(self, name)
                if unknown := [value for value in chosen if value not in known and value != NONE]:
                    cause = f"No scene of this project has the {DETAILS[name]} “{unknown[0]}”."
                    raise ChoiceError(cause, name, [v for v in chosen if v not in unknown])
        if self.scene_ids:
            present = list(SceneFilter(scene_ids=self.scene_ids).ids_in(project))
            if gone := sorted(set(self.scene_ids).difference(present)):
                names = some_of(list(map(str, gone)))
                cause = f"This project has no scene {names}. It may have been deleted or set aside."
                raise ChoiceError(cause, "scene_ids", present)

    def require(
        self,
        project: Project,
        usable: QuerySet[Scene] | None = None,
        lack: str = "",
        without: Set[int] = frozenset(),
    ) -> list[int]:
        """Returns the ids that the filter selects among `usable` scenes, except those in `without`.

        Raises InputError if that leaves none, or leaves out a ticked scene. `lack` says what is
        wrong with the other scenes, as in "has no picture".
        """
        self.require_known(project)
        usable = project.scenes.all() if usable is None else usable
        unsampled = replace(self, sample=None)
        if self.scene_ids:
            fit = set(unsampled.select(usable, without))
            for pk in unsampled.select(project.scenes.all()):
                if pk not in fit:
                    raise InputError(f"{project.scenes.get(pk=pk)} {lack}: leave it out.")
        if ids := self.select(usable, without):
            return ids
        if unsampled.select(project.scenes.all()):
            raise InputError(f"Each of the scenes {lack}.")
        raise InputError(f"No scene matches the filter ({self})." if self else "Add scenes first.")


FILTER_FIELDS = [field.name for field in fields(SceneFilter)]
ALL_SCENES = SceneFilter()


@until_scenes_change
def _selected_ids(project: Project, values: str) -> tuple[int, ...]:
    return tuple(SceneFilter.of(json.loads(values)).select(project.scenes.order_by()))


@until_scenes_change
def detail_counts(project: Project) -> dict[str, Counter[str]]:
    """Counts the project's scenes by each value of each of DETAILS."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in DETAILS}
    alike = project.scenes.order_by().values_list("dataset", TAGS, "split", "scene_type")
    for dataset, tags, split, scene_type, count in alike.annotate(Count("id")):
        own = [dataset], json.loads(tags) or [""], [split], [scene_type]
        for name, values in zip(DETAILS, own, strict=True):
            for value in values:
                counts[name][value or NONE] += count
    return counts


def size_in_words(selected: int, total: int) -> str:
    """Returns "all 40 scenes" or "5 of 40 scenes"."""
    share = "all" if selected == total > 1 else f"{selected:,} of"
    return f"{share} {total:,} scene{pluralize(total)}"


class TextsField(serializers.ListField):
    """One text or a list of them. Empty ones are dropped, as a form sends those for "all"."""

    child = serializers.CharField(allow_blank=True, trim_whitespace=False)

    def to_internal_value(self, data: Any) -> list[str]:
        texts = super().to_internal_value([data] if isinstance(data, str) else data)
        return list(dict.fromkeys(filter(None, texts)))


class IdsField(serializers.ListField):
    """A list of ids. A text in it may hold several, with commas between them."""

    child = serializers.IntegerField(min_value=-LARGEST_INTEGER, max_value=LARGEST_INTEGER)

    def to_internal_value(self, data: Any) -> list[int]:
        if isinstance(data, list):
            parts = (item.split(",") if isinstance(item, str) else [item] for item in data)
            data = [pk for part in parts for pk in part if pk != ""]
        return list(dict.fromkeys(super().to_internal_value(data)))


def _texts(what: str) -> TextsField:
    about = f"Only scenes with one of these {what}. `{NONE}` stands for those without."
    return TextsField(default=list, write_only=True, max_length=500, help_text=about)


# Inherit it, and pass the validated values to `SceneFilter.of`.
class SceneFilterSerializer(serializers.Serializer):
    dataset = _texts("datasets")
    tag = _texts("tags")
    split = _texts("splits")
    scene_type = _texts("types")
    search = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=200,
        write_only=True,
        help_text="Words that a scene's name or details must all hold, in any case.",
        style={"input_type": "search"},
    )
    scene_ids = IdsField(default=list, write_only=True, help_text="Only these scenes.")
    sample = serializers.IntegerField(
        min_value=1,
        max_value=1_000_000,
        default=None,
        allow_null=True,
        write_only=True,
        help_text="At most this many of the matching scenes, at random.",
        **labelled("Random sample of", placeholder="All"),
    )
    sample_seed = serializers.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        default=0,
        write_only=True,
        help_text="The same seed draws the same sample.",
        style={"placeholder": "0"},
    )


def filter_in(query: Mapping[str, Any]) -> SceneFilter:
    """Returns the filter in an address's query, or in a command's options."""
    form = SceneFilterSerializer(data=query)
    if not form.is_valid():
        name = next(iter(form.errors))
        raise ChoiceError(f"The scene filter has an invalid “{name}”.", name)
    return SceneFilter.of(form.validated_data)
