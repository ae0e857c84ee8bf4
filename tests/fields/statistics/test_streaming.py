"""What a region reads and holds, and how the work is watched, stopped and shared out."""

import healpix_geo
import numpy as np
import pytest
import shapely
import zarr
from numpy.testing import assert_allclose

import geozarr_explore as gx
from geozarr_explore.model.errors import CancelledError
from geozarr_explore.model.job import Job
from tests.catalog.test_healpix import cf
from tests.fields.statistics.grids import inverse
from tests.fields.statistics.test_memory import with_peak
from tests.stores import array, placed

DEGREES = placed((0.1, 0, 0, 0, -0.1, 40), "EPSG:4326")
VALUES = np.random.default_rng(3).random((2, 400, 400), "f4")
CUBE = {"v": array(VALUES, "tyx", DEGREES, chunks=(1, 20, 20))}
RING = shapely.Point(20, 20).buffer(15) - shapely.Point(20, 20).buffer(11)
CENTRES = 0.05 + 0.1 * np.arange(400)
IN_RING = shapely.intersects_xy(RING, *np.meshgrid(CENTRES, 40 - CENTRES))


def test_only_chunks_with_a_centre_in_the_region_are_read_and_each_once(write, serve):
    store = gx.open(serve(write(CUBE)).store)
    found = store["v"].statistics({"t": 1}, region=RING, weights="area")
    assert found.count == IN_RING.sum()
    assert store.io.chunk_requests == IN_RING.reshape(20, 20, 20, 20).any(axis=(1, 3)).sum()


@pytest.mark.parametrize("cores", [1, 2, 16])
@pytest.mark.parametrize("shards", [None, (1, 200, 200)])
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_series_is_the_same_on_any_number_of_cores(
    write, serve, monkeypatch, cores, shards, is_remote
):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    values = VALUES.copy()
    values[:, :100, :200] = np.nan  # These chunks are not written.
    v = array(values, "tyx", DEGREES, chunks=(1, 100, 100), shards=shards, fill_value=np.nan)
    path = write({"v": v})
    store = gx.open(serve(path).store if is_remote else path, limits=gx.Limits(read_bytes=200_000))
    found = store["v"].statistics(region=RING, by="t")
    assert_allclose(found["mean"], np.nanmean(values[:, IN_RING], axis=1, dtype=float))


def test_a_small_region_of_a_huge_projection_takes_little_memory(one):
    attrs = placed((10, 0, 200_000, 0, -10, 5_300_000))
    v = one(None, attrs, shape=(60_000, 60_000), dtype="u1", chunks=(20_000,) * 2, fill_value=3)
    shape = shapely.Point(15, 45).buffer(0.02)
    v.statistics(region=shape.centroid.buffer(0.001), weights="area")  # For the imports.
    found, peak = with_peak(lambda: v.statistics(region=shape, weights="area"))
    x, y = np.meshgrid(np.arange(497_005, 503_000, 10), np.arange(4_980_005, 4_986_000, 10))
    assert found.count == shapely.intersects_xy(shape, *inverse(32633)(x, y)).sum()
    assert found.area == pytest.approx(found.count * 100 / 0.9996**2)
    assert peak < 20e6


@pytest.mark.parametrize("scheme", ["nested", "ring"])
def test_a_small_region_of_a_huge_healpix_grid_takes_little_memory(write, scheme):
    grid = {"name": "healpix", "refinement_level": 13, "indexing_scheme": scheme}
    v = array(None, ["cell"], shape=(12 * 4**13,), dtype="u1", chunks=(4**9,), fill_value=3)
    v = gx.open(write({"/": {"dggs": grid | {"spatial_dimension": "cell"}}, "v": v}))["v"]
    found, peak = with_peak(lambda: v.statistics(region=(-0.1, 50, 0.1, 50.1)))
    lon, lat = np.meshgrid(np.linspace(-0.11, 0.11, 300) % 360, np.linspace(49.99, 50.11, 300))
    near = np.unique(healpix_geo.nested.lonlat_to_healpix(lon.ravel(), lat.ravel(), 13, "sphere"))
    lon, lat = healpix_geo.nested.healpix_to_lonlat(near, 13, "sphere")
    assert found.count == ((abs((lon + 180) % 360 - 180) <= 0.1) & (abs(lat - 50.05) <= 0.05)).sum()
    assert peak < 30e6


def test_healpix_ids_that_turn_out_not_to_count_up_are_searched_again(write):
    ids = np.arange(12 * 4**7)
    ids[20_000:21_000], ids[150_000:151_000] = (
        ids[150_000:151_000].copy(),
        ids[20_000:21_000].copy(),
    )
    lon, lat = healpix_geo.nested.healpix_to_lonlat(ids.astype("u8"), 7, "sphere")
    west, south = lon[20_500] - 5.01, lat[20_500] - 5.01
    inside = (lon >= west) & (lon <= west + 10) & (lat >= south) & (lat <= south + 10)
    v = gx.open(write(cf(ids, 7, chunks=(4096,))))["v"]
    found = v.statistics(region=(west, south, west + 10, south + 10))
    assert (found.count, found.mean) == (inside.sum(), pytest.approx(ids[inside].mean()))


@pytest.mark.parametrize(
    "attrs", [placed((0.01, 0, 0, 0, -0.01, 20), "EPSG:4326"), placed((100, 0, 0, 0, -100, 2e6))]
)
def test_a_weighted_region_holds_under_three_chunks(one, attrs):
    raw = np.random.default_rng(0).integers(1, 9, (3000, 2800), "u1")
    v = one(raw, attrs, chunks=(3000, 2800))
    shape = shapely.Point(11, 17).buffer(14)
    v.statistics({"y": slice(9)}, region=shape, weights="area")  # For the imports.
    found, peak = with_peak(lambda: v.statistics(region=shape, weights="area"))
    assert found.count > raw.size / 3
    assert peak < 3 * raw.size


def test_progress_is_reported_and_cancelling_stops_the_reads(write, serve):
    store = gx.open(serve(write(CUBE)).store, limits=gx.Limits(read_bytes=4000))
    heard = []

    def cancel_at_the_third(label, done, total):
        heard.append((label, done, total))
        if done == 3:
            job.cancel()

    with Job(cancel_at_the_third).active() as job, pytest.raises(CancelledError):
        store["v"].statistics(by="t")
    assert heard == [("Statistics of /v", done, 400) for done in (1, 2, 3)]
    assert store.io.chunk_requests < 40


@pytest.mark.slow
def test_a_regional_series_runs_on_a_cluster_of_processes(write, serve):
    distributed = pytest.importorskip("distributed")
    folder = write(CUBE)
    zarr.open_array(folder / "v")[1] = 7
    store = gx.open(serve(folder).store, limits=gx.Limits(read_bytes=50_000))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster):
        found = store["v"].statistics(region=RING, weights="area", by="t")
    cosines = np.broadcast_to(np.cos(np.radians(40 - CENTRES))[:, None], IN_RING.shape)
    mean = np.average(VALUES[0][IN_RING], weights=cosines[IN_RING])
    assert_allclose(found["mean"], [mean, 7], 1e-4)
    assert store.io.chunk_requests == 0


def test_a_remote_series_leaves_what_was_cached(write, serve):
    raw = np.ones((40, 100, 100), "f4")
    folder = write({"v": array(raw, "zyx", chunks=(1, 100, 100))})
    store = gx.open(serve(folder).store, limits=gx.Limits(cache_bytes=4 * raw[0].nbytes))
    store["v"].read({"z": 0})
    store["v"].statistics(by="z")
    before = store.io.chunk_requests
    store["v"].read({"z": 0})
    assert store.io.chunk_requests == before
