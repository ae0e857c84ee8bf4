"""Deep rules about the order of the values along an axis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.catalog.directions import direction_of
from geozarr_explore.catalog.variables import Variable
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.indices import whole_key

#: An axis is read whole, so a longer one would make the sample unbounded.
_LONGEST_AXIS = 2**22


def of_variable(variable: Variable) -> Iterator[Finding]:
    """This reads the array, if it is an axis, and any axes that only its attributes name."""
    array = variable.array
    if array.is_dimension_coordinate:
        yield from _unordered(variable.finder.from_array(array, array.dims), array.path, array.path)
        return
    if not array.facts.axes:
        return
    for axis in variable.declared_coordinates:
        has_own_finding = axis.array is not None and axis.array.dims == (axis.array.name,)
        if axis.is_axis and axis.regular is None and not has_own_finding:
            yield from _unordered(axis, array.path, f"The axis {axis.name} of {array.path}")


def _unordered(axis: Coordinate, path: str, subject: str) -> Iterator[Finding]:
    values = _ordered_quantity(axis)
    if values is None:
        return
    indices = np.flatnonzero(~np.isnan(values))
    values = values[indices]
    turn = _first_turn(values)
    if turn is None or (axis.is_longitude and _only_crosses_a_seam(values)):
        return
    pair = indices[turn : turn + 2]
    before, after = axis.labels(pair)
    fault = f"is out of order: {after} at index {pair[1]} follows {before}"
    if values[turn] == values[turn + 1]:
        fault = f"repeats a value: {after} is at the indices {pair[0]} and {pair[1]}"
    message = f"{subject} {fault}. xarray will refuse a slice of it, or give other cells."
    fix = "Sort the arrays along this dimension, and drop the repeats."
    yield Finding("axis-unordered", "warning", path, message, fix)


def _ordered_quantity(axis: Coordinate) -> NDArray[Any] | None:
    """The values, unless they are labels or ids, whose order means nothing, or are not at hand."""
    array = axis.array
    if "cf_role" in axis.attrs or not 1 < axis.shape[0] <= _LONGEST_AXIS:
        return None
    if array is None:
        values = axis.numbers()
    else:
        key = whole_key(array.shape)
        if array.unreadable or array.cost(key).bytes > array.limits.read_bytes:
            return None
        cells = array.read(key)
        if cells.is_unwritten:
            return None
        values = cells.numbers()
    if values.dtype.kind in "mM":
        return values
    is_quantity = axis.units not in (None, "1") or direction_of(axis.name, axis.attrs) != ""
    return values if is_quantity and values.dtype.kind in "iuf" else None


def _first_turn(values: NDArray[Any]) -> int | None:
    """Where the values first fail to go on the way that most of them go."""
    rises, falls = values[1:] > values[:-1], values[1:] < values[:-1]
    onward = rises if rises.sum() >= falls.sum() else falls
    return None if onward.all() else int(np.argmin(onward))


def _only_crosses_a_seam(longitudes: NDArray[Any]) -> bool:
    unwrapped = np.unwrap(longitudes.astype(float), period=360)
    jumps = np.count_nonzero(np.abs(np.diff(longitudes.astype(float))) > 180)
    return bool(jumps == 1) and _first_turn(unwrapped) is None
