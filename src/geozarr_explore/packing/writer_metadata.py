"""The parameters of a packing, as the metadata that each kind of writer takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from geozarr_explore.packing.formulas import Number

_USE_CF_NAMES = ("cf", "hdf-eos")


def zarr_codecs(
    parameters: Mapping[str, Any], *, dtype: np.dtype[Any], nodata: Number | None
) -> list[dict[str, Any]]:
    """The two array-to-array codecs of Zarr v3, from the ``"zarr"`` parameters."""
    scaling = {"offset": parameters["offset"], "scale": parameters["scale"]}
    settings = {name: value for name, value in parameters.items() if name not in scaling}
    casting = {"data_type": dtype.name, **settings}
    if nodata is not None and math.isfinite(nodata):
        casting["scalar_map"] = {"encode": [["NaN", nodata]], "decode": [[nodata, "NaN"]]}
    return [
        {"name": "scale_offset", "configuration": scaling},
        {"name": "cast_value", "configuration": casting},
    ]


def xarray_encoding(
    parameters: Mapping[str, Any], *, dtype: np.dtype[Any], nodata: Number | None
) -> dict[str, Any]:
    """The ``encoding`` of an xarray variable, from the ``"cf"`` parameters."""
    encoding = {"dtype": dtype.name, **parameters}
    if nodata is not None:
        encoding["_FillValue"] = nodata
    return encoding


def numcodecs_filter(
    parameters: Mapping[str, Any], *, dtype: np.dtype[Any], decoded_dtype: np.dtype[Any]
) -> dict[str, Any]:
    """The filter of Zarr v2, from the ``"fixedscaleoffset"`` parameters. It has no nodata."""
    return {"id": "fixedscaleoffset", **parameters, "dtype": decoded_dtype.str, "astype": dtype.str}


def attributes(
    parameters: Mapping[str, Any], *, convention: str, nodata: Number | None, units: str | None
) -> dict[str, Any]:
    """The attributes of a convention that keeps its parameters beside the array."""
    attrs = dict(parameters)
    if nodata is not None:
        name = "_FillValue" if convention in _USE_CF_NAMES else "nodata"
        attrs[name] = nodata
    if units:
        attrs["units"] = units
    return attrs
