"""Decides how depth is read for a whole set of files, and tells the user what was decided."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import (
    ASK_SCALE,
    DepthOptions,
    DepthSettings,
    DepthSummary,
    common_scale,
    is_ordinary_median,
    summarise,
    unit_name,
)
from pipeline.formats.folders import some_of
from pipeline.formats.options import ImportOptions
from pipeline.formats.stored import StoredArray

MOST_SAMPLED = 100


class DepthSet:
    """Depth files that are assumed to share their units. They are opened only when needed.

    `every_set` is the list of all sets of one import, and this set adds itself to it.
    """

    def __init__(
        self, readers: Sequence[Callable[[], StoredArray]], every_set: list["DepthSet"]
    ) -> None:
        self._readers, self._every_set = readers, every_set
        self._summaries: dict[int, DepthSummary | None] = {}
        self._holds_8_bit = False
        every_set.append(self)

    def like(self, summary: DepthSummary) -> list[DepthSummary]:
        """Returns summaries of a sample of the set's files that could have this file's units."""
        return [each for each in self._sample if each.scales == summary.scales] or [summary]

    def options_for(
        self, summary: DepthSummary, of_set: DepthOptions, general: DepthOptions
    ) -> tuple[DepthOptions, DepthOptions]:
        """Returns the set's options and the general ones, as they apply to a file of over 8 bits.

        A direction is dropped if it was evidently given for other files. So is a general "dark" for
        a set that passes as metric, because metric depth runs that way already.
        """
        if not (of_set.near or general.near) or self._looks_relative(summary):
            return of_set, general
        if of_set.near and self._has_relative_depth:
            of_set = replace(of_set, near=None)
        is_metric = general.near == "dark" and common_scale(self.like(summary))
        if general.near and (is_metric or any(s._has_relative_depth for s in self._every_set)):
            general = replace(general, near=None)
        return of_set, general

    def _looks_relative(self, summary: DepthSummary) -> bool:
        alike = self.like(summary)
        if common_scale(alike):
            return summary.fills_its_span
        return bool(summary.span) or 2 * sum(bool(each.span) for each in alike) >= len(alike)

    @cached_property
    def _has_relative_depth(self) -> bool:
        """Whether any file is relative. All are read, since it may be one among thousands."""
        for number in range(len(self._readers)):
            summary = self._summary(number)
            if self._holds_8_bit or (summary and summary.span and self._looks_relative(summary)):
                return True
        return False

    @cached_property
    def _sample(self) -> list[DepthSummary]:
        count = len(self._readers)
        numbers = np.linspace(0, count - 1, min(count, MOST_SAMPLED)).round().astype(int)
        return [summary for number in numbers.tolist() if (summary := self._summary(number))]

    def _summary(self, number: int) -> DepthSummary | None:
        if number not in self._summaries:
            summary = None
            try:
                stored = self._readers[number]()
                if stored.array.dtype == np.uint8:
                    self._holds_8_bit = True
                else:
                    summary = summarise(stored.array, stored.usual_scales)
            except (InputError, OSError):  # reported when its scene is read
                pass
            self._summaries[number] = summary  # only now, since other threads may be reading
        return self._summaries[number]


class DepthNotes:
    """Collects how each scene's depth was read, to say what was assumed."""

    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._assumed: dict[float, dict[str, float]] = defaultdict(dict)
        self._wide_relative: dict[str, list[str]] = defaultdict(list)
        self._settings: set[DepthSettings] = set()
        self.with_fourth_channel: list[str] = []

    def add(
        self, name: str, raw: np.ndarray, settings: DepthSettings, assumed_median_m: float | None
    ) -> None:
        """Records one scene. `assumed_median_m` is None unless its unit was assumed."""
        if settings.scale and assumed_median_m is not None:
            self._assumed[settings.scale][name] = assumed_median_m
            return
        self._settings.add(settings)
        if settings.near and raw.dtype != np.uint8:
            self._wide_relative[settings.near].append(name)

    def sentences(self, with_units: bool = True) -> list[str]:
        """Returns notes on assumed units, on relative depth, and on options that had no effect.

        A page that asks about the units itself sets `with_units` to False.
        """
        notes = []
        for scale, medians in self._assumed.items():
            if with_units:
                notes.append(_assumed_note(scale, medians))
            if odd := [name for name, median in medians.items() if not is_ordinary_median(median)]:
                notes.append(f"Nearer or farther than an ordinary room: {some_of(odd)}.")
        for near, names in self._wide_relative.items():
            larger = "nearer" if near == "bright" else "farther"
            notes.append(f"Read as relative depth, where larger is {larger}: {some_of(names)}.")
        if self.with_fourth_channel:
            notes.append(
                "Pictures whose fourth channel was dropped as transparency, but may be depth: "
                f"{some_of(self.with_fourth_channel)}. If it is, save it as NAME_depth.png."
            )
        for name, stated in {"": self._options, **self._options.sets}.items():
            prefix = f"{name}=" if name else ""
            # The page sends a general answer along with each set's own, which may all differ.
            if not name and self._options.sets:
                continue
            if stated.near and not any(each.near == stated.near for each in self._settings):
                notes.append(f"No depth was read by --near {prefix}{stated.near}.")
            if stated.scale and not any(each.scale == stated.scale for each in self._settings):
                notes.append(f"No depth was read by --depth-scale {prefix}{stated.scale:g}.")
        return notes


def _assumed_note(scale: float, medians: dict[str, float]) -> str:
    lowest, highest = min(medians.values()), max(medians.values())
    span = f"medians from {lowest:.3f} to {highest:.3f} m"
    if lowest == highest:
        span = f"a median of {lowest:.3f} m"
    scenes = "1 scene" if len(medians) == 1 else f"{len(medians):,} scenes"
    note = f"The depth of {scenes} was assumed to be in {unit_name(scale)}, which gives {span}."
    return f"{note} If that is wrong, {ASK_SCALE}."
