"""Downloads of answers, ground truth and maps, in the formats of other tools.

- benchmark.py: ground truth in the benchmarks' folder layout.
- maps.py: a run's maps, summaries and point clouds.
- api.py and views.py: the API for downloads, and the Files page.

Each kind of study writes its own answers, in `annotation.studies`.
"""
