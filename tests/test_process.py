"""The warning filters and the garbage collector belong to the user, and to all threads at once."""

import gc
import sys
import warnings

import cftime
import numpy as np
import pytest

import geozarr_explore as gx
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.packing.time import format_date, parse_time_units
from geozarr_explore.plot import libraries
from geozarr_explore.samples.registry import SAMPLES, sample_path
from tests.stores import array

PROCESS_WIDE = {
    gc: ("disable", "enable", "freeze", "unfreeze", "set_threshold", "collect"),
    warnings: ("simplefilter", "filterwarnings", "resetwarnings"),
    warnings.catch_warnings: ("__enter__",),
}


@pytest.fixture
def disturbances(monkeypatch):
    """Starts a list of the warnings shown, and of our own calls that act on the whole process."""
    seen = []

    def watched(function):
        def call(*arguments, **options):
            caller = sys._getframe(1).f_globals["__name__"]
            if caller.startswith("geozarr_explore"):
                seen.append(f"{caller} calls {function.__qualname__}")
            return function(*arguments, **options)

        return call

    def watch():
        gc.collect()  # A file that an earlier test left open warns when it is collected.
        warnings.simplefilter("always")
        monkeypatch.setattr(warnings, "showwarning", lambda message, *_: seen.append(message))
        for owner, names in PROCESS_WIDE.items():
            for name in names:
                monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
        return seen

    with warnings.catch_warnings():
        yield watch
        monkeypatch.undo()


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_opening_and_reading_disturb_nothing(write, disturbances, zarr_format):
    values = np.arange(1.0, 13.0).reshape(3, 4)
    folder = write({"g/v": array(values, "yx")}, zarr_format=zarr_format, consolidate=True)
    seen = disturbances()
    store = gx.open(folder)
    assert [node.path for node in store.walk()] == ["/", "/g", "/g/v"]
    np.testing.assert_array_equal(store["g/v"].read().decoded, values)
    assert seen == []


@pytest.mark.parametrize(
    "values",
    [
        np.array([b"ab", b"c"]),
        np.array(["ab", "c"]),
        np.array([b"ab", b"cd"], "V2"),
        np.array(["2020-01-01", "2021-01-01"], "M8[s]"),
        np.array([(1, 2.0), (3, 4.0)], [("a", "<i4"), ("b", "<f8")]),
    ],
    ids=lambda values: str(values.dtype),
)
def test_data_types_that_zarr_parses_disturb_nothing(write, disturbances, values):
    folder = write({"v": array(values, "x")})
    seen = disturbances()
    np.testing.assert_array_equal(gx.open(folder)["v"].read().decoded, values)
    assert seen == []


@pytest.mark.parametrize(
    ("units", "calendar", "number", "date"),
    [
        # Julian day 2451545 is the astronomers' J2000, when the Julian calendar was 13 days behind.
        ("days since -4713-01-01 12:00", "standard", 2451545, "2000-01-01T12:00"),
        ("days since -4713-01-01 12:00", "julian", 2451545, "1999-12-19T12:00"),
        ("days since -4713-01-01 12:00", "standard", 2299160.25, "1582-10-04T18:00"),
        ("days since -4713-11-24 12:00", "proleptic_gregorian", 2451545, "2000-01-01T12:00"),
        # 1 BC is a leap year, and is followed by year 1.
        ("days since -0001-01-01", "standard", 366, "0001-01-01"),
        ("hours since 0001-01-01 00:00 +02:00", "julian", 5, "0001-01-01T03:00"),
        ("days since 0000-01-01", "proleptic_gregorian", 366, "0001-01-01"),
        ("days since 0000-01-01", "noleap", 59, "0000-03-01"),
        ("days since -0010-01-01", "360_day", 3600, "0000-01-01"),
    ],
)
def test_dates_from_early_epochs_disturb_nothing(disturbances, units, calendar, number, date):
    parse_time_units.cache_clear()
    seen = disturbances()
    time = parse_time_units(units, calendar)
    decoded, gap = time.decode(np.array([number, np.nan]))
    assert (format_date(decoded), format_date(gap).lower()) in [(date, "nan"), (date, "nat")]
    assert time.encode(date) == number
    assert seen == []


@pytest.mark.parametrize("calendar", ["standard", "julian"])
def test_year_zero_is_refused_quietly_where_the_calendar_has_none(disturbances, calendar):
    seen = disturbances()
    assert parse_time_units("days since 0000-01-01", calendar) is None
    time = parse_time_units("days since 0001-01-01", calendar)
    with pytest.raises(SelectionError, match="is not a date"):
        time.encode("0000-06", end=True)
    assert time.encode("-0001-12-31") == -1
    assert seen == []


@pytest.mark.filterwarnings("ignore::cftime.CFWarning")
@pytest.mark.parametrize("calendar", ["standard", "julian"])
@pytest.mark.parametrize("first", [-400.3, 36524.7, 36525.1])
def test_dates_on_both_sides_of_year_one_equal_cftimes(calendar, first):
    units, numbers = "days since -0100-01-01", first + np.arange(0, 4000, 333.3)
    decoded = parse_time_units(units, calendar).decode(numbers)
    assert list(map(repr, decoded)) == list(map(repr, cftime.num2date(numbers, units, calendar)))


def test_a_date_beyond_the_range_of_nanoseconds_keeps_its_order(disturbances):
    seen = disturbances()
    days = (np.datetime64("2500-01-01") - np.datetime64("1970-01-01")).item().days
    assert parse_time_units("ns since 1970-01-01").encode("2500-01-01") == days * 86400e9
    assert seen == []


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_generating_a_sample_disturbs_nothing(tmp_path, monkeypatch, disturbances, name):
    monkeypatch.setenv("GEOZARR_EXPLORE_CACHE", str(tmp_path))
    seen = disturbances()
    assert sample_path(name).is_relative_to(tmp_path)
    assert seen == []


def test_loading_the_plotting_libraries_leaves_the_collector_alone(disturbances):
    seen = disturbances()
    libraries.load()
    # What those libraries warn of as they are imported is theirs to say.
    assert [entry for entry in seen if not isinstance(entry, Warning)] == []
