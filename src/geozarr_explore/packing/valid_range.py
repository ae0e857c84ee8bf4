"""An array's valid range, and whether it is in stored or in decoded values.

CF means stored values. Many writers give decoded ones, so where that is evident the range is
applied after scaling, with a finding.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from geozarr_explore.packing.attributes import Attributes, source_of
from geozarr_explore.packing.casting import holds, type_range
from geozarr_explore.packing.digits import plain
from geozarr_explore.packing.formulas import Number
from geozarr_explore.packing.linear import Interval
from geozarr_explore.packing.recipe import Recipe, ValidRange

VALID_KEYS = ("valid_range", "valid_min", "valid_max")

#: How far beyond the decodable range a bound may lie and still be taken as decoded, in widths of
#: that range. A whole number may be a stored value of a wider type; a fraction is never stored.
_MARGIN_FOR_WHOLE_NUMBERS = 0.5
_MARGIN_FOR_FRACTIONS = 1000
#: A range such as 0 to 1 or −1 to 1 would leave a measurement at most three stored values.
_WIDEST_UNIT_RANGE = 2
_KELVIN_ON_EARTH = Interval(100, 400)


class _Declared(NamedTuple):
    """The bounds as written, and the attributes that hold them."""

    low: Number | None
    high: Number | None
    names: list[str]


def read_valid_range(recipe: Recipe, attributes: Attributes) -> ValidRange | None:
    """The valid range; None where there is none, or it is unusable."""
    declared = _read_bounds(attributes)
    low, high = _finite_or_none(declared.low), _finite_or_none(declared.high)
    if low is None and high is None:
        return None
    valid = ValidRange(low, high, stage="stored", source=source_of(*declared.names))
    name = declared.names[0]
    if _is_in_decoded_units(recipe, valid):
        valid = replace(valid, stage="decoded")
        _report_decoded_range(recipe, attributes, name, valid)
    elif recipe.signedness is not None and not recipe.codecs:
        valid = replace(
            valid, low=_with_signedness(recipe, low), high=_with_signedness(recipe, high)
        )
    # The order is checked last, because under _Unsigned 0 to -1 is 0 to 255.
    if _runs_backwards(valid):
        attributes.report_type(
            name,
            what=f"runs from {plain(valid.low)} down to {plain(valid.high)}, so it is ignored",
            fix="Give the lower bound first.",
        )
        return None
    return valid


def _read_bounds(attributes: Attributes) -> _Declared:
    """``valid_range`` if it is usable, else whichever of ``valid_min`` and ``valid_max`` are."""
    if pair := attributes.numbers("valid_range", length=2):
        return _Declared(low=pair[0], high=pair[1], names=["valid_range"])
    low, high = attributes.number("valid_min"), attributes.number("valid_max")
    names = []
    if low is not None:
        names.append("valid_min")
    if high is not None:
        names.append("valid_max")
    return _Declared(low, high, names)


def _finite_or_none(bound: Number | None) -> Number | None:
    """Infinity and NaN bound nothing."""
    if bound is None or not math.isfinite(bound):
        return None
    return bound


def _with_signedness(recipe: Recipe, bound: Number | None) -> Number | None:
    """A bound read as ``_Unsigned`` reads the cells. One that fits neither type stays as it is."""
    if bound is None:
        return None
    value = recipe.as_array_value(bound)
    return bound if value is None else int(value)


def _runs_backwards(valid: ValidRange) -> bool:
    """Whether the range would exclude every value."""
    if valid.low is None or valid.high is None:
        return False
    return valid.low > valid.high


def _is_in_decoded_units(recipe: Recipe, valid: ValidRange) -> bool:
    """Whether the bounds are evidently decoded values. In doubt, they are stored ones."""
    if not recipe.is_packed or recipe.linear_map.is_identity:
        return False  # Stored and decoded values are the same.
    if recipe.stores_floats:
        # Any bound could be a stored float, so go by what readers see: they never look behind
        # codecs, but compare before CF scaling.
        return recipe.scaling is None
    if not all(_could_be_stored(recipe, bound) for bound in valid.bounds):
        return _could_be_decoded(recipe, valid.bounds)
    if valid.low is None or valid.high is None:
        return False  # One bound that could be stored is too little evidence.
    return _suits_decoded_better(recipe, Interval(valid.low, valid.high))


def _could_be_stored(recipe: Recipe, bound: Number) -> bool:
    """Whether `bound` is a value of the stored type."""
    if recipe.codecs:
        return holds(recipe.stored_dtype, bound)
    return recipe.as_array_value(bound) is not None


def _could_be_decoded(recipe: Recipe, bounds: list[Number]) -> bool:
    """Whether bounds that no stored value is like lie anywhere near the decoded values."""
    has_fraction = any(bound % 1 for bound in bounds)
    margin = _MARGIN_FOR_FRACTIONS if has_fraction else _MARGIN_FOR_WHOLE_NUMBERS
    decodable = recipe.decodable_range()
    nearby = decodable.widened(decodable.width * margin)
    return all(nearby.includes(bound) for bound in bounds)


def _suits_decoded_better(recipe: Recipe, bounds: Interval) -> bool:
    """The evidence on two bounds that could both be stored values, strongest first."""
    if bounds.low >= bounds.high:
        return False
    decodable = recipe.decodable_range()
    nearby = decodable.widened(decodable.width / 10)
    if not (nearby.includes(bounds.low) and nearby.includes(bounds.high)):
        return False  # No decoded value comes near them.
    if isinstance(bounds.low, float) or isinstance(bounds.high, float):
        return True  # CF: bounds of the type of scale_factor are unpacked.
    # Some writers save 150.0 as 150, so integers may be decoded values too.
    if bounds.width <= _WIDEST_UNIT_RANGE:
        return True
    return _is_sliver_of_type(recipe, bounds) and _is_natural_when_decoded(recipe, bounds)


def _is_sliver_of_type(recipe: Recipe, bounds: Interval) -> bool:
    """Whether the bounds, as stored values, would leave less than 1% of the type in use."""
    return bool(bounds.width < type_range(recipe.code_dtype).width / 100)


def _is_natural_when_decoded(recipe: Recipe, bounds: Interval) -> bool:
    """Whether the bounds surround the origin, which writers put amid the data, or are kelvin."""
    origin = recipe.linear_map.origin
    if origin == 0:
        return False  # Without an offset, a narrow stored range such as 0 to 100 is common.
    if bounds.includes(origin):
        return True
    return recipe.units == "K" and all(_KELVIN_ON_EARTH.includes(bound) for bound in bounds)


def _report_decoded_range(
    recipe: Recipe, attributes: Attributes, name: str, valid: ValidRange
) -> None:
    """Behind codecs alone the range is where readers expect it. With CF scaling it misleads."""
    code = "valid-range-decoded"
    message = f"{name} of {recipe.path} ({valid.text}) is in decoded units, and is applied there."
    if recipe.scaling is None:
        fix = "Nothing need change."
        attributes.report(name, code=code, severity="info", message=message, fix=fix)
        return
    attributes.report(
        name,
        code=code,
        severity="warning",
        message=f"{message} CF means stored values, so readers that follow it will mask good data.",
        fix=_fix_in_stored_values(recipe, name, valid),
    )


def _fix_in_stored_values(recipe: Recipe, name: str, valid: ValidRange) -> str:
    """The attributes to write in place of decoded bounds, the first of which is called `name`."""
    stored = sorted(_nearest_stored(recipe, bound) for bound in valid.bounds)
    if name == "valid_range" and len(stored) == 2:
        return f'Write "valid_range": {stored}.'
    if len(stored) == 2:
        return f'Write "valid_min": {stored[0]}, "valid_max": {stored[1]}.'
    # Under a negative scale, the lowest decoded value is the highest stored one.
    is_lower_bound = (valid.low is not None) == (recipe.linear_map.step >= 0)
    wanted = "valid_min" if is_lower_bound else "valid_max"
    instead = "" if wanted == name else f" in place of {name}"
    return f'Write "{wanted}": {stored[0]}{instead}.'


def _nearest_stored(recipe: Recipe, decoded: Number) -> int:
    """The value of the stored type that decodes closest to `decoded`."""
    step, origin = recipe.linear_map
    exact = (decoded - origin) / (step or 1)  # A scale of 0 has a finding of its own.
    nearest: int = round(type_range(recipe.code_dtype).clamp(exact))
    return nearest
