"""Proposing a packing for a range of values."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from geozarr_explore.model.errors import PackingError
from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.formulas import decimal

#: The stored types to try for a given precision, smallest first.
_CANDIDATES = ("uint8", "int16", "int32")
#: A little slack keeps both ends in range whatever the rounding, and lets the numbers be short.
_SLACK = Fraction(10001, 10000)
_DIGITS_AFTER_THE_FIRST = 4
_LARGEST_COUNT_SHOWN = 10**300


class Proposal(NamedTuple):
    """A stored type, the value of it that is kept for nodata, and how the others decode."""

    dtype: np.dtype[Any]
    nodata: int
    step: Fraction
    origin: Fraction


class _Allotment(NamedTuple):
    """A type's value for nodata, and the first and last that hold data."""

    nodata: int
    first: int
    last: int


def propose(
    low: float, high: float, dtype: np.dtype[Any] | None, precision: float | None
) -> Proposal:
    """A packing that holds `low` to `high`. Raises `PackingError` where no type is wide enough."""
    bottom, top = decimal(low), decimal(high)
    if precision is None:
        return _finest(bottom, top, np.dtype("int16") if dtype is None else dtype)
    step = decimal(precision)
    # Decoded values are whole multiples of the step, so that 0 and round numbers are exact.
    below, above = math.floor(bottom / step), math.ceil(top / step)
    candidates = map(np.dtype, _CANDIDATES) if dtype is None else [dtype]
    for candidate in candidates:
        nodata, first, last = _allot(candidate)
        if first <= below and above <= last:
            return Proposal(candidate, nodata, step=step, origin=Fraction(0))
        spare = (last - first) - (above - below)
        if spare >= 0:
            centred = (below - first - spare // 2) * step
            return Proposal(candidate, nodata, step=step, origin=centred)
    raise PackingError(
        f"{low:g} to {high:g} in steps of {precision:g} takes "
        f"{float(min(above - below + 1, _LARGEST_COUNT_SHOWN)):,.10g} values, "
        f"but {candidate} has {last - first + 1:,} beside nodata. Use a wider type or a coarser "
        "precision."
    )


def _allot(dtype: np.dtype[Any]) -> _Allotment:
    """Nodata is the lowest value of a signed type, and the highest of an unsigned one."""
    low, high = type_range(dtype)
    if low < 0:
        return _Allotment(nodata=low, first=low + 1, last=high)
    return _Allotment(nodata=high, first=low, last=high - 1)


def _finest(low: Fraction, high: Fraction, dtype: np.dtype[Any]) -> Proposal:
    """The packing that spreads `low` to `high` over the whole type, in short numbers."""
    nodata, first, last = _allot(dtype)
    needed = (high - low) / (last - first) * _SLACK
    exponent = math.floor(math.log10(needed.numerator) - math.log10(needed.denominator))
    last_digit = Fraction(10) ** (exponent - _DIGITS_AFTER_THE_FIRST)
    step = math.ceil(needed / last_digit) * last_digit
    origin = (low + high - (first + last) * step) / 2
    return Proposal(dtype, nodata, step=step, origin=round(origin / last_digit) * last_digit)
