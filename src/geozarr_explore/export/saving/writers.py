"""A function for each format. This source is copied for users; see the package."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import xarray as xr

from geozarr_explore.export.saving.steps import transform_of
from geozarr_explore.export.table import inert


def write_netcdf(cut: xr.Dataset, path: Path) -> None:
    """With CF's attributes, and compressed."""
    cut = cut.copy()
    for name, variable in cut.variables.items():
        if variable.dtype == np.float16:
            variable.encoding |= {"dtype": np.float32, "_FillValue": np.float32("nan")}
        if name in cut.data_vars and variable.ndim and variable.dtype.kind in "biuf":
            variable.encoding |= {"zlib": True, "complevel": 1}
    cut.to_netcdf(path, engine="netcdf4")


def write_zarr(cut: xr.Dataset, path: Path) -> None:
    """Version 3, with CF's attributes."""
    from zarr.abc.buffer import Buffer
    from zarr.storage import MemoryStore

    # Text of a fixed length is no part of the specification.
    texts = {
        name: c.variable.astype(object) for name, c in cut.coords.items() if c.dtype.kind == "U"
    }
    cut = cut.assign_coords(texts)
    for variable in cut.variables.values():
        if "_FillValue" in variable.encoding:
            variable.encoding["fill_value"] = variable.encoding["_FillValue"]
    # On a disk, zarr would go on writing other chunks after it had reported a failure.
    files: dict[str, Buffer] = {}
    # A chunk that is left out because it holds only zeros would pass for one never written.
    cut.to_zarr(MemoryStore(files), zarr_format=3, consolidated=False, write_empty_chunks=True)
    path.mkdir()
    for key, content in files.items():
        (path / key).parent.mkdir(parents=True, exist_ok=True)
        (path / key).write_bytes(content.to_bytes())


def write_geotiff(cut: xr.Dataset, path: Path, y: str, x: str) -> None:
    """A band for each variable at each step, with its unit, and its date or depth in its tags."""
    import rasterio
    import rioxarray  # noqa: F401

    arrays = [array.transpose(..., y, x) for array in cut.data_vars.values()]
    bands = [array[step] for array in arrays for step in np.ndindex(array.shape[:-2])]
    stack = xr.DataArray(np.stack([band.values for band in bands]), dims=("band", "y", "x"))
    forms = {(array.encoding.get("dtype"), array.encoding.get("_FillValue")) for array in arrays}
    dtype, nodata = forms.pop()
    if dtype and not forms:
        stack = stack.fillna(nodata).astype(dtype).rio.write_nodata(nodata)
    elif stack.dtype.kind == "f":
        stack = stack.astype(np.result_type(stack.dtype, "f4"), copy=False)
        stack.rio.write_nodata(np.nan, inplace=True)
    elif stack.dtype == bool:
        stack = stack.astype("u1")
    if wkt := cut["spatial_ref"].attrs.get("crs_wkt"):
        stack.rio.write_crs(wkt, inplace=True)
    stack.rio.write_transform(transform_of(arrays[0]), inplace=True)
    colours = "rgb" if len(arrays) == len(bands) == 3 else "minisblack"
    with rasterio.Env(GDAL_PAM_ENABLED=False):  # All of it goes into the one file.
        stack.rio.to_raster(
            path,
            driver="GTiff",
            recalc_transform=False,
            photometric=colours,
            tiled=True,
            compress="deflate",
            interleave="band",
            bigtiff="if_safer",
        )
        with rasterio.open(path, "r+") as file:
            for number, band in enumerate(bands, 1):
                step = step_of(band)
                file.set_band_description(number, " ".join([str(band.name), *step.values()]))
                file.set_band_unit(number, band.attrs.get("units", ""))
                own = ("grid_mapping", "ns", "bidx")  # Two are arguments of `update_tags`.
                tags = {key: value for key, value in band.attrs.items() if key not in own}
                file.update_tags(number, **tags | step)
        # GDAL only logs some failures to write, as on a full disk.
        with rasterio.open(path) as file:
            for number in file.indexes:
                file.read(number)


def step_of(band: xr.DataArray) -> dict[str, str]:
    """The coordinates that all its cells share, as text."""
    step = {}
    for name, at in band.coords.items():
        if at.ndim == 0 and name != "spatial_ref":
            text = at.expand_dims("_").to_series().astype(str).iloc[0]
            step[str(name)] = f"{text} {unit_of(at)}".strip()
    return step


def unit_of(column: xr.DataArray) -> str:
    """For dates that are not NumPy's, the calendar."""
    dates = column.values.flat if column.dtype == object else ()
    calendar = next((date.calendar for date in dates if hasattr(date, "calendar")), None)
    return f"{calendar} calendar" if calendar else str(column.attrs.get("units", ""))


def write_csv(cut: xr.Dataset, path: Path) -> None:
    """A row for each cell: its coordinates, then its values. What is missing is empty."""
    cut = cut.drop_vars("spatial_ref", errors="ignore")
    names = list(dict.fromkeys([*cut.dims, *cut.coords, *cut.data_vars]))
    table = (cut if cut.dims else cut.expand_dims("_")).to_dataframe().reset_index()[names]
    headings = []
    for name in names:
        unit = unit_of(cut[name])
        headings.append(inert(f"{name} ({unit})" if unit else str(name)))
        if cut[name].dtype.kind in "OSTU":
            texts = table[name].map(lambda t: t.decode() if isinstance(t, bytes) else t)
            table[name] = texts.map(lambda text: inert(str(text)), na_action="ignore")
    # The byte order mark tells spreadsheets that this is UTF-8.
    table.to_csv(path, header=headings, index=False, encoding="utf-8-sig", lineterminator="\r\n")
