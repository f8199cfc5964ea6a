"""What a user may say about a set of scenes, where its files leave something open."""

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
    return re.findall(r"\w+", text.casefold())


@dataclass(frozen=True)
class ImportOptions(DepthOptions):
    """`sets` are the scale and direction of one set among several, and go before the general ones.

    `colour_mapped` and `other_size` say what becomes of such depth. Where two files have one
    name, the extension that comes first in `prefer` wins. `depth_kind` chooses where a data set
    brings two kinds. `unknown_camera` allows a usual camera where depth cannot be worked out
    without one. `overwrite_edits` lets the files replace what was edited on the site.
    `columns` gives the manifest's own title for any of its columns. `masks` says what the values
    of masks are, where they do not tell.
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

    @classmethod
    def of(cls, options: DepthOptions) -> "ImportOptions":
        return options if isinstance(options, cls) else cls(options.scale, options.near)
