"""The eight packing conventions. Each is ``decoded = raw * step + origin``, spelt its own way."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from geozarr_explore.model.errors import PackingError
from geozarr_explore.packing.linear import ExactMap

Number = int | float


@dataclass(frozen=True)
class Formula:
    """One convention. The functions take its parameters in the order of `defaults`.

    `decode` and `encode` follow the convention's own order of operations, so that they round
    as its implementations do. `from_step_and_origin` gives the parameters, and `whole` names
    those that are integers.
    """

    title: str
    text: str
    defaults: Mapping[str, Number]
    decode: Callable[..., Any]
    encode: Callable[..., Any]
    from_step_and_origin: Callable[[Fraction, Fraction], tuple[Fraction | int, ...]]
    whole: tuple[str, ...] = ()

    def exact_map(self, parameters: Mapping[str, Number]) -> ExactMap:
        """The step and origin that these parameters mean."""
        exact = [v if name in self.whole else decimal(v) for name, v in parameters.items()]
        origin = Fraction(self.decode(Fraction(0), *exact))
        step = Fraction(self.decode(Fraction(1), *exact)) - origin
        return ExactMap(step, origin)

    def parameters(self, exact_map: ExactMap) -> dict[str, Number]:
        """The parameters that mean this map. Raises `PackingError` where there are none."""
        try:
            exact = self.from_step_and_origin(exact_map.step, exact_map.origin)
            values = zip(self.defaults, exact, strict=True)
            return {name: int(v) if name in self.whole else float(v) for name, v in values}
        except OverflowError:
            raise PackingError(f"In {self.title}, a parameter would not fit in float64.") from None


def decimal(number: Number) -> Fraction:
    """The number as written, so that the inverse of 0.01 is exactly 100."""
    return Fraction(number if isinstance(number, int) else repr(float(number)))


def _power(base: int, exponent: int, like: Any) -> Any:
    """A power that is exact where the value it meets, `like`, is exact."""
    return Fraction(base) ** exponent if isinstance(like, Fraction) else float(base) ** exponent


def _to_grib(step: Fraction, origin: Fraction) -> tuple[Fraction | int, ...]:
    """GRIB's parameters, with the decimal scale nearest 0 that leaves a power of 2."""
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
    """Scale and zero point, where a whole stored value decodes to zero."""
    zero = -origin / step
    if abs(zero - round(zero)) > max(Fraction(1, 10**9), abs(zero) / 10**14):
        raise PackingError(
            f"Quantisation has no exact equivalent: its zero_point is a whole number, but zero "
            f"lies at {float(zero):.10g}. Repack with an offset that is a multiple of the step."
        )
    return step, round(zero)


def _multiplying(title: str, scale: str, offset: str) -> Formula:
    """A convention whose scale is the step."""
    return Formula(
        title=title,
        text=f"raw × {scale} + {offset}",
        defaults={scale: 1.0, offset: 0.0},
        decode=lambda raw, scale, offset: raw * scale + offset,
        encode=lambda value, scale, offset: (value - offset) / scale,
        from_step_and_origin=lambda step, origin: (step, origin),
    )


def _dividing(title: str) -> Formula:
    """A convention whose scale is the inverse of the step."""
    return Formula(
        title=title,
        text="raw / scale + offset",
        defaults={"scale": 1.0, "offset": 0.0},
        decode=lambda raw, scale, offset: raw / scale + offset,
        encode=lambda value, scale, offset: (value - offset) * scale,
        from_step_and_origin=lambda step, origin: (1 / step, origin),
    )


FORMULAS = {
    "cf": _multiplying("CF", "scale_factor", "add_offset"),
    "zarr": _dividing("Zarr codecs"),
    "gdal": _multiplying("GDAL", "scale", "offset"),
    "hdf-eos": Formula(
        title="HDF-EOS",
        text="scale_factor × (raw − add_offset)",
        defaults={"scale_factor": 1.0, "add_offset": 0.0},
        decode=lambda raw, scale, offset: scale * (raw - offset),
        encode=lambda value, scale, offset: value / scale + offset,
        from_step_and_origin=lambda step, origin: (step, -origin / step),
    ),
    "grib": Formula(
        title="GRIB",
        text="(reference_value + raw × 2^binary_scale) / 10^decimal_scale",
        defaults={"reference_value": 0.0, "binary_scale": 0, "decimal_scale": 0},
        decode=lambda raw, r, e, d: (r + raw * _power(2, e, raw)) / _power(10, d, raw),
        encode=lambda value, r, e, d: (value * 10.0**d - r) / 2.0**e,
        from_step_and_origin=_to_grib,
        whole=("binary_scale", "decimal_scale"),
    ),
    "fixedscaleoffset": _dividing("FixedScaleOffset"),
    "quantized": Formula(
        title="ML quantisation",
        text="(raw − zero_point) × scale",
        defaults={"scale": 1.0, "zero_point": 0},
        decode=lambda raw, scale, zero: (raw - zero) * scale,
        encode=lambda value, scale, zero: value / scale,  # zero_point is added after rounding.
        from_step_and_origin=_to_quantized,
        whole=("zero_point",),
    ),
    "sentinel-2": Formula(
        title="Sentinel-2",
        text="(raw + offset) / quantification",
        defaults={"quantification": 1.0, "offset": 0.0},
        decode=lambda raw, quantification, offset: (raw + offset) / quantification,
        encode=lambda value, quantification, offset: value * quantification - offset,
        from_step_and_origin=lambda step, origin: (1 / step, origin / step),
    ),
}


def formula(convention: str) -> Formula:
    """The formula of a convention. Raises `PackingError` for an unknown one."""
    if not isinstance(convention, str) or convention not in FORMULAS:
        raise PackingError(f"{convention!r} is no packing convention. Use {', '.join(FORMULAS)}.")
    return FORMULAS[convention]
