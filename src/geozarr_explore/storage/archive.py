"""A store in a zip file, with its root at the top or in one folder."""

from __future__ import annotations

import threading
import zipfile
import zlib
from collections import defaultdict
from typing import IO

from geozarr_explore.storage.backend import Backend, BackendError, Payload, Request, TooLargeError


class ZipBackend(Backend):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # zipfile's seeking is not safe across threads.
        self._lock = threading.Lock()
        self._archive = zipfile.ZipFile(file)
        members = [
            member
            for member in self._archive.infolist()
            if not member.is_dir() and not member.filename.startswith(("__MACOSX/", ".DS_Store"))
        ]
        names = [member.filename.replace("\\", "/").removeprefix("./") for member in members]
        tops = {name.partition("/")[0] + "/" for name in names}
        wrapper = tops.pop() if len(tops) == 1 else ""
        self._members = {n.removeprefix(wrapper): m for n, m in zip(names, members, strict=True)}
        self._folders: dict[str, set[str]] = defaultdict(set)
        for key in self._members:
            folder = key.rpartition("/")[0]
            while folder:
                above, _, name = folder.rpartition("/")
                if name in self._folders[above]:
                    break
                self._folders[above].add(name)
                folder = above

    def get(self, request: Request) -> Payload | None:
        member = self._members.get(request.key)
        if member is None:
            return None
        start, size = 0, member.file_size
        if request.start is not None:
            start = max(0, size + request.start) if request.start < 0 else request.start
            size = request.length
        if size > request.limit:
            raise TooLargeError(size)
        try:
            with self._lock, self._archive.open(member) as file:
                file.seek(start)
                return Payload(file.read(size), member.CRC)
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as e:
            raise BackendError(f"the zip file is damaged or encrypted ({e})") from None

    def folders(self, request: Request) -> list[str] | None:
        return list(self._folders.get(request.key, ()))

    def close(self) -> None:
        self._archive.close()
        self._file.close()
