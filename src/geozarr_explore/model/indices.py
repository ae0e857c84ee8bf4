"""Which cells of an array are meant, and what reading them costs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.limits import format_bytes
from geozarr_explore.model.text import count

#: Positions along one dimension, none negative.
Indices = range | NDArray[np.int64]


@dataclass(frozen=True)
class Points:
    """Scattered cells: `rows` and `columns` along the two `axes`, each at every one of `others`.

    `others` has indices for each remaining dimension, in order. A read gives the points first.
    """

    axes: tuple[int, int]
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    others: Sequence[Indices] = ()


#: What a read takes: indices along every dimension, for their outer product, or scattered cells.
Key = Sequence[Indices] | Points


def whole_key(shape: Sequence[int]) -> list[range]:
    """The key of every cell."""
    return [range(size) for size in shape]


def cell_key(index: Iterable[int]) -> list[range]:
    """The key of one cell."""
    return [range(at, at + 1) for at in index]


@dataclass(frozen=True)
class Cost:
    """What a read takes.

    Attributes
    ----------
    chunks
        The chunks that it touches; in a sharded array, the inner ones.
    bytes
        Their size uncompressed, which is what the limits count.
    requests
        One for each chunk and one for the index of each shard, if nothing is cached. Chunks that
        lie side by side in a shard come in one request, so there it may take fewer.
    """

    chunks: int = 0
    bytes: int = 0
    requests: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.chunks + other.chunks, self.bytes + other.bytes, self.requests + other.requests
        )

    def __str__(self) -> str:
        return f"{count(self.chunks, 'chunk')}, {format_bytes(self.bytes)}"

    def fits(self, budget: float) -> bool:
        """Whether a widget may read this unasked. Each request counts as at least 64 KiB."""
        return self.bytes <= budget and self.chunks <= max(budget / 2**16, 256)
