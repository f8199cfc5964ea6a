"""Figures 3 and 4 of Desingh et al. as report items: each chart, and a table of its numbers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from annotation.studies.participants.identities import public_name
from evaluation.attention.analysis import Analysis, SampleSize
from evaluation.attention.charts import against_chance, lines_over
from evaluation.attention.viewing_filter import ViewingFilter
from evaluation.reports.common import counted
from pipeline.attention.analyses import Period
from pipeline.reporting import Chart, Column, ReportItem, Row, Table

CHANCE = "Chance is a viewer who looks at every pixel alike."


def selection_notes(selection: ViewingFilter) -> list[str]:
    """Returns notes that name the study and the filter, and say if scenes still need viewers."""
    notes = [f"From {public_name(selection.study)}.", *selection.scene_filter.notes]
    if short := selection.short_scenes:
        notes.append(f"Provisional: {counted(short, 'scene')} with fewer viewers than planned.")
    return notes


def caveats_of(selection: ViewingFilter) -> list[str]:
    """Returns the labels for every item, such as "Gaze data" and "Provisional"."""
    return [*selection.caveats, "Provisional"] if selection.short_scenes else selection.caveats


class Figures:
    """Builds the charts and tables from a finished analysis."""

    def __init__(self, selection: ViewingFilter, found: Analysis) -> None:
        self.selection, self.found = selection, found
        self.points = f"{selection.study.point}s"
        self.caveats = caveats_of(selection)
        self.spans = [f"{near:.2f}–{far:.2f}" for near, far in pairwise(found.edges)]

    def all(self) -> list[ReportItem]:
        return [*self._by_level(), *self._over_time(), *self._grounds(), *self._positions()]

    def _by_level(self) -> Iterator[ReportItem]:
        levels, radius = self.found.levels, self.selection.study.repeat_radius
        labels = [f"{number}\nto {far:.2f}" for number, far in enumerate(self.found.edges[1:], 1)]
        near = f"{radius:g} pixels" if radius else "a thirtieth of the picture's longer side"
        shared, axis = (
            self._shared(self.found.basis),
            f"Depth level, in metres from {self.found.edges[0]:.2f}",
        )
        unique = [(n, k.unique, k.unique_by_chance) for n, k in zip(labels, levels, strict=True)]
        again = [(n, k.repeated, k.repeated_by_chance) for n, k in zip(labels, levels, strict=True)]
        yield Chart(
            key="figure-3a",
            title=f"Figure 3a: unique {self.points} by depth",
            about=f"Those on a new place, further than {near} from the viewer's earlier ones.",
            spec=against_chance(unique, axis, f"Unique {self.points} per viewing"),
            **shared,
        )
        yield Chart(
            key="figure-3b",
            title=f"Figure 3b: repeated {self.points} by depth",
            about="Those that stay at, or come back to, an earlier place.",
            spec=against_chance(again, axis, f"Repeated {self.points} per viewing"),
            **shared,
        )
        yield Table(
            key="depth-levels",
            title=f"{self.points.capitalize()} by depth level",
            about=f"Per viewing. Pull is all of a level's {self.points} over what its area would "
            "get by chance: an interval wholly above 1 shows that it draws them.",
            heading="Depth level",
            columns=[
                Column(label, 2)
                for label in (
                    "Unique",
                    "Unique by chance",
                    "Repeated",
                    "Repeated by chance",
                    "Pull",
                )
            ],
            rows=[
                Row(
                    f"{number}: {span} m",
                    [k.unique, k.unique_by_chance, k.repeated, k.repeated_by_chance, k.pull],
                )
                for number, (span, k) in enumerate(zip(self.spans, levels, strict=True), 1)
            ],
            **shared,
        )

    def _over_time(self) -> Iterator[ReportItem]:
        if not (periods := self.found.periods):
            return
        names = [f"Level {number}" for number in range(1, len(self.spans) + 1)]
        shared = self._shared(self.found.basis)
        about = f"Each level's percentage of the {self.points} that began in that time."
        series = {name: [period.shares[n] for period in periods] for n, name in enumerate(names)}
        edges = [0, *(period.end_s for period in periods)]
        yield Chart(
            key="figure-3c",
            title=f"Figure 3c: {self.points} by depth over time",
            about=f"{about} Level 1 is the nearest.",
            spec=lines_over(
                series, edges, "Seconds since the scene appeared", f"% of {self.points}"
            ),
            **shared,
        )
        yield Table(
            key="over-time",
            title=f"{self.points.capitalize()} over time",
            about=about,
            heading="Time",
            columns=[
                Column(f"{n}, %", 1, basis=f"{s} m") for n, s in zip(names, self.spans, strict=True)
            ],
            rows=[Row(f"{_span_of(period)} s", period.shares) for period in periods],
            **shared,
        )

    def _grounds(self) -> Iterator[ReportItem]:
        if not self.found.grounds:
            return
        together = {
            f"{kind} ({counted(basis.scenes, 'scene')})": found
            for kind, (found, basis) in self.found.grounds.items()
        }
        lines = [*together.items(), *self.found.grounds_by_scene.items()]
        shared = self._shared(
            *(basis for _, basis in self.found.grounds.values()), has_grounds=True
        )
        shared["notes"].append("A single scene's interval resamples only its viewers.")
        share = "Foreground's share, %"
        yield Chart(
            key="figure-4a",
            title=f"Figure 4a: {self.points} per pixel, foreground against background",
            about="At 50%, a pixel of the foreground gets as many as one of the background.",
            spec=against_chance([(n, k.share, 50) for n, k in lines], "", share, upright=False),
            **shared,
        )
        yield Table(
            key="foreground",
            title=f"{self.points.capitalize()} in foreground and background",
            about=f"{self.points.capitalize()} per viewing and million pixels, and the "
            "foreground's percentage of the two.",
            heading="Scenes",
            columns=[Column("Foreground", 1), Column("Background", 1), Column("Foreground, %", 1)],
            rows=[Row(name, [k.foreground, k.background, k.share]) for name, k in lines],
            **shared,
        )

    def _positions(self) -> Iterator[ReportItem]:
        if not (positions := self.found.positions):
            return
        shared = self._shared(self.found.position_basis, has_grounds=True)
        bars = [(name.capitalize(), k.share, k.by_chance) for name, k in positions.items()]
        rows = [Row(n.capitalize(), [k.share, k.by_chance, k.excess]) for n, k in positions.items()]
        yield Chart(
            key="figure-4b",
            title="Figure 4b: the foreground's share by position",
            about="On the scenes that are tagged left, centre or right.",
            spec=against_chance(bars, "Where the near object stands", f"% of {self.points}"),
            **shared,
        )
        yield Table(
            key="positions",
            title=f"{self.points.capitalize()} on the foreground by position",
            about="A centre bias shows as a last row whose interval is wholly above 0.",
            heading="Position",
            columns=[
                Column(n, 1) for n in ("Foreground, %", "By chance, %", "Above chance, points")
            ],
            rows=[*rows, Row("Centre minus the sides", [None, None, self.found.centre_lead])],
            **shared,
        )

    def _shared(self, *bases: SampleSize, has_grounds: bool = False) -> dict[str, Any]:
        """Returns the caveats and notes that a chart and its table share."""
        found, scenes = self.found, self.selection.scenes
        rests_on = "; ".join(
            f"{counted(b.viewers, 'viewer')} and {counted(b.scenes, 'scene')} "
            f"in {counted(b.groups, 'group')}"
            for b in bases
        )
        notes = [
            " ".join(selection_notes(self.selection)),
            f"{rests_on}. The 95% intervals resample viewers and groups. {CHANCE}",
        ]
        if has_grounds:
            notes.append(
                f"The foreground ends at {found.foreground_m:.2f} m, or where a blur begins."
            )
        left_out = {
            "without depth": (found.scenes_without_depth, "scene"),
            "that are all foreground or all background": (
                found.one_sided_scenes if has_grounds else 0,
                "scene",
            ),
            "on pixels without depth": (found.points_without_depth, self.selection.study.point),
        }
        if parts := [f"{counted(*what)} {why}" for why, what in left_out.items() if what[0]]:
            notes.append(f"Left out: {'; '.join(parts)}.")
        if assumed := sum(bool(s.depth_settings and s.depth_settings.get("near")) for s in scenes):
            notes.append(f"Metres are assumed for {counted(assumed, 'scene')} with relative depth.")
        if assumed := sum(bool(s.depth_unit_assumed) for s in scenes):
            notes.append(f"The depth's unit is assumed for {counted(assumed, 'scene')}.")
        return {"caveats": self.caveats, "notes": notes}


def _span_of(period: Period) -> str:
    return f"From {period.start_s}" if period.has_later else f"{period.start_s}–{period.end_s}"
