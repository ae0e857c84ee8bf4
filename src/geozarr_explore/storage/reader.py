"""Assembling stored values from chunks, a bounded number of chunks at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.chunk_grid import chunk_holding
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError
from geozarr_explore.model.indices import Cost, Key, Points, check_result_size, result_shape
from geozarr_explore.model.job import current_job
from geozarr_explore.model.layout import Layout
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.storage.chunks import Chunk, ChunkFetcher
from geozarr_explore.storage.pieces import Piece, Split, touched
from geozarr_explore.storage.slices import SliceFetcher
from geozarr_explore.storage.source import Source

_BATCH_BYTES = 32 * 2**20
_BATCH_CHUNKS = 512


@dataclass(frozen=True)
class Stored:
    """Values as they are on disk. `absent` marks cells of unwritten chunks, if there are any."""

    raw: NDArray[Any]
    absent: NDArray[np.bool_] | None


def cost(layout: Layout, key: Key) -> Cost:
    """What a read would touch. For ranges this is arithmetic."""
    chunks, cells = touched(layout.chunk_grid, key)
    shards = 0 if layout.shard_grid is None else touched(layout.shard_grid, key).chunks
    size = max(cells, _cells_counted(key)) * layout.stored_dtype.itemsize
    return Cost(chunks=chunks, bytes=size, requests=chunks + shards)


def _cells_counted(key: Key) -> int:
    """Repeated indices can make a result far larger than the chunks that it comes from."""
    if isinstance(key, Points) and key.are_pixels:
        return 0
    return math.prod(result_shape(key))


def _has_lists(key: Key) -> bool:
    return isinstance(key, Points) or not all(isinstance(indices, range) for indices in key)


class ArrayReader:
    """Reads one array. Cells of unwritten chunks hold `fill`, a value of the stored type."""

    def __init__(self, source: Source, document: Document, layout: Layout, fill: Any) -> None:
        self._source, self._layout, self._fill, self._path = source, layout, fill, document.path
        self._chunks: ChunkFetcher | SliceFetcher
        if document.is_zarr:
            self._chunks = ChunkFetcher(source, document, layout, fill)
        else:
            self._chunks = SliceFetcher(source, document.path, layout)

    def read(self, key: Key, limit: float | None = None, keep: bool = True) -> Stored:
        """The outer product of indices, or scattered points.

        `limit` overrides ``read_bytes``. Without `keep`, the chunks do not stay in the cache.
        """
        self._check(key, self._source.limits.read_bytes if limit is None else limit)
        raw, absent = np.empty(result_shape(key), self._layout.stored_dtype), None
        split = Split(self._layout.chunk_grid, key)
        arranged = split.arranged(raw)
        for chunk, piece in self._fetched(split, keep):
            if chunk is not None:
                split.copy(chunk, piece, arranged)
                del chunk  # So that the next one can be decoded into its memory.
                continue
            if absent is None:
                absent = np.zeros(raw.shape, bool)
            arranged[piece.target], split.arranged(absent)[piece.target] = self._fill, True
        return Stored(raw, absent)

    def written(self, key: Sequence[range]) -> Iterator[NDArray[Any]]:
        """A view of the cells of `key` in each chunk that was written. None stays in the cache."""
        self._check(key, self._source.limits.read_bytes)
        split = Split(self._layout.chunk_grid, key)
        for chunk, piece in self._fetched(split, keep=False):
            if chunk is not None:
                yield split.taken(chunk, piece)

    def key_of(self, index: Sequence[int]) -> str:
        """The store key of the chunk, or of the shard, that holds a cell."""
        grid = self._layout.shard_grid or self._layout.chunk_grid
        return self._chunks.key(chunk_holding(grid, index))

    def are_written(self, cells: Sequence[Sequence[int]]) -> list[bool]:
        """Whether the chunk that holds each cell exists. None is read."""
        grid = self._layout.chunk_grid
        return self._chunks.are_written([chunk_holding(grid, cell) for cell in cells])

    def objects_exist(self, positions: Sequence[tuple[int, ...]]) -> list[bool]:
        """Whether the chunks, or the shards, at these positions exist. None is read."""
        return self._chunks.exist(positions)

    def written_chunk_in(self, position: tuple[int, ...]) -> tuple[range, ...] | None:
        """The cells of a chunk in the object at a position; None if it is a shard that has none."""
        chunk = self._chunks.one_written_in(position)
        if chunk is None:
            return None
        grid = self._layout.chunk_grid
        return tuple(cuts.cells(at, at) for cuts, at in zip(grid, chunk, strict=True))

    def _check(self, key: Key, limit: float) -> None:
        needed = cost(self._layout, key)
        if needed.bytes > limit and _has_lists(key):
            item_bytes = self._layout.stored_dtype.itemsize
            check_result_size(self._path, _cells_counted(key), item_bytes, limit)
        # Tiny chunks cost little memory but a request each, so their number is bounded too.
        if needed.bytes > limit or needed.chunks > max(2**20, limit / 1024):
            raise LimitError(
                f"This read of {self._path} touches {needed}, past the limit of "
                f"{format_bytes(limit)}. Select less, or raise gx.Limits(read_bytes=...)."
            )

    def _fetched(self, pieces: Iterable[Piece], keep: bool) -> Iterator[tuple[Chunk, Piece]]:
        # Each batch waits a round trip. What the cache holds anyway costs no more memory.
        room = max(_BATCH_BYTES, self._source.limits.cache_bytes // 2 if keep else 0)
        for batch in _batches(pieces, room / max(self._layout.stored_dtype.itemsize, 1)):
            current_job().check()
            positions = [piece.position for piece in batch]
            chunks = iter(self._chunks.fetch(positions, keep))
            for piece in batch:  # `zip` would hold each chunk until it had the next.
                yield next(chunks), piece


def _batches(pieces: Iterable[Piece], most_cells: float) -> Iterator[list[Piece]]:
    """However large the chunks are, two are fetched at once."""
    batch: list[Piece] = []
    cells = 0
    for piece in pieces:
        is_full = len(batch) == _BATCH_CHUNKS or cells + piece.chunk_cells > most_cells
        if is_full and len(batch) >= 2:
            yield batch
            batch, cells = [], 0
        batch.append(piece)
        cells += piece.chunk_cells
    if batch:
        yield batch
