"""Any reading can be forced. Expected values follow each convention's published formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import geozarr_explore as gx
from geozarr_explore.packing.decoder import Decoder
from geozarr_explore.packing.forced import forced_recipe
from geozarr_explore.packing.trace import trace
from tests.stores import add_codecs, array, packing_codecs

NAN = np.nan
OWN = {"scale_factor": 0.5, "add_offset": 4.0, "_FillValue": -1}


def forced(v, reading, above=()):
    """The cells of `v`, and the decoder of `reading`."""
    stored = v._field._array
    offered = {other.name: other for doubt in stored.doubts for other in doubt.readings}
    recipe = forced_recipe(reading, stored.decoder.recipe, stored.attrs, above, offered)
    return stored.read((range(v.shape[0]),)), Decoder(recipe)


def decoded(v, reading, above=()):
    cells, decoder = forced(v, reading, above)
    return decoder.decode(cells.raw, cells.absent)


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("cf", 9),
        ("GDAL", 9),
        ("hdf-eos", 3),
        ("quantized", 3),
        ("zarr", 24),
        ("FixedScaleOffset", 24),
        ("divisor", 24),
        ("grib", 9),
        ("sentinel-2", 7),
    ],
)
def test_the_arrays_own_numbers_go_into_any_formula(one, reading, expected):
    assert_allclose(decoded(one(np.array([10, -1], "i2"), OWN), reading), [expected, NAN])


@pytest.mark.parametrize(
    ("reading", "attrs", "expected"),
    [
        ("gdal", {"scale": 0.1, "offset": 5}, 205),
        ("grib", {"reference_value": 100, "binary_scale": 1, "decimal_scale": 2}, 41),
        ("quantized", {"scale": 0.5, "zero_point": 1000}, 500),
        ("sentinel-2", {"BOA_ADD_OFFSET": -1000}, 0.1),
    ],
)
def test_parameters_are_found_by_name_on_the_array_or_above(one, reading, attrs, expected):
    raw = np.array([2000], "u2")
    assert_allclose(decoded(one(raw, attrs), reading), [expected])
    assert_allclose(decoded(one(raw), reading, above=[{}, attrs]), [expected])


@pytest.mark.parametrize(
    ("reading", "words"),
    [
        ("hdf-eos", "/v cannot be read as 'hdf-eos'.*no scale"),
        ("divisor", "nothing that the reading"),
        ("no-valid-range", "nothing that the reading"),
        ("modis", "has no other reading called 'modis'.*hdf-eos"),
        (0.01, "text or a Packing"),
    ],
)
def test_a_reading_that_cannot_apply_says_why(one, reading, words):
    with pytest.raises(gx.PackingError, match=words):
        forced(one(np.array([1], "i2")), reading)


def test_a_packing_brings_its_units_and_nodata_but_not_its_type(one):
    v = one(np.array([60000, 7, 9], "u2"), {"scale_factor": 3.0, "_FillValue": 7, "units": "m"})
    assert_allclose(decoded(v, gx.Packing(scale_factor=0.5)), [30000, NAN, 4.5])
    cells, decoder = forced(v, gx.Packing("zarr", units="K", nodata=9, scale=100))
    assert_allclose(decoder.decode(cells.raw, None, "degC"), [326.85, -273.08, NAN])
    steps = trace(decoder, cells.raw[:1], None, "v/c/0")
    assert [(step.text, step.source) for step in steps[1:]] == [
        ("600.00", "the given packing"),
        ("600.00 K", "the given packing"),
    ]


@pytest.mark.parametrize(("nodata", "first"), [(0, NAN), (None, 0)])
def test_a_forced_scaling_replaces_codecs_and_keeps_their_gaps(write, nodata, first):
    raw = np.array([0, 3000, 9, 9], "u2")
    root = write({"v": array(raw, "x", chunks=(2,), fill_value=9)})
    add_codecs(root / "v", packing_codecs(nodata=nodata))
    v = gx.open(root)["v"]
    assert_allclose(decoded(v, gx.Packing(scale_factor=2)), [first, 6000, NAN, NAN])
    assert_allclose(decoded(v, "zarr"), v.read().decoded, rtol=1e-6)
    cells, decoder = forced(v, "cf")
    steps = trace(decoder, cells.raw[1:2], None, "v/c/0")
    assert [step.name for step in steps] == ["stored", "scale"]
    assert "scale_factor = 10000" in steps[1].source
    assert trace(decoder, cells.raw[2:3], cells.absent[2:3], "v/c/1")[-1].text == "nodata"


def test_masks_can_be_added_and_removed(one):
    v = one(np.array([0, -32767, 5, 50], "i2"), {"valid_max": 10, "_FillValue": 5})
    assert_allclose(decoded(v, "fill-as-nodata"), [NAN, -32767, NAN, NAN])
    assert_allclose(decoded(v, "netcdf-fill"), [0, NAN, NAN, NAN])
    assert_allclose(decoded(v, "no-valid-range"), [0, -32767, NAN, 50])
    floats = one(np.array([9.96921e36, 280], "f4"))
    assert_allclose(decoded(floats, "fill-as-nodata"), [NAN, 280])
