"""A node as what `to_xarray` returns."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import xarray as xr

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.export.backend import GeoZarrBackend
from geozarr_explore.model.errors import Error


def group_to_xarray(catalog: Catalog, path: str, chunks: Any) -> xr.Dataset:
    """Through the engine, so that xarray does the caching and the chunking."""
    if chunks is not None and find_spec("dask") is None:
        raise Error('chunks= needs Dask. Install it with: pip install "dask[array,distributed]"')
    options: dict[str, Any] = {"group": path, "chunks": chunks, "create_default_indexes": False}
    return xr.open_dataset(catalog, engine=GeoZarrBackend, **options)


def array_to_xarray(catalog: Catalog, path: str, chunks: Any) -> xr.DataArray:
    """The array with its coordinates."""
    array = group_to_xarray(catalog, path, chunks)[catalog.document(path).name or "data"]
    # Bounds and ancillary variables have no room in a DataArray, so nothing should name them.
    for variable in (array.variable, *array.coords.variables.values()):
        for key in ("bounds", "climatology", "ancillary_variables"):
            variable.attrs.pop(key, None)
    return array
