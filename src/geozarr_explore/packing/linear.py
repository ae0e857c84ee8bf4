"""The two shapes of numbers that decoding is described in: linear maps and intervals."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple


class LinearMap(NamedTuple):
    """``decoded = stored * step + origin``, which is what every packing comes down to."""

    step: float
    origin: float

    @property
    def is_identity(self) -> bool:
        """Whether every value stays as it is."""
        return self.step == 1 and self.origin == 0

    def decode(self, stored: float) -> float:
        """The decoded value of a stored one."""
        return stored * self.step + self.origin

    def then(self, factor: float, offset: float) -> LinearMap:
        """This map, followed by ``value * factor + offset``."""
        return LinearMap(step=self.step * factor, origin=self.origin * factor + offset)


class ExactMap(NamedTuple):
    """A `LinearMap` in fractions, so that a chain of them gathers no rounding errors."""

    step: Fraction
    origin: Fraction

    def decode(self, stored: Fraction | int) -> Fraction:
        """The decoded value of a stored one."""
        return stored * self.step + self.origin

    def encode(self, decoded: Fraction | int) -> Fraction:
        """The stored value of a decoded one, before rounding."""
        return (decoded - self.origin) / self.step

    def then(self, factor: Fraction, offset: Fraction) -> ExactMap:
        """This map, followed by ``value * factor + offset``."""
        return ExactMap(step=self.step * factor, origin=self.origin * factor + offset)


class Interval(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: Any
    high: Any

    @property
    def width(self) -> Any:
        """The distance between the ends."""
        return self.high - self.low

    @property
    def magnitude(self) -> Any:
        """How far from zero the farther end is."""
        return max(abs(self.low), abs(self.high))

    def includes(self, number: Any) -> bool:
        """Whether `number` lies between the ends, or on one."""
        return bool(self.low <= number <= self.high)

    def widened(self, margin: float) -> Interval:
        """This interval with `margin` more at each end."""
        return Interval(self.low - margin, self.high + margin)

    def clamp(self, number: Any) -> Any:
        """`number`, or the end that it lies beyond."""
        return min(max(number, self.low), self.high)
