"""Which cells of a grid belong to a region: those whose centres lie in it."""

from __future__ import annotations

import numpy as np

from geozarr_explore.geometry.axes import Floats, Ints
from geozarr_explore.geometry.crs import is_true_lat_lon
from geozarr_explore.geometry.edges import ROUNDING
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.regions.region import Region, snapped
from geozarr_explore.geometry.reprojection import (
    HIGHEST_LATITUDE,
    axes_need_no_reprojection,
    degrees_on_globe,
)
from geozarr_explore.model.indices import Mask

#: In degrees: what float32 does to a longitude, and what arithmetic in float64 does.
_OF_FLOAT32, _OF_FLOAT64 = 2e-5, 1e-10


def cells_in(region: Region, geometry: Geometry, *indices: range | Ints) -> Mask:
    """Over the outer product of `indices`. A centre on a side belongs, however it was rounded."""
    lon, lat = _degrees_at(geometry, *np.ix_(*map(np.asarray, indices)))
    lon_slack: Floats | float
    lat_slack: Floats | float
    if _has_axes_in_degrees(geometry):
        lon_slack, lat_slack = map(_slack_on_axis, geometry.cell_size)
    else:
        lon_slack, lat_slack = _rounding_of(lon), _rounding_of(lat)
    lat = np.where(np.abs(lat) <= HIGHEST_LATITUDE, lat.clip(-90, 90), np.nan)
    meridians = np.unique(np.add.outer(region.meridians % 360, (-720, -360, 0, 360)))
    return region.holds(
        snapped(lon, meridians, lon_slack), snapped(lat, region.parallels, lat_slack)
    )


def least_slack(geometry: Geometry) -> float:
    """In degrees, how far any centre may be off a side and still be on it."""
    if _has_axes_in_degrees(geometry):
        return _slack_on_axis(min(geometry.cell_size))
    return _OF_FLOAT64


def _degrees_at(geometry: Geometry, *indices: Ints) -> tuple[Floats, Floats]:
    """The indices broadcast, and so do the longitudes and the latitudes."""
    if axes_need_no_reprojection(geometry):
        rows, columns = indices
        lon, _ = geometry.centres(np.zeros_like(columns), columns)
        _, lat = geometry.centres(rows, np.zeros_like(rows))
        return lon, lat
    return degrees_on_globe(*geometry.centres(*np.broadcast_arrays(*indices)), geometry.crs)


def _has_axes_in_degrees(geometry: Geometry) -> bool:
    crs = geometry.crs
    return geometry.upright_axes is not None and crs is not None and is_true_lat_lon(crs)


def _slack_on_axis(cell_size: float) -> float:
    return min(_OF_FLOAT32, cell_size * ROUNDING)


def _rounding_of(degrees: Floats) -> Floats:
    """A number that float32 holds exactly was most likely stored in it."""
    short = degrees.astype(np.float32)
    half_step = np.abs(np.spacing(short)).astype(np.float64) / 2
    return np.where(short == degrees, half_step, 0) + _OF_FLOAT64
