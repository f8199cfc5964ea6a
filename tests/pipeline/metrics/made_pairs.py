"""Masks and maps that real data lacks, and PySODMetrics' figures for them.

    .venv-pysodmetrics/bin/python -m tests.pipeline.metrics.made_pairs

rewrites made_pairs.json. `./run bench scoring` makes that environment.
"""

import json
from pathlib import Path

import cv2
import numpy as np

STORED = Path(__file__).with_suffix(".json")


def made_pairs():
    """{name: (bool mask, uint8 map)}. RandomState's stream is the same in every NumPy."""
    random = np.random.RandomState(7)
    rows, columns = np.indices((48, 64))
    disc = np.hypot(rows - 20, columns - 37) < 13
    box = (abs(rows - 14.5) < 8) & (abs(columns - 21.5) < 12)
    noise = random.randint(0, 256, disc.shape)
    good = 90 * disc + noise // 2
    empty = np.zeros_like(disc)
    pairs = {
        "ordinary": (disc, good),
        "perfect": (disc, 255 * disc),
        "perfect over half the picture": (~disc, 255 * ~disc),
        "inverted": (disc, 255 * ~disc),
        "map of 0 and 1": (disc, 1 * box),
        "narrow range": (disc, 90 + good // 9),
        "centroid on a half": (box, good),
        "object in a corner": ((rows < 9) & (columns < 14), noise),
        "one salient pixel": ((rows == 30) & (columns == 9), noise),
        "speckled mask": (random.rand(48, 64) < 0.03, noise),
        "smaller map": (disc, good[::2, ::3]),
        "larger map": (
            disc,
            good.repeat(3, axis=0).repeat(2, axis=1) + random.randint(9, size=128),
        ),
        "empty mask": (empty, good),
        "full mask": (~empty, good),
        "empty mask, black map": (empty, 0 * noise),
        "full mask, white map": (~empty, 0 * noise + 255),
        "empty mask, grey map": (empty, 0 * noise + 77),
    }
    for grey in (0, 77, 200, 255):
        pairs[f"flat {grey}"] = (disc, np.full(disc.shape, grey))
    # In each, twice the mean is exactly the middle value, and rounding picks a side.
    levels = random.permutation(np.repeat([0, 1, 2], [1920, 768, 384])).reshape(48, 64)
    for low, step in ((0, 37), (11, 50), (30, 7), (3, 101)):
        pairs[f"threshold on {low + step}"] = (disc, low + step * levels)
    return {name: (mask, grey.astype(np.uint8)) for name, (mask, grey) in pairs.items()}


def peer_figures(mask, grey):
    from benchmarks.scoring_peer import further_scores_of, scores_of

    # PySODMetrics refuses another size; its author's toolkit resizes like this.
    resized = cv2.resize(grey, mask.shape[::-1], interpolation=cv2.INTER_LINEAR)
    pairs = [(resized, mask.astype(np.uint8) * 255)]
    return scores_of(pairs) | further_scores_of(pairs)


def peer_figures_together():
    from benchmarks.scoring_peer import further_scores_of

    pairs = [(grey, mask.astype(np.uint8) * 255) for mask, grey in made_pairs().values()]
    return further_scores_of(pair for pair in pairs if pair[0].shape == pair[1].shape)


if __name__ == "__main__":
    lines = [
        f"{json.dumps(name)}: {json.dumps(peer_figures(*pair))}"
        for name, pair in made_pairs().items()
    ]
    lines.append(f'"all of one size": {json.dumps(peer_figures_together())}')
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
