"""Measures whether a scene's type (office, kitchen...) can be recognised from its summary.

- `predictions`: the job that trains the classifiers and predicts each summary's type.
- `accuracy`: each run's accuracy, computed from those predictions.
"""
