import cftime
import numpy as np
import pytest

import geozarr_explore as gx
from tests.stores import array

UNITS = {"units": "days since 2001-01-01"}
FEBRUARY = [cftime.Datetime360Day(2001, 2, 1), cftime.Datetime360Day(2001, 3, 1)]


def nodes(coordinate="time", bounds="time_bnds", own=None, edges=((0.0, 30), (30, 60))):
    return {
        "v": array([1, 2], ["time"], {"coordinates": coordinate}),
        coordinate: array([15.0, 45], ["time"], UNITS | {"calendar": "360_day", "bounds": bounds}),
        bounds: array(edges, ["time", "nv"], own, fill_value=0),
    }


@pytest.mark.parametrize("own", [{}, UNITS])
@pytest.mark.parametrize(
    ("coordinate", "bounds"), [("time", "time_bnds"), ("time", "tb"), ("valid", "bounds_valid")]
)
def test_bounds_take_the_units_and_calendar_of_their_coordinate(write, coordinate, bounds, own):
    store = gx.open(write(nodes(coordinate, bounds, own), zarr_format=2))
    first, second = store[bounds].read().decoded.tolist()
    assert (first[0], second) == (cftime.Datetime360Day(2001, 1, 1), FEBRUARY)
    assert store.root.to_xarray()[bounds].values[1].tolist() == FEBRUARY


def test_an_array_that_nothing_names_takes_nothing(write):
    store = gx.open(write(nodes() | {"wind": array(np.ones((2, 2)), ["time", "component"])}))
    assert store["wind"].read().decoded.tolist() == [[1, 1], [1, 1]]


def test_bounds_in_units_of_their_own_choose_the_cell(write):
    own, edges = {"units": "hours since 2000-12-30"}, 24.0 * np.array([[1, 21], [21, 61]])
    v = gx.open(write(nodes(own=own, edges=edges)))["v"]
    assert v.read(at={"time": ["2001-01-20", "2001-01-21"]}).raw.tolist() == [1, 2]
