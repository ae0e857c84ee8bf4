"""The eight packing conventions. Each is ``decoded = raw * step + origin``, spelt its own way."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from geozarr_explore.model.errors import PackingError

Number = int | float
Line = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Formula:
    """One convention. The functions take its parameters in the order of `defaults`.

    `decode` and `encode` follow the convention's own order of operations, so that they round
    as its implementations do.
    """

    title: str
    text: str
    defaults: Mapping[str, Number]
    decode: Callable[..., Any]
    encode: Callable[..., Any]
    from_line: Callable[[Fraction, Fraction], tuple[Fraction | int, ...]]
    whole: tuple[str, ...] = ()

    def line(self, parameters: Mapping[str, Number]) -> Line:
        """Step and origin, in exact arithmetic."""
        exact = [v if name in self.whole else decimal(v) for name, v in parameters.items()]
        origin = Fraction(self.decode(Fraction(0), *exact))
        return Fraction(self.decode(Fraction(1), *exact)) - origin, origin

    def parameters(self, step: Fraction, origin: Fraction) -> dict[str, Number]:
        try:
            values = zip(self.defaults, self.from_line(step, origin), strict=True)
            return {name: int(v) if name in self.whole else float(v) for name, v in values}
        except OverflowError:
            raise PackingError(f"In {self.title}, a parameter would not fit in float64.") from None


def decimal(number: Number) -> Fraction:
    """The number as written, so that the inverse of 0.01 is exactly 100."""
    return Fraction(number if isinstance(number, int) else repr(float(number)))


def _power(base: int, exponent: int, like: Any) -> Any:
    return Fraction(base) ** exponent if isinstance(like, Fraction) else float(base) ** exponent


def _to_grib(step: Fraction, origin: Fraction) -> tuple[Fraction | int, ...]:
    for digits in sorted(range(-30, 31), key=abs) if step > 0 else ():
        scaled = step * Fraction(10) ** digits
        binary = round(math.log2(scaled.numerator) - math.log2(scaled.denominator))
        if abs(scaled / Fraction(2) ** binary - 1) < 1e-14:
            return origin * Fraction(10) ** digits, binary, digits
    raise PackingError(
        f"GRIB has no exact equivalent: its step is a power of 2 over a power of 10, "
        f"which {float(step):.10g} is not. Repack with a step that is."
    )


def _to_quantized(step: Fraction, origin: Fraction) -> tuple[Fraction | int, ...]:
    zero = -origin / step
    if abs(zero - round(zero)) > max(Fraction(1, 10**9), abs(zero) / 10**14):
        raise PackingError(
            f"Quantisation has no exact equivalent: its zero_point is a whole number, but zero "
            f"lies at {float(zero):.10g}. Repack with an offset that is a multiple of the step."
        )
    return step, round(zero)


def _multiplying(title: str, scale: str, offset: str) -> Formula:
    return Formula(
        title,
        f"raw × {scale} + {offset}",
        {scale: 1.0, offset: 0.0},
        lambda raw, scale, offset: raw * scale + offset,
        lambda value, scale, offset: (value - offset) / scale,
        lambda step, origin: (step, origin),
    )


def _dividing(title: str) -> Formula:
    return Formula(
        title,
        "raw / scale + offset",
        {"scale": 1.0, "offset": 0.0},
        lambda raw, scale, offset: raw / scale + offset,
        lambda value, scale, offset: (value - offset) * scale,
        lambda step, origin: (1 / step, origin),
    )


FORMULAS = {
    "cf": _multiplying("CF", "scale_factor", "add_offset"),
    "zarr": _dividing("Zarr codecs"),
    "gdal": _multiplying("GDAL", "scale", "offset"),
    "hdf-eos": Formula(
        "HDF-EOS",
        "scale_factor × (raw − add_offset)",
        {"scale_factor": 1.0, "add_offset": 0.0},
        lambda raw, scale, offset: scale * (raw - offset),
        lambda value, scale, offset: value / scale + offset,
        lambda step, origin: (step, -origin / step),
    ),
    "grib": Formula(
        "GRIB",
        "(reference_value + raw × 2^binary_scale) / 10^decimal_scale",
        {"reference_value": 0.0, "binary_scale": 0, "decimal_scale": 0},
        lambda raw, r, e, d: (r + raw * _power(2, e, raw)) / _power(10, d, raw),
        lambda value, r, e, d: (value * 10.0**d - r) / 2.0**e,
        _to_grib,
        whole=("binary_scale", "decimal_scale"),
    ),
    "fixedscaleoffset": _dividing("FixedScaleOffset"),
    "quantized": Formula(
        "ML quantisation",
        "(raw − zero_point) × scale",
        {"scale": 1.0, "zero_point": 0},
        lambda raw, scale, zero: (raw - zero) * scale,
        lambda value, scale, zero: value / scale,  # zero_point is added after rounding.
        _to_quantized,
        whole=("zero_point",),
    ),
    "sentinel-2": Formula(
        "Sentinel-2",
        "(raw + offset) / quantification",
        {"quantification": 1.0, "offset": 0.0},
        lambda raw, quantification, offset: (raw + offset) / quantification,
        lambda value, quantification, offset: value * quantification - offset,
        lambda step, origin: (1 / step, origin / step),
    ),
}


def formula(convention: str) -> Formula:
    if not isinstance(convention, str) or convention not in FORMULAS:
        raise PackingError(f"{convention!r} is no packing convention. Use {', '.join(FORMULAS)}.")
    return FORMULAS[convention]
