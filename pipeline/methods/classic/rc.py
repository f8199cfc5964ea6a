"""Region-based contrast (Cheng et al., 2011), and its later form (Cheng et al., 2015)."""

import numpy as np
from scipy.special import factorial

from pipeline.frame import Frame
from pipeline.methods.classic.images import blur3, lab_of, stretch
from pipeline.methods.classic.palette import Palette
from pipeline.segmentation.felzenszwalb import felzenszwalb
from pipeline.segmentation.regions import Regions

_MIN_REGION = {"2011": 50, "2015": 200}
# A region's weight falls as exp(-squared distance / _SPREAD), the picture's sides being 1.
_SPREAD = 0.4
_BORDER_SHARE = 0.02
_BORDER_CONTACT = 0.4


def compute(frame: Frame, form: str) -> np.ndarray:
    """Each region's colour contrast with the others, near and large ones counting most.

    0 for one flat colour or a single region.
    """
    palette = Palette.of(frame.rgb, form)
    if len(palette.counts) <= 2:
        rarer = (palette.entries == 1) & (form == "2015")
        return rarer.astype(np.float32)
    regions = Regions(felzenszwalb(lab_of(frame.rgb), 50, 0.5, _MIN_REGION[form]))
    contrast = _contrast(regions, palette)
    if form == "2011":
        return blur3(regions.paint(stretch(contrast)))
    return blur3(_refine(contrast, regions, palette))


def _contrast(regions: Regions, palette: Palette) -> np.ndarray:
    if regions.count == 1:
        return np.zeros(1)
    colours = regions.histograms(palette.entries, len(palette.counts))
    height, width = regions.labels.shape
    rows, columns = regions.coordinates
    basis = np.einsum(
        "ri,rj->rij",
        _gaussian_basis(regions.means(rows) / height),
        _gaussian_basis(regions.means(columns) / width),
    ).reshape(regions.count, -1)
    surroundings = basis @ (basis.T @ colours) - colours
    return ((colours @ palette.distances) * surroundings).sum(axis=1) / regions.sizes


def _gaussian_basis(positions: np.ndarray) -> np.ndarray:
    """Rows whose dot products are exp(-(a - b)^2 / _SPREAD), within 1e-8 for a, b in [0, 1].

    This is the exponential's power series. It spares a table of all pairs of regions, which would
    grow with the square of the pixels.
    """
    centred = (positions[:, None] - 0.5) / np.sqrt(_SPREAD)
    powers = np.arange(12)
    return np.exp(-(centred**2)) * centred**powers * np.sqrt(2.0**powers / factorial(powers))


def _refine(contrast: np.ndarray, regions: Regions, palette: Palette) -> np.ndarray:
    """The later form's centre prior, removal of the border, and smoothing among like colours."""
    off_centre = sum(
        regions.means(np.abs(coordinate / side - 0.5)) ** 2
        for coordinate, side in zip(regions.coordinates, regions.labels.shape, strict=True)
    )
    inner = ~_border(regions)
    saliency = inner * regions.paint(stretch(contrast * np.exp(-9 * off_centre)))
    of_colour = stretch(Regions(palette.entries).means(saliency))
    saliency = palette.smooth(of_colour, 0.1, palette.counts)[palette.entries]
    return inner * regions.paint(stretch(regions.means(saliency)))


def _border(regions: Regions) -> np.ndarray:
    """HxW bool: a strip along each side, and the regions that lie along those strips."""
    shape = regions.labels.shape
    widths = [max(round(_BORDER_SHARE * side), 1) for side in shape]
    strips, spreads = [], []
    for coordinate, side, width in zip(regions.coordinates, shape, widths, strict=True):
        strips.append((coordinate < width) | (coordinate >= side - width))
        deviation = np.abs(coordinate - regions.paint(regions.means(coordinate)))
        spreads.append(regions.means(deviation).clip(1e-6))
    contact = sum(
        regions.sums(strip) / (4 * width * spread)
        for strip, width, spread in zip(strips, widths[::-1], spreads[::-1], strict=True)
    )
    return strips[0] | strips[1] | (np.asarray(contact) > _BORDER_CONTACT)[regions.labels]
