"""What every kind of store must offer: get a key, list a folder, close."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, final

from geozarr_explore.model.document import Document
from geozarr_explore.storage.pages import Cursor, Page

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: The ways in which some hosts say that a key is absent, other than a plain 404.
Sign = Literal["forbidden", "page", "sent elsewhere"]


class Request(NamedTuple):
    """A read of `key`: whole, or `length` bytes from `start` (from the end, if negative).

    A back end refuses more than `limit` bytes. It calls `sent` for each further request that it
    makes on its own, as after a redirect, and `received` for bytes that it does not return.
    """

    key: str
    limit: int
    sent: Callable[[], None]
    received: Callable[[int], None]
    start: int | None = None
    length: int = 0

    def of(self, key: str, start: int | None = None, length: int = 0) -> Request:
        """Another read, which has the same limit and is counted in the same place."""
        return self._replace(key=key, start=start, length=length)

    def with_room(self, size: int) -> Request:
        """The same read, with a limit that admits `size` bytes."""
        return self._replace(limit=max(self.limit, size))

    def span(self, size: int) -> range:
        """The bytes that are asked for, of an object of this size."""
        if self.start is None:
            return range(size)
        return range(size)[self.start :][: self.length]

    def cut(self, whole: bytes) -> bytes:
        """The part of a whole object that is asked for."""
        span = self.span(len(whole))
        return whole[span.start : span.stop]

    def admit(self, size: int) -> None:
        """Raise if this many bytes are past the limit."""
        if size > self.limit:
            raise TooLargeError(size)


@final
class Payload(NamedTuple):
    """Bytes read.

    Attributes
    ----------
    version
        Changes when the object does; None where the host cannot tell.
    size
        That of the whole object, if it is known.
    whole
        A range was asked for, but this is the whole object.
    cells
        In place of `data`, from a source whose own library decompresses its chunks.
    """

    data: bytes
    version: object = None
    size: int | None = None
    whole: bool = False
    cells: NDArray[Any] | None = None


class BackendError(Exception):
    """A read failed. The text is the cause, as the end of a sentence."""


class TransientError(BackendError):
    """A failure that another attempt may not meet."""


class BusyError(TransientError):
    """The host has too much to do. It may ask to be left alone for `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class RefusedError(BackendError):
    """The host withheld the object. With a `sign`, that may be how it answers for absent keys."""

    def __init__(self, cause: str, advice: str, sign: Sign | None = None) -> None:
        super().__init__(cause)
        self.advice, self.sign = advice, sign

    def of_file(self, name: str) -> RefusedError:
        """This refusal, met at a file behind the key. It cannot mean that the key is absent."""
        return RefusedError(f"for {name}, {self}", self.advice)


class TooLargeError(BackendError):
    """The object is larger than the request's limit."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.size = size


class Backend(ABC):
    """Read-only access to keys.

    The methods of a remote back end run on the event loop of `tasks.py`, and must not block it.
    Those of a local one run in any thread, and must never wait for the loop.
    """

    #: Whether requests may wait on a network, so that many should be in flight at once.
    remote = False
    #: Once it is open: the ID of the version that is read, for a store that has versions.
    snapshot = ""
    #: A copy of the object that is read, for one that its owner may go on changing.
    pinned: Any = None
    #: Once it is open: every node, for a source that is not Zarr and so has no metadata files.
    documents: tuple[Document, ...] = ()

    async def open(self, request: Request) -> None:  # noqa: B027
        """Read what is needed before any key can be."""

    @abstractmethod
    async def get(self, request: Request) -> Payload | None:
        """The bytes, or None where the key does not exist."""

    @abstractmethod
    async def folders(self, request: Request) -> list[str] | None:
        """Names under the key that may be folders; None where the host cannot list."""

    async def objects(self, request: Request, cursor: Cursor) -> Page | None:
        """A page of the objects below the key; None where the host cannot list them."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release connections and files."""


class Transport(Backend):
    """A back end that fetches bytes itself, and makes one attempt. `Connection` does the rest."""

    #: Transports with the same name for their host share what it can take at once.
    host = ""
