from evaluation.models.findings import Finding, TypeModels
from evaluation.models.runs import Run, SaliencyMap, Score, TrainedModel

__all__ = ["Finding", "Run", "SaliencyMap", "Score", "TrainedModel", "TypeModels"]
