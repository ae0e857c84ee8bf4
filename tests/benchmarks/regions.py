"""The area mean of a box for each step of a cube, beside xarray with Dask."""

from functools import partial

import numpy as np
import xarray as xr
import zarr

import geozarr_explore as gx
from tests.benchmarks.growth_of_reads import peak
from tests.benchmarks.inputs import scene
from tests.benchmarks.timing import faster, medians, megabytes, ratio, timed
from tests.stores import array, build

STEPS, MAP = 120, (360, 720)
WEST, SOUTH, EAST, NORTH = BOX = (20, -35, 150, 60)
CHUNKS = {"a map": (1, *MAP), "24 × 90 × 90": (24, 90, 90)}
DASK_CHUNKS = ({}, "auto", {"time": 24}, {"time": STEPS})
#: A sphere, on which xarray's usual weights, the cosines of the latitudes, are the true ones.
SPHERE = {"grid_mapping_name": "latitude_longitude", "earth_radius": 6371000.0}


def write_cube(steps, chunks, path):
    attrs = {"units": "K", "grid_mapping": "crs"}
    options = {"shape": (steps, *MAP), "dtype": "f4", "chunks": chunks, "fill_value": np.nan}
    nodes = {
        "v": array(None, ["time", "lat", "lon"], attrs, **options),
        "time": array(np.arange(steps), ["time"], {"units": "days since 2020-01-01"}),
        "lon": array(0.25 + np.arange(MAP[1]) / 2, ["lon"], {"units": "degrees_east"}),
        "lat": array(89.75 - np.arange(MAP[0]) / 2, ["lat"], {"units": "degrees_north"}),
        "crs": array(0, [], SPHERE),
    }
    v = zarr.open_array(build(path, nodes, consolidate=True) / "v")
    relief = scene(MAP[1])[: MAP[0]] / np.float32(10)
    for first in range(0, steps, STEPS):
        weather = np.random.default_rng(first).standard_normal((STEPS, *MAP), "f4")
        v[first : first + STEPS] = relief + weather


def ours(path):
    return gx.open(path)["v"].statistics(region=BOX, weights="area", by="time")["mean"].values


def theirs(path, chunks):
    box = xr.open_zarr(path, chunks=chunks).v.sel(lon=slice(WEST, EAST), lat=slice(NORTH, SOUTH))
    return box.weighted(np.cos(np.radians(box.lat))).mean(("lat", "lon")).values


def _timed(work, *arguments):
    return timed(lambda: partial(work, *arguments))


def area_means(inputs):
    """Dask has its threads, and the quickest of the usual choices of chunks."""

    def cube(steps, chunks):
        return inputs.made(f"regions-{steps}-{chunks[0]}", partial(write_cube, steps, chunks))

    for words, chunks in CHUNKS.items():
        short, long = cube(STEPS, chunks), cube(10 * STEPS, chunks)
        np.testing.assert_allclose(ours(short), theirs(short, {}), rtol=1e-6)
        peers = [_timed(theirs, long, given) for given in DASK_CHUNKS]
        quickest = peers[np.argmin(medians(3, *peers))]
        own, other = medians(25, _timed(ours, long), quickest)
        work = f"the area mean of a box at each of 1,200 steps (1.2 GB), in chunks of {words}"
        yield faster(work, "xarray with Dask", own, other)
        peaks = (peak(lambda path=path: partial(ours, path)) for path in (long, short))
        yield ratio("the same, memory", "120 steps", *peaks, megabytes)
