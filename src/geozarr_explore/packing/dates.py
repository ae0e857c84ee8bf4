"""Dates as people type them, and as Python, NumPy, pandas and cftime hold them.

No calendar is known here, so 30 February passes. `TimeUnits` says whether a date exists.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from geozarr_explore.packing.durations import DAY, HOUR, MICROSECOND, MINUTE, SECOND

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\s]+)?"
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_NAMED_MONTH = r"(?P<month>[a-z]{3,9})"
_NTH_DAY = rf"{_DAY}(?:st|nd|rd|th)?"
_GAP = r"[-/.,\s]*"
_BEFORE_CLOCK = r"(?:[t_,\s]+|,? at )"
_CLOCK = (
    r"(?P<hour>\d\d?)(?::?(?P<minute>\d\d?)(?::?(?P<second>\d\d?)(?:[.,](?P<fraction>\d*))?)?)?"
    r"\s*(?P<half>[ap]m)?"
)
_ZONE = r"\s*(?:z|utc?|gmt)?\s*(?:(?P<sign>[-+]|(?<=\s))(?P<zone>\d\d?)(?::?(?P<zone_min>\d\d))?)?"
_TIME = rf"(?:{_BEFORE_CLOCK}{_CLOCK})?{_ZONE}"
#: In order of precedence.
_FORMS = (
    rf"{_YEAR}(?P<month>\d\d)(?:(?P<day>\d\d)(?:{_BEFORE_CLOCK}?{_CLOCK})?{_ZONE})?",
    rf"(?P<year>[-+]?\d{{1,7}})(?:-{_MONTH}(?:-{_DAY}{_TIME})?)?z?",
    rf"{_YEAR}[/.\s]{_MONTH}[/.\s]{_DAY}{_TIME}",
    rf"{_YEAR}/{_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"(?P<one>\d\d?)[-/.\s](?P<other>\d\d?)[-/.\s](?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_NAMED_MONTH}{_GAP}{_YEAR}",
    rf"{_WEEKDAY}{_NTH_DAY}(?: of)?{_GAP}{_NAMED_MONTH}{_GAP}{_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAMED_MONTH}{_GAP}{_NTH_DAY}(?!\d){_GAP}{_YEAR}{_TIME}",
    rf"{_YEAR}{_GAP}{_NAMED_MONTH}(?:{_GAP}{_DAY}{_TIME})?",
)
_LONGEST_TEXT = 80


class AmbiguousDateError(ValueError):
    """Text could be either of two dates. The message names both."""


@dataclass(frozen=True)
class Date:
    """A moment, or the period that starts at it.

    Attributes
    ----------
    clock, zone
        Nanoseconds since midnight, and how many the clock is ahead of UTC.
    months, length
        How long the period is: whole months, or else nanoseconds. A moment has neither.
    """

    year: int
    month: int = 1
    day: int = 1
    clock: int = 0
    zone: int = 0
    months: int = 0
    length: int = 0

    @property
    def is_moment(self) -> bool:
        return not (self.months or self.length)

    @property
    def is_whole_days(self) -> bool:
        return self.months > 0 or self.length >= DAY


def read_date(value: Any) -> Date:
    """Text names a period, and so does a value that has no time of day. Raises `ValueError`."""
    if isinstance(value, Date):
        return value
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, np.datetime64):
        return _from_numpy(value)
    if hasattr(value, "asfreq") and hasattr(value, "ordinal"):
        return _from_pandas_period(value)
    if hasattr(value, "year") and hasattr(value, "day"):
        return _from_fields(value)
    raise ValueError(f"{value!r} is no date")


def _from_text(text: str) -> Date:
    plain = " ".join(text.lower().split())
    if len(plain) <= _LONGEST_TEXT:
        for form in _FORMS:
            if match := re.fullmatch(form, plain):
                return _from_parts({key: part for key, part in match.groupdict().items() if part})
    raise ValueError(f"{text!r} is no date")


def _from_parts(parts: dict[str, str]) -> Date:
    year = int(parts["year"])
    if "one" in parts:
        parts = parts | _month_and_day(parts)
    if "month" not in parts:
        return Date(year, months=12)
    month = _month_number(parts["month"])
    if "day" not in parts:
        return Date(year, month, months=1)
    day = int(parts["day"])
    if not 1 <= day <= 31:
        raise ValueError(f"no month has a day {day}")
    return Date(year, month, day, _clock(parts), _zone(parts), length=_last_digit(parts))


def _month_and_day(parts: dict[str, str]) -> dict[str, str]:
    """Countries differ on which comes first, so only numbers that leave no choice are taken."""
    if len(parts["year"]) == 2:
        raise AmbiguousDateError("its year has only two digits")
    low, high = sorted((int(parts["one"]), int(parts["other"])))
    if 1 <= low < high <= 12:
        one, other = f"{high} {_MONTHS[low - 1].title()}", f"{low} {_MONTHS[high - 1].title()}"
        raise AmbiguousDateError(f"it could be {one} or {other}")
    return {"month": str(low), "day": str(high)}


def _month_number(text: str) -> int:
    for number, name in enumerate(_MONTHS, start=1):
        if name.startswith(text) or text.lstrip("0") == str(number):
            return number
    raise ValueError(f"there is no month {text}")


def _clock(parts: dict[str, str]) -> int:
    hour, minute, second = (int(parts.get(name, 0)) for name in ("hour", "minute", "second"))
    if "half" in parts:
        if not 1 <= hour <= 12:
            raise ValueError(f"there is no {hour} {parts['half']}")
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    nanoseconds = int(parts.get("fraction", "")[:9].ljust(9, "0"))
    clock = hour * HOUR + minute * MINUTE + second * SECOND + nanoseconds
    # ISO 8601 allows 24:00, and a leap second.
    if clock > DAY or minute > 59 or second > 60:
        raise ValueError("there is no such time of day")
    return clock


def _zone(parts: dict[str, str]) -> int:
    hours, minutes = int(parts.get("zone", 0)), int(parts.get("zone_min", 0))
    # UDUNITS lets a zone go without its sign, but the 15 of "12 15" is likelier to be minutes.
    is_doubtful = hours > 0 and "sign" not in parts and "minute" not in parts
    if hours > 23 or minutes > 59 or is_doubtful:
        raise ValueError("there is no such time zone")
    ahead = hours * HOUR + minutes * MINUTE
    return -ahead if parts.get("sign") == "-" else ahead


def _last_digit(parts: dict[str, str]) -> int:
    """The length of the period that text names is that of its last digit."""
    if "fraction" in parts:
        return int(10 ** max(9 - len(parts["fraction"]), 0))
    for name, length in (("second", SECOND), ("minute", MINUTE), ("hour", HOUR)):
        if name in parts:
            return length
    return DAY


def _from_numpy(value: np.datetime64) -> Date:
    date = _from_text(str(value))
    if date.is_whole_days:
        return date
    return Date(date.year, date.month, date.day, date.clock)


def _from_pandas_period(period: Any) -> Date:
    first, last = period.asfreq("s", how="start"), period.asfreq("s", how="end")
    length = (last.ordinal - first.ordinal + 1) * SECOND
    if length >= 28 * DAY and first.day == 1 and last.day == last.days_in_month:
        # In months, so that March has 30 days in a calendar where it does.
        months = 12 * (last.year - first.year) + last.month - first.month + 1
        return Date(first.year, first.month, months=months)
    return Date(first.year, first.month, first.day, _time_of_day(first), length=length)


def _from_fields(value: Any) -> Date:
    year, month, day = int(value.year), int(value.month), int(value.day)
    if not hasattr(value, "hour"):
        return Date(year, month, day, length=DAY)
    ahead = value.utcoffset() if getattr(value, "tzinfo", None) else None
    zone = (ahead or timedelta(0)) // timedelta(seconds=1) * SECOND
    return Date(year, month, day, _time_of_day(value), zone)


def _time_of_day(value: Any) -> int:
    fraction = getattr(value, "microsecond", 0) * MICROSECOND + getattr(value, "nanosecond", 0)
    return int(value.hour * HOUR + value.minute * MINUTE + value.second * SECOND + fraction)
