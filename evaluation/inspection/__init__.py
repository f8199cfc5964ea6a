"""The page of one scene, where a run's result on it is looked at closely.

- `comparison`: the scene beside its ground truth and each run's map and scores.
- `errors`: one map's hits, false alarms and misses at each threshold.
- `on_request`: a run's stages, objects and segments, which a job computes when someone asks.
- `objects`: the objects of a whole run, and which scenes the networks were trained on.
- `api`, `views`: the endpoints and the page.
"""
