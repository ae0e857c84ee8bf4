"""Sums that can be merged, with an item for each step of a series; or else with one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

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


def sums_of(values: Floats, counts: Mask | None, weights: Floats | None) -> Sums:
    """`values` are over steps and two more axes, and are overwritten.

    `counts` is False exactly where they are NaN, and None if none is. `weights` broadcast.
    """
    steps, cells = len(values), values[0].size
    flat = values.reshape(steps, cells)
    count = np.full(steps, cells) if counts is None else count_of(counts)
    missing = None if counts is None else ~counts
    with np.errstate(all="ignore"):
        if missing is not None:
            flat *= 1  # This quiets a signalling NaN, such as R's NA, after which fmin starts anew.
        low, high = np.fmin.reduce(flat, axis=1), np.fmax.reduce(flat, axis=1)
        _clear(values, missing)
        if weights is None:
            weight, total = count.astype(float), flat.sum(axis=1)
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
