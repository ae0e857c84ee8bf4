"""Checking the arguments of a `Packing`. Each error names the argument that is to blame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.numbers import as_number
from geozarr_explore.packing.casting import OUT_OF_RANGE, ROUNDING, cast, holds, type_range
from geozarr_explore.packing.formulas import Formula, Number
from geozarr_explore.packing.linear import ExactMap

#: The settings of ``cast_value`` that a "zarr" packing takes, and the choices for each.
CODEC_SETTINGS = {"rounding": ROUNDING, "out_of_range": OUT_OF_RANGE}
#: float64 ends near 1e308 and 1e-308. These limits leave room to compute.
_LARGEST_EXPONENT = 300
_SMALLEST, _LARGEST = 1e-300, 1e300
_WIDEST_TYPE_BYTES = 8


class FieldError(PackingError):
    """A packing error that one argument, `field`, is to blame for."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


def data_type(dtype: Any, *, kinds: str, field: str) -> np.dtype[Any]:
    """`dtype` in native byte order. It must be of one of NumPy's `kinds`."""
    try:
        parsed: np.dtype[Any] = np.dtype(dtype).newbyteorder("=")
        is_suitable = parsed.kind in kinds and parsed.itemsize <= _WIDEST_TYPE_BYTES
        if is_suitable and dtype is not None:  # NumPy takes None for float64.
            return parsed
    except (TypeError, ValueError, SyntaxError):
        pass
    example = "float32" if kinds == "f" else "int16"
    raise FieldError(f'{field} must be a type such as "{example}", not {dtype!r}.', field)


def finite(value: Any, field: str) -> float:
    """A finite number of Python's or NumPy's. Text is refused, even if it spells one."""
    number = as_number(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, str) or number is None or not math.isfinite(number):
        raise FieldError(f"{field} must be a finite number, not {value!r}.", field)
    return float(number)


def pop_codec_settings(parameters: dict[str, Any]) -> dict[str, Any]:
    """Take the settings of ``cast_value`` out of `parameters`, and return all but defaults."""
    settings = {}
    for name, allowed in CODEC_SETTINGS.items():
        default = allowed[0]
        value = parameters.pop(name, default)
        if value not in allowed:
            choices = ", ".join(map(str, allowed))
            raise FieldError(f"{name} is one of {choices}; not {value!r}.", name)
        if value != default:
            settings[name] = value
    return settings


def parameters(formula: Formula, given: Mapping[str, Any]) -> dict[str, Number]:
    """All of a convention's parameters in its own order, with defaults for those not given."""
    defaults = formula.defaults
    for name in given:
        if name not in defaults:
            raise FieldError(f"{formula.title} takes {' and '.join(defaults)}, not {name}.", name)
    return {name: _parameter(formula, name, given.get(name, defaults[name])) for name in defaults}


def _parameter(formula: Formula, name: str, given: Any) -> Number:
    """One parameter: an int where the convention counts in whole numbers, else a float."""
    value = finite(given, name)
    is_scale = formula.defaults[name] == 1
    is_exponent = name.endswith("_scale")  # GRIB's binary_scale and decimal_scale.
    is_whole = name in formula.whole
    if is_scale and value == 0:
        raise FieldError(f"{name} cannot be 0: no value could be told from another.", name)
    if is_whole and value % 1:
        raise FieldError(f"{name} must be a whole number, not {value}.", name)
    if is_exponent and abs(value) > _LARGEST_EXPONENT:
        raise FieldError(f"{name} is an exponent, and must lie within ±{_LARGEST_EXPONENT}.", name)
    return int(value) if is_whole else value


def exact_map(formula: Formula, checked: Mapping[str, Number]) -> ExactMap:
    """The map of parameters that are each sound, but may together be beyond float64."""
    exact = formula.exact_map(checked)
    if not _SMALLEST < abs(exact.step) < _LARGEST or abs(exact.origin) > _LARGEST:
        message = "These parameters give a step or an offset that float64 cannot hold."
        raise FieldError(message, field=next(iter(checked)))
    return exact


def nodata(given: Any, dtype: np.dtype[Any]) -> Number | None:
    """The nodata value as a Python number. It must be a value of the stored type."""
    if given is None:
        return None
    if not isinstance(given, Real) or not holds(dtype, np.asarray(given).item()):
        raise FieldError(f"nodata {given!r} is not a value of {dtype}.", "nodata")
    return float(given) if dtype.kind == "f" else int(np.asarray(given).item())


def real_numbers(values: ArrayLike, field: str) -> NDArray[Any]:
    """`values` as an array of integers or floats in native byte order."""
    try:
        numbers = np.asarray(values)
        if numbers.dtype.kind in "bO":
            numbers = numbers.astype(float)
        if numbers.dtype.kind in "iuf":
            return numbers.astype(numbers.dtype.newbyteorder("="), copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise FieldError(f"The {field} values must be real numbers.", field)


def stored_values(raw: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    """`raw` as an array. Where `dtype` is an integer type, each must be a value of it."""
    stored = real_numbers(raw, "raw")
    if dtype.kind == "f" or np.can_cast(stored.dtype, dtype):
        return stored
    has_fractions = stored.dtype.kind == "f" and (stored != np.trunc(stored)).any()
    if not has_fractions:
        with suppress(ValueError):
            return cast(stored, dtype)
    low, high = type_range(dtype)
    raise FieldError(f"A stored {dtype} is a whole number from {low} to {high}.", "raw")
