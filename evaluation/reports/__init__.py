"""Reports: the tables, charts and paragraphs that pages, downloads and snapshots all share.

To add a report, write a module with an `items` function, and list it in `catalogue.py`. The API and
the downloads follow. To give it a tab, see `evaluation.dashboard`.

To add a column to the ranking, list its `Metric` in `results/columns.py`, and fill it in
`Leaderboard.rows` and `offered`. It then has sorting and downloads too. A column that only restates
another, such as MOS/5, is one `yield` in `ranking._columns`.

- catalogue.py: the list of all reports, and the jobs that compute their slow parts.
- api.py: a report as JSON, and each of its items as a file.
- ranking.py, curves.py, sensitivity.py, mos.py, protocol.py, scene_scores.py and
  comparison_figure.py: one report each. `attention` and `papers` each have a report.py too.
- significance.py, human_agreement.py, assumptions.py and blanks.py: parts of the ranking.
- common.py: the rows and notes that reports share. Their charts are in `pipeline.reporting`.
"""
