"""The Point Cloud Library's PCD: as text, binary or compressed."""

from itertools import islice
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.pictures import MAX_FILE_BYTES, require_few_pixels
from pipeline.formats.problems import parsing

SIGNATURES = (b"# .PCD", b"VERSION")
HEADER_LINES = 30


def read_points(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Nx3 coordinates, and Nx3 uint8 colours if there are any."""
    from pypcd4 import MetaData, PointCloud

    with parsing("PCD"), path.open("rb") as file:
        lines = [line.decode("latin-1").strip() for line in islice(file, HEADER_LINES)]
        last = [line[:4] for line in lines].index("DATA")
        header = MetaData.parse_header(lines[: last + 1])
        require_few_pixels((header.points,))
        if header.points * np.dot(header.size, header.count) > MAX_FILE_BYTES:
            raise InputError(f"the cloud unpacks to more than {MAX_FILE_BYTES / 10**9:g} GB")
        file.seek(0)
        fields = PointCloud.from_fileobj(file).pc_data
        if len(fields) != header.points:
            raise ValueError(f"{len(fields)} of {header.points} points")
        points = np.column_stack([fields[axis] for axis in "xyz"])
        packed = next((fields[name] for name in ("rgb", "rgba") if name in header.fields), None)
        if packed is None:
            return points, None
        # Whatever type the header gives them, the four bytes are blue, green, red and alpha.
        return points, np.ascontiguousarray(packed).view(np.uint8).reshape(len(points), 4)[:, 2::-1]
