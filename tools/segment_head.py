"""Fits the segment classifier's head: a softmax regression on Inception's descriptions."""

import numpy as np
import torch

_PENALTY = 0.05
_ITERATIONS = 60
# Keeps a channel that hardly ever fires from being blown up to the others' spread.
_LEAST_SPREAD = 0.02


def fit_softmax(descriptions: np.ndarray, overlaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DxC float16 weights and C biases, from NxD descriptions and NxC pixels in each class.

    A segment's target is its mix of classes. It counts as the square root of its size: large
    segments matter more to a mask, but each is still only one example.
    """
    inputs = descriptions.astype(np.float32)
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + _LEAST_SPREAD
    inputs -= centre
    inputs /= spread
    targets = overlaps / np.sqrt(overlaps.sum(axis=1, keepdims=True))
    x, y = torch.from_numpy(inputs), torch.from_numpy(targets / targets.sum()).float()
    weights = torch.zeros(x.shape[1], y.shape[1], requires_grad=True)
    biases = torch.log(y.sum(dim=0) + 1e-6).requires_grad_()
    optimiser = torch.optim.LBFGS(
        [weights, biases], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        surprise = -(y * torch.log_softmax(x @ weights + biases, dim=1)).sum()
        total = surprise + _PENALTY * weights.square().sum() / 2
        total.backward()
        return total.detach()

    optimiser.step(loss)
    unscaled = (weights.detach().numpy() / spread[:, None]).astype(np.float16)
    return unscaled, biases.detach().numpy() - centre @ unscaled.astype(np.float32)
