"""What every kind of store must offer: get a key, list a folder, close."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import final

#: How many requests to a remote store may be under way at once.
REMOTE_CONCURRENCY = 128


@dataclass(frozen=True)
class Request:
    """A read of `key`: whole, or `length` bytes from `start` (from the end, if negative).

    A back end refuses more than `limit` bytes. It calls `repeated` for each further request that
    it makes on its own, as after a redirect, and `received` for bytes that it does not return.
    """

    key: str
    limit: int
    repeated: Callable[[], None]
    received: Callable[[int], None]
    start: int | None = None
    length: int = 0

    def cut(self, whole: bytes) -> bytes:
        """The part of a whole object that was asked for."""
        if self.start is None:
            return whole
        return whole[self.start :] if self.start < 0 else whole[self.start :][: self.length]


@final
@dataclass(frozen=True)
class Payload:
    """Bytes read. `version` changes when the object does; `whole` means a range was ignored."""

    data: bytes
    version: object = None
    whole: bool = False


class BackendError(Exception):
    """A read failed. The text is the cause, as the end of a sentence."""


class TransientError(BackendError):
    """A failure that another attempt may not meet. The server may ask to `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class DeniedError(BackendError):
    """Access is forbidden, which is also how many buckets say that a key is absent."""


class WebPageError(BackendError):
    """The server sent a page in place of the object."""


class TooLargeError(BackendError):
    """The object is larger than the request's limit."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.size = size


class Backend(ABC):
    """Blocking, thread-safe, read-only access to keys."""

    #: Whether requests wait on a network, so that many should be in flight at once.
    remote = False
    #: What to do when access is denied.
    access_advice = "Check its permissions."

    @abstractmethod
    def get(self, request: Request) -> Payload | None:
        """The bytes, or None where the key does not exist."""

    @abstractmethod
    def folders(self, request: Request) -> list[str] | None:
        """Names under the key that may be folders; None where the host cannot list."""

    def close(self) -> None:  # noqa: B027
        """Release connections and files."""
