"""What `to_xarray` and `view` return."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
import xarray as xr

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.coordinates import crs_axis_attributes
from geozarr_explore.catalog.selecting import single_indices
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.export.backend import GeoZarrBackend
from geozarr_explore.export.dataset import grid_mapping_variable
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import Error
from geozarr_explore.raster.scene import Band
from geozarr_explore.raster.viewport import make_viewport, placement_of, target_crs
from geozarr_explore.raster.window import blanked


def to_xarray(catalog: Catalog, document: Document, chunks: Any) -> Any:
    if chunks is not None and find_spec("dask") is None:
        raise Error('chunks= needs Dask. Install it with: pip install "dask[array,distributed]"')
    options: dict[str, Any] = {
        "group": document.path,
        "chunks": chunks,
        "create_default_indexes": False,
    }
    dataset = xr.open_dataset(catalog, engine=GeoZarrBackend, **options)
    if document.kind != "array":
        return dataset
    array = dataset[document.name or "data"]
    # Bounds and ancillary variables have no room in a DataArray, so nothing should name them.
    for variable in (array.variable, *(array.coords.variables.values())):
        for key in ("bounds", "climatology", "ancillary_variables"):
            variable.attrs.pop(key, None)
    return array


def view(
    variable: Variable, bbox: Any, size: Any, select: Mapping[str, Any] | None, crs: Any
) -> xr.DataArray:
    grid = placement_of(variable).grid
    viewport = make_viewport(variable, bbox, size, target_crs(variable, crs))
    window = Band(variable, single_indices(variable, select)).window(viewport, even=False)
    stored, decoder = window.read(), window.level.decoder
    values = blanked(np.ascontiguousarray(decoder.decode(stored.raw, stored.absent)), window.inside)
    shown = viewport.crs or grid.crs
    coords: dict[str, Any] = {
        "y": xr.Variable("y", window.y, crs_axis_attributes(shown, "Y")),
        "x": xr.Variable("x", window.x, crs_axis_attributes(shown, "X")),
    }
    attrs: dict[str, Any] = {
        key: variable.attrs[key] for key in ("long_name", "standard_name") if key in variable.attrs
    }
    if decoder.units is not None and decoder.recipe.time is None:
        attrs["units"] = decoder.units
    if shown is not None:
        coords["spatial_ref"], attrs["grid_mapping"] = (
            grid_mapping_variable(shown, None),
            "spatial_ref",
        )
    attrs["level"] = window.level.path
    return xr.DataArray(values, coords, ("y", "x"), variable.name or None, attrs)
