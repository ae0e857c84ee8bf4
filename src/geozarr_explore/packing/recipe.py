"""Everything that stands between stored and decoded values, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from geozarr_explore.packing.casting import type_range
from geozarr_explore.packing.codec_steps import CodecStep
from geozarr_explore.packing.flags import Flags
from geozarr_explore.packing.formulas import decimal
from geozarr_explore.packing.linear import ExactMap
from geozarr_explore.packing.time import TimeUnits

#: Where a rule compares: on disk, after the codecs, or after CF scaling too.
Stage = Literal["stored", "array", "decoded"]


@dataclass(frozen=True)
class Nodata:
    value: Any
    stage: Stage
    source: str


@dataclass(frozen=True)
class ValidRange:
    low: int | float | None
    high: int | float | None
    stage: Stage
    source: str


@dataclass(frozen=True)
class Scaling:
    """``value * factor + offset``, and where the two numbers came from."""

    factor: float
    offset: float
    source: str


@dataclass(frozen=True)
class Recipe:
    """How one array decodes.

    `stored_dtype` is on disk and `array_dtype` is what the codecs give. `signedness` is the
    type that ``_Unsigned`` reads those as. `sentinels` are flags on a few stored values of what
    is otherwise a measurement. `problem` says why nothing can be decoded.
    """

    path: str
    stored_dtype: np.dtype[Any]
    array_dtype: np.dtype[Any]
    fill: Any = None
    codecs: tuple[CodecStep, ...] = ()
    signedness: np.dtype[Any] | None = None
    nodata: tuple[Nodata, ...] = ()
    valid: ValidRange | None = None
    scaling: Scaling | None = None
    units: str | None = None
    is_difference: bool = False
    time: TimeUnits | None = None
    flags: Flags | None = None
    sentinels: Flags | None = None
    problem: str | None = None

    @property
    def is_numeric(self) -> bool:
        return self.array_dtype.kind in "iuf"

    @property
    def is_packed(self) -> bool:
        return bool(self.codecs) or self.scaling is not None

    @property
    def code_dtype(self) -> np.dtype[Any]:
        """The type of the stored numbers, ``_Unsigned`` applied."""
        return self.stored_dtype if self.codecs or self.signedness is None else self.signedness

    @property
    def codec_line(self) -> ExactMap:
        """Step and origin of the codecs alone."""
        step, origin = Fraction(1), Fraction(0)
        for codec in self.codecs:
            scale = decimal(codec.scale)
            step, origin = step / scale, origin / scale + decimal(codec.offset)
        return ExactMap(step, origin)

    @property
    def line(self) -> tuple[float, float]:
        """Step and origin of the whole decoding."""
        step, origin = self.codec_line
        if self.scaling is not None:
            factor = decimal(self.scaling.factor)
            step, origin = step * factor, origin * factor + decimal(self.scaling.offset)
        bound = Fraction(10**300)
        return float(max(-bound, min(step, bound))), float(max(-bound, min(origin, bound)))

    def reach(self, valid_only: bool = False) -> tuple[float, float]:
        """The lowest and highest value that the stored type, or its valid part, decodes to."""
        low, high = type_range(self.code_dtype)
        if valid_only and self.valid is not None and self.valid.stage == "stored":
            low = low if self.valid.low is None else max(low, self.valid.low)
            high = high if self.valid.high is None else min(high, self.valid.high)
        step, origin = self.line
        ends = (low * step + origin, high * step + origin)
        return min(ends), max(ends)
