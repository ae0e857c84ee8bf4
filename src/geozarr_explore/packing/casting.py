"""Rounding and casting, as the ``cast_value`` codec specifies them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from cast_value_rs import cast_array
from numpy.typing import NDArray

ROUNDING = ("nearest-even", "nearest-away", "towards-zero", "towards-positive", "towards-negative")
OUT_OF_RANGE = (None, "clamp", "wrap")


def cast(
    values: NDArray[Any],
    dtype: np.dtype[Any],
    rounding: Any = "nearest-even",
    out_of_range: Any = None,
    scalar_map: Iterable[tuple[Any, Any]] = (),
) -> NDArray[Any]:
    """Raises `ValueError` for a value that does not fit."""
    result: NDArray[Any] = cast_array(
        np.ascontiguousarray(values).reshape(-1),
        target_dtype=dtype,
        rounding_mode=rounding,
        out_of_range_mode=out_of_range,
        scalar_map_entries=[(old.item(), new.item()) for old, new in scalar_map] or None,
    )
    return result.reshape(np.shape(values))


def type_range(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def holds(dtype: np.dtype[Any], number: int | float) -> bool:
    """Whether `number` is a value of the type; for floats, to within rounding."""
    low, high = type_range(dtype)
    if dtype.kind == "f":
        return not np.isfinite(float(number)) or abs(number) <= high * (1 + 1e-8)
    return bool(low <= number <= high and not number % 1)
