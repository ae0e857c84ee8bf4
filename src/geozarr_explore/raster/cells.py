"""From positions on the ground to the cells that hold them, on any kind of grid."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.placement import Floats, Placement, cell_edges
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.grid import Bounds

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

Ints = NDArray[np.int64]

_SEEDS_PER_SIDE = 400


@lru_cache(maxsize=64)
def transformer(source: CRS, target: CRS) -> Transformer:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise SelectionError(
            f"PROJ has no transformation from {source.name} to {target.name}. Choose another crs."
        ) from None


def reproject(x: Any, y: Any, source: CRS | None, target: CRS | None) -> tuple[Any, Any]:
    """Points that have no place in `target` become NaN."""
    if source is None or target is None:
        return x, y
    x, y = transformer(source, target).transform(x, y)
    good = np.isfinite(x) & np.isfinite(y)
    return np.where(good, x, np.nan), np.where(good, y, np.nan)


def bounds_in(placement: Placement, crs: CRS | None) -> Bounds:
    """The box around a grid in another CRS."""
    own = placement.grid.crs
    if crs is None or own is None:
        return placement.grid.bounds
    xmin, ymin, xmax, ymax = placement.grid.bounds
    operation = crs.coordinate_operation
    if placement.is_geographic and operation and "Mercator" in operation.method_name:
        ymin, ymax = (min(max(y, -85.0511), 85.0511) for y in (ymin, ymax))
    if placement.is_geographic and xmax - xmin > 359:
        xmin, xmax = -180, 180
    area = crs.area_of_use
    if (
        placement.is_geographic
        and ymax - ymin > 90
        and area
        and max(ymin, area.south) < min(ymax, area.north)
    ):
        # Far outside its area of use a projection runs to infinity.
        ymin, ymax = max(ymin, area.south), min(ymax, area.north)
        if xmax - xmin > 359 and area.west < area.east:
            xmin, xmax = area.west, area.east
    lattice = np.meshgrid(np.linspace(xmin, xmax, 65), np.linspace(ymin, ymax, 65))
    x, y = reproject(*lattice, source=own, target=crs)
    if np.isnan(x).all():
        raise SelectionError(f"The array has no place in {crs.name}. Choose another crs.")
    if crs.is_geographic:
        if np.nanmax(x % 360) - np.nanmin(x % 360) < np.nanmax(x) - np.nanmin(x) - 20:
            x = x % 360
        for pole in (-90, 90):
            at = reproject(0.0, float(pole), crs, own)
            if xmin < at[0] < xmax and ymin < at[1] < ymax:
                x, y = np.append(x, [-180, 180]), np.append(y, pole)
    return float(np.nanmin(x)), float(np.nanmin(y)), float(np.nanmax(x)), float(np.nanmax(y))


def positions(placement: Placement, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Fractional rows and columns, counted from cell corners; NaN where there is no telling."""
    grid = placement.grid
    with np.errstate(invalid="ignore"):
        if placement.is_geographic:
            west, east = grid.bounds[0], grid.bounds[2]
            start = min(west, (west + east) / 2 - 180)
            x = np.where((x >= west) & (x < east), x, (x - start) % 360 + start)
        if grid.transform is not None:
            a, b, c, d, e, f = (~grid.transform)[:6]
            if b == d == 0:
                return e * y + f, a * x + c
            return d * x + e * y + f, a * x + b * y + c
        assert placement.centres is not None
        ys, xs = placement.centres
        if ys.ndim == 1:
            return _along(ys, y), _along(xs, x)
        if placement not in _meshes:
            _meshes[placement] = _Mesh(ys, xs, placement.is_geographic)
        return _meshes[placement].positions(*np.broadcast_arrays(x, y))


def whole(position: Floats, size: int) -> Ints:
    """The index of the cell at each position, or -1 outside the grid."""
    inside = (position >= 0) & (position < size)
    return np.where(inside, position, -1).astype(np.int64)


def _along(centres: Floats, values: Floats) -> Floats:
    edges, counts = cell_edges(centres), np.arange(len(centres) + 1.0)
    if edges[0] > edges[-1]:
        edges, counts = edges[::-1], counts[::-1]
    return np.asarray(np.interp(values, edges, counts, left=np.nan, right=np.nan))


class _Mesh:
    """Inverts 2-D coordinates: a k-d tree finds a cell nearby, and Newton steps the rest.

    Longitudes and latitudes become points on a sphere, so that neither the antimeridian nor a
    pole is a special case.
    """

    def __init__(self, ys: Floats, xs: Floats, is_geographic: bool) -> None:
        from scipy.spatial import KDTree

        self._is_geographic = is_geographic
        self._points = self._embed(xs, ys)
        strides = [-(-size // _SEEDS_PER_SIDE) for size in xs.shape]
        rows, columns = np.mgrid[0 : xs.shape[0] : strides[0], 0 : xs.shape[1] : strides[1]]
        if not (known := np.isfinite(xs[rows, columns])).any():
            (rows, columns), known = np.indices(xs.shape), np.isfinite(xs)
        self._seeds = np.stack([rows[known], columns[known]])
        self._tree = KDTree(self._points[tuple(self._seeds)])
        spans = [
            np.linalg.norm(self._slope(self._seeds, axis), axis=-1) * strides[axis]
            for axis in (0, 1)
        ]
        self._reach = float(np.nan_to_num(spans[0] + spans[1]).max()) or np.inf

    def _embed(self, x: Floats, y: Floats) -> Floats:
        if not self._is_geographic:
            return np.stack([x, y], axis=-1)
        lon, lat = np.radians(x), np.radians(np.where(np.abs(y) <= 90.001, y, np.nan))
        return np.stack(
            [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1
        )

    def _slope(self, cells: Ints, axis: int) -> Floats:
        """The change in position for one step along an axis; one-sided at edges and gaps."""
        here, sides = self._points[tuple(cells)], []
        for step in (1, -1):
            beside = cells.copy()
            beside[axis] = np.clip(cells[axis] + step, 0, self._points.shape[axis] - 1)
            change = (self._points[tuple(beside)] - here) * step
            sides.append(np.where((beside[axis] == cells[axis])[:, None], np.nan, change))
        mean = (sides[0] + sides[1]) / 2
        return np.where(np.isnan(mean), np.fmax(*sides), mean)

    def positions(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        targets = self._embed(x.ravel(), y.ravel())
        result = np.full((2, len(targets)), np.nan)
        active = np.flatnonzero(np.isfinite(targets).all(axis=1))
        distance, nearest = self._tree.query(
            targets[active], distance_upper_bound=self._reach, workers=-1
        )
        active, cells = (
            active[np.isfinite(distance)],
            self._seeds[:, nearest[np.isfinite(distance)]],
        )
        last = np.array(self._points.shape[:2])[:, None] - 1
        for _ in range(5):
            offsets = self._offsets(cells, targets[active])
            moved = np.clip(
                cells + np.rint(np.nan_to_num(offsets)).clip(-1e9, 1e9).astype(np.int64), 0, last
            )
            # On the border of two cells the steps may swap forever; either cell is right.
            has_arrived = (np.abs(offsets) <= 0.6).all(axis=0)
            beyond = (cells + offsets < -0.5) | (cells + offsets > last + 0.5)
            found = has_arrived & ~beyond.any(axis=0)
            result[:, active[found]] = (cells + offsets.clip(-0.499, 0.499) + 0.5)[:, found]
            going = (moved != cells).any(axis=0)
            active, cells = active[going], moved[:, going]
        return result[0].reshape(x.shape), result[1].reshape(x.shape)

    def _offsets(self, cells: Ints, targets: Floats) -> Floats:
        """Rows and columns from each cell to its target, by least squares in the tangent plane."""
        numbers, inverse = np.unique(
            cells[0] * self._points.shape[1] + cells[1], return_inverse=True
        )
        distinct = np.stack(np.divmod(numbers, self._points.shape[1]))
        down, across = self._slope(distinct, 0), self._slope(distinct, 1)
        dd, da, aa = (
            (u * v).sum(-1, keepdims=True)
            for u, v in ((down, down), (down, across), (across, across))
        )
        with np.errstate(divide="ignore"):
            duals = [
                (aa * down - da * across) / (dd * aa - da * da),
                (dd * across - da * down) / (dd * aa - da * da),
            ]
        gap = targets - self._points[tuple(cells)]
        return np.stack([np.einsum("ij,ij->i", dual[inverse], gap) for dual in duals])


_meshes: WeakKeyDictionary[Placement, _Mesh] = WeakKeyDictionary()
