"""Converting the unit of an x or y coordinate to that of its CRS."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.geometry.crs import cf_attributes

if TYPE_CHECKING:
    from pyproj import CRS


def unit_factor(axis: Coordinate, crs: CRS | None) -> float:
    """From the unit of an axis to that of its CRS."""
    if crs is None or not crs.is_projected:
        return 1.0
    if is_in_kilometres(axis):
        return float(1000 / crs.axis_info[0].unit_conversion_factor)
    if (axis.units or "").startswith("rad"):
        # A geostationary satellite's scan angles; PROJ takes them times its height.
        return float(cf_attributes(crs).get("perspective_point_height", 1))
    return 1.0


def is_in_kilometres(axis: Coordinate) -> bool:
    return (axis.units or "").lower().startswith(("km", "kilomet"))
