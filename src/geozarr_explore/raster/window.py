"""The cells of one level that a viewport shows: what they cost, and reading them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.placement import Floats, Placement, cell_edges
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.axes import RegularAxis
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.selection import Cost, Indices, Points
from geozarr_explore.raster import cells
from geozarr_explore.raster.viewport import Viewport, cells_spanned, placement_of
from geozarr_explore.storage.reader import Stored

Axis = RegularAxis | Floats


@dataclass(frozen=True, eq=False)
class Window:
    """An image to be read from `level`: its first row is the top, its first column the left.

    `x` and `y` are the centres of its pixels. `bounds` are its outer edges, or None where the
    pixels are unevenly spaced. Where it is resampled, `inside` marks the pixels on the grid.
    """

    level: Variable
    key: tuple[Indices, ...] | Points
    x: Floats
    y: Floats
    bounds: Bounds | None
    inside: NDArray[np.bool_] | None = None

    @lazy
    def cost(self) -> Cost:
        return self.level.cost(self.key)

    def read(self, limit: float | None = None) -> Stored:
        stored = self.level.reader.read(self.key, limit)
        return Stored(
            self._arranged(stored.raw),
            None if stored.absent is None else self._arranged(stored.absent),
        )

    def _arranged(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.inside is not None:
            # Pixels off the grid borrow a real value, which the decoder cannot stumble over.
            image = np.full(self.inside.shape, values[0] if values.size else 0, values.dtype)
            image[self.inside] = values
            return image
        assert self.level.plane is not None
        return np.moveaxis(values, self.level.plane.axes, (-2, -1)).reshape(
            len(self.y), len(self.x)
        )


def window_of(
    level: Variable, viewport: Viewport, index: tuple[int, ...], even: bool = False
) -> Window:
    """The grid's own cells where they can be shown as they are, and otherwise a resampling.

    With `even`, the pixels must be evenly spaced, as an image's are.
    """
    placement = placement_of(level)
    if placement.is_upright and viewport.crs is None:
        window = _own_cells(level, placement, viewport, index)
        if window.bounds is not None or not even or not (len(window.x) and len(window.y)):
            return window
    return _resampled(level, placement, viewport, index)


def _own_cells(
    level: Variable, placement: Placement, viewport: Viewport, index: tuple[int, ...]
) -> Window:
    assert level.plane is not None
    y_axis, x_axis = placement.centres or placement.regular_axes()
    xmin, ymin, xmax, ymax = viewport.bbox
    spanned = cells_spanned(placement, viewport)
    turns = _turns(placement, xmin, xmax)
    across = {turn: _covering(x_axis, xmin - turn, xmax - turn) for turn in turns}
    across = {turn: found for turn, found in across.items() if found} or {0: range(0)}
    down = _covering(y_axis, ymin, ymax)
    x_stride = _stride(sum(map(len, across.values())), spanned[0], viewport.size[0])
    y_stride = _stride(len(down), spanned[1], viewport.size[1])
    rows = _thinned(down, y_stride)
    columns: Indices
    if len(across) == 1:
        [(turn, found)] = across.items()
        columns = _thinned(found, x_stride)
        x = _centres(x_axis, columns) + turn
        if len(x) > 1 and x[0] > x[-1]:
            columns, x = columns[::-1], x[::-1]
    else:
        columns, x = _around_the_world(x_axis, across, x_stride)
    y = _centres(y_axis, rows)
    if len(y) > 1 and (y[0] < y[-1]) == placement.is_placed:
        rows, y = rows[::-1], y[::-1]
    key: list[Indices] = [range(at, at + 1) for at in index]
    key[level.plane.axes[0]], key[level.plane.axes[1]] = rows, columns
    bounds = None
    if placement.centres is None and len(x) and len(y):
        half_x, half_y = (
            placement.cell_size[0] * x_stride / 2,
            placement.cell_size[1] * y_stride / 2,
        )
        if abs(x[-1] - x[0] - 2 * half_x * (len(x) - 1)) < half_x / 10:
            bounds = (x[0] - half_x, y.min() - half_y, x[-1] + half_x, y.max() + half_y)
    return Window(level, tuple(key), x, y, bounds and tuple(map(float, bounds)))  # type: ignore[arg-type]


def _turns(placement: Placement, xmin: float, xmax: float) -> list[float]:
    """The multiples of 360 degrees that bring a grid's longitudes into view."""
    if not placement.is_geographic:
        return [0]
    west, east = placement.grid.bounds[0], placement.grid.bounds[2]
    nearest = 360 * round(((xmin + xmax) - (west + east)) / 720)
    if xmax - xmin > 360.001:
        return [0 if xmin < east and xmax > west else nearest]
    return [nearest - 360, nearest, nearest + 360]


def _covering(axis: Axis, low: float, high: float) -> range:
    """The cells that overlap an interval by more than a rounding error."""
    if isinstance(axis, RegularAxis):
        first, last = sorted((edge - axis.start) / axis.step + 0.5 for edge in (low, high))
        slack = min(1e-6, (last - first) / 4)
        first, last = (min(max(at, 0), axis.size) for at in (first + slack, last - slack))
        return range(math.floor(first), math.ceil(last))
    edges = cell_edges(axis)
    overlapping = np.flatnonzero(
        (np.maximum(edges[:-1], edges[1:]) > low) & (np.minimum(edges[:-1], edges[1:]) < high)
    )
    return range(int(overlapping[0]), int(overlapping[-1]) + 1) if overlapping.size else range(0)


def _stride(count: int, spanned: float, pixels: int) -> int:
    """Keeps between one and two cells for each screen pixel."""
    return max(1, min(math.floor(spanned / pixels), count), math.ceil(count / (2 * pixels)))


def _thinned(indices: range, stride: int) -> range:
    """Always the same cells for a stride, so that the image holds still while it is panned."""
    return indices[(stride // 2 - indices.start) % stride :: stride]


def _centres(axis: Axis, indices: Indices) -> Floats:
    return axis.values(indices) if isinstance(axis, RegularAxis) else axis[np.asarray(indices, int)]


def _around_the_world(
    axis: Axis, across: dict[float, range], stride: int
) -> tuple[Indices, Floats]:
    is_westward = (axis.step if isinstance(axis, RegularAxis) else axis[-1] - axis[0]) < 0
    columns, xs, skip, reached = [], [], 0, -math.inf
    for turn, found in across.items():
        found = found[::-1] if is_westward else found
        kept = np.asarray(found[skip::stride], np.int64)
        skip = (skip - len(found)) % stride
        x = _centres(axis, kept) + turn
        # A grid that repeats its first column at the end shows it once.
        columns.append(kept[x > reached + 1e-9])
        xs.append(x[x > reached + 1e-9])
        reached = x.max(initial=reached)
    return np.concatenate(columns), np.concatenate(xs)


def _resampled(
    level: Variable, placement: Placement, viewport: Viewport, index: tuple[int, ...]
) -> Window:
    assert level.plane is not None
    x, y = viewport.pixel_centres()
    y = y if placement.is_placed else y[::-1]
    at = (x[None, :], y[:, None])
    if viewport.crs is not None:
        at = cells.reproject(*np.meshgrid(x, y), source=viewport.crs, target=placement.grid.crs)
    found = cells.positions(placement, *at)
    rows, columns = np.broadcast_arrays(*map(cells.whole, found, placement.grid.shape))
    inside = (rows >= 0) & (columns >= 0)
    points = Points(index, level.plane.axes, rows[inside], columns[inside])
    return Window(level, points, x, y, viewport.bbox, inside)


def blanked(values: NDArray[Any], inside: NDArray[np.bool_] | None) -> NDArray[Any]:
    """`values` with the pixels that lie off the grid missing."""
    if inside is None or inside.all():
        return values
    if values.dtype.kind in "mM":
        return np.where(inside, values, np.array("NaT", values.dtype))
    kind = np.result_type(values.dtype, np.float32) if values.dtype.kind in "biufc" else object
    return np.where(inside, values.astype(kind), np.nan)
