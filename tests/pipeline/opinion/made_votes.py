"""Simulated votes, and what sureal makes of them.

In an environment with sureal 0.9.0,

    python -m tests.pipeline.opinion.made_votes

rewrites made_votes.npz.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

STORED = Path(__file__).with_suffix(".npz")


def simulated(seed, stimuli=60, viewers=24, missing=0.0, careless=0):
    """The true qualities and a stimuli x viewers table, whose first viewers may be `careless`."""
    random = np.random.default_rng(seed)
    quality, bias = random.uniform(2, 4, stimuli), random.normal(0, 0.3, viewers)
    noise = random.normal(0, random.uniform(0.5, 0.8, viewers), (stimuli, viewers))
    votes = np.rint(quality[:, None] + bias - bias.mean() + noise).clip(1, 5)
    votes[:, :careless] = random.integers(1, 6, (stimuli, careless))
    votes[random.random(votes.shape) < missing] = np.nan
    return quality, votes


def made_votes():
    return {
        "complete": simulated(1, careless=2)[1],
        "gaps": simulated(2, viewers=38, missing=0.25, careless=3)[1],
    }


def by_sureal(votes):
    from sureal import subjective_model
    from sureal.dataset_reader import RawDatasetReader

    videos = [
        {"content_id": 0, "asset_id": number, "path": str(number), "os": row.tolist()}
        for number, row in enumerate(votes)
    ]
    content = {"content_id": 0, "content_name": "all", "path": "all"}
    reader = RawDatasetReader(SimpleNamespace(ref_videos=[content], dis_videos=videos))
    models = {
        "plain": subjective_model.MosModel,
        "bt500": subjective_model.SubjrejMosModel,
        "p913": subjective_model.BiasremvMosModel,
        "p910": subjective_model.SubjectMLEModelProjectionSolver,
    }
    return {name: model(reader).run_modeling() for name, model in models.items()}


if __name__ == "__main__":
    fields = {
        "scores": "quality_scores",
        "bias": "observer_bias",
        "inconsistency": "observer_inconsistency",
        "rejected": "observer_rejected",
    }
    expected = {
        f"{table} {model} {ours}": result[theirs]
        for table, votes in made_votes().items()
        for model, result in by_sureal(votes).items()
        for ours, theirs in fields.items()
        if theirs in result
    }
    np.savez_compressed(STORED, **expected)
