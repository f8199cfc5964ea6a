"""The three trained parts of the method, and how a stored model holds them."""

from dataclasses import dataclass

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

    @classmethod
    def of(cls, model: Model) -> "Layers":
        """Loads a model's layers for inference on the best device."""
        heads = Committee(Head() for _ in range(MEMBERS))
        layers = cls(heads, model.arrays["weights"], Snapper())
        networks = layers._networks()
        networks.load_state_dict(
            {name: torch.tensor(model.arrays[name]) for name in networks.state_dict()}
        )
        networks.requires_grad_(False).to(best_device())
        return layers

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = self._networks().state_dict().items()
        return {"weights": self.weights} | {name: t.half().cpu().numpy() for name, t in tensors}

    def _networks(self) -> nn.Module:
        return nn.ModuleDict({"heads": self.heads, "snapper": self.snapper})
