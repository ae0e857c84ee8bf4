"""Finding longitudes and latitudes on the geometry of a field, whatever its CRS."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from geozarr_explore.fields.protocol import Field, on_earth
from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.crs import parse_crs
from geozarr_explore.geometry.protocol import Geometry, Located
from geozarr_explore.geometry.reprojection import bounds_in, degrees_of, reproject
from geozarr_explore.geometry.transforms import AGREEMENT
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.indices import Indices

if TYPE_CHECKING:
    from pyproj import CRS

#: The most points along a side of a box, or of a grid, that are tried in finding a window.
_MOST_ALONG_SIDE = 20_000
_MOST_ACROSS_GRID = 256
#: Ocean models repeat up to this many columns at each end of a row.
_HALO = 1


class Places(NamedTuple):
    """Points in `crs`; with None, in degrees of longitude and latitude."""

    x: Floats
    y: Floats
    crs: CRS | None = None

    def locate(self, field: Field) -> Located:
        """The cell that holds each."""
        geometry = on_earth(field)
        source = self.crs or degrees_of(geometry.crs)
        return geometry.locate(*reproject(self.x, self.y, source, geometry.crs))


class Box(NamedTuple):
    """It runs east from `west` for `width` degrees, and north from `south` to `north`."""

    west: float
    width: float
    south: float
    north: float

    def holds(self, lon: Floats, lat: Floats) -> Any:
        with np.errstate(invalid="ignore"):
            return (
                ((lon - self.west) % 360 <= self.width) & (self.south <= lat) & (lat <= self.north)
            )

    def outline(self, per_side: int) -> Places:
        """Points along its sides, a hair inside, so that a cell that it only touches is out."""
        along = np.linspace(1e-9, 1 - 1e-9, per_side)
        first, last = np.full(per_side, along[0]), np.full(per_side, along[-1])
        across = np.concatenate([along, along, first, last])
        up = np.concatenate([first, last, along, along])
        return Places(self.west + across * self.width, self.south + up * (self.north - self.south))


def checked_crs(given: Any) -> CRS:
    """A CRS as a user gave it: a code, WKT, or an object of pyproj or rasterio."""
    crs = parse_crs(given.to_wkt() if hasattr(given, "to_wkt") else given)
    if crs is None:
        raise SelectionError(f'{str(given)[:60]!r} is not a CRS. Give a code such as "EPSG:4326".')
    return crs


def as_numbers(given: Any, name: str) -> Floats:
    """A number or a list of them, as a user gave it. Masked values become NaN."""
    try:
        numbers = np.ma.filled(np.ma.asarray(given).astype(float), np.nan)
    except (TypeError, ValueError):
        raise SelectionError(
            f"{name} is a number or a list of numbers, with a point for decimals and a minus for "
            f"west and south; not {str(given)[:60]!r}."
        ) from None
    if numbers.ndim > 1:
        raise SelectionError(f"{name} has the shape {numbers.shape}. Give a flat list.")
    return np.asarray(numbers)


def in_degrees(lon: Floats, lat: Floats) -> Places:
    """Refuses numbers that are plainly not degrees."""
    if (wrong := lat[np.abs(lat) > 90]).size:
        raise SelectionError(
            f"lat runs from -90 to 90, so it cannot be {wrong[0]:.10g}. Are lon and lat swapped, "
            "or in another CRS?"
        )
    if (wrong := lon[np.abs(lon) > 720]).size:
        raise SelectionError(
            f"lon runs from -180 to 180, or from 0 to 360, so it cannot be {wrong[0]:.10g}. Is it "
            "in another CRS?"
        )
    return Places(lon, lat)


def in_crs(x: Floats, y: Floats, crs: CRS | None) -> Places:
    """In a CRS of longitude and latitude too, numbers that are no degrees are refused."""
    if crs is None or (crs.is_geographic and crs.axis_info[0].unit_name == "degree"):
        in_degrees(x, y)
    return Places(x, y, crs)


def has_axes_in_degrees(geometry: Geometry) -> bool:
    """Whether its x and y are longitude and latitude as they are asked: of no other datum."""
    x, y = geometry.centres(np.array([0]), np.array([0]))
    lon, lat = centres_in_degrees(geometry, [0], [0])
    across, down = np.abs((lon - x + 180) % 360 - 180), np.abs(lat - y)
    width, height = geometry.cell_size
    return bool(across.max() <= AGREEMENT * width and down.max() <= AGREEMENT * height)


def box_of(lon: slice, lat: slice) -> Box:
    """An end that is None is open. Longitudes run east from the start, across any seam."""
    if lon.step is not None or lat.step is not None:
        raise SelectionError("A slice of lon or lat takes no step on this grid. Leave it out.")
    west, east = _end(lon.start, "lon", -180), _end(lon.stop, "lon", 180)
    # An open end goes by how the other counts: from -180 to 180, or from 0 to 360.
    if lon.stop is None and west >= 180:
        east = 360
    if lon.start is None and east > 180:
        west = 0
    south, north = sorted((_end(lat.start, "lat", -90), _end(lat.stop, "lat", 90)))
    in_degrees(np.array([west, east]), np.array([south, north]))
    return Box(west, 360 if east - west >= 360 else (east - west) % 360, south, north)


def _end(given: Any, name: str, default: float) -> float:
    number = as_numbers(default if given is None else given, name)
    if number.ndim or np.isnan(number):
        raise SelectionError(f"Each end of a slice of {name} is one number or None, not {given!r}.")
    return float(number)


def window_over(field: Field, box: Box) -> tuple[range, Indices]:
    """The fewest rows and columns that hold every cell under a box.

    The extremes lie on the outline of the box where it is on the grid, and on the outline of the
    grid where that is in the box.
    """
    geometry = on_earth(field)
    on_outline = box.outline(min(8 * sum(geometry.shape), _MOST_ALONG_SIDE)).locate(field)
    rows, columns = _rim_and_lattice(geometry.shape)
    is_in_box = box.holds(*centres_in_degrees(geometry, rows, columns))
    rows = np.concatenate([rows[is_in_box], on_outline.rows[on_outline.inside]])
    columns = np.concatenate([columns[is_in_box], on_outline.columns[on_outline.inside]])
    if not rows.size:
        east = box.west + box.width
        asked = f"lon {box.west:g} to {east:g}, lat {box.south:g} to {box.north:g}"
        raise outside(field, asked)
    return range(rows.min(), rows.max() + 1), _columns_over(geometry, rows, columns)


def _columns_over(geometry: Geometry, rows: Any, columns: Any) -> Indices:
    """One run; or two that meet, where a global grid's last column lies beside its first."""
    found, width = np.unique(columns), geometry.shape[1]
    gaps = np.diff(found)
    is_at_both_ends = found[0] <= _HALO and found[-1] >= width - 1 - _HALO
    if not geometry.is_geographic or not is_at_both_ends or gaps.max(initial=0) <= width / 4:
        return range(found[0], found[-1] + 1)
    row = rows[columns.argmin()]
    lon, _ = centres_in_degrees(geometry, row, found[[0, -1]])
    if not abs((lon[0] - lon[1] + 180) % 360 - 180) <= (2 * _HALO + 2) * 360 / width:
        return range(found[0], found[-1] + 1)
    widest = gaps.argmax()
    return np.concatenate([np.arange(found[widest + 1], width), np.arange(found[widest] + 1)])


def _rim_and_lattice(shape: tuple[int, int]) -> tuple[Any, Any]:
    """Cells round the edge of a grid; and some inside, as those at the edge may have no place."""

    def spread(size: int, most: int) -> Any:
        return np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)

    down, across = shape
    pairs = (
        (spread(down, 2), spread(across, _MOST_ALONG_SIDE)),
        (spread(down, _MOST_ALONG_SIDE), spread(across, 2)),
        (spread(down, _MOST_ACROSS_GRID), spread(across, _MOST_ACROSS_GRID)),
    )
    rows, columns = np.hstack([np.reshape(np.meshgrid(*pair), (2, -1)) for pair in pairs])
    return rows, columns


def centres_in_degrees(geometry: Geometry, rows: Any, columns: Any) -> tuple[Floats, Floats]:
    """The longitudes and latitudes of the centres of cells."""
    x, y = geometry.centres(*np.broadcast_arrays(rows, columns))
    lon, lat = reproject(x, y, geometry.crs, degrees_of(geometry.crs))
    return np.asarray(lon), np.asarray(lat)


def metres_between(places: Places, lon: Floats, lat: Floats, geometry: Geometry) -> Floats:
    """From each place to a longitude and latitude, along the ellipsoid."""
    degrees = degrees_of(geometry.crs)
    geod = None if degrees is None else degrees.get_geod()
    assert geod is not None
    own_lon, own_lat = reproject(places.x, places.y, places.crs, degrees)
    _, _, metres = geod.inv(own_lon, own_lat, lon, lat)
    return np.asarray(metres)


def outside(field: Field, asked: str) -> SelectionError:
    """The error for a place that no cell holds."""
    geometry = on_earth(field)
    west, south, east, north = bounds_in(geometry, degrees_of(geometry.crs))
    return SelectionError(
        f"No cell of {field.path} is at {asked}. It lies within lon {west:.5g} to {east:.5g}, and "
        f"lat {south:.5g} to {north:.5g}."
    )
