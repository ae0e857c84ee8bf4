"""What every kind of geometry can do."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from affine import Affine
from numpy.typing import NDArray

from geozarr_explore.geometry.axes import Axis, Floats, Ints
from geozarr_explore.model.grid import Bounds

if TYPE_CHECKING:
    from pyproj import CRS

#: The index of a point that lies in no cell.
OUTSIDE = -1


class UprightAxes(NamedTuple):
    """The axes of a grid whose rows and columns run along those of its CRS."""

    y: Axis
    x: Axis


class Located(NamedTuple):
    """The cell that holds each point. The indices mean something only where it is `inside`."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    inside: NDArray[np.bool_]


class Description(NamedTuple):
    """A geometry in words, such as "Grid" and "curvilinear"."""

    label: str
    text: str
    has_equal_cells: bool


class Geometry(Protocol):
    """Says where the cells of a grid are. A kind subclasses this, and so gains `locate`.

    Attributes
    ----------
    crs
        The CRS of x and y, if one is known.
    shape
        Rows and columns.
    bounds
        The box around the outer edges.
    transform
        From (column, row) at cell corners to (x, y), where one transform holds for every cell.
    upright_axes
        Where a box is a slice of rows and a slice of columns, the axes that find them.
    """

    crs: CRS | None
    shape: tuple[int, int]
    bounds: Bounds
    transform: Affine | None = None
    upright_axes: UprightAxes | None = None

    def to_indices(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Fractional rows and columns, counted from cell corners; NaN where there is no telling."""

    def from_indices(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """The x and y at fractional rows and columns, as closely as the geometry knows them."""

    def describe(self) -> Description:
        """What to tell a user."""

    def centres(self, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
        """The x and y of cells as the store states them; NaN for a cell that has no position."""
        return self.from_indices(np.add(rows, 0.5), np.add(columns, 0.5))

    @property
    def is_geographic(self) -> bool:
        """Whether x is a longitude, and so wraps."""
        return self.crs is not None and self.crs.is_geographic

    @property
    def cell_size(self) -> tuple[float, float]:
        """The width and height of a cell; the mean, where they vary."""
        xmin, ymin, xmax, ymax = self.bounds
        return (xmax - xmin) / self.shape[1], (ymax - ymin) / self.shape[0]

    def locate(self, x: Floats, y: Floats) -> Located:
        """The cells that hold many points at once. `x` and `y` broadcast against each other."""
        down, across = self.to_indices(x, y)
        rows, columns = np.broadcast_arrays(
            whole_index(down, self.shape[0]), whole_index(across, self.shape[1])
        )
        return Located(rows, columns, inside=(rows != OUTSIDE) & (columns != OUTSIDE))

    def wrapped(self, x: Floats) -> Floats:
        """Longitudes, turned by whole circles to lie on the grid or as near it as they can."""
        if not self.is_geographic:
            return x
        west, _, east, _ = self.bounds
        start = min(west, (west + east) / 2 - 180)
        with np.errstate(invalid="ignore"):
            return np.where((x >= west) & (x < east), x, (x - start) % 360 + start)


def whole_index(fractional: Floats, size: int) -> NDArray[np.int64]:
    """The cell at each fractional index, or `OUTSIDE`."""
    inside = (fractional >= 0) & (fractional < size)
    return np.where(inside, fractional, OUTSIDE).astype(np.int64)
