"""Reproduces the two papers' tables and figures on a project's own scenes.

- desingh.py and meena.py: each paper's tables, with the published scores. Add a table there.
- tables.py: the dataclasses that describe a table.
- run_sets.py: finds the runs that a table needs, and starts those that the project lacks.
- comparisons.py and segmentations.py: score those runs, and the ways to segment a scene.
- report.py: turns the tables into report items.
- api.py and views.py: the API, the Papers page and the confusion matrices.
"""
