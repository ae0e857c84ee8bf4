"""Lengths of time: the units that UDUNITS knows, and durations as people give them."""

from __future__ import annotations

import re
from datetime import timedelta
from fractions import Fraction
from typing import Any

import numpy as np

#: Every length here is in nanoseconds, so that none is rounded.
MICROSECOND = 10**3
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_NAMES: dict[str, Fraction | int] = {
    "second": SECOND,
    "sec": SECOND,
    "minute": MINUTE,
    "min": MINUTE,
    "hour": HOUR,
    "hr": HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "wk": 7 * DAY,
    "fortnight": 14 * DAY,
    "common_year": 365 * DAY,
    "leap_year": 366 * DAY,
    "julian_year": Fraction("365.25") * DAY,
    "gregorian_year": Fraction("365.2425") * DAY,
    "lunar_month": Fraction("29.530589") * DAY,
    "sidereal_month": Fraction("27.321661") * DAY,
    "tropical_month": Fraction("27.321582") * DAY,
    "sidereal_year": Fraction("3.155815e7") * SECOND,
    "sidereal_day": Fraction("8.616409e4") * SECOND,
    "sidereal_hour": Fraction("3.590170e3") * SECOND,
    "sidereal_minute": Fraction("5.983617e1") * SECOND,
    "sidereal_second": Fraction("0.9972696") * SECOND,
    "jiffy": SECOND // 100,
    "jiffies": SECOND // 100,
    "shake": 10,
}
_SYMBOLS = {"s": SECOND, "h": HOUR, "d": DAY}
#: The power of ten of each prefix. The case of a symbol matters: ms is not Ms.
_PREFIX_NAMES = {"pico": -12, "nano": -9, "micro": -6, "milli": -3, "centi": -2, "deci": -1}
_PREFIX_NAMES |= {"deka": 1, "deca": 1, "hecto": 2, "kilo": 3, "mega": 6, "giga": 9}
_PREFIX_SYMBOLS = {"p": -12, "n": -9, "u": -6, "\u00b5": -6, "\u03bc": -6, "m": -3, "c": -2}
_PREFIX_SYMBOLS |= {"d": -1, "da": 1, "h": 2, "k": 3, "M": 6, "G": 9}

_NUMBER = r"(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d\d?)?"
_SCALED_UNIT = re.compile(rf"(?:({_NUMBER})[\s*.]*)?([^\W\d]+)")
_TERM = re.compile(rf"({_NUMBER})\s*([^\W\d]+)[\s,]*(?:and\s+)?")
_CLOCK = re.compile(r"(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?")
_ISO_8601 = re.compile(
    rf"P(?=.*\d)(?:({_NUMBER})W)?(?:({_NUMBER})D)?"
    rf"(?:T(?:({_NUMBER})H)?(?:({_NUMBER})M)?(?:({_NUMBER})S)?)?",
    re.IGNORECASE,
)
_NUMPY_UNITS = {"W": "week", "D": "day", "m": "minute"}


def split_factor(units: str) -> tuple[Fraction, str]:
    """A unit such as "3 hours" as its factor and its word."""
    match = _SCALED_UNIT.fullmatch(units.strip())
    if match is None:
        return Fraction(1), units
    return Fraction(match[1] or 1), match[2]


def unit_length(units: str) -> Fraction | None:
    """The length of a unit of time. None for other units, and for months and years, which vary."""
    factor, word = split_factor(units)
    # A word in capitals throughout says nothing by its case: MS is a millisecond.
    length = _prefixed(word.lower() if word.isupper() else word) or _prefixed(word.lower())
    return factor * length if length and factor else None


def _prefixed(word: str) -> Fraction | None:
    if length := _plain(word):
        return length
    for prefix, power in (_PREFIX_NAMES | _PREFIX_SYMBOLS).items():
        if word.startswith(prefix) and (length := _plain(word.removeprefix(prefix))):
            return length * Fraction(10) ** power
    return None


def _plain(word: str) -> Fraction | None:
    length = _SYMBOLS.get(word) or _NAMES.get(word) or _NAMES.get(word.removesuffix("s"))
    return None if length is None else Fraction(length)


def tick_length(dtype: np.dtype[Any]) -> Fraction | None:
    """The length of one count of a timedelta64 or datetime64 type, if it has one."""
    unit, multiple = np.datetime_data(dtype)
    length = unit_length(_NUMPY_UNITS.get(unit, unit))
    return None if length is None else length * multiple


def read_duration(value: Any) -> Fraction | None:
    """The length of a timedelta, or of text such as "2 days", "1d 6h", "06:30" or "PT6H"."""
    if isinstance(value, str):
        text = value.strip()
        length = _from_text(text.removeprefix("-").removeprefix("+"))
        return -length if length and text.startswith("-") else length
    if isinstance(value, np.timedelta64):
        tick = None if np.isnat(value) else tick_length(value.dtype)
        return None if tick is None else tick * int(value.astype(np.int64))
    if isinstance(value, timedelta):
        whole = value.days * DAY + value.seconds * SECOND + value.microseconds * MICROSECOND
        return Fraction(whole + getattr(value, "nanoseconds", 0))
    return None


def _from_text(text: str) -> Fraction | None:
    if iso := _ISO_8601.fullmatch(text):
        return _sum(iso.groups("0"), (7 * DAY, DAY, HOUR, MINUTE, SECOND))
    total, rest = Fraction(0), text
    while term := _TERM.match(rest):
        length = MINUTE if term[2] == "m" else unit_length(term[2])
        if length is None:
            return None
        total, rest = total + Fraction(term[1]) * length, rest[term.end() :]
    if clock := _CLOCK.fullmatch(rest):
        return total + _sum(clock.groups("0"), (HOUR, MINUTE, SECOND))
    return total if text and not rest else None


def _sum(counts: tuple[str, ...], lengths: tuple[int, ...]) -> Fraction:
    terms = (Fraction(count) * length for count, length in zip(counts, lengths, strict=True))
    return sum(terms, Fraction(0))


def count_of(length: Fraction | int, unit: Fraction | int) -> float:
    """How many units a length has. A whole count stays an int, which float64 might round."""
    count = Fraction(length, unit)
    return int(count) if count.denominator == 1 else float(count)
