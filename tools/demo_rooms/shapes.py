"""Smooth solids, and how to move them. Metres and degrees; y is up and a front faces +z."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from tools.demo_rooms.materials import Material


@dataclass(frozen=True)
class Part:
    """A surface as a rows x columns x 3 grid. `local` stays put when it moves, for painting."""

    points: np.ndarray
    normals: np.ndarray
    local: np.ndarray
    material: Material

    def triangles(self) -> np.ndarray:
        index = np.arange(self.points[..., 0].size).reshape(self.points.shape[:2])
        quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], -1)
        return quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


Solid = list[Part]


def at(
    solid: Solid, x: float = 0, y: float = 0, z: float = 0, turn: float = 0, tilt: float = 0
) -> Solid:
    """Tips the solid forward by `tilt`, turns it (at 90 it faces +x), then moves it."""
    rotation = Rotation.from_euler("xy", [tilt, turn], degrees=True).as_matrix().T
    return [
        replace(part, points=part.points @ rotation + (x, y, z), normals=part.normals @ rotation)
        for part in solid
    ]


def around(solid: Solid, count: int) -> Solid:
    return [part for n in range(count) for part in at(solid, turn=360 * n / count)]


def corners(solid: Solid, x: float, z: float) -> Solid:
    return [part for dx in (-x, x) for dz in (-z, z) for part in at(solid, dx, 0, dz)]


def box(
    material: Material, width: float, height: float, depth: float, radius: float = 0.006
) -> Solid:
    """Stands on the origin. A sphere of `radius`, its eight octants pulled apart."""
    half = np.array([width, height, depth]) / 2
    radius = min(radius, half.min())
    arc = np.linspace(0, np.pi / 2, 5)
    polar = np.r_[0, arc, arc + np.pi / 2, np.pi][:, None]
    azimuth = np.r_[np.concatenate([arc + n * np.pi / 2 for n in range(4)]), 0]
    normals = _revolve(np.sin(polar), np.cos(polar), azimuth)
    octants = np.sign(
        _revolve(
            np.r_[0, np.ones(10), 0][:, None],
            np.repeat([1, -1], 6)[:, None],
            np.r_[np.repeat([1, 3, 5, 7], 5), 1] * np.pi / 4,
        )
    )
    points = octants * (half - radius) + normals * radius + (0, half[1], 0)
    return [Part(points, normals, points, material)]


def lathe(material: Material, *profile: tuple[float, float]) -> Solid:
    """Spins (radius, height) pairs about the y axis."""
    radius, height = np.array(profile).T[..., None]
    return sheet(material, _revolve(radius + 1e-4, height, np.linspace(0, 2 * np.pi, 33)))


def rod(material: Material, radius: float, height: float, top: float | None = None) -> Solid:
    """A closed cylinder, tapering to the radius `top`."""
    top = top or radius
    rims = [(radius, 0), (radius, 0.002), (top, height - 0.002), (top, height)]
    return lathe(material, (0, 0), (radius * 0.95, 0), *rims, (top * 0.95, height), (0, height))


def blob(
    material: Material, width: float, height: float, depth: float, squareness: float = 1
) -> Solid:
    """An ellipsoid on the origin; with more `squareness` its front looks like a cushion."""
    polar = np.linspace(1e-6, np.pi - 1e-6, 21)[:, None]
    unit = _revolve(np.sin(polar), np.cos(polar), np.linspace(0, 2 * np.pi, 33))[..., [0, 2, 1]]
    unit = np.sign(unit) * np.abs(unit) ** (1 / squareness, 1 / squareness, 1)
    return sheet(material, (unit + np.array([0, 1, 0])) * (width, height, depth) / 2)


def sheet(material: Material, points: np.ndarray) -> Solid:
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    return [Part(points, unit_length(normals), points, material)]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-36)


def dot(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", these, those)[..., None]


def _revolve(radius: np.ndarray, height: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    axes = np.broadcast_arrays(radius * np.cos(azimuth), height, radius * np.sin(azimuth))
    return np.stack(axes, -1)
