"""A packing as the metadata that writers take."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from geozarr_explore.packing.packing import Packing


def metadata(packing: Packing, convention: str) -> Any:
    if convention == "zarr":
        return _codecs(packing)
    if convention == "xarray":
        return {"dtype": packing.dtype.name, **packing.parameters("cf"), **_nodata(packing)}
    parameters = packing.parameters(convention)
    if convention == "fixedscaleoffset":
        types = {"dtype": packing.decoded_dtype.str, "astype": packing.dtype.str}
        return {"id": "fixedscaleoffset", **parameters, **types}
    name = "_FillValue" if convention in ("cf", "hdf-eos") else "nodata"
    units = {"units": packing.units} if packing.units else {}
    return {**parameters, **_nodata(packing, name), **units}


def _nodata(packing: Packing, name: str = "_FillValue") -> dict[str, Any]:
    return {} if packing.nodata is None else {name: packing.nodata}


def _codecs(packing: Packing) -> list[dict[str, Any]]:
    settings = packing.parameters("zarr")
    scaling = {name: settings.pop(name) for name in ("offset", "scale")}
    casting = {"data_type": packing.dtype.name, **settings}
    if packing.nodata is not None and math.isfinite(packing.nodata):
        pairs = {"encode": [["NaN", packing.nodata]], "decode": [[packing.nodata, "NaN"]]}
        casting["scalar_map"] = pairs
    return [
        {"name": "scale_offset", "configuration": scaling},
        {"name": "cast_value", "configuration": casting},
    ]
