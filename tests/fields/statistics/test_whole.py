import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from zarr.storage import MemoryStore

import geozarr_explore as gx
from tests.stores import array, build, placed

RAW = np.random.default_rng(1).integers(-3, 3000, (40, 50, 60), "i2")
RAW[:20, :25] = 0
PACKED = {
    "v": array(
        RAW, "tyx", {"scale_factor": 0.01, "add_offset": 1e6, "_FillValue": -1}, chunks=(10, 25, 30)
    )
}
DECODED = np.where(RAW == -1, np.nan, RAW * 0.01 + 1e6)
SMALL_READS = gx.Limits(read_bytes=20_000)


def assert_as_numpy(found, values):
    good = values[~np.isnan(values)]
    assert (found.count, found.missing, found.min, found.max) == (
        good.size,
        values.size - good.size,
        good.min(),
        good.max(),
    )
    assert (found.mean, found.std) == pytest.approx((good.mean(), good.std()), rel=1e-9, abs=1e-7)
    counts, edges = found.histogram
    assert counts.tolist() == np.histogram(good, edges)[0].tolist()
    assert counts.sum() == good.size
    assert len(counts) <= 64


def test_statistics_equal_numpys(write):
    found = gx.open(write(PACKED), limits=SMALL_READS)["v"].statistics()
    assert_as_numpy(found, DECODED)
    assert found.absent == 20 * 25 * 60


@given(arrays("f8", 12, elements=st.floats(-1e6, 1e6, allow_subnormal=False)))
def test_blocks_merge_exactly(values):
    store = build(MemoryStore(), {"v": array(values, "x", chunks=(3,))})
    assert_as_numpy(gx.open(store, limits=gx.Limits(read_bytes=100))["v"].statistics(), values)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("dtype", "bits"), [("f4", 0x7F8007A2), ("f8", 0x7FF00000000007A2)])
def test_a_signalling_nan_such_as_the_na_of_r_hides_no_extreme(one, dtype, bits):
    values = np.array([np.roll([9, 0, 1, *[5] * 6], shift) for shift in range(9)], dtype)
    values.view(f"u{values.itemsize}")[values == 0] = bits
    v = one(values, placed((1, 0, 0, 0, -1, 9), "EPSG:4326"))
    for row in range(9):
        assert_as_numpy(v.statistics({"y": row}), np.array([9, np.nan, 1, *[5] * 6]))
    found = v.statistics(by="y")
    assert found["min"].values.tolist() == [1] * 9
    assert found["max"].values.tolist() == [9] * 9


def test_an_array_with_no_values_has_no_mean(one):
    found = one(np.full(3, np.nan)).statistics()
    assert (found.count, found.missing, np.isnan(found.mean)) == (0, 3, True)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_array(one):
    v = one(np.ones((8000, 8000), "f4"), chunks=(500, 500))
    tracemalloc.start()
    assert v.statistics().mean == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 8000 * 4 / 3


@pytest.mark.slow
def test_the_work_runs_on_a_cluster_of_processes(write, serve):
    distributed = pytest.importorskip("distributed")
    store = gx.open(serve(write(PACKED)).store, limits=SMALL_READS)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster),
    ):
        assert_as_numpy(store["v"].statistics(), DECODED)
        assert float(store["v"].to_xarray(chunks={}).mean()) == pytest.approx(np.nanmean(DECODED))
    assert store.io.chunk_requests == 0
