"""Values at many places, beside xarray's vectorised selection."""

import numpy as np
import xarray as xr

import geozarr_explore as gx
from tests.benchmarks.timing import faster, medians, timed

LON, LAT = np.random.default_rng(3).uniform((0, -89), (359, 89), (1000, 2)).T


def points(inputs):
    def ours(source):
        v = gx.open(source)["v"]
        return lambda: v.points(LON, LAT).decoded

    def theirs(source):
        v = xr.open_zarr(source, chunks=None, zarr_format=3).v
        lon, lat = xr.DataArray(LON, dims="point"), xr.DataArray(LAT, dims="point")
        return lambda: v.sel(lon=lon, lat=lat, method="nearest").values

    assert (ours(inputs.cube())() == theirs(inputs.cube())().T).all()
    for host, source, target in (
        ("local", inputs.cube(), 1),
        ("HTTP", inputs.over_http(inputs.cube()), 3),
    ):
        times = medians(
            5, *(timed(lambda side=side, source=source: side(source)) for side in (ours, theirs))
        )
        yield faster(
            f"`points()`, 1,000 series from a cube, {host}",
            "xarray's vectorised `sel`",
            *times,
            target,
        )
