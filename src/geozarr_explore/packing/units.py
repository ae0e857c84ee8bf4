"""Converting between units, with pint's definitions in a registry of our own."""

from __future__ import annotations

import math
import threading
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from geozarr_explore.model.errors import UnitError
from geozarr_explore.model.text import quote
from geozarr_explore.packing.capitals import as_meant
from geozarr_explore.packing.differences import without_delta
from geozarr_explore.packing.unit_text import parse_unit_text

_DEFINITIONS = (
    "practical_salinity = [salinity]",
    "dobson = 446.2 * micromole / meter ** 2",
    "parts_per_billion = 1e-9",
    "parts_per_trillion = 1e-12",
)
_SPELLINGS = {
    spelling: name
    for name, spellings in {
        "hPa": "mb",
        "practical_salinity": "psu PSU pss PSS",
        "dobson": "DU Dobson",
        "meter": "gpm",
        "ppm": "ppmv",
        "parts_per_billion": "ppb ppbv",
        "parts_per_trillion": "pptv pptr",
        "particle": "molecules molecule molec",
        "knot": "kt kts",
    }.items()
    for spelling in spellings.split()
}
_AMBIGUOUS = {
    "Sv": 'sverdrup or sievert; write "sverdrup" or "sievert"',
    "C": 'Celsius or coulomb; write "degC" or "coulomb"',
    "F": 'Fahrenheit or farad; write "degF" or "farad"',
    "ppt": 'parts per thousand or per trillion; write "1e-3" or "1e-12"',
}
_LOGARITHMIC = ("dB", "dBZ", "dBz", "dBm", "dBW", "decibel", "decibels", "DB", "DBZ")
_WATER_DENSITY = 1000.0
#: Water as mass on an area, or a flux of it, and the same as a depth.
_WATER: dict[Any, Any] = {
    (("kilogram", 1), ("meter", -2), *rate): (("meter", 1), *rate)
    for rate in ([], [("second", -1)])
}
_CUSTOMARY = (
    "K,degC,degF,1,%,ppm,ppb,Pa,hPa,kPa,atm,m,km,cm,mm,ft,m s-1,km h-1,knot,cm s-1,mm/day,mm/h,"
    "kg m-2 s-1,kg m-2,g m-2,g m-2 day-1,m2,km2,ha,W m-2,mW m-2,J m-2,kWh m-2,mol m-2,DU,"
    "molecules cm-2,kg m-3,g m-3,mg m-3,ug m-3,degree,rad,s,h,day,m3 s-1,sverdrup"
)
#: Units that can be vouched for without the second that it takes to load pint.
WELL_KNOWN = frozenset((*_CUSTOMARY.split(","), "degrees_east", "degrees_north", "degrees"))
_lock = threading.RLock()


@dataclass(frozen=True)
class Unit:
    """A unit as ``base = value * factor + offset``, in the base units named by `dimension`."""

    factor: float
    offset: float
    dimension: tuple[tuple[str, float], ...]
    species: str | None = None


@dataclass(frozen=True)
class Conversion:
    """``converted = value * factor + offset``. `note` states any assumption made."""

    factor: float = 1.0
    offset: float = 0.0
    note: str = ""


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(system="mks", on_redefinition="ignore")
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@lru_cache(maxsize=1024)
def _named(name: str) -> Unit:
    if name in _AMBIGUOUS:
        raise UnitError(f'"{name}" may mean {_AMBIGUOUS[name]}.')
    with _lock:
        registry = _registry()
        spelling = _SPELLINGS.get(name, name)
        found = registry.parse_unit_name(spelling)
        if not found and len(name) > 3:
            spelling = _SPELLINGS.get(name.lower(), name.lower())
            found = registry.parse_unit_name(spelling)
        if not found:
            raise ValueError(name)
        zero, one, two = (registry.Quantity(float(n), spelling).to_base_units() for n in range(3))
    factor = one.magnitude - zero.magnitude
    if not math.isclose(two.magnitude - one.magnitude, factor, rel_tol=1e-6):
        raise ValueError(name)
    if zero.magnitude:
        factor = 5 / 9 if math.isclose(factor, 5 / 9) else round(factor, 10)
    dimension = tuple((base, power) for base, power in one.unit_items() if base != "count")
    return Unit(factor, zero.magnitude, dimension)


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """Raises `UnitError` for a unit that is unknown or ambiguous."""
    if text.strip() in _LOGARITHMIC:
        return Unit(1.0, 0.0, ((text.strip(), 1),))
    if text.strip() in ("ms-1", "ms^-1", "ms**-1"):
        raise UnitError(f'{quote(text)} reads as per millisecond. For a speed, write "m s-1".')
    try:
        parsed = parse_unit_text(text)
        factor, offset, dimension = 1.0, 0.0, Counter[str]()
        for base, power in as_meant(parsed.terms, text):
            unit = _named(base) if isinstance(base, str) else Unit(base, 0.0, ())
            factor *= unit.factor**power
            # In a product, as in "degC m-1", a temperature is a difference.
            offset = unit.offset if len(parsed.terms) == 1 and power == 1 else 0.0
            dimension.update({name: own * power for name, own in unit.dimension})
        if not 1e-200 < factor < 1e200:
            raise ValueError(text)
    except UnitError:
        raise
    except Exception:
        raise UnitError(
            f'The unit {quote(text)} is unknown. Spell it as UDUNITS does, as in "kg m-2 s-1".'
        ) from None
    powers = tuple(sorted((name, power) for name, power in dimension.items() if power))
    return Unit(factor, offset, powers, parsed.species)


def conversion(source: str | None, target: str, difference: bool = False) -> Conversion:
    """How values in `source` become values in `target`. A `difference` takes no offset."""
    if not isinstance(target, str):
        raise UnitError(f'Give the unit as text, such as "degC", not as {type(target).__name__}.')
    if source == target:
        return Conversion()
    if source is None:
        raise UnitError(f"The values have no unit, so they cannot be converted to {quote(target)}.")
    scales = without_delta(source), without_delta(target)
    difference = difference or scales != (source, target)
    old, new = map(parse_unit, scales)
    factor, note = old.factor / new.factor, ""
    failure = f"{quote(source)} cannot be converted to {quote(target)}"
    if old.species and new.species and old.species != new.species:
        raise UnitError(f"{failure}: one counts {old.species}, the other {new.species}.")
    if old.dimension != new.dimension:
        to_depth = _WATER.get(old.dimension) == new.dimension
        to_mass = _WATER.get(new.dimension) == old.dimension
        if {source.strip(), target.strip()} & set(_LOGARITHMIC):
            raise UnitError(f"{failure}: decibels are not linear, so no scale and offset does it.")
        if old.species or new.species or not (to_depth or to_mass):
            raise UnitError(f"{failure}: they measure different things.")
        factor *= 1 / _WATER_DENSITY if to_depth else _WATER_DENSITY
        note = f"assuming liquid water of density {_WATER_DENSITY:.0f} kg m-3"
    offset = 0.0 if difference else (old.offset - new.offset) / new.factor
    return Conversion(float(f"{factor:.15g}"), float(f"{offset:.13g}"), note)


def customary_units(source: str | None) -> list[str]:
    """`source`, then the usual units that it converts to."""
    choices = [source] if source else []
    for target in _CUSTOMARY.split(",") if source else ():
        try:
            change = conversion(source, target)
        except UnitError:
            continue
        # A height is not a depth of water, whatever the dimensions allow.
        if change != Conversion() and (not change.note or target.startswith("mm")):
            choices.append(target)
    return choices
