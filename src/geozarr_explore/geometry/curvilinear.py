"""A grid in which every cell has a position of its own, such as an ocean model's or a swath."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.cell_search import CellSearch
from geozarr_explore.geometry.protocol import Description, Geometry
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.lazy import lazy

if TYPE_CHECKING:
    from pyproj import CRS


class CurvilinearGeometry(Geometry):
    """`y` and `x` hold the centre of every cell, and NaN for a cell that has no position."""

    def __init__(self, y: Floats, x: Floats, crs: CRS | None) -> None:
        self._y, self._x = y, x
        self.shape, self.crs = (y.shape[0], y.shape[1]), crs
        self.bounds = self._outline()

    @lazy
    def _search(self) -> CellSearch:
        return CellSearch(self._y, self._x, self.is_geographic)

    def to_indices(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore"):
            return self._search.to_indices(*np.broadcast_arrays(self.wrapped(x), y))

    def from_indices(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """The centres of the cells there, since no corner is known."""
        row = np.minimum(rows.astype(int), self.shape[0] - 1)
        column = np.minimum(columns.astype(int), self.shape[1] - 1)
        return self._x[row, column], self._y[row, column]

    def describe(self) -> Description:
        return Description("Grid", "curvilinear", has_equal_cells=False)

    def _outline(self) -> Bounds:
        (xmin, xmax), (ymin, ymax) = _extent(self._x), _extent(self._y)
        if self.is_geographic:
            return xmin, max(ymin, -90), min(xmax, xmin + 360), min(ymax, 90)
        return xmin, ymin, xmax, ymax


def _extent(centres: Floats) -> tuple[float, float]:
    """From the lowest centre to the highest, with half a typical cell on each side."""
    steps = (np.abs(np.diff(centres, axis=axis)) for axis in (0, 1))
    typical = sum(float(np.nanmedian(step)) for step in steps if np.isfinite(step).any())
    half = (typical or 1) / 2
    return float(np.nanmin(centres)) - half, float(np.nanmax(centres)) + half
