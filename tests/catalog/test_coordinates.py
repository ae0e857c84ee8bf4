import tracemalloc

import cftime
import numpy as np
import pytest
import xarray as xr
import zarr
from hypothesis import given
from hypothesis import strategies as st
from zarr.storage import MemoryStore

import geozarr_explore as gx
from tests.stores import array, build, codes, edit, ref


def cs(**axes):
    listed = {
        name: {"coordinates": sets if isinstance(sets, list) else [sets]}
        for name, sets in axes.items()
    }
    return {"cs": {"crs": [{"axes": listed}]}}


def dataset(folder):
    return gx.open(folder).root.to_xarray()


def test_regular_boundaries_are_offsets_from_each_value(write):
    axis = {"values": {"regular": [60265.5, 1]}, "boundaries": {"regular": [-0.5, 0.5]}}
    ds = dataset(write({"v": array([1, 2], "t", cs(t=axis))}))
    assert ds[ds.t.bounds].values.tolist() == [[60265, 60266], [60266, 60267]]


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_external_boundaries_come_either_way_round(write, size, is_transposed):
    edges = np.stack([np.arange(size), np.arange(size) + 1.0], axis=1)
    axis = {"values": {"external": ref("../c/z")}, "boundaries": {"external": ref("../c/zb")}}
    bounds = array(edges.T, "bz") if is_transposed else array(edges, "zb")
    ds = dataset(
        write(
            {
                "v": array(np.ones(size), "z", cs(z=axis)),
                "c/z": array(edges.mean(1), "z"),
                "c/zb": bounds,
            }
        )
    )
    assert ds[ds.z.bounds].values.tolist() == edges.tolist()


def test_the_older_spelling_lists_axes_with_names_and_a_time_reference(write):
    time = {
        "time": {"reference": "days since 2000-01-01", "calendar": "noleap"},
        "values": {"regular": [58, 1]},
    }
    axes = [
        {"name": "time", "abbreviation": "T", "direction": "FUTURE", "coordinates": [time]},
        {
            "name": "height",
            "direction": "UP",
            "coordinates": [{"unit": {"ucum": {"unit": "m"}}, "values": {"explicit": 2}}],
        },
    ]
    v = gx.open(write({"v": array([1, 2], ["time"], {"cs": {"crs": [{"axes": axes}]}})}))["v"]
    da = v.to_xarray()
    assert da.time.values.tolist() == [
        cftime.DatetimeNoLeap(2000, 2, 28),
        cftime.DatetimeNoLeap(2000, 3, 1),
    ]
    assert (da.height.shape, da.height.item(), da.height.units, da.height.positive) == (
        (),
        2,
        "m",
        "up",
    )
    assert v.read(at={"time": "2000-03-01"}).raw == 2
    with pytest.raises(gx.Error, match="not a date in the noleap calendar"):
        v.read(at={"time": "2000-02-29"})


def test_an_axis_may_have_several_coordinate_sets(write):
    sets = [
        {"values": {"explicit": ["red", "nir"]}},
        {"name": "wavelength", "unit": "nm", "values": {"explicit": [665, 842]}},
    ]
    v = gx.open(write({"v": array([1, 2], ["band"], cs(band=sets))}))["v"]
    assert v.to_xarray().sel(band="nir").wavelength == 842
    assert v.read(at={"band": "nir"}).raw == v.read(at={"wavelength": 800}).raw == 2


def test_references_inside_a_shared_crs_resolve_from_its_holder(write):
    shared = cs(z={"values": {"external": ref("z")}})["cs"]["crs"][0]
    v = array([1, 2], "z", {"cs": {"crs": [ref("/shared", "/attributes/crs/depth")]}})
    store = gx.open(
        write(
            {"shared": {"crs": {"depth": shared}}, "shared/z": array([10.0, 20.0], "z"), "a/v": v}
        )
    )
    assert store["a/v"].to_xarray().z.values.tolist() == [10, 20]


def test_parametric_terms_become_formula_terms(write):
    terms = {
        "sigma": {"external": ref("/p/s")},
        "depth": {"external": ref("/p/h")},
        "c": {"explicit": [20]},
    }
    axis = {
        "values": {"external": ref("/p/s")},
        "parametric": {"formula": "ocean_sigma_coordinate", "terms": terms},
    }
    ds = dataset(
        write(
            {
                "v": array(np.ones((2, 3)), "sx", cs(s=axis)),
                "p/s": array([-0.75, -0.25], "s"),
                "p/h": array([1.0, 2, 3], "x"),
            }
        )
    )
    assert (ds.s.standard_name, ds.s.formula_terms) == (
        "ocean_sigma_coordinate",
        "sigma: s depth: h c: c",
    )
    assert (ds.h.dims, ds.c.item()) == (("x",), 20)


@pytest.mark.parametrize(
    "values", [{"regular": [0, 0]}, {"explicit": [1, 2, 3]}, {"external": ref("/gone")}, "text"]
)
def test_a_bad_axis_is_an_error_that_spares_the_other(write, values):
    store = gx.open(
        write(
            {
                "v": array(
                    np.ones((2, 2)),
                    "ab",
                    cs(a={"values": values}, b={"values": {"regular": [5, 1]}}),
                )
            }
        )
    )
    assert list(store["v"].to_xarray().coords) == ["b"]
    assert codes(store.check(), "error") in ({"convention-invalid"}, {"ref-broken"})


def test_a_regular_axis_is_never_expanded(write):
    time = {
        "time": {"unit": "s", "epoch": "2000-01-01"},
        "values": {"regular": [0, 1]},
        "boundaries": {"regular": [0, 1]},
    }
    folder = write(
        {"v": array(dims="t", attrs=cs(t=time), shape=(10**9,), chunks=(1000,), dtype="i1")}
    )
    index = int(
        (np.datetime64("2030-01-01") - np.datetime64("2000-01-01")) / np.timedelta64(1, "s")
    )
    zarr.open_array(folder / "v")[index] = 7
    v = gx.open(folder)["v"]
    v.read({"t": 0})
    tracemalloc.start()
    try:
        assert v.read(at={"t": "2030-01-01"}).raw == 7
        assert v.read(at={"t": slice(index - 1, index + 1)}).raw.tolist() == [0, 7, 0]
        assert dataset(folder).v.sel(t=index, method="nearest") == 7
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@given(st.sampled_from([0.5, -0.25]), st.booleans(), st.integers(-4, 36), st.integers(0, 20))
def test_at_selects_what_xarray_selects(step, is_regular, eighths, width):
    values, data = 3 + step * np.arange(9), np.arange(9)
    axis = {"values": {"regular": [3, step]} if is_regular else {"explicit": values.tolist()}}
    v = gx.open(build(MemoryStore(), {"v": array(data, "z", cs(z=axis))}))["v"]
    da, at = xr.DataArray(data, {"z": values}), 3 + step * eighths / 4
    assert v.read(at={"z": at}).raw == da.sel(z=at, method="nearest")
    for span in (slice(at, at + step * width / 4), slice(at, None), slice(None, at)):
        assert v.read(at={"z": span}).raw.tolist() == da.sel(z=span).values.tolist()


def test_longitudes_wrap_and_a_value_far_outside_is_refused(write):
    store = gx.open(
        write(
            {
                "v": array(np.arange(4), ["lon"]),
                "lon": array([0.0, 90, 180, 270], ["lon"]),
                "w": array([1, 2], "x"),
                "x": array([5e5, 6e5], "x"),
            }
        )
    )
    assert store["v"].read(at={"lon": -85}).raw == 3
    with pytest.raises(gx.Error, match="runs from 500000 to 600000"):
        store["w"].read(at={"x": 12})


def test_a_coordinate_keeps_its_zero_under_a_v2_fill_value_of_zero(write):
    assert dataset(
        write({"v": array([1.0, 2], "x"), "x": array([0, 1], "x", fill_value=0)}, zarr_format=2)
    ).x.values.tolist() == [0, 1]


def test_dimension_names_come_from_any_convention(write):
    folder = write(
        {
            "/": {"spatial:dimensions": ["y", "x"]},
            "a": array(np.ones((1, 2, 2))),
            "g/b": array([1]),
            "g/c": array([1]),
        },
        zarr_format=2,
    )
    edit(folder / "g/c/.zarray", _NCZARR_ARRAY={"dimrefs": ["/time"]})
    store = gx.open(folder)
    assert [store[path].dims for path in ("a", "g/b", "g/c")] == [
        ("dim_0", "y", "x"),
        ("dim_0",),
        ("time",),
    ]
    assert [f.path for f in store.check() if f.code == "dims-missing"] == ["/a", "/g/b"]


@pytest.mark.parametrize(
    ("lon", "span", "expected"),
    [
        ([0, 90, 180, 270], slice(-100, 100), [270, 0, 90]),
        ([0, 90, 180, 270], slice(260, 10), [270, 0]),
        ([0, 90, 180, 270], slice(90, 180), [90, 180]),
        ([178, 179, 180, -179, -178], slice(179, -179), [179, 180, -179]),
    ],
)
def test_a_slice_of_longitudes_wraps(write, lon, span, expected):
    store = gx.open(write({"v": array(lon, ["lon"]), "lon": array(lon, ["lon"])}))
    assert store["v"].read(at={"lon": span}).raw.tolist() == expected


@pytest.mark.parametrize("is_native", [False, True])
@pytest.mark.parametrize(
    "span",
    [
        ("2020-01-30", "2020-01-31"),
        ("2020-02", "2020-02"),
        ("2020-01-30T05", "2020-01-30T07:00"),
        (None, "2020"),
    ],
)
def test_a_slice_of_dates_takes_whole_periods_as_xarray_does(write, span, is_native):
    dates = np.datetime64("2020-01-29", "s") + np.arange(120) * np.timedelta64(1, "h")
    time = (
        array(dates, "t")
        if is_native
        else array(np.arange(120), "t", {"units": "hours since 2020-01-29"})
    )
    v = gx.open(write({"v": array(np.arange(120), "t"), "t": time}))["v"]
    expected = xr.DataArray(np.arange(120), {"t": dates}).sel(t=slice(*span))
    assert v.read(at={"t": slice(*span)}).raw.tolist() == expected.values.tolist()


def test_a_slice_keeps_its_ends_on_float32_coordinates(write):
    v = gx.open(
        write(
            {"v": array([1, 2, 3, 4], "z"), "z": array(np.array([10, 10.1, 10.2, 10.3], "f4"), "z")}
        )
    )["v"]
    assert v.read(at={"z": slice(10.1, 10.3)}).raw.tolist() == [2, 3, 4]
    assert v.read({"z": [False, False, True, True]}).raw.tolist() == [3, 4]
    with pytest.raises(gx.Error, match="is outside"):
        v.read(at={"z": 10.5})
