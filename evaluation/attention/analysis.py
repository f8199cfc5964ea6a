"""Runs the analyses of Desingh et al. on the selected viewings, in a worker."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotation.core.keys import key_of
from annotation.models import Scene
from evaluation.attention.viewing_filter import ViewingFilter
from evaluation.results.statistics_cache import Cost, StatisticsCache
from pipeline.attention import analyses, or_a_degree
from pipeline.attention.analyses import Effective, Level, Look, Period, Position
from pipeline.attention.blurring import position_in
from pipeline.attention.depth_levels import depths_under, level_edges
from pipeline.stats.resampling import Estimate

# Figure 4a has a bar for each scene, which stops being readable.
MAX_SCENE_BARS = 60


@dataclass(frozen=True)
class SampleSize:
    """How many viewers, scenes and groups a result rests on."""

    viewers: int
    scenes: int
    groups: int

    @classmethod
    def of(cls, looks: list[Look]) -> "SampleSize":
        labels = ({k.viewer for k in looks}, {k.scene for k in looks}, {k.group for k in looks})
        return cls(*map(len, labels))


@dataclass(frozen=True)
class Analysis:
    """The numbers behind Figures 3 and 4. `edges` are the depth levels' limits, in metres."""

    basis: SampleSize
    edges: list[float]
    foreground_m: float
    scenes_without_depth: int
    points_without_depth: int
    levels: list[Level]
    periods: list[Period]
    # Figures 4a and 4b need a foreground and a background.
    one_sided_scenes: int
    grounds: dict[str, tuple[Effective, SampleSize]]
    grounds_by_scene: dict[str, Effective]
    positions: dict[str, Position]
    centre_lead: Estimate | None
    position_basis: SampleSize


def analysis_of(cache: StatisticsCache, selection: ViewingFilter) -> Analysis | None:
    """Returns the cached analysis, or None if it is not computed yet or no scene has depth."""
    study = selection.study
    key = key_of(selection.key, study.depth_levels, study.foreground_m, study.repeat_radius)
    slot = ["attention", study.pk, selection.scene_filter.values]
    return cache.get(slot, key, lambda: _analyse(cache, selection), Cost.HEAVY)


def _analyse(cache: StatisticsCache, selection: ViewingFilter) -> Analysis | None:
    spans = {
        scene: (float(np.nanmin(depth)), float(np.nanmax(depth)))
        for scene in cache.track(selection.scenes, "Reading depth")
        if (depth := scene.load_frame().depth) is not None and not np.isnan(depth).all()
    }
    if not spans:
        return None
    nearest, farthest = zip(*spans.values(), strict=True)
    edges = level_edges(min(nearest), max(farthest), selection.study.depth_levels)
    foreground_m = selection.study.foreground_m or float(edges[1])
    looks = [
        look
        for scene in cache.track(spans, "Placing points in depth")
        for look in _looks_at(scene, selection, edges, foreground_m)
    ]
    if not looks:  # everyone was erased meanwhile
        return None
    two_sided = [look for look in looks if analyses.has_both_grounds(look)]
    placed = [look for look in two_sided if look.position]
    positions, lead = analyses.by_position(placed) if placed else ({}, None)
    kinds, by_scene = defaultdict(list), defaultdict(list)
    for look in two_sided:
        kinds["Blurred background" if look.is_blurred else "No blur"].append(look)
        by_scene[look.scene].append(look)
    return Analysis(
        basis=SampleSize.of(looks),
        edges=edges.tolist(),
        foreground_m=foreground_m,
        scenes_without_depth=len(selection.scenes) - len(spans),
        points_without_depth=sum(look.depths.without_depth for look in looks),
        levels=analyses.by_level(looks),
        periods=analyses.over_time(looks),
        one_sided_scenes=len(spans) - len(by_scene),
        grounds={k: (analyses.effective(kinds[k]), SampleSize.of(kinds[k])) for k in sorted(kinds)},
        grounds_by_scene={
            scene: analyses.effective(some, of_one_scene=True)
            for scene, some in by_scene.items()
            if len(by_scene) <= MAX_SCENE_BARS
        },
        positions=positions,
        centre_lead=lead,
        position_basis=SampleSize.of(placed),
    )


def _looks_at(
    scene: Scene, selection: ViewingFilter, edges: np.ndarray, foreground_m: float
) -> list[Look]:
    """Counts each viewer's points on one scene by depth level, time and foreground."""
    depth, seen = scene.load_frame().require_depth(), selection.seen(scene)
    all_depths = depths_under(
        depth,
        [each.points for each in seen],
        edges,
        selection.blurs.get(scene.pk, foreground_m),
        or_a_degree(selection.study.repeat_radius, depth.shape),
    )
    is_blurred, position = scene.pk in selection.blurs, position_in(scene.tags)
    return [
        Look(each.viewer, scene.full_name, scene.group_key, depths, is_blurred, position)
        for each, depths in zip(seen, all_depths, strict=True)
    ]
