"""Statistics hold little more than one chunk, and nothing for a chunk that was never written."""

import tracemalloc

import numpy as np
import pytest
import zarr

import geozarr_explore as gx
from tests.fields.statistics.test_whole import assert_as_numpy
from tests.stores import add_codecs, array, packing_codecs

PACKED = {"scale_factor": 0.5, "add_offset": 3.0, "_FillValue": 7}


def with_peak(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("dtype", "attrs", "side"), [("u1", {}, 2000), ("i2", PACKED, 1500), ("f4", {}, 1000)]
)
def test_the_peak_is_within_three_chunks(one, dtype, attrs, side):
    raw = np.random.default_rng(0).integers(0, 256, (2 * side, side - 1)).astype(dtype)
    v = one(raw, attrs, chunks=(side, side))
    v.read({"y": slice(0)})
    found, peak = with_peak(v.statistics)
    assert peak < 3 * side * side * raw.itemsize
    assert_as_numpy(found, np.where(raw == 7, np.nan, raw * 0.5 + 3) if attrs else raw * 1.0)


def test_unwritten_chunks_are_counted_without_being_built(one):
    v = one(None, PACKED, shape=(99_999, 10**5), dtype="i2", chunks=(20_000,) * 2, fill_value=4)
    found, peak = with_peak(v.statistics)
    cells = 99_999 * 10**5
    assert (found.count, found.absent, found.mean, found.std) == (cells, cells, 5, 0)
    assert peak < 10e6


@pytest.mark.parametrize("options", [{}, {"shards": (8, 8)}])
def test_written_and_unwritten_chunks_mix(write, options):
    nodes = {"v": array(None, "yx", shape=(13, 9), dtype="u2", chunks=(4, 4), **options)}
    folder = write(nodes)
    zarr.open_array(folder / "v")[:4, 4:] = raw = np.arange(1, 21).reshape(4, 5)
    add_codecs(folder / "v", packing_codecs(scale=2, offset=0), fill_value=0.25)
    expected = np.full((13, 9), 0.25)
    expected[:4, 4:] = raw / 2
    found = gx.open(folder)["v"].statistics()
    assert_as_numpy(found, expected)
    assert found.absent == 13 * 9 - 20


@pytest.mark.parametrize("values", [np.array(2.5), np.array([True, False, True])])
def test_a_scalar_and_booleans_have_statistics(write, values):
    assert_as_numpy(gx.open(write({"v": array(values)}))["v"].statistics(), values.ravel() * 1.0)


def test_a_small_part_of_many_maps_holds_one_of_them_on_each_thread(one, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    raw = np.random.default_rng(0).integers(0, 4, (64, 500, 500)).astype("f4")
    v = one(raw, chunks=(1, 500, 500))
    corner = {"y": slice(20), "x": slice(20)}
    v.statistics({"z": slice(1), **corner}, by="z")
    found, peak = with_peak(lambda: v.statistics(corner, by="z"))
    assert peak < 3 * raw[0].nbytes
    np.testing.assert_allclose(found["mean"], raw[:, :20, :20].mean(axis=(1, 2), dtype="f8"))


@pytest.mark.parametrize("options", [{}, {"shards": (2, 500, 500)}, {"shards": (20, 500, 500)}])
def test_a_series_mixes_cached_written_and_unwritten_chunks(write, monkeypatch, options):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    layout = {"shape": (39, 500, 500), "chunks": (1, 250, 500), "fill_value": np.nan}
    folder = write({"v": array(None, "zyx", dtype="f4", **layout, **options)})
    stored = zarr.open_array(folder / "v")
    stored[:, 240:250, :9] = np.random.default_rng(0).random((39, 10, 9))
    stored[5:30, 250:260, :9] = np.random.default_rng(1).random((25, 10, 9))
    v = gx.open(folder)["v"]
    v.read({"z": [3, 7, 20]})
    found = v.statistics({"y": slice(240, 260), "x": slice(9)}, by="z")
    expected = stored[:, 240:260, :9].astype("f8")
    np.testing.assert_array_equal(found["count"], np.isfinite(expected).sum(axis=(1, 2)))
    np.testing.assert_allclose(found["mean"], np.nanmean(expected, axis=(1, 2)))
    np.testing.assert_allclose(found["std"], np.nanstd(expected, axis=(1, 2)))
