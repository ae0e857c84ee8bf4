"""Units in capitals, as old models and instruments write them.

Read literally, "M/S" is molar per siemens and "PA" is a petaampere.
"""

from __future__ import annotations

from collections.abc import Sequence

from geozarr_explore.model.errors import UnitError
from geozarr_explore.model.text import quote

#: A number or a unit's name, and its power.
Term = tuple[str | float, int]

_SYMBOLS = (
    "m km cm mm um nm ft in mi gpm ha kg mg ug ng Tg Pg Gt mol ml sec min hr day yr Hz kHz GHz "
    "Pa hPa kPa mb bar atm kW kJ kWh kt kts mph deg rad sr ppm ppb ppt Sv"
)
_BY_CAPITALS = {symbol.upper(): symbol for symbol in _SYMBOLS.split()}
#: Beside lower-case letters these are what they say: siemens, gauss, henry and debye.
_AMONG_CAPITALS = {"S": "s", "G": "g", "H": "h", "D": "day"}
#: Slips of one letter, which as written are unknown or absurd: "pa" is a picoyear.
_MISCASED = {
    "Kg": "kg",
    "Km": "km",
    "Mb": "mb",
    "pa": "Pa",
    "hpa": "hPa",
    "Hpa": "hPa",
    "HPa": "hPa",
    "kpa": "kPa",
    "KPa": "kPa",
}
_MEGA_OR_MILLI = {"MPA": "Pa", "MHZ": "Hz", "MS": "s"}


def as_meant(terms: Sequence[Term], text: str) -> tuple[Term, ...]:
    """The `terms` of the unit `text`, each in its proper case. Raises `UnitError` in doubt."""
    is_capitals = text.isupper()
    if is_capitals and (choices := _doubt(dict(terms))) is not None:
        raise UnitError(f"In capitals, {quote(text)} is ambiguous. Write {choices}.")
    return tuple((_symbol(base, power, is_capitals), power) for base, power in terms)


def _symbol(base: str | float, power: int, is_capitals: bool) -> str | float:
    """One name in its proper case."""
    if not isinstance(base, str):
        return base
    if base == "S" and power < 0:
        return "s"  # Nothing is measured per siemens.
    if is_capitals and base in _AMONG_CAPITALS:
        return _AMONG_CAPITALS[base]
    return _BY_CAPITALS.get(base) or _MISCASED.get(base, base)


def _doubt(powers: dict[str | float, int]) -> str | None:
    """The spellings to choose from, where two quantities share these capitals."""
    is_alone = len(powers) == 1
    if powers.get("MS") == -1:
        return '"m s-1" for a speed, or "1/ms"'
    for capitals, symbol in _MEGA_OR_MILLI.items():
        if capitals in powers:
            return f'"M{symbol}" or "m{symbol}"'
    if powers.get("S") == 1 and len(powers) == 2 and -1 in (powers.get("M"), powers.get("CM")):
        return '"S" for siemens or "s" for seconds, and the length in lower case'
    if "MW" in powers and ("M" in powers or "CM" in powers):
        return '"mW" or "MW", and the length in lower case'
    if "MG" in powers and (is_alone or "HA" in powers):
        return '"mg" or "Mg"'
    if "NM" in powers and is_alone:
        return '"nm", "nautical_mile" or "N m"'
    return None
