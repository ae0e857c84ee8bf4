"""The packing codecs, undone one at a time exactly as zarr and numcodecs undo them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.errors import PackingError
from geozarr_explore.model.layout import Codec, Layout
from geozarr_explore.model.numbers import finite_numbers
from geozarr_explore.model.scalars import parse_scalar
from geozarr_explore.model.text import quote
from geozarr_explore.packing.casting import OUT_OF_RANGE, ROUNDING, cast, type_range
from geozarr_explore.packing.digits import plain, stored_text

Pairs = tuple[tuple[Any, Any], ...]


@dataclass(frozen=True)
class ScaleOffset:
    """``scale_offset`` computes in the array's own type; a result that does not fit is an error."""

    codec: Codec
    dtype: np.dtype[Any]
    scale: Any
    offset: Any

    @property
    def encoded_dtype(self) -> np.dtype[Any]:
        return self.dtype

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.dtype.kind == "f":
            decoded: NDArray[Any] = values / self.dtype.type(self.scale)
            decoded += self.dtype.type(self.offset)
            return decoded
        exact = self._widened(values)
        if (exact % self.scale).any():
            raise ValueError(f"a stored value is not a multiple of the scale {self.scale}")
        return self._narrowed(exact // self.scale + self.offset)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.dtype.kind == "f":
            return np.asarray((values - self.dtype.type(self.offset)) * self.dtype.type(self.scale))
        return self._narrowed((self._widened(values) - self.offset) * self.scale)

    def describe(self, value: Any) -> str:
        return f"÷ {plain(self.scale)} {signed(self.offset)}".strip()

    def _widened(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.astype(np.int64 if self.dtype.itemsize < 4 else object)

    def _narrowed(self, values: NDArray[Any]) -> NDArray[Any]:
        low, high = type_range(self.dtype)
        if values.size and not low <= values.min() <= values.max() <= high:
            raise ValueError(f"a result of scale_offset does not fit {self.dtype}")
        return values.astype(self.dtype)


@dataclass(frozen=True)
class FixedScaleOffset(ScaleOffset):
    """numcodecs computes in NumPy's promoted type, then casts without a check."""

    stored: np.dtype[Any]

    @property
    def encoded_dtype(self) -> np.dtype[Any]:
        return self.stored

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(values / self.scale + self.offset).astype(self.dtype, copy=False)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        return cast(np.rint((values.astype(float) - self.offset) * self.scale), self.stored)


@dataclass(frozen=True)
class CastValue:
    codec: Codec
    dtype: np.dtype[Any]
    encoded_dtype: np.dtype[Any]
    rounding: str
    out_of_range: str | None
    encoding: Pairs
    decoding: Pairs
    scale = 1
    offset = 0

    def decode(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.dtype.kind == "f" and 2 * values.itemsize <= self.dtype.itemsize:
            # Nothing can round or overflow, and NumPy is several times quicker.
            decoded = values.astype(self.dtype)
            for old, new in reversed(self.decoding):
                np.copyto(decoded, new, where=np.isnan(values) if old != old else values == old)
            return decoded
        wraps_float = self.out_of_range == "wrap" and self.dtype.kind == "f"
        mode = None if wraps_float else self.out_of_range
        return cast(values, self.dtype, self.rounding, mode, self.decoding)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        return cast(values, self.encoded_dtype, self.rounding, self.out_of_range, self.encoding)

    def describe(self, value: Any) -> str:
        mapped = [new for old, new in self.decoding if old == value]
        if mapped:
            return f"scalar_map: {stored_text(value)} → {stored_text(mapped[0])}"
        return f"{self.encoded_dtype} → {self.dtype}"


CodecStep = ScaleOffset | CastValue


def signed(offset: Any) -> str:
    return f"{'−' if offset < 0 else '+'} {plain(abs(offset))}" if offset else ""


def codec_steps(layout: Layout) -> list[CodecStep]:
    """The layout's packing codecs in decoding order. Raises `PackingError` for an unsound one."""
    steps: list[CodecStep] = []
    dtype = layout.dtype
    for codec in layout.packing_codecs:
        try:
            steps.append(_step(codec, dtype))
        except (ValueError, TypeError, OverflowError, KeyError, AttributeError):
            settings = quote(codec.configuration, 160)
            raise PackingError(f"{codec.name} cannot decode {dtype} with {settings}") from None
        dtype = steps[-1].encoded_dtype
    return steps[::-1]


def _step(codec: Codec, dtype: np.dtype[Any]) -> CodecStep:
    settings = codec.configuration
    if codec.name == "cast_value":
        stored = np.dtype(settings["data_type"])
        rounding, mode = settings.get("rounding", ROUNDING[0]), settings.get("out_of_range")
        if rounding not in ROUNDING or mode not in OUT_OF_RANGE:
            raise ValueError(settings)
        table = settings.get("scalar_map") or {}
        encoding = _pairs(table.get("encode", ()), dtype, stored)
        decoding = _pairs(table.get("decode", ()), stored, dtype)
        return CastValue(codec, dtype, stored, rounding, mode, encoding, decoding)
    written = [settings.get("scale", 1), settings.get("offset", 0)]
    step: ScaleOffset
    if codec.name == "scale_offset":
        numbers = [parse_scalar(value, dtype) for value in written]
        # As written, -0.1 reads better than its float32 expansion, and casts to the same.
        scale, offset = (
            number.item() if isinstance(value, str) or dtype.kind != "f" else value
            for value, number in zip(written, numbers, strict=True)
        )
        step = ScaleOffset(codec, dtype, scale, offset)
    else:
        numbers = list(finite_numbers(written) or ())
        scale, offset = numbers
        stored = np.dtype(settings.get("astype") or dtype).newbyteorder("=")
        step = FixedScaleOffset(codec, dtype, scale, offset, stored)
    if not numbers[0] or not np.isfinite(numbers).all():
        raise ValueError(settings)
    return step


def _pairs(entries: Any, old: np.dtype[Any], new: np.dtype[Any]) -> Pairs:
    return tuple((parse_scalar(key, old), parse_scalar(value, new)) for key, value in entries)
