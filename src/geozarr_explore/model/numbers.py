"""Numbers as metadata spells them."""

from __future__ import annotations

import math
from typing import Any


def as_number(value: Any) -> int | float | None:
    """A JSON number, or text that spells one; None for anything else. Integers stay exact."""
    if isinstance(value, str) and len(value) < 100 and "_" not in value:
        for parse in (int, float):
            try:
                return parse(value)
            except ValueError:
                continue
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if isinstance(value, int) and abs(value) > 1e308:
        return math.inf if value > 0 else -math.inf
    return value


def finite_numbers(values: Any, *lengths: int) -> tuple[float, ...] | None:
    """A list of finite numbers, of one of `lengths` if any is given; else None."""
    if not isinstance(values, list | tuple) or (lengths and len(values) not in lengths):
        return None
    numbers = [as_number(value) for value in values]
    finite = tuple(float(n) for n in numbers if n is not None and math.isfinite(n))
    return finite if len(finite) == len(numbers) else None
