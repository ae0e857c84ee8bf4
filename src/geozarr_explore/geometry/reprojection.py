"""Taking points and outlines from one CRS to another."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.crs import wgs84
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.turns import signed_degrees
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.grid import Bounds

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

#: A pole, with room for rounding.
HIGHEST_LATITUDE = 90.001
#: Where Web Mercator's square ends.
_MERCATOR_LATITUDE = 85.0511
#: Longitudes are counted another way only if that makes a grid this many degrees narrower.
_WORTH_TURNING = 20
_OUTLINE_POINTS = 65


@lru_cache(maxsize=64)
def _transformer(source: CRS, target: CRS) -> Transformer:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise SelectionError(
            f"PROJ has no transformation from {source.name} to {target.name}. Choose another crs."
        ) from None


def reproject(x: Any, y: Any, source: CRS | None, target: CRS | None) -> tuple[Any, Any]:
    """Points that have no place in `target` become NaN. Without both CRSs, nothing changes."""
    if source is None or target is None:
        return x, y
    x, y = _transformer(source, target).transform(x, y)
    has_place = np.isfinite(x) & np.isfinite(y)
    return np.where(has_place, x, np.nan), np.where(has_place, y, np.nan)


def degrees_of(crs: CRS | None) -> CRS | None:
    """What longitude and latitude mean for a CRS: WGS 84 on Earth, and elsewhere the body's own."""
    if crs is None or crs.geodetic_crs is None:
        return None
    is_earth = crs.ellipsoid is not None and abs(crs.ellipsoid.semi_major_metre - 6.375e6) < 1e5
    return wgs84() if is_earth else crs.geodetic_crs


def lon_lat(x: Any, y: Any, crs: CRS | None) -> tuple[Any, Any] | None:
    """Points in degrees, if their CRS has any."""
    degrees = degrees_of(crs)
    return None if degrees is None else reproject(x, y, crs, degrees)


def axes_need_no_reprojection(geometry: Geometry) -> bool:
    """Whether each column has one longitude and each row one latitude: its x and its y.

    On another datum they do not, as the shift differs from place to place.
    """
    crs, degrees = geometry.crs, degrees_of(geometry.crs)
    if geometry.upright_axes is None or crs is None or degrees is None:
        return False
    return _transformer(crs, degrees).name == "noop"


def degrees_on_globe(x: Floats, y: Floats, crs: CRS | None) -> tuple[Floats, Floats]:
    """Points in degrees; NaN for those that lie beside the globe on a map of it."""
    degrees = degrees_of(crs)
    if crs is None or degrees is None:
        return x, y
    return on_globe(x, y, crs, _transformer(crs, degrees))


def on_globe(x: Floats, y: Floats, crs: CRS, to_degrees: Transformer) -> tuple[Floats, Floats]:
    """Longitudes and latitudes, which are NaN beside the globe.

    PROJ takes such points round to the far side of a sinusoidal map, where other points are that
    ground. Only a cylindrical map does go on.
    """
    lon, lat = to_degrees.transform(x, y)
    has_place = np.isfinite(lon) & np.isfinite(lat)
    if crs.is_projected:
        back, _ = to_degrees.transform(lon, lat, direction="INVERSE")
        metres_off = np.abs(back - x) * crs.axis_info[0].unit_conversion_factor
        # A shift of datum, there and back, loses less than this.
        is_beside = np.isfinite(back) & (metres_off > 5000)
        if is_beside.any():
            at_equator, _ = to_degrees.transform(lon, np.zeros_like(lat), direction="INVERSE")
            has_place &= ~is_beside | np.isclose(at_equator, back, rtol=1e-12)
    return np.where(has_place, lon, np.nan), np.where(has_place, lat, np.nan)


def unit_vectors(longitudes: Floats, latitudes: Floats) -> Floats:
    """Points on a sphere, along a new last axis. Unlike degrees, they have no seam."""
    lon, lat = np.radians(longitudes), np.radians(latitudes)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def degrees_towards(x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The reverse: longitudes and latitudes, for vectors of any length."""
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def nearest_turn(box: Bounds, to: Bounds) -> float:
    """The multiple of 360 degrees that moves one box nearest to another."""
    return 360 * round(((to[0] + to[2]) - (box[0] + box[2])) / 720)


def narrowest_longitudes(longitudes: Floats) -> Floats:
    """Counted so that a region across the antimeridian or Greenwich is in one piece."""
    width = _width(longitudes)
    if width <= 180:
        return longitudes
    turned = min(longitudes % 360, signed_degrees(longitudes), key=_width)
    return turned if _width(turned) < width - _WORTH_TURNING else longitudes


def bounds_in(geometry: Geometry, crs: CRS | None) -> Bounds:
    """The box around a grid in another CRS."""
    return box_in(geometry.bounds, geometry.crs, crs)


def box_in(box: Bounds, source: CRS | None, crs: CRS | None) -> Bounds:
    """The box in `crs` around one in `source`."""
    if crs is None or source is None:
        return box
    xmin, ymin, xmax, ymax = _projectable(box, crs) if source.is_geographic else box
    across, down = (np.linspace(*ends, _OUTLINE_POINTS) for ends in ((xmin, xmax), (ymin, ymax)))
    x, y = reproject(*np.meshgrid(across, down), source=source, target=crs)
    if np.isnan(x).all():
        raise SelectionError(f"The array has no place in {crs.name}. Choose another crs.")
    if crs.is_geographic:
        x = narrowest_longitudes(x)
        for pole in (-90.0, 90.0):
            # A grid that holds a pole reaches it, and every longitude.
            pole_x, pole_y = reproject(0.0, pole, crs, source)
            if xmin < pole_x < xmax and ymin < pole_y < ymax:
                x, y = np.append(x, [-180, 180]), np.append(y, pole)
    return float(np.nanmin(x)), float(np.nanmin(y)), float(np.nanmax(x)), float(np.nanmax(y))


def _projectable(degrees: Bounds, crs: CRS) -> Bounds:
    """The part of a box that `crs` can show. Far outside it, a projection runs to infinity."""
    west, south, east, north = degrees
    operation = crs.coordinate_operation
    if operation is not None and "Mercator" in operation.method_name:
        south, north = np.clip([south, north], -_MERCATOR_LATITUDE, _MERCATOR_LATITUDE).tolist()
    goes_round = east - west > 359
    if goes_round:
        west, east = -180, 180

    area = crs.area_of_use
    if area is None or north - south <= 90 or max(south, area.south) >= min(north, area.north):
        return west, south, east, north
    if goes_round and area.west < area.east:
        west, east = area.west, area.east
    return west, max(south, area.south), east, min(north, area.north)


def _width(longitudes: Floats) -> float:
    return float(np.nanmax(longitudes) - np.nanmin(longitudes))
