"""The parameters of a packing, as the metadata that each kind of writer takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from geozarr_explore.packing.casting import cast, type_range
from geozarr_explore.packing.differences import without_delta
from geozarr_explore.packing.formulas import Number

_USE_CF_NAMES = ("cf", "hdf-eos")


def zarr_codecs(
    parameters: Mapping[str, Any], *, dtype: np.dtype[Any], nodata: Number | None
) -> list[dict[str, Any]]:
    """The two array-to-array codecs of Zarr v3, from the ``"zarr"`` parameters."""
    scaling = {"offset": parameters["offset"], "scale": parameters["scale"]}
    settings = {name: value for name, value in parameters.items() if name not in scaling}
    casting = {"data_type": dtype.name, **settings}
    if nodata is None and dtype.kind != "f":
        # The fill value passes through the codecs, and no integer is NaN unless one is chosen.
        # The end of the type that decodes farther from 0 is the less likely to hold data.
        nodata = max(
            type_range(dtype), key=lambda end: abs(end / scaling["scale"] + scaling["offset"])
        )
    if nodata is not None and math.isfinite(nodata):
        zeros = _zeros_that_do_not_fit(dtype, settings, **scaling)
        casting["scalar_map"] = {
            "encode": [[value, nodata] for value in ("NaN", *zeros)],
            "decode": [[nodata, "NaN"]],
        }
    return [
        {"name": "scale_offset", "configuration": scaling},
        {"name": "cast_value", "configuration": casting},
    ]


def _zeros_that_do_not_fit(
    dtype: np.dtype[Any], settings: Mapping[str, Any], *, scale: float, offset: float
) -> list[float]:
    """What 0 is scaled to in a float64 and a float32 array, where `dtype` cannot hold that.

    zarr tries the codecs of a shard on 0, whatever the fill value. To store that one number as
    nodata lets it pass, where ``out_of_range`` would let every wrong value pass.
    """
    with np.errstate(all="ignore"):
        scaled = [float(-real(offset) * real(scale)) for real in (np.float64, np.float32)]
    refused = []
    for zero in filter(math.isfinite, dict.fromkeys(scaled)):
        try:
            cast(np.array([zero]), dtype, **settings)
        except ValueError:
            refused.append(zero)
    return refused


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
        attrs["units"] = without_delta(units)
        if attrs["units"] != units:
            attrs["units_metadata"] = "temperature: difference"
    return attrs
