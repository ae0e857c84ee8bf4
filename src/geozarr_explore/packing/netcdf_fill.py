"""The values that netCDF leaves in cells that were never written, where no fill is declared."""

from __future__ import annotations

from typing import Any

import numpy as np

from geozarr_explore.packing.recipe import Nodata, Recipe

_OF_FLOATS = 9.969209968386869e36
#: By kind and size, from netcdf.h. A double may also hold the number as text spells a float's.
_DEFAULTS: dict[str, tuple[float, ...]] = {
    "i1": (-127,),
    "u1": (255,),
    "i2": (-32767,),
    "u2": (65535,),
    "i4": (-2147483647,),
    "u4": (4294967295,),
    "i8": (-9223372036854775806,),
    "u8": (18446744073709551614,),
    "f4": (_OF_FLOATS,),
    "f8": (_OF_FLOATS, 9.96921e36),
}


def netcdf_fill_rules(recipe: Recipe) -> tuple[Nodata, ...]:
    """Rules that mask the default fill of the stored type; none if netCDF has no such type."""
    dtype: np.dtype[Any] = recipe.stored_dtype
    defaults = np.array(_DEFAULTS.get(f"{dtype.kind}{dtype.itemsize}", ()), dtype)
    return tuple(
        Nodata(value, stage="stored", source="netCDF's default fill")
        for value in defaults.view(recipe.code_dtype)
    )
