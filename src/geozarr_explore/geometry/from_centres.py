"""Choosing the kind of geometry that suits the centres of a grid's cells."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from affine import Affine
from numpy.typing import NDArray

from geozarr_explore.geometry.affine import AffineGeometry
from geozarr_explore.geometry.axes import Floats, RegularAxis
from geozarr_explore.geometry.curvilinear import CurvilinearGeometry
from geozarr_explore.geometry.protocol import Geometry
from geozarr_explore.geometry.rectilinear import RectilinearGeometry
from geozarr_explore.geometry.reprojection import HIGHEST_LATITUDE, narrowest_longitudes
from geozarr_explore.geometry.transforms import is_sound

if TYPE_CHECKING:
    from pyproj import CRS

#: The centres along one axis: as start and step where they are even, and otherwise one by one.
Centres = RegularAxis | Floats

#: Centres that are off by no more than this share of a cell still count as evenly spaced.
_UNEVENNESS = 1 / 500


def axis_centres(written: NDArray[Any], factor: float, is_longitude: bool) -> Centres | None:
    """The numbers of a 1-D coordinate, times `factor`; None unless they rise or fall throughout."""
    if not (np.abs(written.astype(float)) < 1e100).all():
        return None
    centres: Floats = written.astype(float) * factor
    if len(centres) == 1:
        return centres
    if is_longitude and not _is_monotonic(centres):
        centres = np.unwrap(centres, period=360)
    if not _is_monotonic(centres):
        return None

    step = float(centres[-1] - centres[0]) / (len(centres) - 1)
    even = RegularAxis(float(centres[0]), step, len(centres))
    tolerance = abs(step) * _UNEVENNESS
    if written.dtype.kind == "f":
        # Far from zero, float32 cannot space fine cells any more evenly than this.
        tolerance = max(tolerance, 2 * np.finfo(written.dtype).eps * np.abs(centres).max())
    return even if np.abs(even.centres() - centres).max() <= tolerance else centres


def from_axes(y: Centres, x: Centres, crs: CRS | None, most_bytes: float) -> Geometry | None:
    """An upright grid; None if its cells have no area, or its centres take over `most_bytes`."""
    # A single row or column does not say how thick it is, so its cells are taken to be square.
    if isinstance(x, RegularAxis) and isinstance(y, np.ndarray) and y.size == 1:
        y = RegularAxis(float(y[0]), -abs(x.step), 1)
    if isinstance(y, RegularAxis) and isinstance(x, np.ndarray) and x.size == 1:
        x = RegularAxis(float(x[0]), abs(y.step), 1)

    if isinstance(y, RegularAxis) and isinstance(x, RegularAxis):
        from_first_centre = Affine(x.step, 0, x.start, 0, y.step, y.start)
        transform = from_first_centre @ Affine.translation(-0.5, -0.5)
        return AffineGeometry(transform, (y.size, x.size), crs) if is_sound(transform) else None
    if 8 * max(y.size, x.size) > most_bytes:
        return None
    return RectilinearGeometry(_one_by_one(y), _one_by_one(x), crs)


def from_positions(y: Floats, x: Floats, crs: CRS | None) -> Geometry | None:
    """A grid from the 2-D position of each cell; None if not one of them is a place."""
    is_geographic = crs is not None and crs.is_geographic
    # Files mark cells that have no position with fill values, declared or not.
    if is_geographic:
        is_place = (np.abs(y) <= HIGHEST_LATITUDE) & (np.abs(x) <= 720)
    else:
        is_place = np.abs(x) + np.abs(y) < 1e30
    if not is_place.any():
        return None
    y, x = np.where(is_place, y, np.nan), np.where(is_place, x, np.nan)
    return CurvilinearGeometry(y, narrowest_longitudes(x) if is_geographic else x, crs)


def _is_monotonic(centres: Floats) -> bool:
    steps = np.diff(centres)
    return bool((steps > 0).all() or (steps < 0).all())


def _one_by_one(centres: Centres) -> Floats:
    return centres.centres() if isinstance(centres, RegularAxis) else centres
