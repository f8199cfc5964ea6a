"""A paper's qualitative figure: a row for each scene, with its ground truth and each run's map."""

import base64
import io
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from annotation.models import Scene
from annotation.scenes.filters import FILTER_FIELDS
from evaluation.models import SaliencyMap
from evaluation.reports.common import study_caveats
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from evaluation.results.stored_results import SceneRow, scored_mask
from evaluation.runs.files import load_map
from pipeline.errors import InputError
from pipeline.formats.depth import colourise
from pipeline.reporting import Chart, ReportItem
from pipeline.summary import summarise_picture

SCENES, MOST_SCENES = 5, 16
CELL_POINTS, CELL_PIXELS = 72, 320


def items(cache: StatisticsCache, choice: dict[str, Any]) -> Iterator[ReportItem]:
    """Yields the figure for the chosen scenes, showing either maps or summaries."""
    if choice["scenes"]:  # they may have been ticked under other filters
        choice = {name: value for name, value in choice.items() if name not in FILTER_FIELDS}
    leaderboard, show = Leaderboard.of(cache, choice), choice["show"]
    chosen = _scenes(leaderboard, choice["scenes"])
    if not (chosen and leaderboard.runs):
        return
    scenes = leaderboard.project.scenes.in_bulk([scene.pk for scene in chosen])
    runs = leaderboard.ranked_runs
    map_ids = leaderboard.matrix.table(runs, "map", leaderboard.matrix.places(chosen)).tolist()
    maps = SaliencyMap.objects.in_bulk([pk for row in map_ids for pk in row])
    pictures = [
        _pictures(leaderboard, scenes[scene.pk], [maps.get(pk) for pk in ids], show == "summaries")
        for scene, ids in zip(chosen, map_ids, strict=True)
    ]
    titles = ["Picture", "Depth", "Ground truth", *(run.label for run in runs)]
    used = [n for n in range(len(titles)) if any(row[n] is not None for row in pictures)]
    cells = [
        {"row": row, "column": column, "url": _data_url(found[place])}
        for row, found in enumerate(pictures)
        for column, place in enumerate(used)
        if found[place] is not None
    ]
    aspect = float(np.median([scene.height / scene.width for scene in scenes.values()]))
    yield Chart(
        key="comparison",
        title="Scenes by methods",
        caveats=_caveats(leaderboard, chosen),
        spec=_grid(cells, [titles[n] for n in used], len(chosen), round(CELL_POINTS * aspect)),
    )


def _caveats(leaderboard: Leaderboard, scenes: list[SceneRow]) -> list[str]:
    """Returns the caveats of the masks shown, which need not be those that the ranking uses."""
    states = {truth.state for scene in scenes if (truth := leaderboard.matrix.truths.get(scene.pk))}
    is_simulated = bool(states and leaderboard.source and leaderboard.source.is_simulated)
    labels = {"Provisional": "provisional" in states, "Simulated answers": is_simulated}
    shown = [label for label, applies in labels.items() if applies]
    return [*shown, *study_caveats(leaderboard, masks=bool(states))]


def _scenes(leaderboard: Leaderboard, scene_ids: Sequence[int]) -> list[SceneRow]:
    """Returns the chosen scenes, or by default a few from the easiest to the hardest."""
    if len(scene_ids) > MOST_SCENES:
        raise InputError(f"A figure takes at most {MOST_SCENES} scenes.")
    if scene_ids:
        return leaderboard.scenes_named(scene_ids)
    scenes = leaderboard.shared_scenes
    if scored := leaderboard.scored_parts:
        means = np.concatenate([masks.table("f_adaptive").mean(axis=1) for masks in scored])
        used = [scene for masks in scored for scene in masks.coverage.scenes]
        scenes = [used[place] for place in np.argsort(-means, kind="stable")]
    count = min(SCENES, len(scenes))
    return [scenes[(2 * step + 1) * len(scenes) // (2 * count)] for step in range(count)]


def _pictures(
    leaderboard: Leaderboard, scene: Scene, maps: list[SaliencyMap | None], as_summaries: bool
) -> list[np.ndarray | None]:
    """Returns one row of the figure: picture, depth, mask and maps, with None for any missing."""
    depth = scene.load_frame().depth if scene.depth else None
    rgb, mask = scene.shown_picture(), scored_mask(leaderboard.matrix.truths.get(scene.pk))

    def shown(grey: np.ndarray) -> np.ndarray:
        return summarise_picture(rgb, grey, "adaptive") if as_summaries else grey

    return [
        rgb if scene.rgb else None,
        None if depth is None else colourise(depth),
        shown(load_map(mask, scene)) if mask else None,
        *(shown(load_map(m.picture, scene)) if m and m.picture else None for m in maps),
    ]


def _data_url(pixels: Any) -> str:
    picture, file = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((CELL_PIXELS, CELL_PIXELS))
    kind = "png" if pixels.ndim == 2 else "jpeg"
    picture.save(file, kind, quality=92)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _grid(cells: list[dict[str, Any]], titles: list[str], rows: int, height: int) -> dict[str, Any]:
    place = {"type": "ordinal", "axis": None}
    captions = [
        {"column": column, "words": textwrap.wrap(title, 15)} for column, title in enumerate(titles)
    ]
    words = {"type": "text", "y": rows * (height + 2) + 4, "baseline": "top", "fontSize": 9}
    return {
        "width": len(titles) * (CELL_POINTS + 2),
        "height": rows * (height + 2),
        "encoding": {"x": {"field": "column", **place}},
        "layer": [
            {
                "data": {"values": cells},
                "mark": {"type": "image", "width": CELL_POINTS, "height": height, "aria": False},
                "encoding": {"y": {"field": "row", **place}, "url": {"field": "url"}},
            },
            {"data": {"values": captions}, "mark": words, "encoding": {"text": {"field": "words"}}},
        ],
    }
