"""Showing numbers with the digits that mean something."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any

import numpy as np


def plain(number: Any) -> str:
    """The shortest text that gives the number back: 100, not 100.0."""
    return str(number).removesuffix(".0")


def signed(offset: Any) -> str:
    """An offset as the end of a formula: "+ 2" or "− 2", and nothing for 0."""
    if not offset:
        return ""
    sign = "−" if offset < 0 else "+"
    return f"{sign} {plain(abs(offset))}"


def _places(number: float, significant: int) -> int | None:
    """Decimal places of a number that is short once float32's noise is dropped."""
    written = Decimal(f"{number:.7g}").normalize().as_tuple()
    return max(0, -int(written.exponent)) if len(written.digits) <= significant else None


def decimal_places(step: float, origin: float) -> int:
    """Enough places to tell neighbouring values apart, and none that would show only noise."""
    places = _places(abs(step), 4)
    if places is None:
        return max(0, 1 - math.floor(math.log10(abs(step))))
    of_origin = _places(origin, 6)
    return max(places, of_origin) if of_origin is not None and of_origin <= places + 3 else places


def with_places(number: float, places: int | None) -> str:
    """`number` rounded to `places` decimals, with an exponent where those are too many."""
    if places is None or not math.isfinite(number) or abs(number) >= 1e16:
        return plain(number)
    if places > 9 and number:
        return f"{number:.{min(16, max(0, places + math.floor(math.log10(abs(number)))))}e}"
    return f"{number:z.{min(places, 9)}f}"


def stored_text(value: Any) -> str:
    """Any stored value, exactly."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.floating | float):
        return "NaN" if math.isnan(value) else plain(value)
    return str(value)
