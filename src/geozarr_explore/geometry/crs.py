"""Reading, naming and comparing coordinate reference systems. pyproj is imported on first use."""

from __future__ import annotations

import json
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pyproj import CRS

#: The CF attributes of a longitude and of a latitude.
GEOGRAPHIC_ATTRIBUTES = {
    "X": {"units": "degrees_east", "standard_name": "longitude"},
    "Y": {"units": "degrees_north", "standard_name": "latitude"},
}
_ELLIPSOID_KEYS = ("earth_radius", "semi_major_axis", "reference_ellipsoid_name")
_INIT_CODE = re.compile(r"\s*\+?init=(epsg:\d+)(\s+\+?(no_defs(=True)?|type=crs))*\s*", re.I)


@cache
def wgs84() -> CRS:
    """Longitude and latitude, where nothing says on which datum."""
    from pyproj import CRS

    return CRS.from_epsg(4326)


def is_true_lat_lon(crs: CRS) -> bool:
    """Whether a CRS is in degrees, and not about a rotated pole."""
    return bool(crs.is_geographic and not crs.is_derived)


def parse_crs(value: Any) -> CRS | None:
    """A code, WKT, PROJJSON, or the attributes of a CF grid mapping; None if it is invalid."""
    return _parse_json(json.dumps(value, sort_keys=True, default=str))


@lru_cache(maxsize=256)
def _parse_json(text: str) -> CRS | None:
    from pyproj import CRS

    value = json.loads(text)
    try:
        if isinstance(value, dict) and "grid_mapping_name" in value:
            return _from_grid_mapping(value)
        return CRS.from_user_input(_as_code(value))
    except Exception:
        # For metadata of the wrong shape, pyproj raises errors of many types beside its own.
        return None


def _from_grid_mapping(attrs: dict[str, Any]) -> CRS:
    from pyproj import CRS

    has_ellipsoid = any(key in attrs for key in _ELLIPSOID_KEYS)
    if attrs["grid_mapping_name"] == "latitude_longitude" and not has_ellipsoid:
        return wgs84()
    return CRS.from_cf(attrs)


def _as_code(value: Any) -> Any:
    """An EPSG code that is spelt in a way that pyproj refuses or warns of, spelt its way."""
    if isinstance(value, float):
        return int(value)
    if isinstance(value, dict) and "init" in value and value.keys() <= {"init", "no_defs"}:
        return value["init"]
    if isinstance(value, str) and (match := _INIT_CODE.fullmatch(value)):
        return match[1].upper()
    return value


@lru_cache(maxsize=256)
def describe_crs(crs: CRS) -> str:
    """Its code and name, such as "EPSG:4326 (WGS 84)"; without a code, the name alone."""
    name = crs.name
    if name in ("undefined", "unknown"):
        name = crs.coordinate_operation.method_name if crs.coordinate_operation else crs.type_name
    code = crs.to_authority(min_confidence=90)
    return f"{':'.join(code)} ({name})" if code else str(name)


@lru_cache(maxsize=256)
def same_crs(one: CRS, other: CRS) -> bool:
    """Whether the two put a point in the same place, whatever their names and axis order.

    Datums are not compared, since CF's parameters cannot name one; their ellipsoids are.
    """
    from pyproj.exceptions import ProjError

    if one.equals(other, ignore_axis_order=True):
        return True
    if _polar_radius(one) is None or _polar_radius(one) != _polar_radius(other):
        return False
    try:
        return bool(np.allclose(_graticule(one), _graticule(other), rtol=1e-9, atol=_slack(one)))
    except ProjError:
        return False


def _polar_radius(crs: CRS) -> int | None:
    """To the metre, so that GRS 80 is WGS 84."""
    return None if crs.ellipsoid is None else round(crs.ellipsoid.semi_minor_metre)


def _graticule(crs: CRS) -> Any:
    """Where a CRS puts points all over its own globe."""
    from pyproj import CRS, Transformer

    assert crs.ellipsoid is not None
    radii = {"a": crs.ellipsoid.semi_major_metre, "b": crs.ellipsoid.semi_minor_metre}
    # With no datum of its own, the globe is not shifted on the way.
    globe = CRS.from_dict({"proj": "longlat", **radii})
    points = np.meshgrid(np.arange(-175.0, 180, 20), np.arange(-75.0, 80, 15))
    return Transformer.from_crs(globe, crs, always_xy=True).transform(*points)


def _slack(crs: CRS) -> float:
    """About a centimetre, in the unit of the CRS."""
    return 1e-7 if crs.is_geographic else 0.01


@lru_cache(maxsize=64)
def cf_attributes(crs: CRS) -> dict[str, Any]:
    """The CRS as the attributes of a CF grid mapping; WKT alone where CF has no words for it."""
    if _is_skewed_mercator(crs):
        return {"crs_wkt": crs.to_wkt()}
    return dict(crs.to_cf())


def _is_skewed_mercator(crs: CRS) -> bool:
    """CF's oblique_mercator has no parameter for this angle, and means 90 degrees."""
    horizontal = crs.sub_crs_list[0] if crs.is_compound else crs
    projected = horizontal.source_crs if horizontal.is_bound else horizontal
    operation = projected.coordinate_operation if projected else None
    if operation is None:
        return False
    return any("Skew Grid" in term.name and float(term.value) != 90 for term in operation.params)


@lru_cache(maxsize=64)
def axis_attributes(crs: CRS | None, direction: str) -> dict[str, Any]:
    """The CF attributes of the "X" or "Y" axis of a CRS."""
    if crs is not None and is_true_lat_lon(crs):
        return {"axis": direction, **GEOGRAPHIC_ATTRIBUTES[direction]}
    if crs is not None and crs.is_projected:
        return {
            "axis": direction,
            "units": crs.axis_info[0].unit_name.replace("metre", "m"),
            "standard_name": f"projection_{direction.lower()}_coordinate",
        }
    return {"axis": direction}
