"""Telling from a few of its centres how much of a smooth grid lies in a region."""

from __future__ import annotations

import math

import numpy as np

from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.protocol import AnyRegion, Overlap
from geozarr_explore.geometry.reprojection import HIGHEST_LATITUDE, unit_vectors

#: Towards the limb of a satellite's view, the next step can be 2.4 times as long as the last.
_AT_LIMB = 4
#: In degrees: room for a centre that is off a side only by rounding.
_LEAST_REACH = 1e-4


def overlap_by_samples(region: AnyRegion, lon: Floats, lat: Floats) -> Overlap:
    """`lon` and `lat` are over rows and columns, and are NaN where there is no place.

    No centre is further from a sample than the longest step between two.
    """
    points, is_place = unit_vectors(lon, lat), np.abs(lat) <= HIGHEST_LATITUDE
    chords = [np.linalg.norm(np.diff(points, axis=axis), axis=-1) for axis in (0, 1)]
    if not is_place.any() or not all(np.isfinite(along).any() for along in chords):
        return Overlap.SOME
    longest = max(float(np.nanmax(along)) for along in chords)
    reach = math.degrees(2 * math.asin(min(longest / 2, 1))) + _LEAST_REACH
    if is_place.all():
        return region.overlap(_box_around(lon, lat, reach))
    found = region.overlap(_box_around(lon[is_place], lat[is_place], _AT_LIMB * reach))
    return Overlap.NONE if found is Overlap.NONE else Overlap.SOME


def overlap_by_ends(region: AnyRegion, lon: Floats, lat: Floats) -> Overlap:
    """For a block on axes of longitude and latitude, from the centres at two opposite corners."""
    west, east = float(lon.min()) - _LEAST_REACH, float(lon.max()) + _LEAST_REACH
    south, north = float(lat.min()) - _LEAST_REACH, float(lat.max()) + _LEAST_REACH
    # A row that rounding has put beyond a pole lies on it.
    return region.overlap((west, min(south, 90), east, max(north, -90)))


def _box_around(lon: Floats, lat: Floats, reach: float) -> tuple[float, float, float, float]:
    """It holds all that is within `reach` degrees of arc from any of the places."""
    south, north = float(lat.min()) - reach, float(lat.max()) + reach
    if south <= -90 or north >= 90:
        return -180, max(south, -90), 180, min(north, 90)
    narrowest = math.cos(math.radians(np.abs(lat).max()))
    margin = math.degrees(math.asin(min(math.sin(math.radians(reach)) / narrowest, 1)))
    rising = np.sort(lon % 360, axis=None)
    gaps = np.diff(rising, prepend=rising[-1] - 360)
    west = float(rising[gaps.argmax()]) - margin
    return west, south, west + min(360 - float(gaps.max()) + 2 * margin, 360), north
