"""Signs that a declared scale and offset cannot be what the writer meant."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from geozarr_explore.model.numbers import finite_numbers
from geozarr_explore.model.text import quote
from geozarr_explore.packing.linear import Interval
from geozarr_explore.packing.recipe import Recipe

_KELVIN = re.compile(r"K|kelvins?|deg(rees?)?[ _]?K", re.IGNORECASE)
#: Units and names of quantities that span a few hundred at most.
_BOUNDED_UNITS = re.compile(
    rf"{_KELVIN.pattern}|%|percent|Cel(sius)?|deg(rees?)?[ _]?C", re.IGNORECASE
)
_BOUNDED_NAMES = re.compile(r"reflectance|albedo|\bndvi\b|\bevi\b|fraction", re.IGNORECASE)
#: No such quantity is measured in steps this wide.
_TOO_COARSE_FOR_BOUNDED = 10
#: Powers of ten that products divide by: any, and those usual for a pure number.
_SMALLEST_DIVISOR = 100
_DIVISORS_OF_PURE_NUMBERS = Interval(1000, 1e6)
#: Attributes may have passed through float32, which keeps about seven digits.
_FLOAT32_TOLERANCE = 1e-6


def find_fault(recipe: Recipe, attrs: Mapping[str, Any]) -> str | None:
    """What rules this decoding out, as a clause for a message; None if nothing does."""
    step = recipe.linear_map.step
    if step == 0:
        return "its scale is 0, so every cell decodes alike"
    if recipe.stores_floats:
        return None  # The other signs come from the step and the limits of an integer type.
    if (fault := _below_absolute_zero(recipe)) is not None:
        return fault
    actual_range = finite_numbers(attrs.get("actual_range"), 2)
    if actual_range is not None:
        # The writer's word on the values outranks any guess from the size of the step.
        return _at_odds_with_actual_range(recipe, actual_range)
    if _scale_seems_inverted(recipe, attrs):
        return f"neighbouring stored values decode {step:.7g} apart, as if the scale were inverted"
    return None


def _below_absolute_zero(recipe: Recipe) -> str | None:
    """Every valid value is negative kelvin, which only a difference can be."""
    if recipe.is_difference or not _KELVIN.fullmatch(recipe.units or ""):
        return None
    low, high = recipe.decodable_range(valid_only=True)
    if high < 0:
        return f"it decodes to {low:.7g} to {high:.7g} K, below absolute zero"
    return None


def _at_odds_with_actual_range(recipe: Recipe, actual_range: tuple[float, ...]) -> str | None:
    """CF's ``actual_range`` is in decoded values, so the packing must reach and resolve it."""
    step = recipe.linear_map.step
    actual = Interval(min(actual_range), max(actual_range))
    decodable = recipe.decodable_range()
    allowed = decodable.widened(abs(step) + _FLOAT32_TOLERANCE * decodable.magnitude)
    if actual.low < allowed.low or actual.high > allowed.high:
        return (
            f"it decodes to {decodable.low:.7g} to {decodable.high:.7g}, "
            f"but actual_range is {quote(actual_range)}"
        )
    # A constant field has no width, and suits any step.
    if 0 < actual.width < abs(step) / 2:
        return f"its step of {step:.7g} is wider than its whole actual_range {quote(actual_range)}"
    return None


def _scale_seems_inverted(recipe: Recipe, attrs: Mapping[str, Any]) -> bool:
    """Whether the step looks like a number to divide by, such as 10000 for a reflectance."""
    step, origin = abs(recipe.linear_map.step), abs(recipe.linear_map.origin)
    if step >= _TOO_COARSE_FOR_BOUNDED and _is_bounded_quantity(recipe, attrs):
        return True
    if step < _SMALLEST_DIVISOR or not _is_power_of_ten(step):
        return False
    if 0 < origin < 1:
        return True  # So small an offset would be pointless beside so large a step.
    is_pure_number = recipe.units in (None, "1")
    return is_pure_number and _DIVISORS_OF_PURE_NUMBERS.includes(step)


def _is_bounded_quantity(recipe: Recipe, attrs: Mapping[str, Any]) -> bool:
    """Whether the units or the names say that it is a temperature, a percentage or a fraction."""
    if _BOUNDED_UNITS.fullmatch(recipe.units or ""):
        return True
    names = f"{attrs.get('standard_name')} {attrs.get('long_name')}"
    return _BOUNDED_NAMES.search(names) is not None


def _is_power_of_ten(number: float) -> bool:
    """Whether a positive number is a power of ten, or a rounding error above one."""
    return math.isclose(math.log10(number) % 1, 0, abs_tol=_FLOAT32_TOLERANCE)
