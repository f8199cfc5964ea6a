"""The user's options for importing scenes, which decide whatever the files leave ambiguous."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pipeline.formats.depth import DepthOptions
from pipeline.formats.pictures import MaskValues

ColourMapped = Literal["recover", "drop"]
OtherSize = Literal["stretch", "drop"]
DepthKind = Literal["raw", "filled"]
UnknownCamera = Literal["assume"]


def extensions_in(text: str) -> list[str]:
    """Splits text such as "png, .jpg" into lower-case extensions."""
    return re.findall(r"\w+", text.casefold())


@dataclass(frozen=True)
class ImportOptions(DepthOptions):
    """The options for importing scenes.

    `sets` has the scale and direction of single sets, which take priority over the general ones.
    `colour_mapped` and `other_size` say what to do with such depth. Where two files have one name,
    the extension that comes first in `prefer` wins. `depth_kind` chooses where a data set has both
    raw and filled depth. `unknown_camera` allows a usual camera where depth cannot be computed
    without one. `masks` says whether masks hold classes or grey levels. `skip_bad` leaves out files
    with problems. `overwrite_edits` lets the files replace what was edited on the site. `columns`
    gives the manifest's own title for any of its columns. `dataset` puts all scenes in that
    dataset, or in none if it is empty, whatever their folders are called.
    """

    sets: dict[str, DepthOptions] = field(default_factory=dict)
    colour_mapped: ColourMapped | None = None
    other_size: OtherSize | None = None
    prefer: list[str] = field(default_factory=list)
    depth_kind: DepthKind | None = None
    unknown_camera: UnknownCamera | None = None
    masks: MaskValues | None = None
    skip_bad: bool = False
    overwrite_edits: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    dataset: str | None = None

    @classmethod
    def of(cls, options: DepthOptions) -> "ImportOptions":
        """Widens plain depth options to import options, with defaults for the rest."""
        return options if isinstance(options, cls) else cls(options.scale, options.near)
