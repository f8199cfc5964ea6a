import torch


def best_device() -> torch.device:
    """CUDA where there is one, otherwise the CPU. CUDA_VISIBLE_DEVICES chooses or hides cards."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
