"""CF time: numbers since an epoch, in any calendar."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.errors import PackingError, SelectionError

_SINCE = re.compile(r"\s*(\w+)\s+since\s+(\S.{0,60})$", re.IGNORECASE)
_DATE = re.compile(
    r"(-?\d{1,6})(?:-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?)?)?Z?"
)
_EPOCH = re.compile(
    r"(?:(?P<packed>\d{8})|(?P<year>[-+]?\d{1,6})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?)"
    r"(?:[T\s_]+(?P<hour>\d\d?)(?::?(?P<minute>\d\d?)(?::?(?P<second>\d\d?)(?P<fraction>\.\d*)?)?)?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?P<sign>[-+]?)(?P<zone>\d\d?)(?::?(?P<zone_minute>\d\d))?)?"
)
_NANOSECONDS = {
    "nanoseconds": 1,
    "microseconds": 10**3,
    "milliseconds": 10**6,
    "seconds": 10**9,
    "minutes": 60 * 10**9,
    "hours": 3600 * 10**9,
    "days": 86400 * 10**9,
}
_SHORT = {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "d": "days"}
_SHORT |= {"s": "seconds", "sec": "seconds", "m": "minutes", "min": "minutes"}
_SHORT |= {"h": "hours", "hr": "hours"}
#: Calendars whose dates NumPy can hold, and what cftime calls them.
_REAL = {"standard": "standard", "gregorian": "standard", "utc": "standard"}
_REAL |= {"proleptic_gregorian": "proleptic_gregorian", "tai": "proleptic_gregorian"}
_GREGORIAN_START = np.datetime64("1582-10-15")
#: The months that began after a leap second, which only the "utc" calendar counts.
_LEAPS = np.array(
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 "  # noqa: SIM905
    "1983-07 1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 "
    "2006-01 2009-01 2012-07 2015-07 2017-01".split(),
    "datetime64[us]",
)
#: How xarray writes NaT.
NOT_A_TIME = np.iinfo(np.int64).min
_SECOND = np.timedelta64(1, "s")
_MICROSECOND = timedelta(microseconds=1)
#: Calendars that have no year 0. cftime warns whenever it makes a date of theirs before year 1.
_NO_YEAR_ZERO = ("standard", "julian")
#: The Julian day numbers of 0001-01-01 in those calendars, and of NumPy's 1970-01-01.
_YEAR_ONE = timedelta(days=1721424)
_UNIX_EPOCH = timedelta(days=2440588)
_JULIAN_CYCLE = timedelta(days=4 * 365 + 1)


@dataclass(frozen=True)
class TimeUnits:
    """Turns numbers into dates: NumPy's in real-world calendars, cftime's in the others."""

    unit: str
    since: str
    calendar: str
    epoch: np.datetime64 | None

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(object) if self.epoch is None else self.epoch.dtype

    def decode(
        self, numbers: NDArray[Any], missing: NDArray[np.bool_] | None = None
    ) -> NDArray[Any]:
        numbers = np.asarray(numbers)
        gaps = ~np.isfinite(numbers) | (False if missing is None else missing)
        if numbers.dtype == np.int64:
            gaps |= numbers == NOT_A_TIME
        numbers = np.where(gaps, 0, numbers)
        try:
            if self.epoch is not None:
                dates = self._numpy_dates(numbers, self.epoch)
                julian = _REAL[self.calendar] == "standard" and dates.dtype != "M8[ns]"
                if not julian or not (dates[~gaps] < _GREGORIAN_START).any():
                    return np.where(gaps, np.array("NaT", dates.dtype), dates)
            dates = np.full(numbers.shape, np.nan, object)
            dates[~gaps] = self._cftime_dates(numbers[~gaps])
            return dates
        except (OverflowError, ValueError):
            raise PackingError(
                f'Some values are too large to be dates in "{self.unit} since {self.since}". '
                "Declare the missing value with _FillValue, or correct the units."
            ) from None

    def encode(self, date: Any, end: bool = False) -> float:
        """The number for a date given as ISO text, or as NumPy's, Python's or cftime's.

        With `end`, text such as ``2020-02`` means the last moment of that period.
        """
        import cftime

        make: Any = partial(cftime.datetime, calendar=self._cftime_calendar)
        try:
            if isinstance(date, np.datetime64):
                date = str(date.astype("datetime64[us]"))
            if isinstance(date, str):
                match = _DATE.fullmatch(date.strip())
                if match is None:
                    raise ValueError(date)
                year, month, day, hour, minute, second = match.groups()
                if end:
                    month = month or 12
                    like, _ = self._stand_in(int(year))
                    day = day or make(like, int(month), 1).daysinmonth
                    hour, minute, second = hour or 23, minute or 59, second or 59.999
                whole, micro = divmod(round(float(second or 0) * 1e6), 10**6)
                fields = [year, month or 1, day or 1, hour or 0, minute or 0, whole, micro]
            else:
                if offset := getattr(date, "utcoffset", lambda: None)():
                    date -= offset
                names = ("hour", "minute", "second", "microsecond")
                fields = [date.year, date.month, date.day, *(getattr(date, n, 0) for n in names)]
            like, lead = self._stand_in(int(fields[0]))
            moment = make(like, *map(int, fields[1:]))
            elapsed = _day_number(moment) - lead - self._start()
            number = elapsed // _MICROSECOND * 1000 / self._unit_nanoseconds()
        except (ValueError, AttributeError, OverflowError):
            raise SelectionError(
                f"{date!r} is not a date in the {self.calendar} calendar. Write it as 2015-01-31."
            ) from None
        if self.calendar == "utc" and self.epoch is not None:
            leaps = _leaps_before(np.datetime64(moment.isoformat())) - _leaps_before(self.epoch)
            number += float(leaps) * 1e9 / _NANOSECONDS[self.unit]
        return number

    def _numpy_dates(self, numbers: NDArray[Any], epoch: np.datetime64) -> NDArray[Any]:
        resolution = np.datetime_data(epoch.dtype)[0]
        ticks = _NANOSECONDS[self.unit] // (1 if resolution == "ns" else 1000)
        if np.abs(numbers.astype(float)).max(initial=0) * ticks >= 2**62:
            raise OverflowError
        whole = numbers.astype(np.int64)
        elapsed = whole * ticks + np.rint((numbers - whole) * float(ticks)).astype(np.int64)
        dates: NDArray[Any] = np.asarray(epoch + elapsed.astype(f"timedelta64[{resolution}]"))
        if self.calendar == "utc":
            dates = dates + _leaps_before(epoch) * _SECOND
            leaps = _LEAPS + np.arange(len(_LEAPS)) * _SECOND
            dates = np.asarray(dates - np.searchsorted(leaps, dates, "right") * _SECOND)
        return dates

    @property
    def _cftime_calendar(self) -> str:
        return _REAL.get(self.calendar, self.calendar)

    def _unit_nanoseconds(self) -> int:
        from cftime import UNIT_CONVERSION_FACTORS

        return 1 if self.unit == "nanoseconds" else 1000 * UNIT_CONVERSION_FACTORS[self.unit]

    def _stand_in(self, year: int) -> tuple[int, timedelta]:
        """A year with the same days as `year` of which cftime does not warn, and its lead.

        Year 1 has a stand-in too, since a time zone can move its first hours into the year before.
        """
        if year > 1 or self._cftime_calendar not in _NO_YEAR_ZERO:
            return year, timedelta(0)
        if year == 0:
            raise ValueError(f"the {self.calendar} calendar has no year 0")
        astronomical = year + 1 if year < 0 else year
        cycles = (8 - astronomical) // 4
        return astronomical + 4 * cycles, cycles * _JULIAN_CYCLE

    def _start(self) -> timedelta:
        """The day number of the epoch. Raises where cftime does not know the units."""
        date, clock = self.since.split(" ")
        year, month, day = date.rsplit("-", 2)
        like, lead = self._stand_in(int(year))
        since = f"{like}-{month}-{day} {clock}"
        return _day_number(self._num2date(0, since, self._cftime_calendar)) - lead

    def _cftime_dates(self, numbers: NDArray[Any]) -> Any:
        """An epoch before year 1, as in Julian days, is moved up to it where the dates allow."""
        import cftime

        if numbers.size == 0:
            return numbers
        calendar = self._cftime_calendar
        if calendar in _NO_YEAR_ZERO and (self.since[0] == "-" or self._start() < _YEAR_ONE):
            # cftime rounds alike in every calendar, and this one has all years.
            counted = self._num2date(numbers, "0001-01-01", "proleptic_gregorian")
            elapsed = counted - cftime.DatetimeProlepticGregorian(1, 1, 1)
            ticks = (elapsed + (self._start() - _YEAR_ONE)) // _MICROSECOND
            if ticks.min() >= 0:
                since_year_one = "microseconds since 0001-01-01"
                return cftime.num2date(ticks.astype(np.int64), since_year_one, calendar)
        return self._num2date(numbers, self.since, calendar)

    def _num2date(self, numbers: Any, since: str, calendar: str) -> Any:
        import cftime

        # cftime raises for numbers that overflow, so NumPy need not warn of them first.
        with np.errstate(all="ignore"):
            if self.unit == "nanoseconds":
                return cftime.num2date(numbers / 1000, f"microseconds since {since}", calendar)
            return cftime.num2date(numbers, f"{self.unit} since {since}", calendar)


def _day_number(date: Any) -> timedelta:
    """The number of a cftime date's day, with the time of day added."""
    return timedelta(
        days=date.toordinal(),
        hours=date.hour,
        minutes=date.minute,
        seconds=date.second,
        microseconds=date.microsecond,
    )


def _leaps_before(date: np.datetime64) -> Any:
    return np.searchsorted(_LEAPS, date, "right")


def is_time_unit(units: str | None) -> bool:
    return units is not None and bool(_SINCE.match(units))


def _spelt_out(epoch: str) -> str | None:
    """An epoch in full. UDUNITS takes many forms, and cftime drops what it cannot parse."""
    match = _EPOCH.fullmatch(epoch)
    if match is None:
        return None
    packed, part = match["packed"], match.groupdict("0")
    date = (
        (packed[:4], packed[4:6], packed[6:])
        if packed
        else (part["year"], match["month"] or 1, match["day"] or 1)
    )
    fields = map(int, (*date, part["hour"], part["minute"], part["second"]))
    fraction = (match["fraction"] or "").rstrip("0").rstrip(".")
    text = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*fields) + fraction
    zone = int(part["zone"]), int(part["zone_minute"])
    return text + "{}{:02}:{:02}".format(match["sign"] or "+", *zone) * any(zone)


@lru_cache(maxsize=256)
def parse_time_units(units: str | None, calendar: str | None = None) -> TimeUnits | None:
    """None unless `units` counts from an epoch in a way that gives exact dates."""
    match = _SINCE.match(units or "")
    if match is None:
        return None
    word, since = match[1].lower(), _spelt_out(match[2].strip())
    if since is None:
        return None
    unit = _SHORT.get(word) or _SHORT.get(word.removesuffix("s")) or word.removesuffix("s") + "s"
    calendar = (calendar or "standard").lower()
    counted = TimeUnits(unit, since, calendar, None)
    try:
        start = counted._start()
        if calendar not in _REAL:
            return counted
        # Julian day numbers are the same in every real calendar, even where the dates differ.
        days, clock = divmod(start - _UNIX_EPOCH, timedelta(days=1))
        day = np.datetime64(days, "D")
        epoch = day + np.timedelta64(clock, "us")
    except Exception:
        return None
    if unit == "nanoseconds" and np.datetime64("1678") <= day < np.datetime64("2262"):
        fraction = re.search(r"\.\d{6}(\d{1,3})", since)
        extra = int(fraction[1].ljust(3, "0")) if fraction else 0
        epoch = epoch.astype("datetime64[ns]") + np.timedelta64(extra, "ns")
    elif unit == "nanoseconds":
        return counted
    return TimeUnits(unit, since, calendar, epoch)


def format_date(date: Any) -> str:
    """ISO text, as short as it can be without loss."""
    text = str(date) if isinstance(date, np.datetime64 | float) else str(date.isoformat())
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return re.sub(r"(T00:00:00|(?<=T\d\d:\d\d):00)$", "", text)
