"""Making geometries, once for all the arrays that share one."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from affine import Affine
from numpy.typing import NDArray

from geozarr_explore.catalog.axis_units import unit_factor
from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.catalog.plane import CoordinatePair, Plane
from geozarr_explore.geometry.affine import AffineGeometry
from geozarr_explore.geometry.axes import Floats, RegularAxis
from geozarr_explore.geometry.from_centres import Centres, axis_centres, from_axes, from_positions
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.model.limits import Limits

if TYPE_CHECKING:
    from pyproj import CRS

Made = TypeVar("Made")


class Geometries:
    """The geometries of one store. A curvilinear one holds two numbers and more for each cell."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._made: dict[Hashable, Any] = {}

    def of_transform(self, transform: Affine, plane: Plane, crs: CRS | None) -> Geometry:
        """The grid that a transform gives."""
        key = ("transform", transform, plane.shape)
        return self._shared(key, crs, lambda: AffineGeometry(transform, plane.shape, crs))

    def of_axes(self, axes: CoordinatePair, crs: CRS | None) -> Geometry | None:
        """The grid that 1-D coordinates give, if they give one. This may read them."""

        def make() -> Geometry | None:
            y = _centres(axes.y, crs, is_longitude=False)
            x = _centres(axes.x, crs, is_longitude=crs is not None and crs.is_geographic)
            if y is None or x is None:
                return None
            return from_axes(y, x, crs, self._limits.read_bytes)

        key = ("axes", *((axis.identity, axis.units) for axis in axes))
        return self._shared(key, crs, make)

    def of_positions(
        self, positions: CoordinatePair, plane: Plane, crs: CRS | None
    ) -> Geometry | None:
        """The grid that 2-D coordinates give, if they give one. This reads them."""

        def make() -> Geometry | None:
            y, x = (_over_plane(coordinate, plane) for coordinate in positions)
            return None if y is None or x is None else from_positions(y, x, crs)

        key = ("positions", *((found.identity, _plane_axes(found, plane)) for found in positions))
        return self._shared(key, crs, make)

    def _shared(self, key: Hashable, crs: CRS | None, make: Callable[[], Made]) -> Made:
        # A CRS hashes by writing out its WKT; the text that it was made from is at hand.
        key = (key, None if crs is None else crs.srs)
        if key not in self._made:
            self._made.setdefault(key, make())
        made: Made = self._made[key]
        return made


def _centres(axis: Coordinate, crs: CRS | None, is_longitude: bool) -> Centres | None:
    if axis.time:
        return None
    factor, regular = unit_factor(axis, crs), axis.regular
    if regular is not None:
        return RegularAxis(regular.start * factor, regular.step * factor, regular.size)
    written = axis.positions()
    return None if written is None else axis_centres(written, factor, is_longitude)


def _plane_axes(coordinate: Coordinate, plane: Plane) -> tuple[int, ...]:
    return tuple(coordinate.dims.index(dim) for dim in plane.dims)


def _over_plane(coordinate: Coordinate, plane: Plane) -> Floats | None:
    """Positions over (y, x). Swaths and WRF give them a time dimension, along which they hold."""
    numbers = _first_and_last(coordinate, plane) if coordinate.shape[2:] else coordinate.positions()
    if numbers is None or not numbers.size:
        return None
    planes = np.moveaxis(numbers, _plane_axes(coordinate, plane), (-2, -1))
    planes = planes.reshape(-1, *plane.shape).astype(float)
    return planes[0] if np.array_equal(planes[0], planes[-1], equal_nan=True) else None


def _first_and_last(coordinate: Coordinate, plane: Plane) -> NDArray[Any] | None:
    """The positions at the two ends of each dimension that is not of the plane."""
    array = coordinate.array
    if array is None or array.unreadable or 0 in array.shape:
        return None
    key = [
        range(size) if dim in plane.dims else np.unique([0, size - 1])
        for dim, size in zip(coordinate.dims, array.shape, strict=True)
    ]
    cells = array.read(key)
    return None if cells.is_unwritten or cells.raw.dtype.kind not in "iuf" else cells.numbers()
