import pickle

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import geozarr_explore as gx
from tests.stores import array, pyramid


@pytest.fixture
def climate(tmp_path):
    """A dataset, and the folder that xarray wrote it to."""
    values = np.arange(4 * 3 * 36).reshape(4, 3, 36) / 10 + 250
    coords = {
        "time": xr.date_range("2001-02-28", periods=4, calendar="360_day"),
        "lat": ("lat", [-10.0, 0, 10], {"units": "degrees_north"}),
        "lon": ("lon", np.arange(0.0, 360, 10), {"units": "degrees_east"}),
        "height": 2.0,
        "season": ("time", ["a", "b", "c", "d"]),
        "area": (("lat", "lon"), values[0] * 2),
    }
    dataset = xr.Dataset({"t": (("time", "lat", "lon"), values, {"units": "K"})}, coords)
    packing = {"dtype": "i2", "scale_factor": 0.1, "_FillValue": -1, "chunks": (2, 3, 12)}
    dataset.to_zarr(tmp_path / "s.zarr", encoding={"t": packing})
    return xr.open_zarr(tmp_path / "s.zarr", chunks=None), tmp_path / "s.zarr"


@pytest.mark.parametrize(
    "select",
    [{}, {"time": 2}, {"time": [3, 0], "lat": 1, "lon": slice(None, None, -5)}, {"lon": slice(0)}],
)
def test_values_are_where_xarray_has_them(climate, select):
    dataset, folder = climate
    values, expected = gx.open(folder)["t"].read(select), dataset.t.isel(select)
    assert (values.dims, values.coords.keys()) == (expected.dims, set(expected.coords))
    xr.testing.assert_allclose(values.to_xarray().drop_vars("spatial_ref"), expected)
    assert_allclose(np.asarray(values), expected)


def test_a_converted_data_array_has_the_new_unit_and_can_be_saved(climate, tmp_path):
    gx.open(climate[1])["t"].read({"lon": 0}, units="degC").to_xarray().to_netcdf(tmp_path / "a.nc")
    saved = xr.load_dataset(tmp_path / "a.nc").t
    assert saved.units == "degC"
    assert_allclose(saved, climate[0].t[..., 0] - 273.15)
    assert_array_equal(saved.time, climate[0].time)


def test_the_table_shows_coordinates(climate):
    values = gx.open(climate[1])["t"].read(at={"lon": 20, "lat": 10})
    for shown in (repr(values), values._repr_html_()):
        assert all(text in shown for text in ("2001-02-30", "lat 10", "lon 20", "257.4"))


def test_values_outlive_their_store(climate):
    with gx.open(climate[1]) as store:
        values = store["t"].points([20, 30], [10, 80], units="degC")
    data = pickle.dumps(values)
    assert str(climate[1]).encode() not in data
    copy = pickle.loads(data)
    assert repr(copy) == repr(values)
    assert copy.to_xarray().identical(values.to_xarray())
    assert_array_equal(copy.coords["lat"], [10, np.nan])


def test_coordinates_are_read_only_when_asked_for_and_their_loss_is_said(climate):
    store = gx.open(climate[1])
    values = store["t"].read({"time": 0, "lat": 0, "lon": 0})
    assert store.io.chunk_requests == 1
    store.close()
    assert "The coordinates are not shown" in repr(values)
    with pytest.raises(gx.StoreError, match="closed"):
        values.coords  # noqa: B018


def test_a_group_is_indexed_by_name_or_path(write):
    store = gx.open(write({"v": array([1], "x"), "a/w": array([2], "x"), "a/b/u": array([3], "x")}))
    group = store["a"]
    assert [group[path].path for path in ("w", "b/u", "../v", "/v")] == [
        "/a/w",
        "/a/b/u",
        "/v",
        "/v",
    ]
    assert ("w" in group, "v" in group, 0 in group) == (True, False, False)
    assert list(group) == group.children()
    with pytest.raises(gx.NodeNotFoundError, match=r"/a/v\. Did you mean /v"):
        group["v"]


@pytest.mark.parametrize(("shards", "requests"), [(None, 3), ((8, 8), 5)])
def test_the_cost_is_what_the_server_then_sees(write, serve, shards, requests):
    data = np.ones((16, 16), "i2")
    server = serve(write({"v": array(data, "yx", chunks=(2, 4), shards=shards)}, consolidate=True))
    v, select = gx.open(server.store)["v"], {"y": [0, 5, 15], "x": slice(1, 3)}
    cost = v.cost(select)
    assert (v.chunks, v.shards, server.chunk_requests()) == ((2, 4), shards, [])
    v.read(select)
    assert (cost.chunks, cost.bytes, cost.requests) == (3, 3 * 16, requests)
    assert len(server.chunk_requests()) == requests


class TestViews:
    def test_they_take_a_date_and_a_unit(self, climate):
        view = gx.open(climate[1])["t"].view(at={"time": "2001-02-30"}, units="degC")
        assert view.units == "degC"
        assert_allclose(view, climate[0].t[2, ::-1] - 273.15)

    def test_a_selection_along_a_drawn_axis_crops(self, climate):
        dataset, t = climate[0], gx.open(climate[1])["t"]
        assert_allclose(
            t.view(select={"lat": slice(2), "lon": slice(3, 7)}), dataset.t[0, 1::-1, 3:7]
        )
        assert_allclose(t.view(at={"lat": 10}), dataset.t[0, 2:])
        assert t.view((100, -90, 120, 90), select={"lon": slice(3)}).size == 0

    @pytest.mark.parametrize(("west", "east"), [(-20, 20), (340, 20), (170, -170), (-100, 120)])
    def test_a_crop_across_a_seam_is_in_one_piece(self, climate, west, east):
        view = gx.open(climate[1])["t"].view(at={"lon": slice(west, east)})
        longitudes = (west + np.arange(0, (east - west) % 360 + 1, 10)) % 360
        assert_array_equal(view.x % 360, longitudes)
        assert_allclose(view, climate[0].t[0, ::-1].sel(lon=longitudes))

    @pytest.mark.parametrize(("left", "west", "east"), [(-180, 100, 260), (0, -20, 20)])
    def test_a_crop_may_leave_a_view_at_one_side_and_return(self, climate, left, west, east):
        t, at = gx.open(climate[1])["t"], {"lon": slice(west, east)}
        view = t.view((left, -90, left + 360, 90), (360, 180), at=at)
        expected = climate[0].t[0].sel(lon=np.arange(west, east + 1, 10) % 360)
        assert_allclose(np.unique(view.values[view.notnull().values]), np.unique(expected))

    def test_a_reprojected_crop_shows_only_its_cells(self, write):
        v = gx.open(write(pyramid(levels=1)))["0/v"]
        view = v.view(size=(80, 80), select={"y": slice(10, 20), "x": slice(50, 60)}, crs=3035)
        assert set(view.values[view.notnull().values]) == set(range(11, 21))

    def test_a_crop_of_a_pyramid_comes_from_the_level_that_suits_it(self, write):
        view = gx.open(write(pyramid()))["0/v"].view(size=(32, 16), select={"y": slice(64, 192)})
        assert_array_equal(view[:, 0], 3000 + np.arange(8, 24) + 1)

    def test_a_selection_with_gaps_is_refused(self, climate):
        with pytest.raises(gx.Error, match=r"along lon of /t has gaps"):
            gx.open(climate[1])["t"].view(select={"lon": [3, 9]})

    def test_a_plot_is_cropped_too_and_at_one_place_is_a_line(self, climate):
        dataset, t = climate[0], gx.open(climate[1])["t"]
        image = t.plot(at={"time": "2001-02-29", "lon": slice(30, 50)})[()]
        assert_allclose(image.data, dataset.t[1, ::-1, 3:6])
        line = t.plot(at={"lon": 20, "lat": 10, "time": slice("2001-02-29", None)})[()]
        assert_allclose(line.dimension_values(1), dataset.t[1:, 2, 2])


class TestForcedReadings:
    HALVES = gx.Packing("cf", "uint16", "m", scale_factor=0.5)

    def test_a_convention_or_a_packing_decodes_in_every_call(self, one):
        v = one(np.array([[10, 20]], "u2"), {"scale_factor": 2, "add_offset": 5, "units": "m"})
        for reading, expected in (("hdf-eos", [10, 30]), (self.HALVES, [5, 10])):
            assert_array_equal(v.read(reading=reading), [expected])
            assert_array_equal(v.view(reading=reading), [expected])
            assert_array_equal(v.plot(reading=reading)[()].data, [expected])
            assert v.explain(reading=reading)[-1].value == expected[0]

    def test_it_holds_at_every_level_that_is_stored_alike(self, write):
        nodes = pyramid(levels=3)
        nodes["2/v"] = array(np.zeros((64, 64), "f4"), "yx")
        view = gx.open(write(nodes))["0/v"].view(size=(128, 32), reading=self.HALVES)
        assert view.attrs["level"] == "/1/v"
        assert 500 < view.min() < view.max() < 565


def test_values_pickle_even_where_their_coordinates_can_no_longer_be_read(climate):
    store = gx.open(climate[1])
    values = store["t"].read({"time": 0})
    store.close()
    copy = pickle.loads(pickle.dumps(values))
    assert_array_equal(copy, values)
    with pytest.raises(gx.Error, match="was closed"):
        copy.to_xarray()
