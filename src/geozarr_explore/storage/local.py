"""A store in a folder."""

from __future__ import annotations

import errno
import os
import stat
from pathlib import Path

from geozarr_explore.storage.backend import BackendError, Payload, Request, Transport
from geozarr_explore.storage.pages import Cursor, Page, Unsized, prefix_of
from geozarr_explore.storage.tasks import compute

_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EISDIR)
_FILES_IN_PAGE = 5000
#: A named pipe must not block, and Windows must not take the bytes for text.
_TO_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Folder(Transport):
    def __init__(self, root: Path) -> None:
        self.root = root

    async def get(self, request: Request) -> Payload | None:
        return await compute(self._read, request)

    async def folders(self, request: Request) -> list[str] | None:
        return await compute(self._list, self.root / request.key)

    async def objects(self, request: Request, cursor: Cursor) -> Page | None:
        return await compute(self._page, request.key, cursor)

    def _read(self, request: Request) -> Payload | None:
        try:
            return _read_file(f"{self.root}/{request.key}", request)
        except OSError as error:
            if error.errno not in _ABSENT:
                raise BackendError(error.strerror or str(error)) from None
            self._require_absence(request.key)
            return None

    def _require_absence(self, key: str) -> None:
        """Raise if a key is not found only because the store is gone, or a link leads nowhere."""
        nearest = key
        while nearest and not os.path.lexists(f"{self.root}/{nearest}"):
            nearest = nearest.rpartition("/")[0]
        if not nearest and not self.root.is_dir():
            raise BackendError("the store's folder is gone")
        if (self.root / nearest).exists():
            return
        if nearest == key:
            raise BackendError("it is a link to a file that is missing")
        raise BackendError(f"{nearest} is a link to a folder that is missing")

    def _list(self, folder: Path) -> list[str]:
        try:
            with os.scandir(folder) as entries:
                return [entry.name for entry in entries if _is_subfolder(entry, folder)]
        except OSError as error:
            if error.errno in _ABSENT:
                return []
            raise BackendError(error.strerror or str(error)) from None

    def _page(self, key: str, cursor: Cursor) -> Page:
        try:
            files, folders = (cursor.rest, []) if cursor.rest else self._entries(key, cursor.most)
            keys = files.next_keys(_FILES_IN_PAGE)
            sizes = {key: self._size(key) if cursor.with_sizes else None for key in keys}
        except OSError as error:
            raise BackendError(error.strerror or str(error)) from None
        return files.page(sizes, folders)

    def _entries(self, key: str, most: int) -> tuple[Unsized, list[str]]:
        """The files and the folders in a folder."""
        folder, prefix = self.root / key, prefix_of(key)
        files: list[str] = []
        folders: list[str] = []
        if not folder.is_dir():
            self._require_absence(key)
            return Unsized(files), folders  # The node is only in consolidated metadata.
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    files.append(prefix + entry.name)
                elif _is_subfolder(entry, folder):
                    folders.append(prefix + entry.name)
                if max(len(files), len(folders)) > most:
                    break
        return Unsized(sorted(files)), folders

    def _size(self, key: str) -> int | None:
        try:
            return os.stat(f"{self.root}/{key}").st_size  # noqa: PTH116
        except FileNotFoundError:
            return None  # A link to a file that is missing.


def _read_file(path: str, request: Request) -> Payload:
    """Not by `open`, which makes more system calls. After each, a thread queues for the GIL."""
    file = os.open(path, _TO_READ)
    try:
        status = os.fstat(file)
        if stat.S_ISDIR(status.st_mode):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not stat.S_ISREG(status.st_mode):
            raise BackendError("it is not a regular file")
        span = request.span(status.st_size)
        request.admit(len(span))
        if span.start:
            os.lseek(file, span.start, os.SEEK_SET)
        data = b""
        while len(data) < len(span) and (more := os.read(file, len(span) - len(data))):
            data += more
    finally:
        os.close(file)
    return Payload(data, (status.st_mtime_ns, status.st_size, status.st_ino), status.st_size)


def _is_subfolder(entry: os.DirEntry[str], folder: Path) -> bool:
    """A link back up would make the hierarchy endless."""
    if not entry.is_symlink():
        return entry.is_dir()
    target = Path(entry.path)
    return target.is_dir() and not any(
        above.resolve().is_relative_to(target.resolve()) for above in (folder, *folder.parents)
    )
