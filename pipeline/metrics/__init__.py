"""Scores a saliency map against a mask, and compares segmentations.

dataset       the list of metrics, one map's Scores, and their summary over a data set
scoring       computes one map's Scores; `structure`, `weighted` and `levels` hold the long parts
loops         the compiled loops over pixels and values
profiles      the toolboxes whose conventions a score can follow
folders       scores folders of files, for the `score` command
cuts          a map at each threshold, for pictures of its errors
segmentation  VOI and BDE

To add a metric between 0 and 1, which is the range that intervals are kept within:

1. In `dataset`, add an entry to METRICS, and a field with the same name to Scores. Give the
   field a default of None, so that the scores stored under other profiles still load.
2. In `scoring`, compute that field in `Truth.score`.
3. In `dataset`, raise the version in PROTOCOL, so that stored maps are scored again.
4. Describe it in docs/metrics.md.

A metric that follows from the stored curves, as IoU does, needs no field and no new PROTOCOL, but
its formula in `curve_of`. Its variant at the best threshold also needs an entry in CURVE_MAXIMA,
and its curve one in OVER_ALL in `evaluation.results.mask_scores`.

The dashboard, the API, the exports and the `score` command all read METRICS. Metrics against
fixations are separate, in `pipeline.attention.metrics`.
"""
