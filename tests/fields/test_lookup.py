"""``at`` against a search of every cell."""

import cftime
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import geozarr_explore as gx
from tests.fields.axes import along, along_regular, pairs
from tests.stores import array, placed

EAST = {"units": "degrees_east"}
CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
few = settings(max_examples=20)


@st.composite
def uneven_cells(draw):
    """Whole-numbered edges, with the cells ascending, descending or shuffled."""
    widths = draw(st.lists(st.integers(1, 40), min_size=2, max_size=8))
    cells = pairs(draw(st.integers(-50, 50)) + np.cumsum([0.0, *widths]))
    ranks = list(range(len(cells)))
    return cells[draw(st.sampled_from([ranks, ranks[::-1]]) | st.permutations(ranks))]


def searched(centres, cells, value):
    """The index for a value, or None."""
    if cells is not None:
        holding = [n for n, (low, high) in enumerate(cells) if low <= value <= high]
        return max(holding, key=centres.__getitem__, default=None)
    ordered = sorted(centres)
    if not 2 * ordered[0] - ordered[1] <= value <= 2 * ordered[-1] - ordered[-2]:
        return None
    return min(range(len(centres)), key=lambda n: (abs(centres[n] - value), -centres[n]))


def assert_agrees(at, expected):
    found = {value: index for value, index in expected.items() if index is not None}
    assert at(list(found)) == list(found.values())
    for value in expected.keys() - found.keys():
        with pytest.raises(gx.Error, match="which runs from"):
            at(value)


@few
@given(uneven_cells(), st.booleans(), st.integers(-60, 200), st.integers(-60, 200))
def test_numbers(cells, has_bounds, start, stop):
    centres, bounds = cells @ [0.75, 0.25], cells if has_bounds else None
    at = along(centres, bounds=bounds)
    values = [*np.arange(-100, 400, 23.5), *cells.ravel(), *centres]
    assert_agrees(at, {value: searched(centres, bounds, value) for value in values})
    inside = (min(start, stop) <= centres) & (centres <= max(start, stop))
    assert at(slice(start, stop)) == np.flatnonzero(inside).tolist()


@few
@given(uneven_cells(), st.booleans(), st.sampled_from(CALENDARS))
def test_dates(cells, has_bounds, calendar):
    units = {"units": "days since 2000-02-01", "calendar": calendar}
    centres, bounds = cells.mean(1), cells if has_bounds else None
    at, stamps = along(centres, units, bounds), cftime.num2date(centres, **units)
    expected = {
        cftime.num2date(number, **units): searched(centres, bounds, number)
        for number in np.arange(-70.25, 300, 31)
    }
    for month in range(1, 9):
        inside = [n for n, stamp in enumerate(stamps) if (stamp.year, stamp.month) == (2000, month)]
        first = cftime.date2num(cftime.datetime(2000, month, 1, calendar=calendar), **units)
        otherwise = searched(centres, bounds, first)
        expected[f"2000-{month}"] = min(inside, key=centres.__getitem__, default=otherwise)
    assert_agrees(at, expected)
    spring = [n for n, stamp in enumerate(stamps) if stamp.year == 2000 and 2 <= stamp.month <= 4]
    assert at(slice("February 2000", "2000-04")) == spring


@few
@given(
    st.integers(-36, 36),
    st.sampled_from([3, 8, 30, 36, 37]),
    st.sampled_from(["as is", "0 to 360", "-180 to 180", "sorted", "regular"]),
    st.sampled_from([1, -1]),
    st.lists(st.tuples(st.integers(-72, 72), st.integers(-72, 72)), min_size=4, max_size=4),
)
def test_longitudes(first, size, form, sign, spans):
    lon = 10.0 * (first + np.arange(size))[::sign]
    if form in ("0 to 360", "sorted") and size < 37:
        lon = np.sort(lon % 360) if form == "sorted" else lon % 360
    elif form == "-180 to 180" and size < 37:
        lon = (lon + 180) % 360 - 180
    at = along(lon, EAST, name="lon")
    if form == "regular":
        at = along_regular(lon[0], 10 * sign, size, name="lon", unit="degrees_east")

    for value in range(-359, 360, 53):
        apart = np.abs((lon - value + 180) % 360 - 180)
        if apart.min() <= 10:
            assert apart[at(value)] == apart.min()
        else:
            with pytest.raises(gx.Error, match="which runs from"):
                at(value)
    for west, east in 5 * np.array(spans):
        width = east - west if east >= west else (east - west) % 360
        expected = sorted({way for way in (lon - west) % 360 if way <= width})
        found = ((lon[at(slice(west, east))] - west) % 360).tolist()
        if sign > 0:
            assert found == expected
        elif west <= east:
            assert sorted(found) == expected


@pytest.mark.parametrize(
    ("lon", "start", "stop"),
    [
        (range(-10, 50, 10), -180, None),
        (range(-10, 50, 10), None, 360),
        (range(0, 40, 10), None, 200),
        (range(0, 360, 10), -20, None),
        ([n for n in range(0, 360, 10) if n != 50], 20, None),
        ([30, 20, 10, 0], 20, 10),
        ([30, 20, 10, 0], 20, None),
        ([30, 20, 10, 0], None, 20),
    ],
)
def test_a_slice_of_longitudes_that_meets_no_seam_is_xarrays(lon, start, stop):
    indices = xr.DataArray(np.arange(len(lon)), {"lon": np.array(lon, float)})
    expected = indices.sel(lon=slice(start, stop)).values.tolist()
    assert along(indices.lon.values, EAST, name="lon")(slice(start, stop)) == expected


def test_an_open_slice_of_a_region_across_the_seam_ends_with_the_region():
    at = along([350, 355, 0, 5], EAST, name="lon")
    assert (at(slice(None, 355)), at(slice(355, None))) == ([0, 1], [1, 2, 3])


@pytest.mark.parametrize("attrs", [EAST, {"units": "degrees", "standard_name": "grid_longitude"}])
@pytest.mark.parametrize("size", [36, 37])
def test_a_slice_runs_east_and_takes_each_column_once(attrs, size):
    at = along(10.0 * np.arange(size), attrs, name="x")
    assert at(slice(-180, 180)) == [*range(18, 36), *range(18)]
    assert at(slice(-20, 20)) == at(slice(340, 20)) == [34, 35, 0, 1, 2]
    assert at(slice(0, 360)) == at(slice(None, 360)) == list(range(36))
    assert at(slice(None, -340)) == [0, 1, 2]
    assert at([-10, "-12.5", 366]) == [35, 35, 1]


def test_a_column_that_is_stored_twice_is_taken_once():
    assert along([170, 180, -180, -170], EAST, name="lon")(slice(170, -170)) == [0, 1, 3]
    assert along([0, 120, 240, 0], EAST, name="lon")(slice(-180, 180)) == [2, 0, 1]


def test_float32_longitudes_keep_their_ends_across_the_seam():
    at = along(np.arange(3600, dtype="f4") / 10, EAST, name="lon")
    assert at(slice(-0.3, 0.1)) == at(slice(359.7, 360.1)) == [3597, 3598, 3599, 0, 1]


def test_bounds_of_longitudes_may_cross_the_seam():
    at = along([0.0, 20, 340], EAST, [[355, 5], [5, 40], [300, 355]], name="lon")
    assert at([-4, 6, 354, -59]) == [0, 1, 2, 2]
    with pytest.raises(gx.Error, match="runs from 340 to 20 degrees_east"):
        at(90)


def test_regular_boundaries_choose_the_cell():
    at = along_regular(0, 10, 3, boundaries={"regular": [0, 10]})
    assert at([9, 10, 30]) == [0, 1, 2]
    with pytest.raises(gx.Error, match="outside"):
        at(-1)


def test_bounds_count_under_a_transform_that_agrees_with_them(write):
    nodes = {
        "v": array([[0, 1, 2]] * 2, "yx", placed((10, 0, 0, 0, -10, 20))),
        "x": array([5.0, 15, 25], "x", {"bounds": "edges"}),
        "edges": array([[0.0, 7], [7, 20], [20, 30]], "xn"),
    }
    assert gx.open(write(nodes))["v"].read({"y": 0}, at={"x": 8}).raw == 1


def test_missing_values_are_passed_over_and_large_integers_stay_exact():
    assert along([1, np.nan, 3])([1.9, 2.1]) == [0, 2]
    assert along(2**60 + np.arange(3))([2**60 + 1, str(2**60 + 2)]) == [1, 2]


def test_a_single_value_is_not_every_value():
    at = along(np.array([10.1], "f4"), {"units": "m"})
    assert at(10.1) == 0
    with pytest.raises(gx.Error, match=r"has only 10\.1 m"):
        at(500)


def test_no_latitude_lies_beyond_the_pole():
    at = along([60, 80], {"units": "degrees_north"}, name="lat")
    assert at(90) == 1
    with pytest.raises(gx.Error, match="runs from 60 to 80"):
        at(100)
