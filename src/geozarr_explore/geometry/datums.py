"""The Earth of a CF grid mapping: its ellipsoid, prime meridian and datum."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from geozarr_explore.geometry.mapping_parameters import Doubt, ParameterError, Parameters
from geozarr_explore.model.text import quote

if TYPE_CHECKING:
    from pyproj import CRS

_DATUM, _MERIDIAN = "horizontal_datum_name", "longitude_of_prime_meridian"
_ELLIPSOID, _GEOGRAPHIC = "reference_ellipsoid_name", "geographic_crs_name"
_MERIDIAN_NAME = "prime_meridian_name"
_NAMES = (_DATUM, _ELLIPSOID, _GEOGRAPHIC, _MERIDIAN_NAME)
_FIGURE = ("earth_radius", "semi_major_axis", "semi_minor_axis", "inverse_flattening")
DATUM_KEYS = (*_NAMES, *_FIGURE, _MERIDIAN, "towgs84")

#: Radii that are this close, in metres, are one radius rounded in two ways.
_SAME_RADIUS = 2.0
_EARTH_RADIUS_KM = (6300, 6400)


def datum_attributes(given: Parameters) -> dict[str, Any]:
    """The Earth as ``CRS.from_cf`` must be told it; nothing where it is left unsaid."""
    names = {key: name for key in _NAMES if (name := given.text(key))}
    figure, meridian = _figure(given), _meridian(given)

    # A datum that is known by name is worth most, since PROJ can shift it to others.
    on_datum = _on_datum(names[_DATUM]) if _DATUM in names else None
    if on_datum is not None and on_datum.datum is not None:
        if _is_borne_out(given, on_datum, figure):
            return names | {_DATUM: on_datum.datum.name}
        names = {key: names[key] for key in names.keys() - {_DATUM, _GEOGRAPHIC}}
    if figure or _ELLIPSOID in names:
        # pyproj takes half a second to look Greenwich up by its name, so it gets the number too.
        return names | figure | (meridian or {_MERIDIAN_NAME: "Greenwich", _MERIDIAN: 0.0})
    if _GEOGRAPHIC in names and (known := _geographic_name(names[_GEOGRAPHIC])):
        return {_GEOGRAPHIC: known}

    for key in sorted(names.keys() & {_DATUM, _GEOGRAPHIC}):
        what = f"has the unknown {key} {quote(names[key])}. WGS 84 is assumed here"
        fix = "Add semi_major_axis and inverse_flattening, or crs_wkt."
        given.doubts.append(Doubt("crs-invalid", key, what, fix))
    return meridian


def with_shift_to_wgs84(crs: CRS, shift: tuple[float, ...]) -> CRS:
    """A CRS with the Bursa-Wolf parameters of ``towgs84``."""
    from pyproj import CRS
    from pyproj.crs import BoundCRS
    from pyproj.crs.coordinate_operation import ToWGS84Transformation

    base = crs.source_crs if crs.is_derived else crs
    return CRS(BoundCRS(crs, "EPSG:4326", ToWGS84Transformation(base, *shift)).to_json())


def _figure(given: Parameters) -> dict[str, float]:
    """The sphere or the ellipsoid that the numbers give, if there are any."""
    radius, major, minor = (_radius(given, key) for key in _FIGURE[:3])
    inverse_flattening = given.optional("inverse_flattening")
    if major is None:
        if radius is None and (minor or inverse_flattening):
            raise ParameterError("lacks semi_major_axis")
        return {} if radius is None else {"earth_radius": radius}
    if radius is not None and abs(radius - major) > _SAME_RADIUS:
        given.overrule("earth_radius", "but also semi_major_axis, which is used here")

    if inverse_flattening:
        figure = {"semi_major_axis": major, "inverse_flattening": inverse_flattening}
        if minor is not None and abs(minor - _polar_radius(figure)) > _SAME_RADIUS:
            given.overrule("semi_minor_axis", "unlike inverse_flattening, which is used here")
        return figure
    if minor is not None:
        return {"semi_major_axis": major, "semi_minor_axis": minor}
    return {"earth_radius": major}  # In CF, an Earth with no flattening is a sphere.


def _radius(given: Parameters, key: str) -> float | None:
    radius = given.optional(key)
    if radius is None:
        return None
    if radius <= 0:
        raise ParameterError(f"has {key} {radius:g}, which is not above 0")
    if _EARTH_RADIUS_KM[0] < radius < _EARTH_RADIUS_KM[1]:
        given.overrule(key, "which is taken as kilometres here", "Give it in metres.")
        return radius * 1000
    return radius


def _polar_radius(figure: dict[str, float]) -> float:
    if "inverse_flattening" in figure:
        return figure["semi_major_axis"] * (1 - 1 / figure["inverse_flattening"])
    return figure.get("semi_minor_axis") or figure["earth_radius"]


def _meridian(given: Parameters) -> dict[str, Any]:
    """The prime meridian, unless it is Greenwich."""
    longitude, name = given.optional(_MERIDIAN), given.text(_MERIDIAN_NAME)
    if longitude:
        return {_MERIDIAN: longitude}
    if longitude is None and name is not None and name.lower() != "greenwich":
        return {_MERIDIAN_NAME: name}
    return {}


def _on_datum(name: str) -> CRS | None:
    """Longitude and latitude on the datum of that name, if PROJ knows it."""
    from pyproj.crs import Datum, GeographicCRS  # type: ignore[attr-defined]
    from pyproj.exceptions import CRSError

    for spelling in dict.fromkeys((name, _as_in_epsg(name))):
        with suppress(CRSError):
            return GeographicCRS(datum=Datum.from_name(spelling))
    return None


def _geographic_name(name: str) -> str | None:
    """What PROJ calls the geographic CRS of that name, if it knows one."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    with suppress(CRSError):
        if CRS(_as_in_epsg(name)).is_geographic:
            return _as_in_epsg(name)
    return None


def _as_in_epsg(name: str) -> str:
    """CF spells EPSG's names with underscores, and WGS 84 as WKT 1 does."""
    return name.removeprefix("GCS_").replace("_", " ").replace("WGS 1984", "WGS 84")


def _is_borne_out(given: Parameters, named: CRS, figure: dict[str, float]) -> bool:
    """Whether the numbers fit the datum's name. They come first, as names are matched loosely."""
    ellipsoid, prime = named.ellipsoid, named.prime_meridian
    assert ellipsoid is not None
    assert prime is not None
    if figure and abs(ellipsoid.semi_minor_metre - _polar_radius(figure)) > _SAME_RADIUS:
        given.overrule(_DATUM, "but the radii of another ellipsoid, which are used here")
        return False
    stated = given.optional(_MERIDIAN)
    own = math.degrees(prime.longitude * float(prime.unit_conversion_factor))
    if stated is not None and not math.isclose(stated, own, abs_tol=1e-4):
        given.overrule(_DATUM, f"but another {_MERIDIAN}, which is used here")
        return False
    return True
