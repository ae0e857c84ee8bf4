"""Proposing a packing for a range of values."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from geozarr_explore.model.errors import PackingError
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.formulas import decimal

_CANDIDATES = ("uint8", "int16", "int32")


def propose(
    low: float, high: float, dtype: np.dtype[Any] | None, precision: float | None
) -> tuple[np.dtype[Any], int, Fraction, Fraction]:
    """Type, nodata, step and origin."""
    bottom, top = decimal(low), decimal(high)
    if precision is None:
        return _finest(bottom, top, np.dtype("int16") if dtype is None else dtype)
    step = decimal(precision)
    # Decoded values are whole multiples of the step, so that 0 and round numbers are exact.
    below, above = math.floor(bottom / step), math.ceil(top / step)
    for kind in map(np.dtype, _CANDIDATES) if dtype is None else [dtype]:
        nodata, first, last = _codes(kind)
        if first <= below and above <= last:
            return kind, nodata, step, Fraction(0)
        if above - below <= last - first:
            spare = last - first - (above - below)
            return kind, nodata, step, (below - first - spare // 2) * step
    raise PackingError(
        f"{low:g} to {high:g} in steps of {precision:g} takes "
        f"{float(min(above - below + 1, 10**300)):,.10g} values, "
        f"but {kind} has {last - first + 1:,} beside nodata. Use a wider type or a coarser "
        "precision."
    )


def _codes(dtype: np.dtype[Any]) -> tuple[int, int, int]:
    """The value kept for nodata, and the first and last that hold data."""
    low, high = type_range(dtype)
    return (low, low + 1, high) if low else (high, low, high - 1)


def _finest(
    low: Fraction, high: Fraction, dtype: np.dtype[Any]
) -> tuple[np.dtype[Any], int, Fraction, Fraction]:
    nodata, first, last = _codes(dtype)
    # A little slack keeps both ends in range whatever the rounding, and lets the numbers be short.
    needed = (high - low) / (last - first) * Fraction(10001, 10000)
    unit = Fraction(10) ** (
        math.floor(math.log10(needed.numerator) - math.log10(needed.denominator)) - 4
    )
    step = math.ceil(needed / unit) * unit
    origin = (low + high - (first + last) * step) / 2
    return dtype, nodata, step, round(origin / unit) * unit
