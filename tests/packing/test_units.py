import cftime
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import geozarr_explore as gx
from geozarr_explore.packing.time import parse_time_units
from geozarr_explore.packing.units import conversion, customary_units


@pytest.mark.parametrize(
    ("source", "target", "factor", "offset"),
    [
        ("K", "degC", 1, -273.15),
        ("degrees C", "K", 1, 273.15),
        ("degrees_C", "Cel", 1, 0),
        ("degree_Celsius", "degF", 1.8, 32),
        ("°C", "deg C", 1, 0),
        ("Kelvin", "degrees_K", 1, 0),
        ("degC m-1", "K/km", 1000, 0),
        ("mb", "Pa", 100, 0),
        ("m s**-1", "km/h", 3.6, 0),
        ("m**2 s**-2", "J kg^-1", 1, 0),
        ("mW.m-2.sr-1.nm-1", "W/(m2 sr um)", 1, 0),
        ("W m⁻²", "W/m/m", 1, 0),
        ("mol/m2", "mmol m^(-2)", 1000, 0),
        ("/s", "min-1", 60, 0),
        ("1e-3", "%", 0.1, 0),
        ("(0 - 1)", "percent", 100, 0),
        ("ppbv", "ppm", 1e-3, 0),
        ("mol mol-1", "ppb", 1e9, 0),
        ("DU", "mol m-2", 4.462e-4, 0),
        ("gpm", "km", 1e-3, 0),
        ("psu", "PSU", 1, 0),
        ("degrees_east", "rad", np.pi / 180, 0),
        ("kg C m-2", "g m-2", 1000, 0),
        ("gC m-2 d-1", "kg C m-2 day-1", 1e-3, 0),
        ("20 kg", "kg", 20, 0),
        ("10*3.m", "km", 1, 0),
        ("kg{dry}/m3", "g m-3", 1000, 0),
        ("kg m-2 s-1", "mm/day", 86400, 0),
        ("mm/day", "kg m-2 s-1", 1 / 86400, 0),
    ],
)
def test_spellings_and_traps(source, target, factor, offset):
    change = conversion(source, target)
    assert (change.factor, change.offset) == pytest.approx((factor, offset), rel=1e-12)


def test_water_flux_states_its_density():
    assert "1000 kg m-3" in conversion("kg m-2 s-1", "mm/day").note


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("K", "m", "different things"),
        ("degrees", "%", "different things"),
        ("kg C m-2 s-1", "mm/day", "different things"),
        ("kg C m-2", "kg CO2 m-2", "counts C"),
        ("Sv", "m3 s-1", "sverdrup or sievert"),
        ("dB", "1", "not linear"),
        ("ms-1", "km/h", "millisecond"),
        ("digital_counts", "1", "unknown"),
        ("9**9**9**9", "1", "unknown"),
        ("m/", "m", "unknown"),
        (None, "K", "no unit"),
    ],
)
def test_what_cannot_be_converted_says_why(source, target, words):
    with pytest.raises(gx.UnitError, match=words):
        conversion(source, target)


def test_the_users_own_pint_registry_is_left_alone():
    import pint

    conversion("psu", "PSU")
    assert "practical_salinity" not in pint.get_application_registry()


def test_customary_units_are_offered():
    assert customary_units("K") == ["K", "degC", "degF"]
    assert "mm/day" in customary_units("kg m-2 s-1")


pieces = st.sampled_from([*"mK/()^*.-+ 012%{}°e", "**", "kg", "degC", "dB", "since", "1e999", "²"])


@settings(max_examples=400)
@given(st.text(max_size=20) | st.lists(pieces, max_size=10).map("".join))
def test_any_unit_text_converts_or_raises_a_unit_error(text):
    try:
        change = conversion(text, "m")
    except gx.UnitError:
        return
    assert np.isfinite(change.factor)


@pytest.mark.parametrize(
    "calendar",
    [
        "standard",
        "proleptic_gregorian",
        "julian",
        "noleap",
        "365_day",
        "all_leap",
        "366_day",
        "360_day",
    ],
)
@pytest.mark.parametrize(
    "units",
    [
        "days since 1850-01-01",
        "hours since 1-1-1 00:00:0.0",
        "seconds since 2000-02-28T06:00:00+02:00",
    ],
)
def test_dates_equal_cftimes_in_every_calendar(units, calendar):
    numbers = np.array([0.5, 60265.5, 59]) + 17e6 * units.startswith("hours")
    time = parse_time_units(units, calendar)
    dates = time.decode(numbers)
    assert [str(date)[:19].replace("T", " ") for date in dates] == [
        str(d)[:19] for d in cftime.num2date(numbers, units, calendar)
    ]
    assert [time.encode(date) for date in dates] == pytest.approx(numbers)


def test_the_utc_calendar_counts_leap_seconds():
    # CF 1.12, section 4.4.3: a leap second ended 2016.
    assert parse_time_units("seconds since 2016-12-31 23:59:58", "utc").decode(
        np.array(4)
    ) == np.datetime64("2017-01-01T00:00:01")


def test_months_give_dates_only_where_they_have_one_length():
    assert parse_time_units("months since 2000-01-01") is None
    assert (
        parse_time_units("months since 2000-01-01", "360_day").decode(np.array([2]))[0].month == 3
    )


@pytest.mark.parametrize(
    "epoch",
    [
        "2000-01-01 12",
        "2000-1-1 12Z",
        "2000-01-01  12:00:00",
        "20000101T1200",
        "2000-01-01 12:0:0.0 UTC",
        "2000-01-01 6:00 -6:00",
        "2000-01-01T17:30:00+0530",
    ],
)
def test_an_epoch_keeps_its_time_of_day_however_it_is_spelt(epoch):
    assert parse_time_units(f"hours since {epoch}").decode(np.array(1)) == np.datetime64(
        "2000-01-01T13"
    )
