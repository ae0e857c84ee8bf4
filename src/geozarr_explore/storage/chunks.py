"""Fetching the chunks of one array: whole, or by range from shards."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from geozarr_explore.model.chunk_grid import ChunkGrid, chunk_holding, shape_at
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import Error, LimitError, StoreError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.layout import Layout
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.storage.cache import Batch, Loader
from geozarr_explore.storage.chunk_formats import ChunkFormats, Position
from geozarr_explore.storage.chunk_keys import ChunkKeys
from geozarr_explore.storage.inflate import InflationError
from geozarr_explore.storage.shard import ShardFormat, ShardIndex, inner_bytes
from geozarr_explore.storage.source import Source
from geozarr_explore.storage.tasks import compute

Chunk = NDArray[Any] | None
#: The offset and length of an inner chunk in its shard, and which chunk it is.
Span = tuple[int, int, Position]

#: Neighbouring ranges are merged up to this size; beyond it, parallel requests are quicker.
_MERGED_BYTES = 4 * 2**20


class _OversizedChunkError(LimitError, StoreError):
    """A chunk is both past a limit and corrupt."""


class _Shard(NamedTuple):
    """One shard. `first` is the position of its first chunk among those of the whole array."""

    key: str
    format: ShardFormat
    first: Position

    def spans(self, index: ShardIndex | None, positions: list[Position]) -> list[Span]:
        """Where those of `positions` lie that were written."""
        if index is None:
            return []
        found = ((index.span(tuple(map(operator.sub, p, self.first))), p) for p in positions)
        return [(*span, position) for span, position in found if span is not None]


class ChunkFetcher:
    """Chunks by position in the chunk grid. An unwritten chunk is None."""

    def __init__(self, source: Source, document: Document, layout: Layout, fill: Any) -> None:
        if layout.unreadable:
            raise StoreError(layout.unreadable)
        self._source, self._path, self._layout = source, document.path, layout
        self._keys = ChunkKeys(document)
        self._formats = ChunkFormats(document, layout, fill, source.limits.read_bytes)

    def fetch(self, positions: Sequence[Position], keep: bool) -> Iterable[Chunk]:
        """No position may be given twice.

        Without `keep`, the chunks do not stay in the cache, and may be read as they are iterated.
        """
        cache = self._source.cache
        keys = [(self._path, position) for position in positions]
        found = cache.lookup(keys)
        if missing := [key[1] for key in keys if key not in found]:
            batches = self._batches(missing)
            if not keep and not self._source.remote and current_job().takes_every_core:
                return self._load_in_turn(keys, found, batches)
            found |= cache.load(batches) if keep else self._load_unkept(batches)
        return [found[key] for key in keys]

    def key(self, position: Position) -> str:
        """The store key of a chunk or shard."""
        return self._keys.key(position)

    def exist(self, stored: Sequence[Position]) -> list[bool]:
        """Whether there are objects at these positions. This reads one byte of each."""
        return self._source.map(self._exists, stored)

    def one_written_in(self, stored: Position) -> Position | None:
        """A chunk of the object at a position. Of a shard, it is the middle one that is written."""
        if self._layout.shard_grid is None:
            return stored
        shard = self._shard(self._layout.shard_grid, stored)
        index = self._source.run(self._load_index, shard)[shard.key]
        if index is None:
            return None
        inner = index.written() + shard.first
        inner = inner[(inner < [cuts.count for cuts in self._layout.chunk_grid]).all(axis=1)]
        return tuple(inner[len(inner) // 2].tolist()) if len(inner) else None

    def are_written(self, positions: Sequence[Position]) -> list[bool]:
        """This reads one byte of each chunk, or the index of each shard."""
        grid = self._layout.shard_grid
        if grid is None:
            return self.exist(positions)
        outers = [self._shard_holding(grid, position) for position in positions]
        shards = {outer: self._shard(grid, outer) for outer in outers}
        loaded = self._source.map(self._load_index, list(shards.values()))
        indexes = {key: index for found in loaded for key, index in found.items()}
        return [
            bool(shards[outer].spans(indexes[shards[outer].key], [position]))
            for outer, position in zip(outers, positions, strict=True)
        ]

    async def _exists(self, position: Position) -> bool:
        return await self._source.chunk(self.key(position), 0, 1) is not None

    def _shard_holding(self, grid: ChunkGrid, position: Position) -> Position:
        return chunk_holding(grid, map(operator.mul, position, self._layout.chunks))

    def _undecodable(self, error: Exception, key: str, position: Position) -> Error:
        """`position` is that of any chunk at `key`, since they all have one size."""
        if isinstance(error, Error):
            return error
        if isinstance(error, InflationError):
            size = format_bytes(self._formats.chunk_bytes(position))
            return _OversizedChunkError(
                f"{self._named(key)} inflates beyond its declared size of {size}, so it is not "
                "decoded. Write the chunk again, or correct the array's chunk shape."
            )
        return StoreError(
            f"{self._named(key)} cannot be decoded: {error}. It is damaged, or the store has "
            "changed since it was opened; open it again, or restore the chunk."
        )

    def _named(self, key: str) -> str:
        return f"The chunk {key} in {self._source.location.label}"

    async def _load(self, position: Position) -> dict[Any, Chunk]:
        key = self.key(position)
        payload = await self._source.chunk(key)
        if payload is None:
            return {(self._path, position): None}
        return {(self._path, position): await compute(self._decode, key, position, payload.data)}

    async def _load_nothing(self, positions: list[Position]) -> dict[Any, Chunk]:
        return {(self._path, position): None for position in positions}

    def _decode(self, key: str, position: Position, data: bytes) -> NDArray[Any]:
        try:
            return self._formats.pipeline(position).decode(data)
        except Exception as error:
            raise self._undecodable(error, key, position) from None

    def _decode_spans(
        self, key: str, data: bytes, spans: list[Span], start: int = 0
    ) -> dict[Any, Chunk]:
        """`data` is the shard at `key`, from its byte `start`."""
        chunks: dict[Any, Chunk] = {}
        for offset, length, position in spans:
            try:
                inner = inner_bytes(data, offset - start, length)
                chunks[self._path, position] = self._formats.pipeline(position).decode(inner)
            except Exception as error:
                raise self._undecodable(error, key, position) from None
        return chunks

    def _load_in_turn(
        self, keys: Sequence[Any], found: dict[Any, Chunk], batches: list[Batch]
    ) -> Iterator[Chunk]:
        """On this thread, and each batch only when the caller comes to it.

        So a chunk is still in its core's cache when it is used, and the next reuses its memory.
        If many were freed at once, the allocator would return their pages to the system.
        """
        loaders = {key: load for loaded, load in batches for key in loaded}
        for key in keys:
            if key not in found:
                current_job().check()
                found |= self._source.run(loaders[key])
            yield found.pop(key)

    def _load_unkept(self, batches: list[Batch]) -> dict[Any, Chunk]:
        if self._source.remote:
            parts = self._source.map(operator.call, [load for _, load in batches])
            return {key: chunk for part in parts for key, chunk in part.items()}
        # Only the cache shares local loads among threads.
        loaded = self._source.cache.load(batches)
        for keys, _ in batches:
            for key in keys:
                self._source.cache.forget(key)
        return loaded

    def _batches(self, positions: list[Position]) -> list[Batch]:
        if self._layout.shard_grid is not None:
            return self._shard_batches(self._layout.shard_grid, positions)
        return [self._batch([position], partial(self._load, position)) for position in positions]

    def _shard_batches(self, grid: ChunkGrid, positions: list[Position]) -> list[Batch]:
        by_shard: dict[Position, list[Position]] = defaultdict(list)
        for position in positions:
            by_shard[self._shard_holding(grid, position)].append(position)
        batches: list[Batch] = []
        by_range: dict[_Shard, list[Position]] = {}
        for outer, wanted in by_shard.items():
            shard = self._shard(grid, outer)
            is_whole = len(wanted) == math.prod(shard.format.counts)
            if is_whole and len(wanted) * self._formats.chunk_bytes(wanted[0]) <= 2 * _MERGED_BYTES:
                batches.append(self._batch(wanted, partial(self._load_shard, shard, wanted)))
            else:
                by_range[shard] = wanted
        cache = self._source.cache
        indexes = cache.load([([s.key], partial(self._load_index, s)) for s in by_range])
        for shard, wanted in by_range.items():
            index = indexes[shard.key]
            batches += self._range_batches(shard, index, wanted)
            if index is not None and index.version is None:
                # This host cannot tell when a shard changes, so an old index is never trusted.
                cache.forget(shard.key)
        return batches

    def _shard(self, grid: ChunkGrid, outer: Position) -> _Shard:
        """The shard at a position in the grid of shards, unless its index is too large to read."""
        form = self._formats.shard_format(shape_at(grid, outer))
        limit = self._source.limits.read_bytes
        if form.index_length > max(limit, 2**20):
            raise LimitError(
                f"A shard index of {self._path} is {format_bytes(form.index_length)}, past the "
                f"limit of {format_bytes(limit)}. To read it, raise gx.Limits(read_bytes=...)."
            )
        first_cell = (cuts.span(at).start for cuts, at in zip(grid, outer, strict=True))
        return _Shard(self.key(outer), form, chunk_holding(self._layout.chunk_grid, first_cell))

    def _batch(self, positions: Sequence[Position], load: Loader) -> Batch:
        return [(self._path, position) for position in positions], load

    def _range_batches(
        self, shard: _Shard, index: ShardIndex | None, wanted: list[Position]
    ) -> Iterator[Batch]:
        spans = shard.spans(index, wanted)
        written = {position for *_, position in spans}
        if absent := [position for position in wanted if position not in written]:
            yield self._batch(absent, partial(self._load_nothing, absent))
        runs: list[list[Span]] = []
        end, was_loading = -1, False
        for offset, length, position in sorted(spans):
            loading = self._source.cache.is_loading((self._path, position))
            if offset != end or loading != was_loading or end - runs[-1][0][0] > _MERGED_BYTES:
                runs.append([])
            runs[-1].append((offset, length, position))
            end, was_loading = offset + length, loading
        for run in runs:
            load = partial(self._load_run, shard, index and index.version, run)
            yield self._batch([position for _, _, position in run], load)

    async def _load_index(self, shard: _Shard) -> dict[str, ShardIndex | None]:
        key, form, first = shard
        payload = await self._source.chunk(key, form.index_start, form.index_length)
        try:
            return {key: payload and form.index(payload.data, payload.version)}
        except Exception as error:
            raise self._undecodable(error, key, first) from None

    async def _load_run(
        self, shard: _Shard, version: object, run: list[Span], is_retry: bool = False
    ) -> dict[Any, Chunk]:
        key, start = shard.key, run[0][0]
        payload = await self._source.chunk(key, start, max(1, run[-1][0] + run[-1][1] - start))
        if payload is None or payload.version != version:
            if is_retry:
                raise StoreError(f"The shard {key} changes while it is read. Try again later.")
            return await self._load_rewritten(shard, [position for *_, position in run])
        return await compute(self._decode_spans, key, payload.data, run, start)

    async def _load_rewritten(self, shard: _Shard, wanted: list[Position]) -> dict[Any, Chunk]:
        """The shard has changed since its index was read, so the old offsets mean nothing."""
        self._source.cache.forget(shard.key)
        index = (await self._load_index(shard))[shard.key]
        chunks = await self._load_nothing(wanted)
        for span in shard.spans(index, wanted):
            chunks |= await self._load_run(shard, index and index.version, [span], is_retry=True)
        return chunks

    async def _load_shard(self, shard: _Shard, wanted: list[Position]) -> dict[Any, Chunk]:
        """Every chunk of a small shard is wanted, so one request brings them and the index."""
        payload = await self._source.chunk(shard.key)
        chunks = await self._load_nothing(wanted)
        if payload is None:
            return chunks
        try:
            spans = shard.spans(shard.format.index(payload.data), wanted)
        except Exception as error:
            raise self._undecodable(error, shard.key, shard.first) from None
        return chunks | await compute(self._decode_spans, shard.key, payload.data, spans)
