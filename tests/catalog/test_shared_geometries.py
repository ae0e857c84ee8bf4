import tracemalloc

import numpy as np
import pytest

import geozarr_explore as gx
from tests.stores import array, placed

ROWS, COLUMNS = np.indices((300, 300))
POSITIONS = {
    "lat": array(40 + ROWS / 100 + COLUMNS / 1000, "yx", {"units": "degrees_north"}),
    "lon": array(10 + COLUMNS / 100 - ROWS / 1000, "yx", {"units": "degrees_east"}),
}
UNEVEN = {"y": array(np.arange(1, 301) ** 1.1, "y"), "x": array(np.arange(1.0, 301), "x")}


def variables(count, attrs, dims="yx"):
    return {f"v{n}": array(None, dims, attrs, shape=(300, 300), dtype="f4") for n in range(count)}


def geometry(node):
    return node._field.placement.geometry


@pytest.mark.parametrize(
    ("coordinates", "attrs"),
    [(POSITIONS, {"coordinates": "lat lon"}), (UNEVEN, {}), ({}, placed((1, 0, 0, 0, -1, 0)))],
    ids=["curvilinear", "rectilinear", "affine"],
)
def test_variables_on_the_same_coordinates_share_a_geometry(write, coordinates, attrs):
    store = gx.open(write(coordinates | variables(2, attrs)))
    assert geometry(store["v0"]) is geometry(store["v1"])


def test_more_variables_on_a_curvilinear_grid_take_no_more_room_for_it(write):
    store = gx.open(write(POSITIONS | variables(11, {"coordinates": "lat lon"})))
    store["v0"].view(size=(20, 20))
    tracemalloc.start()
    for n in range(1, 11):
        store[f"v{n}"].view(size=(20, 20))
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert grown < ROWS.size * 8


def test_the_same_coordinates_in_another_crs_are_another_geometry(write):
    nodes = {
        name: array(np.ones((300, 300)), "yx", {"proj:epsg": int(name)})
        for name in ("32632", "32633")
    }
    store = gx.open(write(UNEVEN | nodes))
    assert [store[name].grid.crs.to_epsg() for name in nodes] == [32632, 32633]


def test_an_array_stored_the_other_way_round_keeps_its_own_rows_and_columns(write):
    latitudes, attrs = POSITIONS["lat"][1], {"coordinates": "lat lon"}
    nodes = {"yx": array(latitudes, "yx", attrs), "xy": array(latitudes.T, "xy", attrs)}
    store = gx.open(write(POSITIONS | nodes))
    for name in nodes:
        view = store[name].view((10.5, 40.5, 12, 42), (10, 10))
        assert float(abs(view - view.y).max()) < 0.01
