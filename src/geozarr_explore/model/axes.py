"""An evenly spaced axis, kept as start and step so that selecting on it is arithmetic."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.selection import Indices


@dataclass(frozen=True)
class RegularAxis:
    start: float
    step: float
    size: int

    def values(self, indices: Indices | None = None) -> NDArray[Any]:
        at = range(self.size) if indices is None else indices
        positions = np.arange(at.start, at.stop, at.step) if isinstance(at, range) else at
        return self.start + self.step * positions

    def nearest(self, value: float) -> int:
        """Half-way between two values the larger wins, as in xarray."""
        position = min(max((value - self.start) / self.step, 0), self.size - 1)
        return math.floor(position + 0.5) if self.step > 0 else math.ceil(position - 0.5)

    def between(self, low: float, high: float) -> range:
        """Indices of the values from `low` to `high`, both included."""
        first, last = sorted((edge - self.start) / self.step for edge in (low, high))
        first, last = min(max(first, 0), self.size), max(min(last, self.size - 1), -1)
        return range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1)
