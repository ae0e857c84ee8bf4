"""Results that cannot be the quantity, and masks that miss or hide."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import geozarr_explore as gx
from tests.stores import codes

NAN = np.nan


def deep(v):
    """The messages of the warnings of a deep check, by code."""
    findings = gx.Store(v._catalog).check(deep=True)
    return {f.code: f.message for f in findings if f.severity != "info"}


def scaled(factor, offset=0.0, **attrs):
    return {"scale_factor": factor, "add_offset": offset, **attrs}


@pytest.mark.parametrize(
    ("dtype", "raw", "attrs", "reading", "expected"),
    [
        ("u1", 153, scaled(0.008, 128.0, long_name="NDVI"), "hdf-eos", 0.2),
        ("u1", 153, scaled(0.008, 128.0, calibrated_nt=21), "hdf-eos", 0.2),
        ("i2", 5000, scaled(1e4, long_name="250m 16 days NDVI", units="NDVI"), "divisor", 0.5),
        ("f4", 5000, scaled(1e4, long_name="normalized_difference_water_index"), "divisor", 0.5),
        ("i2", 5000, scaled(9999.9999), "divisor", 0.5),
        ("i2", 5000, scaled(10000.0001), "divisor", 0.5),
        ("i2", 3000, scaled(1e-4, 1000.0, standard_name="surface_albedo"), "hdf-eos", 0.2),
        ("u2", 14000, scaled(50.0, units="K", long_name="Day LST, best quality"), "divisor", 280),
        ("i2", 500, scaled(50.0, units="sr-1", long_name="Reflectance"), "divisor", 10),
        ("i2", 3500, scaled(100.0, units="psu"), "divisor", 35),
        ("i2", 750, scaled(100.0, units="M/S", standard_name="wind_speed"), "divisor", 7.5),
        ("i2", 4500, scaled(100.0, units="degrees_north"), "divisor", 45),
        ("i4", 101325, scaled(100.0, units="hPa"), "divisor", 1013.25),
        ("i4", 88480, scaled(100.0, units="m", long_name="Elevation"), "divisor", 884.8),
    ],
)
def test_what_cannot_be_the_quantity_gets_the_likelier_reading(
    one, dtype, raw, attrs, reading, expected
):
    v = one(np.array([raw], dtype), attrs)
    assert codes(v.findings(), "warning") == {"packing-implausible"}
    assert next(iter(v.readings)) == reading
    assert_allclose(v.read(reading=reading).decoded, [expected], rtol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "raw", "attrs"),
    [
        ("i4", [2000, 8000], scaled(1e-4, long_name="NDVI")),
        ("u1", [50, 200], scaled(0.004, -0.08, calibrated_nt=21, actual_range=[-0.08, 0.9])),
        ("u2", [14000, 15000], scaled(0.02, units="K", valid_range=[7500, 65535])),
        ("i1", [-20, -5], scaled(0.1, units="K", long_name="deviation from SST analysis")),
        ("u1", [20, 200], scaled(0.5, long_name="cloud fraction")),
        ("u2", [9000, 40000], scaled(2.75e-5, -0.2, long_name="surface reflectance")),
        ("i2", [100, 900], scaled(10.0, units="Pa", standard_name="air_pressure_at_cloud_top")),
        ("i2", [10, 36], scaled(10.0, long_name="day of maximum NDVI", units="1")),
    ],
)
def test_sound_products_raise_no_alarm(one, dtype, raw, attrs):
    assert deep(one(np.array(raw, dtype), attrs)) == {}


def test_sampled_values_show_what_the_metadata_cannot(one):
    v = one(np.array([2801, 2902], "i2"), scaled(10.0, units="m", long_name="orography"))
    assert v.findings() == []
    assert '"divisor"' in deep(v)["packing-implausible"]


def test_numbers_too_large_for_another_reading_offer_none(one):
    v = one(np.array([1], "i2"), scaled(1e200, 1e200, units="K"))
    assert v.readings == {}
    assert codes(v.findings()) == {"packing-implausible"}


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("f4", 9.96921e36),
        ("f8", 9.969209968386869e36),
        ("i1", -127),
        ("u1", 255),
        ("i2", -32767),
        ("u2", 65535),
        ("i4", -(2**31) + 1),
        ("u4", 2**32 - 1),
        ("i8", 2 - 2**63),
        ("u8", 2**64 - 2),
    ],
)
def test_netcdfs_default_fill_is_seen_in_the_values(one, dtype, fill):
    v = one(np.array([fill, 12, 15], dtype), {"units": "degC"})
    assert '"netcdf-fill"' in deep(v)["fill-probably-nodata"]
    assert v.findings() == []


@pytest.mark.parametrize(
    ("data", "attrs"),
    [
        (np.array([0, 255], "u1"), {}),
        (np.array(1 - 2**31, "i4"), {}),
        (np.linspace(-32767, 32767, 50).astype("i2"), scaled(0.5)),
        (np.array([9.96921e36, 1], "f4"), {"missing_value": 9.96921e36}),
        (np.array([9.96921e36, 1], "f4"), {"valid_max": 10}),
        (np.array([*[254] * 50, 250, 255, *range(20)], "u1"), {"valid_range": [0, 100]}),
    ],
)
def test_data_at_the_end_of_a_type_and_masked_codes_are_sound(one, data, attrs):
    assert deep(one(data, attrs)) == {}


def test_a_range_that_masks_most_values_is_reported(one):
    data = np.linspace(-2, 30, 50)
    assert set(deep(one(data, {"valid_min": 25}))) == {"valid-range-hides-data"}
    assert set(deep(one(data, {"valid_min": 270}))) == {
        "valid-range-hides-data",
        "packing-implausible",
    }
    assert deep(one(data, {"valid_min": 0})) == {}


def test_a_doubtful_fill_is_shown_as_unsigned_reads_it(one):
    v = one(np.array([-32767, 1], "i2"), {"_Unsigned": "true"}, fill_value=-32767)
    assert "show 32769" in v.findings()[0].message
    assert_allclose(v.read(reading="fill-as-nodata").decoded, [NAN, 1])


def test_under_a_negative_scale_a_decoded_minimum_is_a_stored_maximum(one):
    (finding,) = one(np.array([1], "i2"), scaled(-0.1, valid_min=0.5)).findings()
    assert finding.fix == 'Write "valid_max": -5 in place of valid_min.'
