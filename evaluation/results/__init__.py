"""Scores each run's maps, and turns the scores into the leaderboard.

From a new ground truth to the dashboard, in order:

- `scoring`: the job that stores a Score for each map and mask.
- `truth_sources`: which ground truth a page uses, a marking study's or imported masks.
- `stored_results`: reads the scenes, maps and scores into arrays, which it keeps until they change.
- `matrix`: arranges those by run, and finds the scenes that runs share.
- `mask_scores`: each run's mean scores, curves, intervals and significance tests.
- `leaderboard`: joins those with MOS, scene accuracy and run time into ranked rows.
- `statistics_cache`: stores whatever was slow to compute.

Beside those, `opinion_scores` computes MOS, `panel_scores` scores against subsets of the
annotators, `queries` validates the query parameters, and `api` serves the leaderboard as JSON.

To add a metric that compares a map with a mask, follow the steps in `pipeline/metrics/__init__.py`.
It is then stored, ranked, tested and exported with no change here. For a column of another kind,
see `columns`.
"""
