"""The public Python API, whose names `saliency_web` offers. docs/python.md describes it.

scoring   `score` and `Evaluator`
methods   `predict` and `summarise`
arrays    reads users' arrays and tensors as the commands read their files
"""

from pipeline import __version__
from pipeline.errors import InputError
from saliency_web.python.methods import Summary, predict, summarise
from saliency_web.python.scoring import Evaluator, score

summarize = summarise

__all__ = [
    "Evaluator",
    "InputError",
    "Summary",
    "__version__",
    "predict",
    "score",
    "summarise",
    "summarize",
]
