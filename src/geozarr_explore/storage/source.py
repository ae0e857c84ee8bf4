"""The one path that every byte takes: it counts, retries, limits and can be cancelled."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from geozarr_explore.model.errors import LimitError, StoreError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.lazy import lazy
from geozarr_explore.model.limits import Limits, format_bytes
from geozarr_explore.model.text import count
from geozarr_explore.storage.backend import (
    REMOTE_CONCURRENCY,
    BackendError,
    DeniedError,
    Payload,
    Request,
    TooLargeError,
    TransientError,
    WebPageError,
)
from geozarr_explore.storage.cache import ChunkCache, wait_for
from geozarr_explore.storage.location import Location

T = TypeVar("T")
R = TypeVar("R")

_BACK_OFF = (0.1, 0.3, 0.9, 1.5)
_RETRY_SECONDS = 30
_ACCESS_RECHECK_SECONDS = 2
#: Zarr reserves the names that start with two underscores, so no node has this one.
_KEY_OF_NOTHING = "__absent__"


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


class RefusalError(StoreError):
    """The host gave no object for a key, in a way that some hosts use for absent keys."""


class AccessError(RefusalError):
    """The host forbade access to a key."""


class Tally:
    """Running totals, shared by every back end that was tried in opening one store."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.totals = dict.fromkeys(("metadata_requests", "chunk_requests", "bytes_read"), 0)

    def add(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self.totals[name] += amount


class Source:
    """Reads keys of the store at `location`."""

    def __init__(self, location: Location, limits: Limits, tally: Tally | None = None) -> None:
        self.location = location
        self.limits = limits
        self._backend = location.connect(limits)
        self.remote = self._backend.remote
        workers = REMOTE_CONCURRENCY if self.remote else min(8, os.cpu_count() or 2)
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="geozarr-read")
        self._tally = tally or Tally()
        self._closed = threading.Event()
        self._readable_key: str | None = None
        self._access_checked = -float("inf")
        self._access_lock = threading.Lock()
        self.cache = ChunkCache(limits.cache_bytes, self._submit)

    @property
    def io(self) -> IO:
        return IO(**self._tally.totals, cache_hits=self.cache.hits)

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._backend.close()
        self.cache.clear()

    def map(self, function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
        """Apply a function that reads to each item, concurrently where requests are slow."""
        job = current_job()
        results: list[R] = []
        for first in range(0, len(items), 1024):
            part = items[first : first + 1024]
            if self.remote:
                futures = [self._submit(partial(function, item)) for item in part]
                try:
                    wait_for(futures)
                    self._check_open()
                    results += [future.result() for future in futures]
                finally:
                    for future in futures:
                        future.cancel()
            else:
                job.check()
                results += map(function, part)
            if label and len(items) > 1024:
                job.report(label, len(results), len(items))
        return results

    def metadata(self, key: str) -> bytes | None:
        """A metadata document, or None where there is none."""
        payload = self._get(key, "metadata_requests", "metadata_bytes")
        if payload is None:
            return None
        self._readable_key = self._readable_key or key
        return payload.data

    def folders(self, key: str) -> list[str] | None:
        """Names of the folders under `key`, or None where the host cannot list."""
        request = self._request(key, "metadata_requests", "metadata_bytes")
        return self._attempt(self._backend.folders, request, "metadata_bytes")

    def chunk(self, key: str, start: int | None = None, length: int = 0) -> Payload | None:
        """A chunk, a shard or a range of one; None where it was never written."""
        whole = self.cache.lookup([("whole", key)]) if start is not None else {}
        kept = Payload(whole["whole", key].obj, whole=True) if whole else None
        payload = kept or self._get(key, "chunk_requests", "read_bytes", start, length)
        if payload is None or not payload.whole:
            return payload
        # The server ignores ranges. Keep the shard, or each inner chunk would download it again.
        self.cache.put(("whole", key), memoryview(payload.data))
        part = self._request(key, "chunk_requests", "read_bytes", start, length).cut(payload.data)
        return Payload(part, len(payload.data))

    def denies_absent_keys(self) -> bool:
        """Whether a key that was readable still is, so that a refusal means "no such key".

        Without this, an expired token would turn every chunk into fill values.
        """
        with self._access_lock:
            if self._readable_key is None:
                return False
            if time.monotonic() - self._access_checked > _ACCESS_RECHECK_SECONDS:
                try:
                    self._get(self._readable_key, "metadata_requests", "metadata_bytes", 0, 1)
                except AccessError:
                    return False
                self._access_checked = time.monotonic()
            return True

    def refuses(self, key: str) -> bool:
        """Whether the host answers 403 for a key, while another is still readable."""
        try:
            self._get(key, "metadata_requests", "metadata_bytes", 0, 1)
        except AccessError:
            return self.denies_absent_keys()
        return False

    @lazy
    def refuses_absent_keys(self) -> bool:
        """Whether the host answers 403 for a key that no store has. Its answer is kept."""
        return self.refuses(_KEY_OF_NOTHING)

    def _submit(self, function: Callable[[], T]) -> Future[T]:
        self._check_open()
        return self._pool.submit(function)

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise StoreError(f"{self.location.label} was closed. Open it again to read from it.")

    def _request(
        self, key: str, counter: str, limit: str, start: int | None = None, length: int = 0
    ) -> Request:
        if "\0" in key or ".." in key.replace("\\", "/").split("/"):
            raise StoreError(f"The key {key!r} would leave the store, so it is not read.")
        tallies = partial(self._tally.add, counter), partial(self._tally.add, "bytes_read")
        return Request(key, int(min(getattr(self.limits, limit), 2**62)), *tallies, start, length)

    def _get(
        self, key: str, counter: str, limit: str, start: int | None = None, length: int = 0
    ) -> Payload | None:
        request = self._request(key, counter, limit, start, length)
        payload = self._attempt(self._backend.get, request, limit)
        if payload is not None:
            self._tally.add("bytes_read", len(payload.data))
        return payload

    def _attempt(self, call: Callable[[Request], T], request: Request, limit: str) -> T:
        started = time.monotonic()
        pauses = iter(_BACK_OFF)
        while True:
            self._check_open()
            request.repeated()
            try:
                return call(request)
            except TransientError as error:
                pause = next(pauses, None)
                if pause is None or time.monotonic() - started > _RETRY_SECONDS:
                    advice = "Retrying did not help; check the address, or try again later."
                    raise StoreError(self._failure(request, error, advice)) from None
                self._closed.wait(max(pause, error.wait))
            except TooLargeError as error:
                raise LimitError(
                    f"{request.key} in {self.location.label} is at least "
                    f"{format_bytes(error.size)}, past the limit of {format_bytes(request.limit)}. "
                    f"To read it, raise gx.Limits({limit}=...)."
                ) from None
            except DeniedError as error:
                advice = self._backend.access_advice
                raise AccessError(self._failure(request, error, advice)) from None
            except WebPageError as error:
                advice = "Use the address of the raw files, with credentials if they need any."
                raise RefusalError(self._failure(request, error, advice)) from None
            except (BackendError, UnicodeError) as error:
                raise StoreError(self._failure(request, error, "")) from None

    def _failure(self, request: Request, error: Exception, advice: str) -> str:
        cause = self.location.scrub(str(error)).rstrip(".")
        what = request.key or "The listing"
        return f"{what} in {self.location.label} cannot be read: {cause}. {advice}".strip()
