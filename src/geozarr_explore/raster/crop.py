"""The part of a field that a selection along its drawn axes leaves to be shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.fields.protocol import Field, placement_of
from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.reprojection import box_in, narrowest_longitudes, nearest_turn
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.indices import Indices
from geozarr_explore.model.lazy import lazy
from geozarr_explore.raster.viewport import Viewport

if TYPE_CHECKING:
    from pyproj import CRS

_POINTS_PER_SIDE = 129


@dataclass(frozen=True, eq=False)
class Crop:
    """A run of rows, and one run of columns or two that meet at the seam, of a geometry."""

    geometry: Geometry
    rows: range
    columns: tuple[range, ...]

    def bounds_in(self, crs: CRS | None) -> Bounds:
        """The box around its cells, in the geometry's own CRS or another."""
        return box_in(self._bounds, self.geometry.crs, crs)

    def part_of(self, viewport: Viewport) -> Viewport | None:
        """What of a viewport overlaps the box; None if nothing does."""
        boxes = self._boxes_in(viewport)
        if not boxes:
            return None
        west, south, _, north = boxes[0]
        return viewport.within((west, south, boxes[-1][2], north))

    def is_split_in(self, viewport: Viewport) -> bool:
        """Whether it leaves a view of the globe at one side, and comes back at the other."""
        return len(self._boxes_in(viewport)) > 1

    def holds_pixels(self, viewport: Viewport) -> NDArray[np.bool_]:
        """Whether each pixel lies on one of its cells."""
        rows, columns, _ = self.geometry.locate(*viewport.pixels_on(self.geometry))
        in_columns = np.any([_within(columns, run) for run in self.columns], axis=0)
        return np.asarray(_within(rows, self.rows) & in_columns)

    def _boxes_in(self, viewport: Viewport) -> list[Bounds]:
        """Its box, at each turn round the globe at which a viewport shows some of it."""
        west, south, east, north = box = self.bounds_in(viewport.crs)
        xmin, ymin, xmax, ymax = viewport.bbox
        if south >= ymax or north <= ymin:
            return []
        turns: list[float] = [0]
        if self.geometry.is_geographic if viewport.crs is None else viewport.crs.is_geographic:
            nearest = nearest_turn(box, viewport.bbox)
            turns = [nearest - 360, nearest, nearest + 360]
            if xmax - xmin > 360.001:
                turns = [nearest]  # A view that is wider than the world shows it once.
        shown = (turn for turn in turns if west + turn < xmax - 1e-9 and east + turn > xmin + 1e-9)
        return [(west + turn, south, east + turn, north) for turn in shown]

    @lazy
    def _bounds(self) -> Bounds:
        outlines = [self._outline(run) for run in self.columns]
        xs, ys = [x for x, _ in outlines], np.concatenate([y for _, y in outlines])
        if self.geometry.upright_axes is None and self.geometry.is_geographic:
            xs = [narrowest_longitudes(np.concatenate(xs))]
        elif len(xs) == 2:
            # The run that lies further east comes round to meet the other.
            western, eastern = sorted(xs, key=np.min)
            if eastern.min() - western.max() > 1e-9:
                xs = [western, eastern - 360] if western.min() > -90 else [western + 360, eastern]
        x = np.concatenate(xs)
        if np.isnan(x).all():
            return self.geometry.bounds
        return float(np.nanmin(x)), float(np.nanmin(ys)), float(np.nanmax(x)), float(np.nanmax(ys))

    def _outline(self, columns: range) -> tuple[Floats, Floats]:
        # A grid that is not upright may know only the centres of its cells, so the box reaches to
        # those of the neighbours. `holds_pixels` blanks the margin.
        margin = 0.5 if self.geometry.upright_axes is None else 0
        down, across = (
            np.linspace(max(run.start - margin, 0), run.stop + margin, _POINTS_PER_SIDE)
            for run in (self.rows, columns)
        )
        x, y = self.geometry.from_indices(*np.meshgrid(down, across))
        return np.ravel(x), np.ravel(y)


def crop_to(field: Field, rows: Indices | None, columns: Indices | None) -> Crop | None:
    """None for the whole field. `rows` and `columns` are None where all are meant."""
    placement = placement_of(field)
    geometry, (y, x) = placement.geometry, placement.plane.dims
    every_row, every_column = map(range, geometry.shape)
    [down] = _runs(every_row if rows is None else rows, 1, f"{y} of {field.path}")
    most = 2 if geometry.is_geographic else 1
    across = _runs(every_column if columns is None else columns, most, f"{x} of {field.path}")
    if len(across) == 2 and (across[0].start > 1 or across[1].stop < len(every_column) - 1):
        raise _with_gaps(f"{x} of {field.path}")
    if down == every_row and across == (every_column,):
        return None
    return Crop(geometry, down, across)


def _runs(indices: Indices, most: int, where: str) -> tuple[range, ...]:
    """The indices as runs of neighbours."""
    if not len(indices):
        raise SelectionError(f"The selection along {where} is empty, so there is nothing to draw.")
    if isinstance(indices, range) and abs(indices.step) == 1:
        first, last = sorted((indices[0], indices[-1]))
        return (range(first, last + 1),)
    distinct = np.unique(np.asarray(indices))
    runs = np.split(distinct, np.flatnonzero(np.diff(distinct) > 1) + 1)
    if len(runs) > most:
        raise _with_gaps(where)
    return tuple(range(run[0], run[-1] + 1) for run in runs)


def _with_gaps(where: str) -> SelectionError:
    return SelectionError(
        f"A map is cropped to a box, but the selection along {where} has gaps. Give a slice with "
        "no step, or use read()."
    )


def _within(indices: NDArray[np.int64], run: range) -> NDArray[np.bool_]:
    return (indices >= run.start) & (indices < run.stop)
