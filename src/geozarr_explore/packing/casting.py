"""Rounding and casting, as the ``cast_value`` codec specifies them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from cast_value_rs import cast_array
from numpy.typing import NDArray

from geozarr_explore.packing.linear import Interval

#: The choices for two settings of ``cast_value``. The first of each is its default.
ROUNDING = ("nearest-even", "nearest-away", "towards-zero", "towards-positive", "towards-negative")
OUT_OF_RANGE = (None, "clamp", "wrap")
#: The largest float32, written with 9 digits, is a little larger than itself.
_ROUNDING_ALLOWANCE = 1 + 1e-8


def cast(
    values: NDArray[Any],
    dtype: np.dtype[Any],
    rounding: Any = "nearest-even",
    out_of_range: Any = None,
    scalar_map: Iterable[tuple[Any, Any]] = (),
) -> NDArray[Any]:
    """`values` as `dtype`. Raises `ValueError` for a value that does not fit."""
    result: NDArray[Any] = cast_array(
        np.ascontiguousarray(values).reshape(-1),
        target_dtype=dtype,
        rounding_mode=rounding,
        out_of_range_mode=out_of_range,
        scalar_map_entries=[(old.item(), new.item()) for old, new in scalar_map] or None,
    )
    return result.reshape(np.shape(values))


def type_range(dtype: np.dtype[Any]) -> Interval:
    """The lowest and highest finite value of a type, as Python numbers."""
    if dtype.kind == "f":
        floats = np.finfo(dtype)
        return Interval(float(floats.min), float(floats.max))
    integers = np.iinfo(dtype)
    return Interval(int(integers.min), int(integers.max))


def holds(dtype: np.dtype[Any], number: int | float) -> bool:
    """Whether `number` is a value of the type; for floats, to within rounding."""
    limits = type_range(dtype)
    if dtype.kind != "f":
        return limits.includes(number) and not number % 1
    if not math.isfinite(number):
        return True
    return bool(abs(number) <= limits.high * _ROUNDING_ALLOWANCE)
