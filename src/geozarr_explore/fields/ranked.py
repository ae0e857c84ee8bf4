"""The cells of an axis from lowest to highest, and searching among them.

A cell's rank is its place in that order, and its index is its place in the store.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from geozarr_explore.model.indices import Indices

#: A number for each rank, which never falls. As a function, a regular axis is never expanded.
ByRank = Callable[[int], float]

#: The relative error of a float32, and of a float64 after a little arithmetic.
_FLOAT32_ERROR = 2.0**-24
_FLOAT64_ERROR = 2.0**-50
#: Rounded bounds may miss each other by this share of a cell, as in float32 on a fine grid.
EDGE_ERROR = 1e-2


class Edges(NamedTuple):
    """The stated bounds of cells that do not overlap."""

    lower: ByRank
    upper: ByRank


@dataclass(frozen=True)
class RankedAxis:
    """Cells whose value is missing are left out.

    Attributes
    ----------
    indices
        The index of each rank.
    dtype
        The type in which the values are held. Dates and durations are counts of its ticks.
    step
        The size of the cells of a regular axis, which is known even if it has only one.
    was_moved
        Whether some longitudes were moved by a turn, to put a region across the seam in one piece.
    """

    indices: Indices
    value: ByRank
    dtype: np.dtype[Any]
    is_descending: bool
    edges: Edges | None = None
    step: float | None = None
    was_moved: bool = False

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def lowest(self) -> float:
        return self.value(0)

    @property
    def highest(self) -> float:
        return self.value(len(self) - 1)

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The values that are on the axis: up to its bounds, or else one step beyond each end."""
        if self.edges is not None:
            return self.edges.lower(0), self.edges.upper(len(self) - 1)
        low, high = self.lowest, self.highest
        if self.step is not None:
            return low - self.step, high + self.step
        second, last_but_one = self.count_up_to(low), self.count_below(high) - 1
        if second == len(self):
            return low, high
        return 2 * low - self.value(second), 2 * high - self.value(last_but_one)

    def index(self, rank: int) -> int:
        return int(self.indices[rank])

    def indices_of(self, ranks: range) -> Indices:
        return self.indices[ranks.start : ranks.stop]

    def in_stored_order(self, ranks: range) -> Indices:
        indices = self.indices_of(ranks)
        if not isinstance(indices, range):
            return np.sort(indices)
        if not indices:
            return range(0)
        return range(min(indices[0], indices[-1]), max(indices[0], indices[-1]) + 1)

    def slack(self, number: float) -> float:
        """How far off a value may be held and still be meant as `number`, as float32 has 10.1."""
        if self.dtype.kind != "f" or math.isinf(number):
            return 0
        if self.dtype.itemsize <= 4:
            return abs(number) * _FLOAT32_ERROR
        return abs(number) * _FLOAT64_ERROR + 1e-9 * (self.step or 0)

    def count_below(self, number: float, by_cell: bool = False) -> int:
        """With `by_cell`, a value on its cell's upper edge counts as the middle of the cell.

        Many models stamp January's mean with 1 February, but it lies in January.
        """
        key = self._within_cell if by_cell else self.value
        return bisect_left(range(len(self)), number - self.slack(number), key=key)

    def count_up_to(self, number: float) -> int:
        return bisect_right(range(len(self)), number + self.slack(number), key=self.value)

    def ranks_equal(self, number: float) -> range:
        """The cells whose value is `number`. Of several that are within rounding, the nearest."""
        ranks = range(self.count_below(number), self.count_up_to(number))
        return range(self._closest(number), ranks.stop) if ranks else ranks

    def nearest(self, number: float) -> int | None:
        """None beyond the axis's reach, where the nearest cell would be a wrong answer."""
        low, high = self.reach
        if low - self.slack(low) <= number <= high + self.slack(high):
            return self._closest(number)
        return None

    def holding(self, number: float, or_upper_edge: bool) -> int | None:
        """The cell whose bounds hold a number. An edge that two share belongs to the upper."""
        assert self.edges is not None
        lower, upper = self.edges
        slack = self.slack(number)
        rank = bisect_right(range(len(self)), number + slack, key=lower) - 1
        if rank < 0:
            return None
        is_held = number <= upper(rank) + slack if or_upper_edge else number < upper(rank) - slack
        return self._first_of_repeats(rank) if is_held or self._touches_next(rank) else None

    def _touches_next(self, rank: int) -> bool:
        """Whether no more than a crack from rounding lies between a cell and the next."""
        if self.edges is None or rank + 1 == len(self):
            return False
        lower, upper = self.edges
        return lower(rank + 1) - upper(rank) <= EDGE_ERROR * (upper(rank) - lower(rank))

    def _closest(self, number: float) -> int:
        """Half-way between two the larger wins, as in xarray."""
        above = min(bisect_left(range(len(self)), number, key=self.value), len(self) - 1)
        below = max(above - 1, 0)
        is_below_nearer = number - self.value(below) < self.value(above) - number
        return self._first_of_repeats(below if is_below_nearer else above)

    def _first_of_repeats(self, rank: int) -> int:
        return bisect_left(range(rank), self.value(rank), key=self.value)

    def _within_cell(self, rank: int) -> float:
        value = self.value(rank)
        if self.edges is None:
            return value
        lower, upper = self.edges.lower(rank), self.edges.upper(rank)
        return (lower + upper) / 2 if value >= upper - self.slack(upper) else value
