"""Deep rules about cells that are masked and should not be, and the reverse."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.stored_array import StoredArray
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.status import Status
from geozarr_explore.packing import alternatives
from geozarr_explore.packing.attributes import first_pointer
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.cells import Cells
from geozarr_explore.packing.digits import stored_text
from geozarr_explore.packing.netcdf_fill import netcdf_fill_rules
from geozarr_explore.packing.recipe import Recipe

#: A range may be how gaps are marked: by one or two values, or a few codes such as "water".
_MOST_NODATA_VALUES = 2
_MOST_CODES = 16
#: How far a fill value lies from the data, as shares of the type: plainly, and at the least.
_WIDE_GAP, _NARROW_GAP = 1 / 4, 1 / 100


def hidden_by_valid_range(array: StoredArray, cells: Cells) -> Iterator[Finding]:
    """A valid range that masks most of the written `cells`."""
    recipe = array.decoder.recipe
    if recipe.valid is None:
        return
    status = cells.status()
    hidden, shown = cells.raw[status == Status.OUT_OF_RANGE], cells.raw[status == Status.OK]
    if recipe.sentinels is not None:
        hidden = hidden[~np.isin(hidden.view(recipe.code_dtype), recipe.sentinels.values)]
    if hidden.size <= shown.size or not _are_measurements(hidden, shown):
        return
    at = first_pointer(recipe.valid.source)
    fix = "Give the range in stored values, or remove it."
    message = (
        f"The valid range of {array.path}, {recipe.valid.text}, masks {hidden.size:,} of "
        f"{hidden.size + shown.size:,} sampled values. xarray ignores the range and shows them, "
        'as the reading "no-valid-range" does here.'
    )
    yield Finding("valid-range-hides-data", "warning", array.path, message, fix, at)
    if shown.size == 0 and not (recipe.sentinels or array.doubts):
        message = (
            f"Every sampled value of {array.path} lies outside its valid range, "
            f"{recipe.valid.text}, so the range and the packing cannot both be right."
        )
        yield Finding("packing-implausible", "warning", array.path, message, fix, at)


def _are_measurements(hidden: NDArray[Any], shown: NDArray[Any]) -> bool:
    """Whether the values outside a range are too varied to be codes for what is missing."""
    distinct = len(np.unique(hidden))
    if distinct == hidden.size > 1:
        return True  # Codes repeat.
    if distinct <= _MOST_NODATA_VALUES:
        return False
    if distinct > _MOST_CODES or hidden.dtype.kind == "f":
        return True
    return distinct > len(np.unique(shown))


def unmasked_netcdf_fill(array: StoredArray, cells: Cells) -> Iterator[Finding]:
    """netCDF's default fill among the written `cells`, where nothing masks it."""
    if array.shape == () or "grid_mapping_name" in array.attrs:
        return  # Grid mappings and meshes only carry attributes, so their one cell is never set.
    recipe = array.decoder.recipe
    stored = cells.raw.view(recipe.code_dtype)
    is_fill = np.isin(stored, [rule.value for rule in netcdf_fill_rules(recipe)])
    reading = alternatives.netcdf_fill(recipe)
    if reading is None or not is_fill.any():
        return
    is_shown = cells.status() == Status.OK
    fills, data = stored[is_shown & is_fill], stored[is_shown & ~is_fill]
    if fills.size == 0 or _could_be_data(recipe, fills, data):
        return
    fill = fills[0].view(recipe.stored_dtype)
    if fill == recipe.fill and "fill-probably-nodata" in (d.finding.code for d in array.doubts):
        return  # The metadata has shown it already.
    message = (
        f"{array.path} holds {stored_text(fill)}, netCDF's default fill for {recipe.stored_dtype}, "
        f"in {fills.size:,} of the sampled cells. Nothing declares it missing, so xarray, and "
        f'this tool, show it as a value. The reading "{reading.name}" masks it.'
    )
    yield Finding("fill-probably-nodata", "warning", array.path, message, reading.fix)


def _could_be_data(recipe: Recipe, fills: NDArray[Any], data: NDArray[Any]) -> bool:
    """Data reaches the ends of small integer types, so there a fill must stand apart from it."""
    if recipe.flags is not None:
        return True  # An unexplained class has a finding of its own.
    if recipe.stores_floats or recipe.stored_dtype.itemsize > 2:
        return False
    if any(rule.value != 0 or rule.source != "/fill_value" for rule in recipe.nodata):
        return True  # The writer said what is missing. A v2 fill value of 0 is only a default.
    if recipe.sentinels is not None and fills[0] in recipe.sentinels.values:
        return True
    if recipe.stored_dtype.itemsize == 1 and recipe.units in (None, "1") and not recipe.is_packed:
        return True  # Pictures and masks use 255.
    if data.size == 0:
        return False
    values = np.unique(data).astype(np.int64)
    gap = np.abs(values - int(fills[0])).min()
    width = type_range(recipe.code_dtype).width
    if gap > width * _WIDE_GAP:
        return False
    # One cell a little way from the rest may be the extreme that a packing was fitted to.
    return bool(fills.size == 1 or gap <= max(width * _NARROW_GAP, np.diff(values).max(initial=0)))
