"""Zarr data types and fill values as NumPy's."""

from __future__ import annotations

import base64
import re
from typing import Any

import numpy as np

from geozarr_explore.model.scalars import parse_scalar

_CORE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)")
_VARIABLE_LENGTH = ("string", "bytes", "variable_length_bytes")


def parse_data_type(declared: Any, zarr_format: int) -> np.dtype[Any]:
    """The type as stored, byte order included for v2. Raises for one that is unknown."""
    if zarr_format == 2:
        if isinstance(declared, list):
            fields = [(f[0], parse_data_type(f[1], 2), *map(tuple, f[2:])) for f in declared]
            dtype = np.dtype(fields)
            if dtype.hasobject:
                raise ValueError(declared)
            return dtype
        if not re.fullmatch(r"[<>|=]?[biufcmMSUVO]\d{0,9}(\[\w+\])?|[a-z]+\d*", declared):
            raise ValueError(declared)
        return np.dtype(str(declared))
    if isinstance(declared, str) and _CORE.fullmatch(declared):
        return np.dtype(declared)
    if declared in _VARIABLE_LENGTH:
        return np.dtype(object)
    native: np.dtype[Any] = zarr_type(declared).to_native_dtype()
    return native


def zarr_type(declared: Any) -> Any:
    """zarr's object for a v3 data type."""
    from zarr.core.dtype import get_data_type_from_json

    return get_data_type_from_json(declared, zarr_format=3)


def parse_fill(value: Any, dtype: np.dtype[Any], declared: Any, zarr_format: int) -> Any:
    """The fill value as a scalar of `dtype`. Raises where it is not one."""
    if dtype.kind == "O":
        if declared in _VARIABLE_LENGTH[1:]:
            return base64.b64decode(value) if isinstance(value, str) else bytes(value)
        return value if isinstance(value, str) else ""
    if dtype.kind == "b" and value in (True, False):
        return np.bool_(value)
    if dtype.kind in "iuf":
        return parse_scalar(value, dtype)
    if dtype.kind == "c":
        part = np.finfo(dtype).dtype
        pair = value if isinstance(value, list) else (value, 0)
        return dtype.type(complex(*(parse_scalar(number, part) for number in pair)))
    if dtype.kind in "mM":
        ticks = np.iinfo(np.int64).min if value == "NaT" else int(value)
        return np.int64(ticks).view(dtype)
    if dtype.kind == "U":
        return np.str_(value or "")
    if zarr_format == 3:
        return zarr_type(declared).from_json_scalar(value, zarr_format=3)
    raw = base64.b64decode(value or "")
    return (
        np.bytes_(raw) if dtype.kind == "S" else np.frombuffer(raw, parse_data_type(declared, 2))[0]
    )
