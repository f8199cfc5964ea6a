"""Simulated annotators' masks, and what statsmodels and SimpleITK make of them.

In an environment with statsmodels 0.15.0 and SimpleITK 2.6.0,

    python -m tests.pipeline.consensus.made_panels

rewrites made_panels.npz.
"""

from pathlib import Path

import numpy as np

STORED = Path(__file__).with_suffix(".npz")
ROWS, COLUMNS = np.indices((24, 32))


def disc(row, column, radius):
    return np.hypot(ROWS - row, COLUMNS - column) < radius


def made_panels():
    random = np.random.default_rng(0)

    def discs(count):
        return [disc(*random.normal((12, 14, 7), 1.5)) for _ in range(count)]

    empty = np.zeros(ROWS.shape, bool)
    return {
        **{f"{count} alike": discs(count) for count in (2, 3, 8, 100)},
        "careless": [mask ^ (random.random(mask.shape) < 0.15) for mask in discs(9)],
        "nested": [disc(12, 14, radius) for radius in (3, 5, 7, 10)],
        "one empty, one full": [*discs(5), empty, ~empty],
        "one contrary": [*discs(5), ~disc(12, 14, 7)],
        "two camps": [*discs(5), *(disc(4, 28, radius) for radius in (3, 4, 5))],
        "apart": [disc(6, 6, 4), disc(16, 22, 6), disc(4, 26, 3)],
    }


if __name__ == "__main__":
    import SimpleITK
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    expected = {}
    for name, panel in made_panels().items():
        masks = np.array(panel, np.uint8)
        table = aggregate_raters(masks.reshape(len(masks), -1).T)[0]
        expected[f"kappa of {name}"] = fleiss_kappa(table)
        posterior = SimpleITK.STAPLE([SimpleITK.GetImageFromArray(mask) for mask in masks], 1.0)
        expected[f"staple of {name}"] = SimpleITK.GetArrayFromImage(posterior)
    np.savez_compressed(STORED, **expected)
