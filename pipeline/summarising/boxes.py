"""The upright box of a whole object, of which a camera sees only the near side."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from pipeline.geometry.box import Box
from pipeline.methods.plus.room import up_direction
from pipeline.methods.plus.view import View
from pipeline.summarising.classes import LEAST_DEPTH_M, ON_THE_FLOOR
from pipeline.summarising.objects import inner_cells

_LEVEL_COSINE = 0.9
_UPRIGHT_COSINE = 0.35
_LEAST_FLOOR_SHARE = 0.005
# A floor must be this wide, as a standard deviation, to say which way is up.
_NARROWEST_FLOOR_M = 0.2
_FEWEST_POINTS = 12
# Neighbouring cells whose depths differ by at most this share.
_SAME_SURFACE = 0.02
# At either end of each side: an outline always catches a few points of what lies behind it.
_ENDS = (0.02, 0.98)
_TURNS = np.radians(np.arange(0, 90, 1.5))
_PLAN_POINTS = 1500
_THINNEST_M = 0.03
# The highest that an object's lowest visible point can be, if it stands on the floor.
_LEGS_M, _PLINTH_M = 0.9, 0.3


class BoxFitter:
    """Fits boxes in one view. `floor` (bool, by cell) marks what looks like the floor."""

    def __init__(self, view: View, floor: np.ndarray) -> None:
        self.view = view
        self.up = up_direction(view.normals[view.measured]).astype(float)
        self.floor: float | None = None
        floor = floor & view.measured & (view.normals @ self.up > _LEVEL_COSINE)
        if floor.mean() >= _LEAST_FLOOR_SHARE:
            self.up = _normal_of_floor(view.points[floor], self.up)
            self.floor = float(np.median(view.points[floor] @ self.up))
        right = np.cross((0, 0, 1), self.up)
        right /= np.linalg.norm(right)
        self.level = np.array([right, np.cross(self.up, right)])
        self.walls = self._heading(view.measured)

    def box(self, cells: np.ndarray, name: str) -> Box | None:
        """Its sides are the longer level one, the shorter and the height. None without depth."""
        inner = inner_cells(cells)
        if inner.sum() <= cells.sum() / 3:
            inner = cells
        if np.count_nonzero(inner & self.view.measured) < _FEWEST_POINTS:
            return None
        used = self.view.measured & cells & self._continuing(inner)
        turn = self._turn(inner & self.view.measured)
        cos, sin = np.cos(turn), np.sin(turn)
        axes = np.vstack([np.array([[cos, sin], [-sin, cos]]) @ self.level, self.up])
        along = self.view.points[used] @ axes.T
        low, high = np.quantile(along, _ENDS, axis=0)
        trimmed = (high - low) * _ENDS[0] / (_ENDS[1] - _ENDS[0])
        low, high = low - trimmed, high + trimmed
        reach = _LEGS_M if name in ON_THE_FLOOR else _PLINTH_M if name in LEAST_DEPTH_M else 0
        if self.floor is not None and low[2] - self.floor < reach and high[2] > self.floor:
            low[2] = self.floor
        short = int((high - low)[:2].argmin())
        hidden = max(LEAST_DEPTH_M.get(name, 0) - (high - low)[short], 0)
        if low[short] + high[short] > 0:  # The camera is at zero, so this is the far side.
            high[short] += hidden
        else:
            low[short] -= hidden
        sides, centre = (high - low).clip(_THINNEST_M), (low + high) / 2 @ axes
        long = int(sides[:2].argmax())
        axes = np.array([axes[long], np.cross(self.up, axes[long]), self.up])
        return Box(axes, sides[[long, 1 - long, 2]], centre)

    def _continuing(self, inner: np.ndarray) -> np.ndarray:
        """The cells as deep as the nearest `inner` one. An outline also catches other things."""
        depth = self.view.points[..., 2]
        nearest = distance_transform_edt(~inner, return_distances=False, return_indices=True)
        return np.abs(depth - depth[tuple(nearest)]) <= _SAME_SURFACE * depth

    def _turn(self, cells: np.ndarray) -> float:
        """The angle of the smallest footprint that agrees with the object's faces and the room's.

        Two visible sides make a triangle, which a footprint fits as well along its diagonal.
        """
        plan = self.view.points[cells] @ self.level.T
        plan = plan[:: len(plan) // _PLAN_POINTS + 1]
        turned = (plan[:, 0] + 1j * plan[:, 1])[:, None] * np.exp(-1j * _TURNS)
        low, high = np.quantile([turned.real, turned.imag], _ENDS, axis=1)
        faces = np.exp(1j * np.angle(self._heading(cells) + self.walls / 4))
        agreement = (faces * np.exp(-4j * _TURNS)).real
        return _TURNS[((high - low + _THINNEST_M).prod(axis=0) * (1 - agreement / 4)).argmin()]

    def _heading(self, cells: np.ndarray) -> complex:
        """Which way these cells' upright faces turn, as a number whose angle is four times that.

        Faces at right angles to each other then agree. Its length, 0 to 1, says how clearly.
        """
        normals = self.view.normals[cells]
        level = normals[np.abs(normals @ self.up) < _UPRIGHT_COSINE] @ self.level.T
        return complex(((level[:, 0] + 1j * level[:, 1]) ** 4).sum() / max(len(normals), 1))


def _normal_of_floor(points: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Corrects `up` by a plane through the floor's points. Noisy normals leave it tilted."""
    normal = up
    for _ in range(3):
        heights = points @ normal
        errors = np.abs(heights - np.median(heights))
        variances, axes = np.linalg.eigh(np.cov(points[errors <= np.quantile(errors, 0.8)].T))
        normal = axes[:, 0] * np.sign(axes[:, 0] @ up)
    return normal if variances[1] > _NARROWEST_FLOOR_M**2 and normal @ up > _LEVEL_COSINE else up
