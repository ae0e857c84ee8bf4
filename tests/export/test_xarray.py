import pickle

import numpy as np
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal

import geozarr_explore as gx
from geozarr_explore.export.table import to_csv
from tests.stores import add_codecs, array, packing_codecs, placed, pyramid

ENGINE = {"engine": "geozarr_explore"}
MEMBER = "/gr/day/ssp245/r1i1p1f1"
CELLS = np.arange(24, dtype="i2").reshape(4, 6)


def test_cmip6_opens_as_65_gigabytes_with_no_data_chunk_read(serve):
    from geozarr_explore.samples.registry import sample_path

    server = serve(sample_path("cmip6"))
    ds = xr.open_dataset(server.store, group=MEMBER, **ENGINE)
    assert round(ds.nbytes / 1e9) == 65
    assert ds.lon.values[[0, -1]].tolist() == [0, 359.296875]
    assert_array_equal(
        ds.time[[0, -1]], np.array(["2015-01-01T12:00", "2099-12-31T12:00"], "M8[ns]")
    )
    assert ds[ds.lon.bounds][0].values.tolist() == [-0.3515625, 0.3515625]
    assert_array_equal(ds[ds.time.bounds][0], np.array(["2015-01-01", "2015-01-02"], "M8[ns]"))
    assert (ds.height.item(), ds.height.units, ds.tasmax.cell_measures) == (
        2,
        "m",
        "area: areacella",
    )
    assert all("/coords/" in entry.path for entry in server.chunk_requests())
    assert float(ds.tasmax.areacella.sum(dtype=float)) == pytest.approx(
        4 * np.pi * 6371e3**2, rel=1e-6
    )
    day = ds.tasmax.sel(time=slice("2015-01-02", "2015-01-03"), lon=slice(0, 10)).sel(
        lat=45, method="nearest"
    )
    assert (day.shape, bool(day.notnull().all())) == ((15, 2), True)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_what_xarray_wrote_reads_as_xarray_reads_it(tmp_path, zarr_format):
    time = np.array(["2020-01-01", "2020-01-03"], "M8[ns]")
    variables = {
        "t": (("time", "x"), [[1.5, np.nan, 3], [4, 5, 6]], {"units": "K"}),
        "when": ("x", time[[0, 1, 0]]),
        "name": ("x", ["a", "bc", ""]),
    }
    written = xr.Dataset(
        variables,
        {
            "time": time,
            "x": [0, 10, 20],
            "label": ("x", [7, 8, 9]),
            "level": np.timedelta64(6, "h").astype("m8[s]"),
        },
        {"title": "T"},
    )
    written.to_zarr(
        tmp_path,
        zarr_format=zarr_format,
        consolidated=False,
        encoding={"t": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}},
    )
    xr.testing.assert_equal(
        xr.open_dataset(tmp_path, **ENGINE), xr.open_zarr(tmp_path, consolidated=False)
    )
    assert xr.open_dataset(tmp_path, **ENGINE).t.attrs == {"units": "K"}
    assert xr.open_dataset(tmp_path, mask_and_scale={"t": False}, **ENGINE).t[0, 0] == 3
    assert xr.open_dataset(tmp_path, decode_times=False, **ENGINE).time.values.tolist() == [0, 2]
    assert set(xr.open_dataset(tmp_path, drop_variables=["t", "label"], **ENGINE).variables) == {
        "when",
        "name",
        "time",
        "x",
        "level",
    }


@pytest.mark.parametrize(
    ("sample", "group", "part"),
    [
        ("cmip6", MEMBER, {"time": slice(2)}),
        ("ocean", "/fields", {"time": [0]}),
        ("sentinel2", "/measurements/reflectance/r360m", {}),
        ("packing", "/v3", {}),
    ],
)
def test_a_dataset_survives_netcdf(tmp_path, sample, group, part):
    ds = gx.open(f"sample:{sample}")[group].to_xarray().isel(part)
    ds.to_netcdf(tmp_path / "out.nc")
    with xr.open_dataset(tmp_path / "out.nc") as back:
        xr.testing.assert_allclose(back.reset_coords(), ds.reset_coords())


@pytest.mark.parametrize("transform", [(10, 0, 5e5, 0, -10, 4e6), (10, 1, 5e5, 2, -10, 4e6)])
def test_rioxarray_finds_the_crs_and_the_transform(one, transform):
    da = one(CELLS, placed(transform)).to_xarray()
    assert (da.rio.crs.to_epsg(), da.rio.transform()) == (32633, Affine(*transform))


def test_hvplot_draws_it(one):
    import hvplot

    image = hvplot.hvPlot(one(CELLS, placed((10, 0, 5e5, 0, -10, 4e6))).to_xarray()).image(
        x="x", y="y"
    )
    assert image.bounds.lbrt() == (500000, 3999960, 500060, 4000000)


def test_stored_values_come_with_attributes_that_decode_them(write):
    folder = write({"v": array(np.array([0, 3000], "u2"), "x")})
    add_codecs(folder / "v", packing_codecs())
    stored = xr.open_dataset(folder, mask_and_scale=False, **ENGINE)
    assert (stored.v.dtype, stored.v.values.tolist()) == ("u2", [0, 3000])
    assert_allclose(xr.decode_cf(stored).v, [np.nan, 0.2])


def test_coordinates_in_other_groups_attach_though_one_is_missing(write):
    nodes = {
        "nav/lat": array(CELLS / 2, "yx"),
        "data/v": array(
            CELLS, "yx", {"coordinates": "/nav/lat gone", "ancillary_variables": "/q/flag"}
        ),
        "q/flag": array(CELLS, "yx"),
    }
    ds = gx.open(write(nodes))["data"].to_xarray()
    assert_array_equal(ds.v.lat, CELLS / 2)
    assert ds[ds.v.ancillary_variables].shape == (4, 6)


def test_arrays_that_mean_different_things_by_a_name_are_kept_apart(write):
    nodes = {
        "a": array(CELLS, "yx", placed((10, 0, 0, 0, -10, 0))),
        "b": array(CELLS, "yx", placed((10, 0, 900, 0, -10, 0), "EPSG:32632")),
        "c": array([1], "x"),
    }
    ds = gx.open(write(nodes)).root.to_xarray()
    assert [ds[name].dims for name in "abc"] == [("y", "x"), ("y", "x_2"), ("x_3",)]
    assert (ds.x_2[0], ds.a.rio.crs.to_epsg(), ds.b.rio.crs.to_epsg()) == (905, 32633, 32632)


def test_a_tree_opens_or_points_to_open_groups(write):
    assert xr.open_datatree(write(pyramid(8, 2)), **ENGINE)["1"].x.values[0] == 500010
    nested = write({"v": array(CELLS, "yx"), "1/v": array(CELLS[::2], "yx")})
    with pytest.raises(gx.Error, match="open_groups"):
        xr.open_datatree(nested, **ENGINE)
    assert {path: ds.v.shape for path, ds in xr.open_groups(nested, **ENGINE).items()} == {
        "/": (4, 6),
        "/1": (2, 6),
    }
    assert list(xr.open_groups(nested, group="1", **ENGINE)) == ["/"]


def test_dask_chunks_are_the_stores_and_pickle(write):
    store = gx.open(write({"v": array(CELLS, "yx", chunks=(2, 4))}))
    da = store["v"].to_xarray(chunks={})
    assert da.chunks == ((2, 2), (4, 2))
    pickled = pickle.dumps(da)
    store.close()
    assert_array_equal(pickle.loads(pickled), CELLS)


def test_lazy_indexing_equals_numpys(one):
    da = one(CELLS, chunks=(3, 4)).to_xarray()
    assert_array_equal(da.isel(y=slice(None, None, -2), x=[5, 0, 0]), CELLS[::-2][:, [5, 0, 0]])
    assert_array_equal(
        da.isel(y=xr.DataArray([0, 3]), x=xr.DataArray([1, -1])), CELLS[[0, 3], [1, -1]]
    )


def test_csv_text_is_safe_in_a_spreadsheet():
    assert to_csv([["=1+1", "-2.5e3", "-cmd", "@a", "a,b"]]) == "'=1+1,-2.5e3,'-cmd,'@a,\"a,b\"\r\n"


def test_bounds_without_a_dimension_of_their_own_take_the_stores():
    day = gx.open("sample:cmip6")["/gr/day/ssp245/r1i1p1f1"].to_xarray()
    assert len({day[day[axis].attrs["bounds"]].dims[-1] for axis in ("time", "lat", "lon")}) == 1


@pytest.mark.parametrize("settings", [{}, {"use_cftime": True}, {"time_unit": "s"}])
def test_a_coder_decodes_dates_as_with_xarrays_own_engine(write, settings):
    days = {"units": "days since 2000-01-01"}
    nodes = {
        "time": array([1.0, 2.0], ["time"], days | {"bounds": "time_bnds"}),
        "time_bnds": array([[0.0, 1.0], [1.0, 2.0]], ["time", "nv"]),
        "seen": array([5, 6], ["time"], days),
    }
    options = {"decode_times": xr.coders.CFDatetimeCoder(**settings), "chunks": None}
    folder = write(nodes, consolidate=True)
    ours = xr.open_dataset(folder, engine="geozarr_explore", **options)
    theirs = xr.open_zarr(folder, **options)
    for name in nodes:
        assert ours[name].dtype == theirs[name].dtype
        assert (ours[name].values == theirs[name].values).all()


@pytest.mark.parametrize("by", ["transform", "coordinates"])
def test_rioxarray_finds_axes_with_unusual_names(write, by):

    attrs = {"proj:code": "EPSG:32633", "spatial:dimensions": ["line", "sample"]}
    nodes = {"line": array([95.0, 85.0], ["line"]), "sample": array([5.0, 15, 25], ["sample"])}
    if by == "transform":
        nodes, attrs = {}, attrs | {"spatial:transform": [10, 0, 0, 0, -10, 100]}
    v = gx.open(write(nodes | {"v": array(np.ones((2, 3)), ["line", "sample"], attrs)}))["v"]
    rio = v.to_xarray().rio
    assert (rio.y_dim, rio.x_dim, rio.bounds()) == ("line", "sample", (0, 80, 30, 100))


def test_uneven_axes_in_kilometres_are_given_in_the_unit_of_the_crs(write):
    nodes = {dim: array([1.0, 2, 4], dim, {"units": "km"}) for dim in "yx"}
    v = gx.open(write(nodes | {"v": array(np.ones((3, 3)), "yx", {"proj:epsg": 32633})}))["v"]
    assert (v.to_xarray().x.values.tolist(), v.to_xarray().y.units) == ([1000, 2000, 4000], "m")


@pytest.mark.parametrize("year", ["0001", "1500", "2300"])
def test_dates_that_nanoseconds_cannot_hold_are_kept(write, year):
    attrs = {"units": f"days since {year}-01-01", "calendar": "proleptic_gregorian"}
    v = gx.open(write({"v": array([1, 2], ["time"]), "time": array([0, 10], ["time"], attrs)}))["v"]
    for exported in (v.to_xarray(), v.read().to_xarray()):
        assert_array_equal(exported.time, np.array([f"{year}-01-01", f"{year}-01-11"], "M8[s]"))


def test_to_xarray_takes_a_coder_of_dates(write):
    time = array([0, 10], ["time"], {"units": "days since 2001-01-01"})
    folder = write({"v": array([1, 2], ["time"]), "time": time})
    coder = xr.coders.CFDatetimeCoder(use_cftime=True)
    expected = xr.open_zarr(folder, consolidated=False, decode_times=coder).time
    for node in (gx.open(folder)["/"], gx.open(folder)["v"]):
        assert_array_equal(node.to_xarray(decode_times=coder).time, expected)
        assert_array_equal(node.to_xarray(decode_times=False).time, [0, 10])


def test_values_keep_durations_and_axes_of_unusual_names(write):
    nodes = {"v": array([CELLS], ["lead", "yy", "xx"], placed((10, 0, 0, 0, -10, 0)))}
    nodes["lead"] = array([6], ["lead"], {"units": "hours", "dtype": "timedelta64[s]"})
    nodes["yy"], nodes["xx"] = (
        array(-5 - 10 * np.arange(4), ["yy"]),
        array(5 + 10 * np.arange(6), ["xx"]),
    )
    exported = gx.open(write(nodes))["v"].read().to_xarray()
    assert exported.lead.values[0] == np.timedelta64(6, "h")
    assert (exported.rio.y_dim, exported.rio.x_dim) == ("yy", "xx")
