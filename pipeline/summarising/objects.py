"""Divides a scene into whole objects, from the classes that volumetric-plus's heads see in it.

The picture is first cut too finely, wherever the class changes or the depth jumps. The pieces are
then joined, so that a bed with its pillows and a patch that looked like a sofa is one bed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pipeline.backbones.dinov2 import resized
from pipeline.methods.plus.room import Room
from pipeline.methods.plus.view import CELLS, View
from pipeline.parallel import cached_property
from pipeline.summarising.classes import CARRIED, NAMES, SHELL, STATIONARY, is_among

# Neighbouring cells whose depths differ by more than this share lie on different things.
_STEP = 0.05
# Shares of the picture: a speck is noise, and a small piece cannot be an object by itself.
_SPECK, _SMALL = 0.001, 0.01
# Cosines between two pieces' votes: enough to be one object, and for a small piece to join one.
_ALIKE, _AKIN = 0.5, 0.2
# A piece whose best class has under this share of its votes is part of a much larger neighbour,
# if the second share of its outline touches that: so a headboard joins its bed.
_UNSURE, _ATTACHED = 0.4, 0.25
# An object with under this share of its votes for furniture may have any class.
_LEAST_FURNITURE = 0.25
# Pieces this close are taken to meet behind whatever hides the gap.
_GAP_M, _GAP_CELLS = 0.15, 3
# Chairs have thin parts and stand close together. Pieces that span less than the first width are
# one chair even if they do not meet, and pieces that span more than the second are two.
_CHAIR_M = (0.7, 1.0)


@dataclass(frozen=True, eq=False)
class Piece:
    """An object, or a part of one. `cells` and `body` are bool, of the view's size.

    `body` leaves out what the object carries. `votes` sums each class's probability over the
    cells. `is_furniture` says that it is one of the large stationary objects.
    """

    cells: np.ndarray
    body: np.ndarray
    votes: np.ndarray
    is_furniture: bool

    @cached_property
    def name(self) -> str:
        allowed = is_among(*STATIONARY)
        # The map also keeps some loose things, such as a tall plant.
        if not self.is_furniture or self.votes @ allowed < _LEAST_FURNITURE * self.votes.sum():
            allowed = ~is_among(*SHELL)
        return NAMES[(self.votes * allowed).argmax()]


def find_objects(view: View, classes: np.ndarray, furniture: np.ndarray) -> list[Piece]:
    """The objects of a view, which do not overlap. Walls, floor and ceiling are left out.

    `classes` holds the 40 probabilities of each patch. `furniture` (bool, by cell) marks the large
    stationary objects, with the small things on them.
    """
    chances, held = resized(classes, view.shape), is_among(*STATIONARY, *CARRIED)
    labels = np.where(furniture, (chances * held).argmax(axis=2), chances.argmax(axis=2))
    # What looks like furniture just outside its outline is the blur of a patch.
    near = cv2.dilate(furniture.astype(np.uint8), np.ones((CELLS + 2,) * 2, np.uint8)) > 0
    is_thing = furniture | ~(is_among(*SHELL)[labels] | (near & held[labels]))
    numbers = _cut(view, np.where(is_thing, 2 * labels + furniture, -1))
    large = np.flatnonzero(np.bincount(numbers[is_thing]) >= _SPECK * numbers.size)
    pieces = [
        Piece(cells, cells, chances[cells].sum(axis=0), bool(furniture[cells][0]))
        for cells in (numbers == number for number in large)
    ]
    kinds = ([piece for piece in pieces if piece.is_furniture is kind] for kind in (True, False))
    return [_whole(parts) for kind in kinds if kind for parts in _Groups(view, kind).join_all()]


def inner_cells(cells: np.ndarray) -> np.ndarray:
    """The cells that are not on the outline."""
    return cv2.erode(cells.astype(np.uint8), np.ones((3, 3), np.uint8), borderValue=0) > 0


def _cut(view: View, labels: np.ndarray) -> np.ndarray:
    """Numbers the stretches of one label that no jump in depth divides."""
    index = np.arange(labels.size).reshape(labels.shape)
    first = np.concatenate([index[:-1].ravel(), index[:, :-1].ravel()])
    second = np.concatenate([index[1:].ravel(), index[:, 1:].ravel()])
    label, depth = labels.ravel(), view.points[..., 2].ravel()
    is_smooth = np.abs(depth[first] - depth[second]) <= _STEP * depth[first]
    joins = is_smooth & (label[first] == label[second])
    links = coo_array((joins[joins], (first[joins], second[joins])), (labels.size,) * 2)
    return connected_components(links, directed=False)[1].reshape(labels.shape)


class _Groups:
    """Pieces as they are joined. Each array has a row for each piece, valid while it `is_left`."""

    def __init__(self, view: View, pieces: Sequence[Piece]) -> None:
        self.pieces, self.has_depth = pieces, view.measured.any()
        self.is_furniture, self.area = pieces[0].is_furniture, pieces[0].cells.size
        self.owner = np.arange(len(pieces))
        self.votes = np.array([piece.votes for piece in pieces], float)
        ground = Room.of(view).ground
        ends = [np.quantile(ground[piece.cells], (0.05, 0.95), axis=0) for piece in pieces]
        self.low, self.high = np.stack(ends, axis=1)
        self.is_carried = self.is_furniture & is_among(*CARRIED)[self.votes.argmax(axis=1)]
        self.outline, self.contact = _outlines(view, pieces)

    def join_all(self) -> list[list[Piece]]:
        while (reasons := self._reasons()).any():
            self._join(*np.unravel_index(reasons.argmax(), reasons.shape))
        numbers = (np.flatnonzero(self.owner == own) for own in np.unique(self.owner))
        return [[self.pieces[number] for number in own.tolist()] for own in numbers]

    def _reasons(self) -> np.ndarray:
        """How strongly each row belongs to each column, or 0. What is alike is joined first."""
        named = self.votes
        if self.is_furniture:  # Pillows speak for a bed or a sofa.
            pillows = self.votes[:, is_among("pillow")] / 2
            named = self.votes * is_among(*STATIONARY) + pillows * is_among("bed", "sofa")
        likeness = _unit(named) @ _unit(named).T
        touched = (self._meeting(named) / self.outline[:, None]).clip(max=1)
        is_host = ~self.is_carried
        alike = (touched > 0) & (likeness >= _ALIKE) & np.outer(is_host, is_host)
        sizes = self.votes.sum(axis=1, keepdims=True)
        # NYU has no class for a part of something, and files it under other furniture.
        is_unsure = named[:, ~is_among("otherfurniture")].max(axis=1)[:, None] < _UNSURE * sizes
        loose = (
            self.is_carried[:, None]
            | ((sizes < _SMALL * self.area) & (likeness >= _AKIN))
            | (is_unsure & (touched >= _ATTACHED) & (sizes < _ATTACHED * sizes.T))
        ) & self.is_furniture
        pull = touched * (0.1 + likeness) * np.sqrt(sizes.T / self.area) * np.where(is_host, 1, 0.1)
        return np.where(alike, 2 + likeness, loose * pull)

    def _meeting(self, named: np.ndarray) -> np.ndarray:
        """The contact between pieces, with two chairs told apart by how far they reach."""
        is_left = self.owner == np.arange(len(self.owner))
        is_chair = is_among("chair")[named.argmax(axis=1)] & ~self.is_carried & is_left
        chairs = np.outer(is_chair, is_chair) & ~np.eye(len(is_chair), dtype=bool) & self.has_depth
        span = np.maximum(self.high, self.high[:, None]) - np.minimum(self.low, self.low[:, None])
        is_one, may_be_one = (span.max(axis=2) < width for width in _CHAIR_M)
        return np.where(chairs, (self.contact + is_one) * may_be_one, self.contact)

    def _join(self, gone: np.intp, kept: np.intp) -> None:
        both, contact = [kept, gone], self.contact
        self.owner[self.owner == gone] = kept
        self.votes[kept] += self.votes[gone]
        self.is_carried[kept] &= self.is_carried[gone]
        self.low[kept], self.high[kept] = self.low[both].min(axis=0), self.high[both].max(axis=0)
        self.outline[kept] += self.outline[gone]
        contact[kept] += contact[gone]
        contact[:, kept] += contact[:, gone]
        contact[gone] = contact[:, gone] = contact[kept, kept] = 0


def _whole(parts: Sequence[Piece]) -> Piece:
    """One object. Its body is its largest part, and the others but for specks and ornaments."""
    cells, votes = (np.array([getattr(p, field) for p in parts]) for field in ("cells", "votes"))
    shares, kinds = cells.mean(axis=(1, 2)), votes.argmax(axis=1)
    is_ornament = (is_among(*CARRIED) & ~is_among("pillow"))[kinds]
    is_body = ~is_ornament & (shares >= shares.max() / 15) | (shares == shares.max())
    return Piece(cells.max(axis=0), cells[is_body].max(axis=0), votes.sum(0), parts[0].is_furniture)


def _outlines(view: View, pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """The cells in each piece's outline, and how many of those lie close to each other piece."""
    places, gap = view.points, _GAP_M
    if not view.measured.any():
        places, gap = np.indices(view.shape).transpose(1, 2, 0), _GAP_CELLS
    trees = [KDTree(places[piece.cells & ~inner_cells(piece.cells)]) for piece in pieces]
    contact = np.zeros((len(pieces),) * 2)
    for (a, one), (b, other) in permutations(enumerate(trees), 2):
        if np.maximum(one.mins - other.maxes, other.mins - one.maxes).max() < gap:
            contact[a, b] = np.isfinite(other.query(one.data, distance_upper_bound=gap)[0]).sum()
    return np.array([tree.n for tree in trees]), contact


def _unit(votes: np.ndarray) -> np.ndarray:
    return votes / np.linalg.norm(votes, axis=-1, keepdims=True).clip(1e-9)
