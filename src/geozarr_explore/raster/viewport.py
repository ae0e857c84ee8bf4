"""What is on screen, and the pyramid level that suits it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from geozarr_explore.catalog.crs import parse_crs
from geozarr_explore.catalog.placement import Floats, Placement
from geozarr_explore.catalog.pyramids import finest_first
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import LimitError, SelectionError
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.raster import cells

if TYPE_CHECKING:
    from pyproj import CRS


@dataclass(frozen=True)
class Viewport:
    """`bbox` in `crs`, or in the array's own where that is None, shown on `size` pixels."""

    bbox: Bounds
    size: tuple[int, int]
    crs: CRS | None = None

    def pixel_centres(self) -> tuple[Floats, Floats]:
        """x from west to east, and y from north to south."""
        xmin, ymin, xmax, ymax = self.bbox
        across, down = ((np.arange(count) + 0.5) / count for count in self.size)
        return xmin + across * (xmax - xmin), ymax - down * (ymax - ymin)

    def within(self, bounds: Bounds) -> Viewport:
        """The part that overlaps `bounds`, at the same resolution; all of it, if none does."""
        xmin, ymin, xmax, ymax = self.bbox
        box = (
            max(xmin, bounds[0]),
            max(ymin, bounds[1]),
            min(xmax, bounds[2]),
            min(ymax, bounds[3]),
        )
        if box[0] >= box[2] or box[1] >= box[3]:
            return self
        shares = (box[2] - box[0]) / (xmax - xmin), (box[3] - box[1]) / (ymax - ymin)
        width, height = (
            max(1, round(count * share)) for count, share in zip(self.size, shares, strict=True)
        )
        return Viewport(box, (width, height), self.crs)

    def shrunk(self, share: float) -> Viewport:
        """The middle, `share` of the width and height."""
        xmin, ymin, xmax, ymax = self.bbox
        dx, dy = (xmax - xmin) * (1 - share) / 2, (ymax - ymin) * (1 - share) / 2
        return self.within((xmin + dx, ymin + dy, xmax - dx, ymax - dy))

    def coarsened(self, factor: int) -> Viewport:
        return replace(self, size=(max(1, self.size[0] // factor), max(1, self.size[1] // factor)))


def placement_of(variable: Variable) -> Placement:
    if variable.placement is None:
        raise SelectionError(
            f"{variable.path} has the shape {variable.shape}, so it has no map view. Use read()."
        )
    return variable.placement


def target_crs(variable: Variable, crs: Any) -> CRS | None:
    """The CRS to reproject to; None if that is the array's own."""
    if crs is None:
        return None
    parsed = parse_crs(crs.to_wkt() if hasattr(crs, "to_wkt") else crs)
    own = placement_of(variable).grid.crs
    if parsed is None:
        raise SelectionError(f'{str(crs)[:60]!r} is not a CRS. Give a code such as "EPSG:4326".')
    if own is None:
        raise SelectionError(
            f"{variable.path} has no CRS, so it cannot be reprojected. Leave out crs."
        )
    return None if own.equals(parsed, ignore_axis_order=True) else parsed


def make_viewport(variable: Variable, bbox: Any, size: Any, crs: CRS | None) -> Viewport:
    """Check what a user gave. With no `bbox`, the whole array is meant."""
    placement = placement_of(variable)
    try:
        width, height = (int(count) for count in size)
        if min(width, height) < 1:
            raise ValueError(size)
    except (TypeError, ValueError, OverflowError):
        raise SelectionError(f"size is (width, height) in pixels, not {size!r}.") from None
    if bbox is None:
        bbox = cells.bounds_in(placement, crs)
    try:
        xmin, ymin, xmax, ymax = (float(edge) for edge in bbox)
        if xmax < xmin and (crs.is_geographic if crs else placement.is_geographic):
            xmax += 360
        if not (0 < xmax - xmin < math.inf and 0 < ymax - ymin < math.inf):
            raise ValueError(bbox)
    except (TypeError, ValueError):
        message = f"bbox is (xmin, ymin, xmax, ymax), each minimum below its maximum; not {bbox!r}."
        raise SelectionError(message) from None
    if (needed := 8 * width * height) > max(variable.catalog.limits.read_bytes, 2**27):
        raise LimitError(
            f"A view of {width} × {height} pixels takes {format_bytes(needed)}. "
            "Ask for a smaller size, or raise gx.Limits(read_bytes=...)."
        )
    return Viewport((xmin, ymin, xmax, ymax), (width, height), crs)


def levels_of(variable: Variable) -> list[Variable]:
    """The variable at each level that shares its space, finest first."""
    own = placement_of(variable)
    arrays = variable.rung.counterparts.values() if variable.rung else [variable]
    return finest_first(
        [a for a in arrays if a.placement and a.placement.is_placed == own.is_placed]
    )


def choose_level(levels: list[Variable], viewport: Viewport) -> Variable:
    """The coarsest level that still gives a cell for each screen pixel."""
    for level in levels[:0:-1]:
        across, down = cells_spanned(placement_of(level), viewport)
        if (
            math.ceil(across - 1e-6) >= viewport.size[0]
            and math.ceil(down - 1e-6) >= viewport.size[1]
        ):
            return level
    return levels[0]


def cells_spanned(placement: Placement, viewport: Viewport) -> tuple[float, float]:
    """How many cells lie along the viewport's width and height, were the grid endless."""
    xmin, ymin, xmax, ymax = viewport.bbox
    if placement.is_upright and viewport.crs is None:
        width, height = placement.cell_size
        return (xmax - xmin) / width, (ymax - ymin) / height
    samples = 9
    overlap = viewport.within(cells.bounds_in(placement, viewport.crs))
    x, y = np.meshgrid(*replace(overlap, size=(samples, samples)).pixel_centres())
    x, y = cells.reproject(x, y, viewport.crs, placement.grid.crs)
    rows, columns = cells.positions(placement, x, y)
    spans = []
    for axis, whole, part in (
        (1, viewport.size[0], overlap.size[0]),
        (0, viewport.size[1], overlap.size[1]),
    ):
        steps = np.hypot(np.diff(rows, axis=axis), np.diff(columns, axis=axis))
        steps = steps[np.isfinite(steps)]
        spans.append(float(np.median(steps)) * samples * whole / part if steps.size else math.inf)
    return min(spans[0], 1e18), min(spans[1], 1e18)
