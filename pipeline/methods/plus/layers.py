"""The three trained parts of the method, and how a stored model holds them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import nn

from pipeline.backbones.device import best_device
from pipeline.methods.model import Model
from pipeline.methods.plus.head import MEMBERS, Committee, Head
from pipeline.methods.plus.snapping import Snapper


@dataclass(frozen=True, eq=False)
class Layers:
    """The heads, the `weights` that sum a patch's evidence into its logit, and the snapper."""

    heads: Committee
    weights: np.ndarray
    snapper: Snapper

    @staticmethod
    @lru_cache(maxsize=4)
    def of(model: Model) -> "Layers":
        """Loads a model's layers for inference on the best device."""
        classes = len(model.arrays["heads.members.0.answer.1.bias"]) - 1
        tie_breaker = Head(0) if "heads.tie_breaker.answer.1.bias" in model.arrays else None
        heads = Committee((Head(classes) for _ in range(MEMBERS)), tie_breaker)
        layers = Layers(heads, model.arrays["weights"], Snapper())
        networks = layers._networks()
        networks.load_state_dict(
            {name: torch.tensor(model.arrays[name]) for name in networks.state_dict()}
        )
        networks.eval().requires_grad_(False).to(best_device())
        return layers

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = self._networks().state_dict().items()
        return {"weights": self.weights} | {name: t.half().cpu().numpy() for name, t in tensors}

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"heads": self.heads, "snapper": self.snapper})
