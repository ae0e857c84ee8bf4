"""What a value given in ``at`` stands for, in the numbers of an axis."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.fields.ranked import RankedAxis
from geozarr_explore.packing.dates import AmbiguousDateError, Date, read_date
from geozarr_explore.packing.durations import DAY, count_of, read_duration, tick_length, unit_length
from geozarr_explore.packing.time import TimeUnits, is_time_unit, parse_time_units

#: A number among these could be meant as a year, even where the axis does not have that year.
_FAMILIAR_YEARS = range(1500, 2501)
_WRITE_A_DATE = 'Write a date as "2015-01-31".'


@dataclass(frozen=True)
class Target:
    """One number, or the period from `start` until just before `end`.

    `day` is the day that a moment at midnight begins.
    """

    start: float
    end: float | None = None
    is_whole_days: bool = False
    is_whole_months: bool = False
    day: Target | None = None


class UnusableValueError(ValueError):
    """`fault` goes on from the value, as in "is not a number"."""

    def __init__(self, fault: str, advice: str = "") -> None:
        super().__init__(fault, advice)
        self.fault, self.advice = fault, advice


class TargetReader:
    """Reads values for one axis: as dates, as durations, or as plain numbers."""

    def __init__(self, coordinate: Coordinate, axis: RankedAxis) -> None:
        self._axis, self._units = axis, coordinate.units or ""
        self._time: TimeUnits | None = coordinate.time
        self._duration_unit: Fraction | None = unit_length(self._units)
        if axis.dtype.kind == "M":
            units = f"{tick_length(axis.dtype)} ns since 1970-01-01"
            self._time = parse_time_units(units, "proleptic_gregorian")
        elif axis.dtype.kind == "m":
            self._time, self._duration_unit = None, tick_length(axis.dtype)

    def read(self, value: Any) -> Target:
        """Raises `UnusableValueError`."""
        if self._time is not None:
            return self._on_dates(value, self._time)
        if self._duration_unit is not None:
            return self._on_durations(value, self._duration_unit)
        if (number := _number(value)) is not None:
            return Target(number)
        if is_time_unit(self._units):
            raise UnusableValueError(
                "is not a number, and the units give no exact dates in their calendar",
                "Give a number in those units.",
            )
        raise UnusableValueError("is not a number")

    def _on_durations(self, value: Any, unit: Fraction) -> Target:
        if (length := read_duration(value)) is not None:
            return Target(count_of(length, unit))
        # The ticks of a timedelta64 are no unit that anyone chose.
        if (number := _number(value)) is not None and (self._axis.dtype.kind != "m" or not number):
            return Target(number)
        raise UnusableValueError("is not a duration", 'Write one as "2 days" or "6 h".')

    def _on_dates(self, value: Any, time: TimeUnits) -> Target:
        number = _number(value)
        if number is not None and not _is_text_of_date(value):
            return self._bare_number(number, time)
        try:
            return _period(read_date(value), time)
        except AmbiguousDateError as error:
            raise UnusableValueError(f"is ambiguous: {error}", _WRITE_A_DATE) from None
        except ValueError:
            fault = f"is not a date in the {time.calendar} calendar"
            raise UnusableValueError(fault, _WRITE_A_DATE) from None

    def _bare_number(self, number: float, time: TimeUnits) -> Target:
        """A count since the epoch, unless it could be a date such as 2015 or 20150304."""
        has_counts = self._axis.dtype.kind != "M"
        as_date = self._date_spelt_by(number, time)
        if as_date is None:
            if has_counts:
                return Target(number)
            raise UnusableValueError("is not a date", _WRITE_A_DATE)
        if has_counts and self._is_on_axis(Target(number)):
            raise UnusableValueError(
                f'is ambiguous: it could be a date, or a count of "{self._units}"',
                f'Write a date as text, such as "{int(number)}". For an index, use select=.',
            )
        if number % 1:
            raise UnusableValueError("is not a date", _WRITE_A_DATE)
        return as_date

    def _date_spelt_by(self, number: float, time: TimeUnits) -> Target | None:
        if not 0 < number < 1e14:
            return None
        digits = str(int(number))
        try:
            date = read_date(digits)
            period = _period(date, time)
        except ValueError:
            return None
        is_familiar = len(digits) in (4, 8) and date.year in _FAMILIAR_YEARS and not number % 1
        return period if is_familiar or self._is_on_axis(period) else None

    def _is_on_axis(self, target: Target) -> bool:
        low, high = self._axis.reach
        if target.end is None:
            return low <= target.start <= high
        return target.start <= high and target.end > low


def _period(date: Date, time: TimeUnits) -> Target:
    """Raises `ValueError` if the calendar has no such date."""
    start = time.encode(date)
    if not date.is_moment:
        return Target(start, time.encode(date, end=True), date.is_whole_days, date.months > 0)
    day = _period(replace(date, length=DAY), time) if date.clock == 0 else None
    return Target(start, day=day)


def _is_text_of_date(value: Any) -> bool:
    """Whether text that could be a number, as a panel passes it, is a date such as "20150304"."""
    if not isinstance(value, str):
        return False
    digits = value.strip()
    if not digits.isdecimal() or len(digits) not in (4, 6, 8, 10, 12, 14):
        return False
    # Eight digits are a date even if mistyped: "20150230" must not pass for a count.
    if len(digits) in (4, 8):
        return True
    try:
        return read_date(digits).year in _FAMILIAR_YEARS
    except ValueError:
        return False


def _number(value: Any) -> float | None:
    """A number, or the text of one. An integer stays one, since float64 might round it."""
    if isinstance(value, bool | np.bool_):
        return None  # A mask belongs in `select`.
    if isinstance(value, np.timedelta64 | np.datetime64 | np.ndarray | np.complexfloating):
        return None
    try:
        number = float(value)
        if isinstance(value, Integral) or (isinstance(value, str) and value.strip().isdecimal()):
            return int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(number) else number
