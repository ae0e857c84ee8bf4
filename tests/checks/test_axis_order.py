import numpy as np
import pytest

import geozarr_explore as gx
from tests.stores import array

DAYS, EAST = {"units": "days since 2024-05-31"}, {"units": "degrees_east"}


def unordered(folder, deep=True):
    return [f for f in gx.open(folder).check(deep=deep) if f.code == "axis-unordered"]


def with_axis(values, attrs):
    return {"v": array(np.ones(len(values)), "n"), "n": array(values, "n", attrs)}


@pytest.mark.parametrize(
    ("values", "attrs", "words"),
    [
        ([1, 2, 9, 3, 4], DAYS, "2024-06-03 at index 3 follows 2024-06-09"),
        ([1, 2, 2, 3], DAYS, "repeats a value: 2024-06-02"),
        (np.array([1, 3, 2], "M8[D]"), {}, "out of order"),
        (np.array([850, 500, 700, 200], "u2"), {"units": "hPa"}, "700 at index 2 follows 500"),
        ([350, 10, 0, 20], EAST, "out of order"),
    ],
)
def test_an_axis_that_turns_or_repeats_is_reported_once(write, values, attrs, words):
    folder = write(with_axis(values, attrs))
    [finding] = unordered(folder)
    assert (finding.severity, finding.path, words in finding.message) == ("warning", "/n", True)
    assert not unordered(folder, deep=False)


def test_an_axis_listed_in_attributes_is_checked_too(write):
    axis = {"coordinates": [{"unit": "m", "values": {"explicit": [1, 3, 2]}}]}
    folder = write({"v": array([1, 2, 3], "z", {"cs": {"crs": [{"axes": {"z": axis}}]}})})
    assert [finding.path for finding in unordered(folder)] == ["/v"]


@pytest.mark.parametrize(
    ("values", "attrs"),
    [
        ([5, 4, 1], DAYS),
        ([350, 355, 0, 5], EAST),
        ([-170, -180, 170], EAST),
        ([10384, 3772, 7150], {}),
        ([3, 1, 2], {"cf_role": "timeseries_id", "units": "count"}),
    ],
)
def test_seams_and_ids_are_not(write, values, attrs):
    assert not unordered(write(with_axis(values, attrs)))
