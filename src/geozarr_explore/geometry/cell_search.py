"""Finding points on a curvilinear grid: a k-d tree finds a cell nearby, and Newton steps the rest.

Longitudes and latitudes become points on a sphere, so that neither the antimeridian nor a pole is
a special case. Throughout, `cells` is an array of two rows: row numbers, and column numbers.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.reprojection import HIGHEST_LATITUDE, unit_vectors

Ints = NDArray[np.int64]

#: The tree holds only a lattice of the cells, the seeds, so that it is quick to build.
_SEEDS_PER_SIDE = 400
_NEWTON_STEPS = 5
#: In cells. On the border of two cells the steps may swap for ever, and either cell is right.
_NEAR_ENOUGH = 0.6


class CellSearch:
    """Inverts the 2-D positions `y` and `x`."""

    def __init__(self, y: Floats, x: Floats, is_geographic: bool) -> None:
        from scipy.spatial import KDTree

        self._is_geographic = is_geographic
        self._centres = self._as_points(x, y)
        strides = [math.ceil(size / _SEEDS_PER_SIDE) for size in x.shape]
        self._seeds = _seeds(np.isfinite(x), strides)
        self._tree = KDTree(self._centres[tuple(self._seeds)])
        down, across = (
            np.linalg.norm(self._slope(self._seeds, axis), axis=-1) * strides[axis]
            for axis in (0, 1)
        )
        # A point that is further than this from every seed is off the grid.
        self._reach = float(np.nan_to_num(down + across).max()) or np.inf

    def to_indices(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Fractional rows and columns; NaN off the grid."""
        targets = self._as_points(x.ravel(), y.ravel())
        found = np.full((2, len(targets)), np.nan)
        searching, cells = self._nearest_seeds(targets)
        last = np.array(self._centres.shape[:2])[:, None] - 1
        for _ in range(_NEWTON_STEPS):
            offsets = self._offsets(cells, targets[searching])
            is_near = (np.abs(offsets) <= _NEAR_ENOUGH).all(axis=0)
            is_beyond = ((cells + offsets < -0.5) | (cells + offsets > last + 0.5)).any(axis=0)
            has_arrived = is_near & ~is_beyond
            from_corner = cells + offsets.clip(-0.499, 0.499) + 0.5
            found[:, searching[has_arrived]] = from_corner[:, has_arrived]

            steps = np.rint(np.nan_to_num(offsets)).clip(-1e9, 1e9).astype(np.int64)
            moved = np.clip(cells + steps, 0, last)
            is_moving = (moved != cells).any(axis=0)
            searching, cells = searching[is_moving], moved[:, is_moving]
        return found[0].reshape(x.shape), found[1].reshape(x.shape)

    def _as_points(self, x: Floats, y: Floats) -> Floats:
        if not self._is_geographic:
            return np.stack([x, y], axis=-1)
        return unit_vectors(x, np.where(np.abs(y) <= HIGHEST_LATITUDE, y, np.nan))

    def _nearest_seeds(self, targets: Floats) -> tuple[Ints, Ints]:
        """The numbers of the targets that have a seed within reach, and those seeds."""
        numbers = np.flatnonzero(np.isfinite(targets).all(axis=1))
        distance, nearest = self._tree.query(
            targets[numbers], distance_upper_bound=self._reach, workers=-1
        )
        is_in_reach = np.isfinite(distance)
        return numbers[is_in_reach], self._seeds[:, nearest[is_in_reach]]

    def _slope(self, cells: Ints, axis: int) -> Floats:
        """The change in position for one step along an axis; one-sided at edges and gaps."""
        here = self._centres[tuple(cells)]
        sides = []
        for step in (1, -1):
            beside = cells.copy()
            beside[axis] = np.clip(cells[axis] + step, 0, self._centres.shape[axis] - 1)
            change = (self._centres[tuple(beside)] - here) * step
            is_at_edge = beside[axis] == cells[axis]
            sides.append(np.where(is_at_edge[:, None], np.nan, change))
        mean = (sides[0] + sides[1]) / 2
        return np.where(np.isnan(mean), np.fmax(*sides), mean)

    def _offsets(self, cells: Ints, targets: Floats) -> Floats:
        """Rows and columns from each cell to its target, by least squares in the tangent plane."""
        # When zoomed in, many targets share a cell, whose slopes are worked out once.
        width = self._centres.shape[1]
        numbers, which = np.unique(cells[0] * width + cells[1], return_inverse=True)
        distinct = np.stack(np.divmod(numbers, width))
        down, across = self._slope(distinct, 0), self._slope(distinct, 1)

        down_down, mixed, across_across = _dot(down, down), _dot(down, across), _dot(across, across)
        determinant = down_down * across_across - mixed * mixed
        with np.errstate(divide="ignore"):
            to_rows = (across_across * down - mixed * across) / determinant
            to_columns = (down_down * across - mixed * down) / determinant
        gap = targets - self._centres[tuple(cells)]
        return np.stack([np.einsum("ij,ij->i", dual[which], gap) for dual in (to_rows, to_columns)])


def _seeds(has_position: NDArray[np.bool_], strides: list[int]) -> Ints:
    lattice = np.stack(np.nonzero(has_position[:: strides[0], :: strides[1]]))
    if not lattice.size:
        # The few cells that have a position all lie between the lattice's points.
        return np.stack(np.nonzero(has_position))
    return np.asarray(lattice * np.array(strides)[:, None])


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray((one * other).sum(-1, keepdims=True))
