"""Casts rays into a room. The only module that needs Open3D."""

from dataclasses import dataclass

import numpy as np

from tools.demo_rooms.room import Room
from tools.demo_rooms.shapes import dot, unit_length

try:
    import open3d
except ImportError as error:
    raise SystemExit(
        f"Open3D cannot be imported ({error}): "
        "it needs the system packages libusb-1.0-0, libegl1 and libgl1"
    ) from None


@dataclass(frozen=True)
class Surface:
    """What each ray met. `points` hover just above it, so that rays can start from them."""

    part: np.ndarray
    distance: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    local: np.ndarray


class Tracer:
    """`piece` maps each part to its index in the room's pieces, or to -1 for the shell."""

    def __init__(self, room: Room) -> None:
        solids = [room.shell(), *(solid for _, solid in room.pieces)]
        self.parts = [part for solid in solids for part in solid]
        self.piece = np.repeat(np.arange(len(solids)) - 1, [len(solid) for solid in solids])
        self.is_glass = np.array([part.material.is_glass for part in self.parts])

        starts = np.cumsum([0, *(part.points[..., 0].size for part in self.parts)])
        faces = [part.triangles() + n for part, n in zip(self.parts, starts, strict=False)]
        self._faces = np.concatenate(faces)
        self._part = np.repeat(np.arange(len(faces)), [len(some) for some in faces])
        self._vertices = np.concatenate(
            [np.dstack([p.points, p.normals, p.local]).reshape(-1, 9) for p in self.parts],
            dtype=np.float32,
        )
        self._scene = open3d.t.geometry.RaycastingScene(nthreads=1)
        self._scene.add_triangles(
            open3d.core.Tensor.from_numpy(self._vertices[:, :3].copy()),
            open3d.core.Tensor.from_numpy(self._faces.astype(np.uint32)),
        )

    def probe(self, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The part that each ray meets, and after how many lengths of its direction."""
        face, distance, _ = self._cast(origins, directions)
        return self._part[face], distance

    def surface(self, origins: np.ndarray, directions: np.ndarray) -> Surface:
        face, distance, uv = self._cast(origins, directions)
        weights = np.dstack([1 - uv.sum(-1), uv])
        blended = np.einsum("...i,...ij", weights, self._vertices[self._faces[face]])
        points, normals, local = np.split(blended, 3, axis=-1)
        normals = unit_length(normals) * -np.sign(dot(normals, directions))
        return Surface(self._part[face], distance, points + 0.002 * normals, normals, local)

    def _cast(self, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, ...]:
        rays = np.concatenate(np.broadcast_arrays(origins, directions), -1, dtype=np.float32)
        hits = self._scene.cast_rays(open3d.core.Tensor.from_numpy(rays), nthreads=1)
        # The rare ray that slips out between two triangles counts as meeting the floor far away.
        missed = np.isinf(distance := hits["t_hit"].numpy())
        face = np.where(missed, 0, hits["primitive_ids"].numpy())
        return face, np.where(missed, 100, distance), hits["primitive_uvs"].numpy()
