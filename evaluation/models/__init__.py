"""The models of results: runs with their maps and scores, cached results, snapshots and trials."""

from evaluation.models.caches import Finding, Memo, TypeModels
from evaluation.models.runs import Run, SaliencyMap, SceneLandmarks, Score, TrainedModel
from evaluation.models.snapshots import Snapshot
from evaluation.models.trials import Trial

__all__ = [
    "Finding",
    "Memo",
    "Run",
    "SaliencyMap",
    "SceneLandmarks",
    "Score",
    "Snapshot",
    "TrainedModel",
    "Trial",
    "TypeModels",
]
