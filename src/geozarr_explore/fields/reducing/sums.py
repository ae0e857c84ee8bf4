"""Sums that can be merged, with an item for each step of a series; or else with one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.geometry.axes import Floats, Ints
from geozarr_explore.model.indices import Mask


@dataclass
class Sums:
    """`mean` and `squares`, which are of the distances from it, go by `weight`."""

    count: Ints
    low: Floats
    high: Floats
    weight: Floats
    mean: Floats
    squares: Floats

    @classmethod
    def empty(cls, steps: int) -> Sums:
        low, high = np.full(steps, np.inf), np.full(steps, -np.inf)
        return cls(np.zeros(steps, np.int64), low, high, *np.zeros((3, steps)))

    def add(self, other: Sums, at: slice) -> None:
        """By the formula of Chan, Golub and LeVeque, which loses no digits to a large mean."""
        before, mean = self.weight[at], self.mean[at]
        weight = before + other.weight
        with np.errstate(all="ignore"):
            share, gap = np.where(weight > 0, other.weight / weight, 0), other.mean - mean
            between = np.where((before > 0) & (share > 0), gap * share * before * gap, 0)
            self.squares[at] += other.squares + between
            self.mean[at] = np.where(np.isfinite(gap), mean + gap * share, mean + other.mean)
        self.weight[at] = weight
        self.count[at] += other.count
        self.low[at] = np.fmin(self.low[at], other.low)
        self.high[at] = np.fmax(self.high[at], other.high)

    def repeated(self, times: int) -> Sums:
        """As if each cell were there so many times."""
        count, weight, squares = self.count * times, self.weight * times, self.squares * times
        return Sums(count, self.low, self.high, weight, self.mean, squares)

    def tiled(self, times: int) -> Sums:
        """Its steps, so many times over."""
        return Sums(*(np.tile(along, times) for along in vars(self).values()))

    def figures(self) -> dict[str, Floats]:
        """The min, max, mean and std. Each is NaN for a step that has nothing to go by."""
        has_values, has_weight = self.count > 0, self.weight > 0
        with np.errstate(invalid="ignore"):
            return {
                "min": np.where(has_values, self.low, np.nan),
                "max": np.where(has_values, self.high, np.nan),
                "mean": np.where(has_weight, self.mean, np.nan),
                "std": np.sqrt(self.squares / self.weight),
            }


class Present(NamedTuple):
    """The cells that count, or None if all do; and the least and the greatest at each step."""

    counts: Mask | None
    low: NDArray[Any]
    high: NDArray[Any]


def present_in(numbers: NDArray[Any]) -> Present:
    """`numbers` are over steps and two more axes, of any type. All but NaN count."""
    low = numbers.min(axis=(1, 2))
    if not np.isnan(low).any():
        return Present(None, low, numbers.max(axis=(1, 2)))
    # At a signalling NaN, such as R's NA, fmin forgets what came before. Arithmetic quiets one.
    quiet = numbers * 1
    low, high = np.fmin.reduce(quiet, axis=(1, 2)), np.fmax.reduce(quiet, axis=(1, 2))
    return Present(~np.isnan(numbers), low, high)


def sums_of(values: Floats, present: Present, weights: Floats | None) -> Sums:
    """`values` are over steps and two more axes, and are overwritten. `weights` broadcast."""
    steps, cells, counts = len(values), values[0].size, present.counts
    low, high = present.low.astype(np.float64), present.high.astype(np.float64)
    count = np.full(steps, cells) if counts is None else count_of(counts)
    missing = None if counts is None else ~counts
    with np.errstate(all="ignore"):
        _clear(values, missing)
        if weights is None:
            weight, total = count.astype(float), values.sum(axis=(1, 2))
        else:
            weight = total_of(weights, values.shape) if counts is None else _dot(counts, weights)
            total = _dot(values, weights)
        mean = np.where(weight > 0, total / weight, 0)
        # Rounding must not put the mean of equal values beside them.
        mean = np.where((weight > 0) & (low == high), low, mean)
        values -= mean[:, None, None]
        _clear(values, missing)
        if weights is None:
            squares = _dot(values, values)
        else:
            squares = _dot(np.square(values, out=values), weights)
    return Sums(count, low, high, weight, mean, squares)


def count_of(marks: Mask) -> Ints:
    """How many cells of each step are marked."""
    if len(marks) > marks[0].size // 256:
        return np.asarray(np.count_nonzero(marks, axis=(1, 2)))
    return np.array([np.count_nonzero(step) for step in marks])  # This is ten times as quick.


def total_of(numbers: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The sum for each step, of numbers that stand for all that they broadcast to."""
    repeats = shape[1] * shape[2] // numbers[0].size
    return np.full(shape[0], numbers.sum(axis=(1, 2)) * repeats)


def _clear(values: Floats, missing: Mask | None) -> None:
    if missing is not None:
        np.copyto(values, 0, where=missing)


def _dot(one: NDArray[Any], other: Floats) -> Floats:
    """Not by BLAS, whose threads would compete with those that read."""
    return np.asarray(np.einsum("kmn,kmn->k", one, other))
