"""What the geometries of rows and columns share."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from geozarr_explore.geometry.areas import Globe
from geozarr_explore.geometry.axes import Floats, Ints
from geozarr_explore.geometry.corners import CORNERS
from geozarr_explore.geometry.crs import is_true_lat_lon
from geozarr_explore.geometry.protocol import (
    OUTSIDE,
    AnyRegion,
    Geometry,
    Located,
    Overlap,
    whole_index,
)
from geozarr_explore.geometry.regions.samples import overlap_by_ends, overlap_by_samples
from geozarr_explore.geometry.reprojection import axes_need_no_reprojection, degrees_on_globe
from geozarr_explore.geometry.turns import signed_degrees
from geozarr_explore.model.grid import Bounds
from geozarr_explore.model.lazy import lazy

#: The most cells along a side of a grid, and across it, that are tried in finding a window.
_MOST_ALONG_SIDE = 20_000
_MOST_ACROSS = 256
#: Ocean models repeat up to this many columns at each end of a row.
_HALO = 1
_POINTS_PER_SIDE = 129
_SAMPLES_PER_SIDE = 33
#: Where samples this many cells apart have no position, none between them is taken to have one.
_DENSE = 16
#: Cells that are measured at once, which bounds the memory.
_MOST_MEASURED = 2**12


class Lattice(Geometry):
    """Cells in rows and columns: neighbours in the array are neighbours on the ground."""

    @abstractmethod
    def to_indices(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Fractional rows and columns, counted from cell corners; NaN where there is no telling."""

    @abstractmethod
    def from_indices(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """The x and y at fractional rows and columns, as closely as the geometry knows them."""

    @property
    def cell_size(self) -> tuple[float, float]:
        xmin, ymin, xmax, ymax = self.bounds
        return (xmax - xmin) / self.shape[1], (ymax - ymin) / self.shape[0]

    def locate(self, x: Floats, y: Floats) -> Located:
        down, across = self.to_indices(x, y)
        rows, columns = np.broadcast_arrays(
            whole_index(down, self.shape[0]), whole_index(across, self.shape[1])
        )
        return Located((rows, columns), inside=(rows != OUTSIDE) & (columns != OUTSIDE))

    def centres(self, *indices: Ints) -> tuple[Floats, Floats]:
        rows, columns = indices
        return self.from_indices(np.add(rows, 0.5), np.add(columns, 0.5))

    def cells_between(self, x: Floats, y: Floats, axis: int) -> Floats:
        rows, columns = self.to_indices(x, y)
        return np.hypot(np.diff(rows, axis=axis), np.diff(columns, axis=axis))

    def candidates_in(self, box: Bounds, most: int) -> tuple[Ints, ...]:
        """Cells round the edge; and some inside, as those at the edge may have no place.

        The other extremes of a window lie under the outline of the box.
        """

        def spread(size: int, count: int) -> Ints:
            return np.linspace(0, size - 1, min(size, count)).round().astype(np.int64)

        down, across = self.shape
        pairs = (
            (spread(down, 2), spread(across, _MOST_ALONG_SIDE)),
            (spread(down, _MOST_ALONG_SIDE), spread(across, 2)),
            (spread(down, _MOST_ACROSS), spread(across, _MOST_ACROSS)),
        )
        return tuple(np.hstack([np.reshape(np.meshgrid(*pair), (2, -1)) for pair in pairs]))

    def window(self, *indices: Ints) -> tuple[range | Ints, ...]:
        rows, columns = indices
        return range(rows.min(), rows.max() + 1), self._columns_over(rows, columns)

    def outline(self, *indices: range | Ints) -> tuple[Floats, Floats]:
        # A grid that is not upright may know only the centres of its cells, so the box reaches to
        # those of the neighbours.
        margin = 0.5 if self.upright_axes is None else 0
        down, across = (
            np.linspace(max(run[0] - margin, 0), run[-1] + 1 + margin, _POINTS_PER_SIDE)
            for run in indices
        )
        x, y = self.from_indices(*np.meshgrid(down, across))
        return np.ravel(x), np.ravel(y)

    def overlap(self, region: AnyRegion, *cells: range) -> Overlap:
        if axes_need_no_reprojection(self):
            ends = (np.array([along[0], along[-1]]) for along in cells)
            return overlap_by_ends(region, *self.centres(*ends))
        down, across = map(_samples_over, cells, self.shape)
        x, y = self.centres(*np.meshgrid(down, across, indexing="ij"))
        lon, lat = degrees_on_globe(x, y, self.crs)
        if np.isnan(lon).all():
            is_dense = max(map(len, cells)) <= _DENSE * (_SAMPLES_PER_SIDE - 1)
            return Overlap.NONE if is_dense else Overlap.SOME
        return overlap_by_samples(region, lon, lat)

    def areas(self, *indices: Ints) -> Floats | None:
        rows, columns = indices
        if self.upright_axes is None or self.crs is None or not is_true_lat_lon(self.crs):
            return self._areas_by_corners(rows, columns)
        west, first = self._edges(rows, columns, side=0)
        east, last = self._edges(rows, columns, side=1)
        widths = np.abs(east - west)[None, : None if self.transform is None else 1]
        south, north = np.sort([first, last], axis=0)[..., None]
        return self._globe.boxes(widths, south, north)

    @lazy
    def _globe(self) -> Globe:
        return Globe(self.crs)

    def _edges(self, rows: Ints, columns: Ints, side: int) -> tuple[Floats, Floats]:
        """Of an upright grid: the x of the first or the last side of columns, and the y of rows."""
        x, _ = self.from_indices(np.zeros(len(columns)), columns.astype(float) + side)
        _, y = self.from_indices(rows.astype(float) + side, np.zeros(len(rows)))
        return x, y

    def _areas_by_corners(self, rows: Ints, columns: Ints) -> Floats:
        batches = np.array_split(
            rows, min(len(rows) * len(columns) // _MOST_MEASURED + 1, len(rows))
        )
        return np.concatenate([self._globe.polygons(self._corners(b, columns)) for b in batches])

    def _corners(self, rows: Ints, columns: Ints) -> Floats:
        """As `Globe.polygons` takes them. Neighbours share theirs, which are projected once."""
        down, across = (np.union1d(along, along + 1) for along in (rows, columns))
        lattice = np.meshgrid(down.astype(float), across.astype(float), indexing="ij")
        points = self._globe.vectors(*self.from_indices(*lattice))
        top, left = np.ix_(np.searchsorted(down, rows), np.searchsorted(across, columns))
        return np.stack([points[:, top + row, left + column] for row, column in CORNERS], axis=1)

    def _columns_over(self, rows: Ints, columns: Ints) -> range | Ints:
        """One run; or two that meet, where a global grid's last column lies beside its first."""
        found, width = np.unique(columns), self.shape[1]
        gaps = np.diff(found)
        is_at_both_ends = found[0] <= _HALO and found[-1] >= width - 1 - _HALO
        if not self.is_geographic or not is_at_both_ends or gaps.max(initial=0) <= width / 4:
            return range(found[0], found[-1] + 1)
        lon, _ = self.centres(rows[[columns.argmin()] * 2], found[[0, -1]])
        if not abs(signed_degrees(lon[0] - lon[1])) <= (2 * _HALO + 2) * 360 / width:
            return range(found[0], found[-1] + 1)
        widest = gaps.argmax()
        return np.concatenate([np.arange(found[widest + 1], width), np.arange(found[widest] + 1)])


def _samples_over(cells: range, size: int) -> Ints:
    """Evenly from the first to the last, and one step beyond each if the grid goes on."""
    step = max((len(cells) - 1) / (_SAMPLES_PER_SIDE - 1), 1)
    spread = np.arange(cells[0] - step, cells[-1] + 1.5 * step, step)
    return np.unique(spread.round().clip(0, size - 1).astype(np.int64))
