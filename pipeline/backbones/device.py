"""Chooses the device on which networks run."""

import torch


def best_device() -> torch.device:
    """CUDA where there is one, otherwise the CPU. CUDA_VISIBLE_DEVICES chooses or hides cards.

    Left to itself, cuDNN rounds to 10 bits and may pick kernels whose sums vary between runs.
    That would move scores, so from here on the whole process computes in full and repeatably.
    """
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False
    return torch.device("cuda")
