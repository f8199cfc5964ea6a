"""The form in which an answer is handed to the writers of other tools' formats."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.outlines import mask_shape, rasterise
from pipeline.outlines.raster import winds_twice

LABEL = "salient"
NOTHING = "nothing stands out"
IMAGES = "images"
NOT_COUNTED = "not-counted"
# Few enough that a corner is unchanged after conversion to centre and radius, or to percent.
DECIMALS = 3


@dataclass(frozen=True)
class ExportedAnswer:
    """One person's regions on one scene. `stem` is the scene's name, made safe for a file."""

    stem: str
    width: int
    height: int
    annotator: str
    regions: list[dict]
    seconds: float | None = None

    @property
    def picture(self) -> str:
        return f"{self.stem}.png"

    def pixels(self, *regions: dict) -> np.ndarray:
        """Rasterises the regions into an HxW bool mask."""
        return rasterise(regions, self.width, self.height)

    def shapes(self, known: Collection[str] = ("polygon", "box", "ellipse")) -> Iterator[dict]:
        """Yields a shape for each region that covers a pixel.

        The shape is of a `known` kind if that gives exactly the same pixels, and otherwise a mask.
        A box and an ellipse have their top-left corner first.
        """
        for region in self.regions:
            pixels = self.pixels(region)
            if pixels.any():
                plain = self._plain(region)
                is_exact = plain and plain["tool"] in known and (self.pixels(plain) == pixels).all()
                yield plain if plain and is_exact else mask_shape(pixels)

    def _plain(self, region: dict) -> dict | None:
        if region.get("edits") or region["tool"] in ("brush", "mask"):
            return None
        points = np.round(np.array(region["points"], float), DECIMALS)
        if region["tool"] in ("box", "ellipse"):
            return {"tool": region["tool"], "points": np.sort(points, axis=0).tolist()}
        outline = points.tolist()
        return None if winds_twice(outline, self.height) else {"tool": "polygon", "points": outline}


def centre_and_radii(ellipse: dict) -> dict[str, float]:
    """Converts an ellipse from its bounding box to cx, cy, rx and ry."""
    (left, top), (right, bottom) = ellipse["points"]
    doubled = {"cx": left + right, "cy": top + bottom, "rx": right - left, "ry": bottom - top}
    return {name: round(value / 2, DECIMALS + 1) for name, value in doubled.items()}
