"""The speed target for volumetric-plus and salient-object."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from benchmarks.frames import UW_FRAMES, nyu_frame, uw_frame
from benchmarks.timing import Case
from pipeline.backbones import dinov2
from pipeline.methods.plus import SALIENT_OBJECT, VOLUMETRIC_PLUS


def cases(data: Path) -> Iterator[Case]:
    network = dinov2.network(dinov2.SMALL)
    pixels = torch.randn(1, 3, 336, 448, device=network.device)

    @torch.inference_mode()
    def forward_pass() -> torch.Tensor:
        # Fetching the result waits for a GPU to finish.
        return network(pixels).last_hidden_state.cpu()

    for method, note, frame in (
        (VOLUMETRIC_PLUS, "", nyu_frame(data)),
        (VOLUMETRIC_PLUS, " with holes", uw_frame(data, UW_FRAMES[0])),
        (SALIENT_OBJECT, "", nyu_frame(data)),
    ):
        ours = partial(method.predict, frame)
        yield Case(method.name + note, ours, "DINOv2-small at 448x336", forward_pass, 4)
