"""The edges of the chunks in view, as lines on the map."""

from __future__ import annotations

import numpy as np

from geozarr_explore.catalog.placement import Floats, Placement, cell_edges
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.raster import cells
from geozarr_explore.raster.viewport import Viewport, placement_of

_MOST_LINES = 100


def chunk_edges(level: Variable, viewport: Viewport) -> list[tuple[Floats, Floats]]:
    """None where there are so many that they would hide the image."""
    placement = placement_of(level)
    assert level.plane is not None
    part = viewport.within(cells.bounds_in(placement, viewport.crs))
    x, y = np.meshgrid(*Viewport(part.bbox, (48, 48)).pixel_centres())
    seen = cells.positions(placement, *cells.reproject(x, y, viewport.crs, placement.grid.crs))
    if not np.isfinite(seen[0] + seen[1]).any():
        return []
    edges = []
    for found, axis, size in zip(seen, level.plane.axes, level.plane.shape, strict=True):
        step, margin = level.layout.chunks[axis], (np.nanmax(found) - np.nanmin(found)) / 40
        first = max(0, int((np.nanmin(found) - margin) // step))
        last = int(min(np.nanmax(found) + margin, size - 1) // step) + 1
        if not 0 < last - first <= _MOST_LINES:
            return []
        edges.append(np.minimum(np.arange(first, last + 1) * float(step), size))
    down, across = (np.linspace(along[0], along[-1], 24) for along in edges)
    lines = [(np.full(24, row), across) for row in edges[0]]
    lines += [(down, np.full(24, column)) for column in edges[1]]
    return [
        cells.reproject(*_corner(placement, *line), placement.grid.crs, viewport.crs)
        for line in lines
    ]


def _corner(placement: Placement, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    if placement.grid.transform is not None:
        a, b, c, d, e, f = placement.grid.transform[:6]
        return a * columns + b * rows + c, d * columns + e * rows + f
    assert placement.centres is not None
    ys, xs = placement.centres
    if xs.ndim == 1:
        x, y = (
            np.interp(at, np.arange(len(v) + 1), cell_edges(v))
            for at, v in ((columns, xs), (rows, ys))
        )
        return x, y
    at = tuple(
        np.minimum(v.astype(int), size - 1)
        for v, size in zip((rows, columns), xs.shape, strict=True)
    )
    return xs[at], ys[at]
