"""The one path that every byte takes: it counts, limits, can be cancelled, and explains faults."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import Error, FetchError, LimitError, StoreError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.limits import Limits, as_count, format_bytes
from geozarr_explore.model.text import count
from geozarr_explore.storage.absence import KEY_OF_NOTHING, Absence
from geozarr_explore.storage.backend import (
    BackendError,
    Payload,
    RefusedError,
    Request,
    Sign,
    TooLargeError,
    TransientError,
)
from geozarr_explore.storage.cache import ChunkCache
from geozarr_explore.storage.connecting import backend_for
from geozarr_explore.storage.location import Location
from geozarr_explore.storage.pages import Cursor, Page
from geozarr_explore.storage.spool import Spool
from geozarr_explore.storage.tasks import Tasks, in_own_thread

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 1024


class _Purpose(NamedTuple):
    """The field of `IO` that counts a kind of request, and that of `Limits` that bounds it."""

    counter: Literal["metadata_requests", "chunk_requests"]
    limit: Literal["metadata_bytes", "read_bytes"]


_METADATA = _Purpose("metadata_requests", "metadata_bytes")
_CHUNKS = _Purpose("chunk_requests", "read_bytes")


@dataclass(frozen=True)
class IO:
    """What a store has read so far. Retries, redirects and listings count as requests."""

    metadata_requests: int = 0
    chunk_requests: int = 0
    bytes_read: int = 0
    cache_hits: int = 0

    def __str__(self) -> str:
        requests = count(self.metadata_requests + self.chunk_requests, "request")
        return f"{requests}, {format_bytes(self.bytes_read)}, {count(self.cache_hits, 'cache hit')}"


class RefusalError(FetchError):
    """The host withheld a key."""


class OutageError(FetchError):
    """The host kept failing, so nothing is known about the key."""


class Counters:
    """Running totals, shared by every back end that was tried in opening one store."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.totals = dict.fromkeys(("metadata_requests", "chunk_requests", "bytes_read"), 0)

    def add(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self.totals[name] += amount


class _Access:
    """What one process has of a store. None of it can be used in a forked one."""

    def __init__(
        self,
        location: Location,
        limits: Limits,
        counters: Counters,
        request_for: Callable[[str], Request],
    ) -> None:
        self.counters = counters
        self.unspooled = backend_for(location, limits)
        self.backend = Spool(self.unspooled)
        self.absence = Absence(self.backend, lambda key: self.unspooled.get(request_for(key)))
        self.tasks = Tasks(self.unspooled.remote, location.label)
        self.cache = ChunkCache(limits.cache_bytes, self.tasks.submit)

    def close(self) -> None:
        self.tasks.close()
        self.backend.close()
        self.cache.clear()


class Source:
    """Reads keys of the store at `location`. Its coroutines run in `run`, `map` or the cache."""

    def __init__(
        self, location: Location, limits: Limits, counters: Counters | None = None
    ) -> None:
        self.location, self.limits = location, limits
        self._accesses: dict[int, _Access] = {}
        self.is_closed = False
        self.remote = self._connect(counters or Counters()).backend.remote

    @property
    def cache(self) -> ChunkCache:
        return self._access.cache

    @property
    def pinned_location(self) -> Location:
        """Where another process finds the same data, though a branch may have moved on."""
        backend = self._access.unspooled
        target = self.location.target if backend.pinned is None else backend.pinned
        return replace(self.location, target=target, version=backend.snapshot)

    @property
    def documents(self) -> tuple[Document, ...]:
        """Every node of a source that is not Zarr. A Zarr store gives none."""
        return self._access.unspooled.documents

    @property
    def io(self) -> IO:
        return IO(**self._access.counters.totals, cache_hits=self.cache.hits)

    def close(self) -> None:
        """End the reads that are under way, with an error, and refuse any more."""
        self.is_closed = True
        if (access := self._accesses.get(os.getpid())) is not None:
            access.close()

    def run(self, read: Callable[..., Coroutine[Any, Any, R]], *arguments: Any) -> R:
        """Wait for one read."""
        return self._access.tasks.run(partial(read, *arguments))

    def map(
        self, read: Callable[[T], Coroutine[Any, Any, R]], items: Sequence[T], label: str = ""
    ) -> list[R]:
        """Read for each item, at once where requests are slow."""
        job = current_job()
        results: list[R] = []
        for first in range(0, len(items), _AT_ONCE):
            job.check()
            part = items[first : first + _AT_ONCE]
            results += self._access.tasks.run_all([partial(read, item) for item in part])
            if label and len(items) > _AT_ONCE:
                job.report(label, len(results), len(items))
        return results

    def side_by_side(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`map`, for a function that waits for its reads. Each item may take a thread."""
        return self.map(partial(in_own_thread, function), items)

    async def guess(self, key: str) -> bytes | None:
        """Like `metadata`, but a `RefusalError` is raised at once, and may mean anything."""
        request = self._request(key, _METADATA)
        with self._explained(request, _METADATA):
            return self._document(key, await self._access.backend.get(request))

    async def metadata(self, key: str) -> bytes | None:
        """A metadata document, or None where there is none."""
        request = self._request(key, _METADATA)
        # A web application answers any path that it does not have with its own page.
        signs: tuple[Sign, ...] = ("forbidden", "sent elsewhere", "page")
        with self._explained(request, _METADATA):
            return self._document(key, await self._access.absence.get(request, signs))

    async def folders(self, key: str) -> list[str] | None:
        """Names of the folders under `key`, or None where the host cannot list."""
        request = self._request(key, _METADATA)
        with self._explained(request, _METADATA, f"The listing of /{key}"):
            return await self._access.absence.folders(request)

    async def objects(self, key: str, cursor: Cursor) -> Page | None:
        """A page of the objects below `key`, or None where the host cannot list."""
        request = self._request(key, _METADATA)
        with self._explained(request, _METADATA, f"The listing of /{key}"):
            return await self._access.absence.objects(request, cursor)

    async def chunk(self, key: str, start: int | None = None, length: int = 0) -> Payload | None:
        """A chunk, a shard or a range of one; None where it was never written."""
        request = self._request(key, _CHUNKS, start, length)
        try:  # Not by `_explained`, whose cost shows over many chunks.
            if start is None and not self.remote:  # There is nothing to retry, or to spool.
                return await self._access.unspooled.get(request)
            return await self._access.absence.get(request, ("forbidden", "sent elsewhere"))
        except Exception as error:
            raise self._error(error, key, request.limit, _CHUNKS) from None

    def refuses(self, key: str) -> bool:
        """Whether the host answers 403 for a key, in the way that shows it to be absent."""
        return self.run(self._refuses, key)

    @lazy
    def refuses_absent_keys(self) -> bool:
        """Whether the host answers 403 for a key that no store has. Its answer is kept."""
        return self.refuses(KEY_OF_NOTHING)

    @property
    def _access(self) -> _Access:
        if (access := self._accesses.get(os.getpid())) is not None:
            return access
        # A forked process connects again. It keeps the parent's access, whose sockets it shares.
        parents = next(iter(self._accesses.values()))
        access = self._connect(Counters())
        access.absence.readable = parents.absence.readable
        if self.is_closed:
            access.close()
        return access

    def _connect(self, counters: Counters) -> _Access:
        def glance(key: str) -> Request:
            return _request(key, _METADATA, self.limits, counters).of(key, 0, 1)

        request = _request("", _METADATA, self.limits, counters)
        with self._explained(request, _METADATA):
            access = _Access(self.location, self.limits, counters, glance)
            try:
                access.tasks.run(partial(access.absence.open, request))
            except BaseException:
                access.close()
                raise
        return self._accesses.setdefault(os.getpid(), access)

    async def _refuses(self, key: str) -> bool:
        request = self._request(key, _METADATA, 0, 1)
        with self._explained(request, _METADATA):
            try:
                await self._access.unspooled.get(request)
            except RefusedError as refusal:
                if refusal.sign == "forbidden":
                    return await self._access.absence.get(request, ("forbidden",)) is None
        return False

    def _document(self, key: str, payload: Payload | None) -> bytes | None:
        if payload is None:
            return None
        self._access.absence.note_readable(key, len(payload.data))
        return payload.data

    def _request(
        self, key: str, purpose: _Purpose, start: int | None = None, length: int = 0
    ) -> Request:
        return _request(key, purpose, self.limits, self._access.counters, start, length)

    @contextmanager
    def _explained(self, request: Request, purpose: _Purpose, what: str = "") -> Iterator[None]:
        """Whatever goes wrong becomes one of our errors, which holds no secret."""
        try:
            yield
        except Exception as error:
            raise self._error(error, what or request.key, request.limit, purpose) from None

    def _error(self, error: Exception, what: str, limit: int, purpose: _Purpose) -> Error:
        if isinstance(error, Error):
            return error
        label = self.location.label
        subject = f"{what} in {label}" if what else label
        if isinstance(error, TooLargeError):
            return LimitError(
                f"{subject} takes a read of at least {format_bytes(error.size)}, past the limit of "
                f"{format_bytes(limit)}. To read it, raise gx.Limits({purpose.limit}=...)."
            )
        cause = (
            str(error) if isinstance(error, BackendError) else f"{type(error).__name__}: {error}"
        )
        verb = "read" if what else "opened"
        failure = f"{subject} cannot be {verb}: {self.location.scrub(cause).rstrip('.')}."
        if isinstance(error, RefusedError):
            return RefusalError(f"{failure} {error.advice}")
        if isinstance(error, TransientError):
            advice = "Retrying did not help; check the address, or try again later."
            return OutageError(f"{failure} {advice}")
        if isinstance(error, BackendError):
            return FetchError(failure)
        return FetchError(f"{failure} Check the address and storage_options.")


def _request(
    key: str,
    purpose: _Purpose,
    limits: Limits,
    counters: Counters,
    start: int | None = None,
    length: int = 0,
) -> Request:
    if "\0" in key or ".." in key.replace("\\", "/").split("/"):
        raise StoreError(f"The key {key!r} would leave the store, so it is not read.")
    limit = as_count(getattr(limits, purpose.limit))
    sent, received = partial(counters.add, purpose.counter), partial(counters.add, "bytes_read")
    return Request(key, limit, sent, received, start, length)
