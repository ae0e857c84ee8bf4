"""Any zarr store object, Icechunk's included."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from zarr.abc.store import RangeByteRequest, Store, SuffixByteRequest
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync

from geozarr_explore.model.errors import StoreError
from geozarr_explore.storage.backend import (
    Backend,
    BackendError,
    DeniedError,
    Payload,
    Request,
    TooLargeError,
    TransientError,
)


class ZarrStoreBackend(Backend):
    remote = True

    def __init__(self, store: Store) -> None:
        self._store = store
        sync(store._ensure_open())

    def get(self, request: Request) -> Payload | None:
        span: RangeByteRequest | SuffixByteRequest | None = None
        if request.start is not None and request.start < 0:
            span = SuffixByteRequest(request.length)
        elif request.start is not None:
            span = RangeByteRequest(request.start, request.start + request.length)
        buffer = _run(self._store.get(request.key, default_buffer_prototype(), span))
        if buffer is None:
            return None
        if len(buffer) > request.limit:
            raise TooLargeError(len(buffer))
        return Payload(buffer.to_bytes(), whole=span is not None and len(buffer) > request.length)

    def folders(self, request: Request) -> list[str] | None:
        async def names() -> list[str]:
            return [name.rstrip("/") async for name in self._store.list_dir(request.key)]

        try:
            listed = _run(names()) if self._store.supports_listing else None
        except DeniedError:
            return None
        # Every group holds at least its own metadata, so nothing at all means no listing.
        return listed or None


def _run(coroutine: Any) -> Any:
    """Run on zarr's own event loop, to which its stores bind their connections."""
    try:
        return sync(coroutine)
    except FileNotFoundError:
        return None
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, PermissionError) or getattr(error, "status", None) == 403:
            raise DeniedError(cause) from None
        if isinstance(error, TimeoutError | ConnectionError):
            raise TransientError(cause) from None
        raise BackendError(cause) from None


def icechunk_store(folder: Path) -> Store:
    """The main branch of a local Icechunk repository."""
    try:
        import icechunk
    except ImportError:
        raise StoreError(
            f"{folder} is an Icechunk repository. To open it, run: pip install icechunk"
        ) from None
    repository = icechunk.Repository.open(icechunk.local_filesystem_storage(str(folder)))
    return repository.readonly_session("main").store
