"""Layers on one grid, checked against a format and the limits, and then saved."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import xarray as xr
from pyproj import CRS

from geozarr_explore.export.saving.formats import Format
from geozarr_explore.export.saving.layer import Layer, Step, is_same_transform, step
from geozarr_explore.export.saving.publishing import new_file
from geozarr_explore.export.saving.steps import as_integers, with_degrees
from geozarr_explore.fields.block import free_name
from geozarr_explore.fields.protocol import placement_of
from geozarr_explore.geometry.crs import is_true_lat_lon
from geozarr_explore.geometry.reprojection import degrees_of
from geozarr_explore.model.errors import Error, LimitError, SelectionError
from geozarr_explore.model.indices import Cost
from geozarr_explore.model.job import current_job
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.model.text import dimensions
from geozarr_explore.storage.datasets.handles import library_lock

#: A cut-out may have coordinates of these names, whatever its array has.
_TAKEN = ("y", "x", "lon", "lat", "spatial_ref", "distance", "point")


@dataclass(frozen=True)
class Cutout:
    """One layer, or the three of a composite, and the call that writes them."""

    layers: Sequence[Layer]
    format: Format
    writer: Step

    @property
    def cost(self) -> Cost:
        return sum((layer.cost for layer in self.layers), Cost())

    @property
    def summary(self) -> str:
        sizes = self.layers[0].sizes
        shape = f"{dimensions(sizes.values())} ({', '.join(sizes)})" if sizes else "One cell"
        paths = ", ".join(dict.fromkeys(layer.field.path for layer in self.layers))
        return f"{shape} of {paths}. It reads {self.cost}."

    @property
    def remarks(self) -> list[str]:
        return list(dict.fromkeys(text for layer in self.layers for text in layer.remarks))

    def save(self, path: Path) -> None:
        """`path` is one that `checked_destination` gave. Cancelling leaves nothing."""
        try:
            with new_file(path) as scratch:
                cut = self._read()
                current_job().report(f"Writing {path.name}", 0)
                try:
                    with library_lock if self.format.name == "NetCDF" else nullcontext():
                        self.writer(cut, scratch)
                except (RuntimeError, ValueError) as error:
                    # So netCDF reports a full disk, and xarray what a format has no room for.
                    raise _not_written(path, str(error)) from None
                current_job().check()
        except OSError as error:
            raise _not_written(path, error.strerror or str(error)) from None

    def _read(self) -> xr.Dataset:
        parts: list[xr.Dataset] = []
        for layer in self.layers:
            data = layer.read()
            for change in layer.steps:
                current_job().check()
                data = change(data)
            parts.append(data.to_dataset(name=layer.name))
        return parts[0] if len(parts) == 1 else xr.merge(parts, compat="minimal", join="override")


def cutout_of(layers: Sequence[Layer], format: Format, units: str | None) -> Cutout:
    """This reads no values."""
    if not are_on_one_grid(layers):
        raise SelectionError(
            f"{', '.join(layer.field.path for layer in layers)} are not on one grid, so one file "
            "cannot hold them as they are. Save each by itself; or save the view, which is "
            "resampled."
        )
    writer = format.writer(layers)
    if format.name == "CSV":
        layers = [_in_degrees_too(layer) for layer in layers]
    elif units is None and not layers[0].is_summary:
        layers = [_in_stored_type(layer) for layer in layers]
    cutout = Cutout(_named(layers), format, writer)
    _check_limit(cutout)
    return cutout


def are_on_one_grid(layers: Sequence[Layer]) -> bool:
    """Whether the same indices are the same place in each."""
    first = layers[0]

    def fits(other: Layer) -> bool:
        if dict(other.sizes) != dict(first.sizes) or other.crs != first.crs:
            return False
        one, two = (layer.raster and layer.raster.transform for layer in (first, other))
        if one or two:
            return is_same_transform(one, two)
        return (
            placement_of(first.field).geometry.bounds == placement_of(other.field).geometry.bounds
        )

    return all(map(fits, layers[1:]))


def _not_written(path: Path, cause: str) -> Error:
    return Error(
        f"{path} was not written: {cause.rstrip('.')}. Check that there is room and that you may "
        "write there, or choose another place, name or format."
    )


def _check_limit(cutout: Cutout) -> None:
    first = cutout.layers[0]
    limit = first.field.limits.read_bytes
    size = sum(layer.cells * layer.cell_bytes for layer in cutout.layers)
    if size > limit or (cutout.cost.bytes > limit and not first.is_summary):
        raise LimitError(
            f"This cut-out of {first.field.path} has {dimensions(first.sizes.values())} cells, "
            f"{format_bytes(size)} when decoded, and reads {cutout.cost}. That is past the limit "
            f"of {format_bytes(limit)}. Choose less, or open the store with "
            "limits=gx.Limits(read_bytes=...)."
        )


def _in_stored_type(layer: Layer) -> Layer:
    """Classes and counts are decoded to floats only to have a NaN."""
    decoder = layer.field.decoder
    recipe, dtype = decoder.recipe, decoder.recipe.code_dtype
    nodata = [rule.value for rule in recipe.nodata if rule.stage == "stored"]
    is_whole = dtype.kind in "iu" and dtype.itemsize <= 4 and not recipe.is_packed
    if not is_whole or recipe.time is not None or not nodata:
        return layer
    return layer.then(step(as_integers, dtype=dtype.name, nodata=int(nodata[0])))


def _in_degrees_too(layer: Layer) -> Layer:
    """A table has no room for a CRS."""
    raster, crs = layer.raster, layer.crs
    if raster is None or crs is None or degrees_of(crs) is None:
        return layer
    is_upright = raster.transform is None or raster.transform.is_rectilinear
    if is_upright and _is_in_usual_degrees(crs):
        return layer
    lon, lat = (free_name(name, layer.sizes) for name in ("lon", "lat"))
    return layer.then(step(with_degrees, y=raster.y, x=raster.x, lon=lon, lat=lat))


def _is_in_usual_degrees(crs: CRS) -> bool:
    """Some count in grads, or from Paris."""
    if not is_true_lat_lon(crs):
        return False
    is_from_greenwich = crs.prime_meridian is None or crs.prime_meridian.longitude == 0
    radians = crs.axis_info[0].unit_conversion_factor
    return is_from_greenwich and math.isclose(radians, math.radians(1))


def _named(layers: Sequence[Layer]) -> list[Layer]:
    """With names that every format allows, and that nothing else in the file has."""
    named: list[Layer] = []
    for layer in layers:
        coordinates = (found.name for found in layer.field.declared_coordinates)
        taken = {*_TAKEN, *layer.field.dims, *coordinates, *(other.name for other in named)}
        named.append(replace(layer, name=free_name(plain_name(layer.name), taken)))
    return named


def plain_name(name: str) -> str:
    """Of letters, digits, hyphens and underscores."""
    return re.sub(r"[^\w-]+", "_", name).strip("_-")[:100] or "values"
