"""An answer on its way out."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.outlines import mask_shape, rasterise
from pipeline.outlines.raster import winds_twice

LABEL = "salient"
NOTHING = "nothing stands out"
IMAGES = "images"
NOT_COUNTED = "not-counted"
# So few that a corner comes back unmoved from a centre and a radius, or from percent.
DECIMALS = 3


@dataclass(frozen=True)
class ExportedAnswer:
    """`stem` is the scene's name as a file's."""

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
        return rasterise(regions, self.width, self.height)

    def shapes(self, known: Collection[str] = ("polygon", "box", "ellipse")) -> Iterator[dict]:
        """Each region that covers a pixel: as a `known` shape if that is exact, else as a mask.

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
    (left, top), (right, bottom) = ellipse["points"]
    doubled = {"cx": left + right, "cy": top + bottom, "rx": right - left, "ry": bottom - top}
    return {name: round(value / 2, DECIMALS + 1) for name, value in doubled.items()}
