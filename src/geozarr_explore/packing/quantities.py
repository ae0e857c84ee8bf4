"""What a quantity can be, from its unit and its names. The limits are generous on purpose."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from geozarr_explore.packing.differences import CELSIUS, FAHRENHEIT, KELVIN, names_of
from geozarr_explore.packing.linear import Interval
from geozarr_explore.packing.recipe import Recipe


@dataclass(frozen=True)
class Quantity:
    """A kind of value in one unit.

    `units` is a pattern for the whole unit, and `names` one to look for in the standard name and
    the long name. Values lie within `limits`, and no product stores them in steps as wide as
    `too_coarse`.
    """

    title: str
    units: str
    names: str
    limits: Interval
    too_coarse: float


_ANY_NAME, _ANY_UNIT = "", ".*"
_NO_UNIT = r"|-|none|unitless|dimensionless|n/?a"
_PURE_NUMBER = (
    r"1(\.0)?|\(?0 ?- ?1\)?|fraction|reflectance|albedo|(m2|m3|kg) ?(m-[23]|kg-1|/(m2|m3|kg))"
)
_INDEX = (
    r"\b(nd[a-z]{1,2}i|gndvi|evi2?|m?savi|nbr2?|normali[sz]ed (difference|burn)|vegetation index)\b"
)
_REFLECTANCE = r"\b(reflectances?|albedo)\b"
_FRACTION = r"\b(fraction(al)?|emissivity|fa?par|probability|cloud cover|relative humidity)\b"
#: The whole name, since a word more can make it a correction or a difference.
_WEATHER_TEMPERATURE = (
    r"^((daily|monthly|mean|analysed|daytime|nighttime|near|2 ?m|2 met(re|er)) )*"
    r"((air|sea|water|land|surface|skin|soil|foundation|dew ?point) )+temperature$"
    r"|^(2 ?m|2 met(re|er)) temperature$"
)
_EARTHLY_TEMPERATURE = r"\b(brightness|water|surface|soil|skin) temperature\b"
_SURFACE_PRESSURE = (
    r"^(surface (air )?pressure|(mean )?sea level pressure|air pressure at.* sea level)$"
)
_UNDER_WATER = r"\b(sea water|sea floor|bottom|ocean)\b"
_ELEVATION = r"\b(elevation|orography|topography|bathymetry|surface altitude|terrain height|dem)\b"
_PASCAL, _HECTOPASCAL = r"pa|pascals?", r"hpa|mb|mbar|millibars?|hectopascals?"
_SPEED = r"m ?/ ?s(ec)?|m[ .]?s(\^|\*\*)?-1|met(er|re)s?( per |/)second"
_PERCENT = r"%|percent(age)?"
_DEGREES = r"deg(rees?)?"

#: The first that matches counts, so a named quantity comes before its unit alone.
_QUANTITIES = (
    Quantity("a reflectance", _PERCENT, _REFLECTANCE, Interval(-10, 200), 10),
    Quantity("a fraction", _PERCENT, _FRACTION, Interval(-10, 120), 10),
    Quantity("a percentage", _PERCENT, _ANY_NAME, Interval(-1000, 1000), 10),
    Quantity("a normalised index", rf"{_NO_UNIT}|1|.*vi|index|ratio", _INDEX, Interval(-2, 2), 1),
    Quantity("a normalised index", r"ndvi|evi", _ANY_NAME, Interval(-2, 2), 1),
    Quantity("a reflectance", r"reflectance|albedo", _ANY_NAME, Interval(-1, 10), 2),
    Quantity("a fraction", r"fraction|\(0 - 1\)", _ANY_NAME, Interval(-1, 2), 2),
    Quantity("a reflectance", _PURE_NUMBER, _REFLECTANCE, Interval(-1, 10), 2),
    Quantity("a fraction", _PURE_NUMBER, _FRACTION, Interval(-1, 2), 2),
    # With no telling unit, these may be in percent.
    Quantity("a vegetation index", _ANY_UNIT, _INDEX, Interval(-110, 110), 10),
    Quantity("a reflectance", _ANY_UNIT, _REFLECTANCE, Interval(-10, 200), 10),
    Quantity("a fraction", _NO_UNIT, _FRACTION, Interval(-10, 110), 10),
    Quantity("a leaf area index", _ANY_UNIT, r"\b(leaf area index|lai)\b", Interval(-1, 30), 5),
    Quantity("such a temperature", KELVIN.pattern, _WEATHER_TEMPERATURE, Interval(100, 500), 10),
    Quantity("such a temperature", CELSIUS.pattern, _WEATHER_TEMPERATURE, Interval(-175, 150), 10),
    Quantity("such a temperature", KELVIN.pattern, _EARTHLY_TEMPERATURE, Interval(-100, 600), 10),
    Quantity("a temperature", KELVIN.pattern, _ANY_NAME, Interval(-100, 3000), 10),
    Quantity("a temperature", CELSIUS.pattern, _ANY_NAME, Interval(-274, 2700), 10),
    Quantity("a temperature", FAHRENHEIT.pattern, _ANY_NAME, Interval(-460, 5000), 10),
    Quantity("a temperature", _NO_UNIT, r"\btemperature$", Interval(-274, 3000), 10),
    Quantity("a surface pressure", _PASCAL, _SURFACE_PRESSURE, Interval(2e4, 1.2e5), 1e4),
    Quantity("a surface pressure", _HECTOPASCAL, _SURFACE_PRESSURE, Interval(200, 1200), 100),
    Quantity("an air pressure", _PASCAL, r"\bair pressure\b", Interval(-2e4, 1.2e5), 1e4),
    Quantity("a pressure at sea", _HECTOPASCAL, _UNDER_WATER, Interval(-1200, 1.2e6), 1e4),
    Quantity("a pressure", _HECTOPASCAL, _ANY_NAME, Interval(-1200, 1200), 100),
    Quantity("a salinity", r"psu|pss(-?78)?", _ANY_NAME, Interval(-50, 350), 10),
    Quantity(
        "a salinity",
        rf"{_NO_UNIT}|1|1e-0?3|0\.001|ppt|g ?/ ?kg|g kg-1",
        r"\bsalinity\b",
        Interval(-50, 350),
        10,
    ),
    Quantity("a wind", rf"{_SPEED}|{_NO_UNIT}", r"\bwind( speed| gust|$)", Interval(-200, 200), 10),
    Quantity("a wind", _SPEED, r"\bwind\b", Interval(-200, 200), 10),
    Quantity("a wind", r"knots?|kts?|km ?/ ?h|km h-1", r"\bwind\b", Interval(-700, 700), 50),
    Quantity("a current", _SPEED, r"\b(sea water|current)\b", Interval(-20, 20), 2),
    Quantity(
        "an elevation", rf"m|met(er|re)s?|{_NO_UNIT}", _ELEVATION, Interval(-12000, 10000), 100
    ),
    Quantity("a latitude", rf"{_DEGREES}[ _]?n(orth)?", _ANY_NAME, Interval(-91, 91), 50),
    Quantity("a latitude", rf"{_DEGREES}|{_NO_UNIT}", r"^latitude$", Interval(-91, 91), 50),
    Quantity("a longitude", rf"{_DEGREES}[ _]?e(ast)?", _ANY_NAME, Interval(-720, 720), 100),
    Quantity("an angle", _DEGREES, _ANY_NAME, Interval(-720, 720), 100),
)
#: A sum keeps its unit, but has no limits.
_SUM = re.compile(r"\b(sum|integra\w+|a?c?cumulat\w+|degree days?)\b")
#: Names that mention a quantity, but are of something said about it.
_ABOUT_A_QUANTITY = re.compile(
    r"\b(quality|qa|qc|flags?|mask|class|counts?|number|doy|date|(day|time|year) of|age)\b"
)


def quantity_of(recipe: Recipe, attrs: Mapping[str, Any]) -> Quantity | None:
    """The quantity that the unit and the names speak of; None if they name none that is known."""
    names = names_of(attrs)
    if any(map(_SUM.search, names)):
        return None
    if any(map(_ABOUT_A_QUANTITY.search, names)):
        names = []
    for quantity in _QUANTITIES:
        if not re.fullmatch(quantity.units, recipe.units or "", re.IGNORECASE):
            continue
        if not any(re.search(quantity.names, name) for name in names or [""]):
            continue
        if recipe.is_difference:
            reach = quantity.limits.width
            return replace(quantity, limits=Interval(-reach, reach))
        return quantity
    return None
