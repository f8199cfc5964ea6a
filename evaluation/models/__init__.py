from evaluation.models.findings import Finding, TypeModels
from evaluation.models.memos import Memo
from evaluation.models.runs import Run, SaliencyMap, SceneLandmarks, Score, TrainedModel
from evaluation.models.snapshots import Snapshot

__all__ = [
    "Finding",
    "Memo",
    "Run",
    "SaliencyMap",
    "SceneLandmarks",
    "Score",
    "Snapshot",
    "TrainedModel",
    "TypeModels",
]
