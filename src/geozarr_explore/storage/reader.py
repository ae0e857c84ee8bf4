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
    """What a read would touch. For ranges this is arithmetic."""
    chunks = _blocks_touched(layout.chunks, key)
    shards = 0 if layout.shards is None else _blocks_touched(layout.shards, key)
    size = math.prod(layout.chunks) * layout.stored_dtype.itemsize
    return Cost(chunks=chunks, bytes=chunks * size, requests=chunks + shards)


def _blocks_touched(block: tuple[int, ...], key: Key) -> int:
    if not isinstance(key, Points):
        return math.prod(map(_chunks_along, key, block))
    on_plane = len(np.unique(_block_numbers(block, key)))
    return on_plane * math.prod(map(_chunks_along, key.others, _off_plane(block, key)))


def _off_plane(block: tuple[int, ...], points: Points) -> list[int]:
    return [size for axis, size in enumerate(block) if axis not in points.axes]


def _chunks_along(indices: Indices, size: int) -> int:
    if not isinstance(indices, range):
        return len(np.unique(indices // size))
    if len(indices) == 0 or abs(indices.step) >= size:
        return len(indices)
    return abs(indices[-1] // size - indices[0] // size) + 1


def _block_numbers(block: tuple[int, ...], points: Points) -> NDArray[np.int64]:
    """A number for each point that is equal for points in the same chunk or shard."""
    rows = points.rows // block[points.axes[0]]
    columns = points.columns // block[points.axes[1]]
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


def _narrowed(chunk: NDArray[Any], inside: Sequence[Any], first_axis: int) -> NDArray[Any]:
    """One axis at a time, so that lists of indices give their outer product."""
    for axis, indices in enumerate(inside, first_axis):
        chunk = chunk[(slice(None),) * axis + (indices,)]
    return chunk


class ArrayReader:
    """Reads one array. Cells of unwritten chunks hold `fill`, a value of the stored type."""

    def __init__(self, source: Source, document: Document, layout: Layout, fill: Any) -> None:
        self._source, self._layout, self._fill, self._path = source, layout, fill, document.path
        self._chunks = ChunkFetcher(source, document, layout, fill)

    def read(self, key: Key, limit: float | None = None, keep: bool = True) -> Stored:
        """The outer product of indices, or scattered points.

        `limit` overrides ``read_bytes``. Without `keep`, the chunks do not stay in the cache.
        """
        along = (key.rows, *key.others) if isinstance(key, Points) else key
        shape = tuple(map(len, along))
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
                rows, columns, *others = inside
                plane_first = np.moveaxis(chunk, key.axes, (0, 1))
                raw[target] = _narrowed(plane_first, others, first_axis=2)[rows, columns]
            else:
                raw[(*target, ...)] = _narrowed(chunk, inside, first_axis=0)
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
        chunks = self._layout.chunks
        height, width = (chunks[axis] for axis in points.axes)
        other_axes = [axis for axis in range(len(chunks)) if axis not in points.axes]
        others = list(itertools.product(*map(_pieces, points.others, _off_plane(chunks, points))))
        numbers = _block_numbers(chunks, points)
        order = np.argsort(numbers, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            rows, columns = points.rows[members], points.columns[members]
            on_plane = int(rows[0]) // height, int(columns[0]) // width
            rows, columns = rows % height, columns % width
            for pieces in others:
                off_plane, inside, target = zip(*pieces, strict=True) if pieces else ((), (), ())
                by_axis = dict(
                    zip((*points.axes, *other_axes), (*on_plane, *off_plane), strict=True)
                )
                position = tuple(by_axis[axis] for axis in range(len(chunks)))
                yield position, ((rows, columns, *inside), (members, *target))

    def _fetched(
        self, parts: Iterable[tuple[Position, T]], keep: bool
    ) -> Iterator[tuple[Chunk, T]]:
        chunk_bytes = math.prod(self._layout.chunks) * self._layout.stored_dtype.itemsize
        # Each batch waits a round trip. What the cache holds anyway costs no more memory.
        room = max(_BATCH_BYTES, self._source.limits.cache_bytes // 2 if keep else 0)
        size = max(2, min(_BATCH_CHUNKS, int(room // max(chunk_bytes, 1))))
        remaining = iter(parts)
        while batch := list(itertools.islice(remaining, size)):
            current_job().check()
            chunks = self._chunks.fetch([position for position, _ in batch], keep)
            yield from zip(chunks, (place for _, place in batch), strict=True)
