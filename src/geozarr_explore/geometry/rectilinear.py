"""An upright grid whose rows or columns are unevenly spaced, such as a Gaussian one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geozarr_explore.geometry.axes import Floats, IrregularAxis
from geozarr_explore.geometry.protocol import Description, Geometry, UprightAxes

if TYPE_CHECKING:
    from pyproj import CRS


class RectilinearGeometry(Geometry):
    """`y` and `x` are the centres of the rows and of the columns."""

    def __init__(self, y: Floats, x: Floats, crs: CRS | None) -> None:
        self._y, self._x = IrregularAxis(y), IrregularAxis(x)
        self.shape, self.crs = (len(y), len(x)), crs
        (xmin, xmax), (ymin, ymax) = self._x.extent, self._y.extent
        self.bounds = xmin, ymin, xmax, ymax
        self.upright_axes = UprightAxes(self._y, self._x)

    def to_indices(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self._y.to_index(y), self._x.to_index(self.wrapped(x))

    def from_indices(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        return self._x.from_index(columns), self._y.from_index(rows)

    def describe(self) -> Description:
        return Description("Grid", "irregular", has_equal_cells=False)
