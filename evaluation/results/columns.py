"""The leaderboard's columns: the scores against masks, and those from elsewhere."""

from pipeline.metrics.dataset import METRICS, Metric
from pipeline.scene_types import CLASSIFIERS

MOS = Metric("mos", "MOS", True, False, "Viewers' mean score for the summaries, from 1 to 5.")
ACCURACIES = {
    name: Metric(
        f"accuracy_{name.replace('-', '_')}",
        f"Scene accuracy ({classifier.title})",
        True,
        False,
        f"How often the scene's type is recognised from its summary. {classifier.summary}",
    )
    for name, classifier in CLASSIFIERS.items()
}
KEPT = Metric(
    "kept",
    "Pixels kept",
    False,
    False,
    "The share of the picture that a summary keeps. More makes its type easier to recognise.",
)
SECONDS = Metric(
    "seconds",
    "Run time (s)",
    False,
    False,
    "The median time for one map, on the worker that made it and under its load at the time.",
)
# Every column that the leaderboard can show and rank by. A metric that compares a map with a mask
# belongs in METRICS. Any other is added here, and gets its values in `Leaderboard.rows`.
# `Leaderboard.offered` says which projects have a use for it.
COLUMNS = METRICS | {m.key: m for m in (MOS, *ACCURACIES.values(), KEPT, SECONDS)}
# The columns that come from classifying the summaries.
CLASSIFIED = [metric.key for metric in (*ACCURACIES.values(), KEPT)]
