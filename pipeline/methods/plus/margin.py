import numpy as np

_WHITE = 235
_WIDEST_SHARE = 0.02
_RIM_SHARE = 0.9


def blank_margin(rgb: np.ndarray) -> np.ndarray:
    """HxW bool: the thin white frame that undistortion leaves around some pictures, as in NYU's.

    It shows nothing of the scene. A picture whose rim is not white all round has none.
    """
    white = (rgb[..., 0] >= _WHITE) & (rgb[..., 1] >= _WHITE) & (rgb[..., 2] >= _WHITE)
    rim = np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]])
    width = int(_WIDEST_SHARE * max(white.shape))
    if rim.mean() < _RIM_SHARE or not width:
        return np.zeros_like(white)
    white[width:-width, width:-width] = False
    return white
