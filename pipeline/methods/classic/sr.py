"""Spectral residual saliency (Hou and Zhang, 2007)."""

import cv2
import numpy as np

from pipeline.frame import Frame
from pipeline.methods.classic.images import blur3, stretch, unit_rgb

_SIDE = 64
# Drawn pictures have frequencies of amplitude 0, whose logarithms would swamp their neighbours'.
# A photograph's weakest are above this.
_LEAST_AMPLITUDE = 1e-3


def compute(frame: Frame) -> np.ndarray:
    """What is left of a 64x64 grey copy without its spectrum's smooth trend; 0 for flat grey."""
    grey = cv2.cvtColor(unit_rgb(frame.rgb), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    if not stretch(small).any():
        return np.zeros(frame.shape)
    spectrum = np.fft.fft2(small.astype(np.float64))
    log_amplitude = np.log(np.maximum(np.abs(spectrum), _LEAST_AMPLITUDE))
    residual = spectrum / np.exp(cv2.blur(log_amplitude, (3, 3)))
    saliency = stretch(blur3(np.abs(np.fft.ifft2(residual)) ** 2))
    return cv2.resize(saliency, frame.shape[::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
