"""The page of one scene, where a run's result on it is looked at closely.

- `comparison`: the scene beside its ground truth and each run's map and scores.
- `errors`: one map's hits, false alarms and misses at each threshold.
- `on_request`: a run's stages and 3D boxes, which a job computes when someone asks.
- `api`, `views`: the endpoints and the page.
"""
