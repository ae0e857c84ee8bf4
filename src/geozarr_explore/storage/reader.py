"""Assembling stored values from chunks, a bounded number of chunks at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError
from geozarr_explore.model.indices import Cost, Indices, Key, Points
from geozarr_explore.model.job import current_job
from geozarr_explore.model.layout import Layout
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.storage.chunks import Chunk, ChunkFetcher, Position
from geozarr_explore.storage.source import Source

T = TypeVar("T")

_BATCH_BYTES = 32 * 2**20
_BATCH_CHUNKS = 512


@dataclass(frozen=True)
class Stored:
    """Values as they are on disk. `absent` marks cells of unwritten chunks, if there are any."""

    raw: NDArray[Any]
    absent: NDArray[np.bool_] | None


def cost(layout: Layout, key: Key) -> Cost:
    """The chunks that a read would touch. For ranges this is arithmetic."""
    if isinstance(key, Points):
        chunks = len(np.unique(_chunk_numbers(layout, key)))
    else:
        chunks = math.prod(map(_chunks_along, key, layout.chunks))
    return Cost(chunks, chunks * math.prod(layout.chunks) * layout.stored_dtype.itemsize)


def _chunks_along(indices: Indices, size: int) -> int:
    if not isinstance(indices, range):
        return len(np.unique(indices // size))
    if len(indices) == 0 or abs(indices.step) >= size:
        return len(indices)
    return abs(indices[-1] // size - indices[0] // size) + 1


def _chunk_numbers(layout: Layout, points: Points) -> NDArray[np.int64]:
    """A number for each point that is equal for points in the same chunk."""
    rows = points.rows // layout.chunks[points.axes[0]]
    columns = points.columns // layout.chunks[points.axes[1]]
    numbers: NDArray[np.int64] = rows * (columns.max(initial=0) + 1) + columns
    return numbers


def _pieces(indices: Indices, size: int) -> Iterator[tuple[int, Any, slice]]:
    """For each run of indices in one chunk: the chunk, where in it, and where in the result."""
    if not isinstance(indices, range):
        chunks = indices // size
        edges = [0, *(np.flatnonzero(np.diff(chunks)) + 1).tolist(), len(indices)]
        for first, end in itertools.pairwise(edges):
            yield int(chunks[first]), indices[first:end] % size, slice(first, end)
        return
    done, step = 0, indices.step
    while done < len(indices):
        chunk, start = divmod(indices[done], size)
        room = (size - 1 - start if step > 0 else start) // abs(step) + 1
        taken = min(room, len(indices) - done)
        stop = start + taken * step
        yield chunk, slice(start, stop if stop >= 0 else None, step), slice(done, done + taken)
        done += taken


class ArrayReader:
    """Reads one array. Cells of unwritten chunks hold `fill`, a value of the stored type."""

    def __init__(self, source: Source, document: Document, layout: Layout, fill: Any) -> None:
        self._source, self._layout, self._fill, self._path = source, layout, fill, document.path
        self._chunks = ChunkFetcher(source, document, layout, fill)

    def read(self, key: Key, limit: float | None = None, keep: bool = True) -> Stored:
        """The outer product of indices, or scattered points.

        `limit` overrides ``read_bytes``. Without `keep`, the chunks do not stay in the cache.
        """
        shape = key.rows.shape if isinstance(key, Points) else tuple(map(len, key))
        self._check(
            cost(self._layout, key), self._source.limits.read_bytes if limit is None else limit
        )
        raw = np.empty(shape, self._layout.stored_dtype)
        absent = None
        parts = self._scattered(key) if isinstance(key, Points) else self._boxes(key)
        for chunk, (inside, target) in self._fetched(parts if raw.size else (), keep):
            if chunk is None:
                absent = np.zeros(shape, bool) if absent is None else absent
                raw[target], absent[target] = self._fill, True
            elif isinstance(key, Points):
                raw[target] = chunk[inside]
            else:
                for axis, indices in enumerate(inside):
                    chunk = chunk[(slice(None),) * axis + (indices,)]
                raw[(*target, ...)] = chunk
        return Stored(raw, absent)

    def key_of(self, index: Sequence[int]) -> str:
        """The store key of the chunk, or of the shard, that holds a cell."""
        sizes = self._layout.shards or self._layout.chunks
        return self._chunks.key(tuple(at // size for at, size in zip(index, sizes, strict=True)))

    def _check(self, needed: Cost, limit: float) -> None:
        # Tiny chunks cost little memory but a request each, so their number is bounded too.
        if needed.bytes > limit or needed.chunks > max(2**20, limit / 1024):
            raise LimitError(
                f"This read of {self._path} touches {needed}, past the limit of "
                f"{format_bytes(limit)}. Select less, or raise gx.Limits(read_bytes=...)."
            )

    def _boxes(self, key: Sequence[Indices]) -> Iterator[tuple[Position, tuple[Any, Any]]]:
        for pieces in itertools.product(*map(_pieces, key, self._layout.chunks)):
            position, inside, target = zip(*pieces, strict=True) if pieces else ((), (), ())
            yield position, (inside, target)

    def _scattered(self, points: Points) -> Iterator[tuple[Position, tuple[Any, Any]]]:
        numbers = _chunk_numbers(self._layout, points)
        order = np.argsort(numbers, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            index: list[Any] = list(points.index)
            index[points.axes[0]] = points.rows[members]
            index[points.axes[1]] = points.columns[members]
            pairs = list(zip(index, self._layout.chunks, strict=True))
            position = tuple(int(np.ravel(at)[0]) // size for at, size in pairs)
            yield position, (tuple(at % size for at, size in pairs), members)

    def _fetched(
        self, parts: Iterable[tuple[Position, T]], keep: bool
    ) -> Iterator[tuple[Chunk, T]]:
        chunk_bytes = math.prod(self._layout.chunks) * self._layout.stored_dtype.itemsize
        size = max(2, min(_BATCH_CHUNKS, _BATCH_BYTES // max(chunk_bytes, 1)))
        remaining = iter(parts)
        while batch := list(itertools.islice(remaining, size)):
            current_job().check()
            chunks = self._chunks.fetch([position for position, _ in batch], keep)
            yield from zip(chunks, (place for _, place in batch), strict=True)
