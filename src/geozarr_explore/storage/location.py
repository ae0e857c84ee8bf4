"""From what a user names as a source to the back ends that may hold it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from geozarr_explore.model.errors import Error, StoreError
from geozarr_explore.model.limits import Limits
from geozarr_explore.model.text import redact
from geozarr_explore.storage.backend import Backend, Request
from geozarr_explore.storage.local import FolderBackend
from geozarr_explore.storage.metadata import METADATA_KEYS, parse_json

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
_ZIP = re.compile(r"(.*?\.zip)(/.*)?$", re.IGNORECASE)
_STORE_SUFFIXES = (".zarr", ".levels")


@dataclass(frozen=True)
class Location:
    """Where a store is: a folder, a URL without its query, or an object; and a node inside it."""

    target: Any = field(repr=False)
    node: str = "/"
    query: str = field(default="", repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    name: str | None = None

    @property
    def is_local(self) -> bool:
        return isinstance(self.target, Path)

    @property
    def is_addressable(self) -> bool:
        """Whether `label` can be given to `open` again."""
        return isinstance(self.target, str | Path)

    @property
    def label(self) -> str:
        """The name to show. It holds no credentials."""
        if self.name or self.is_addressable:
            return self.name or self.scrub(str(self.target))
        return f"<{type(self.target).__name__}>"

    def scrub(self, text: str) -> str:
        """`text` without anything secret that was given with this location."""
        for secret in _secrets({**self.options, "token": self.query}):
            text = text.replace(secret, "…")
        return redact(re.sub(r"(?<=http://)[^/\s]*@|(?<=https://)[^/\s]*@", "", text))

    def up(self) -> Location | None:
        """The same node, seen from the folder above."""
        if isinstance(self.target, Path):
            above: Any = self.target.parent
            name = self.target.name
        elif isinstance(self.target, str) and "/" in self.target.rpartition("://")[2].strip("/"):
            above, _, name = self.target.rpartition("/")
            name = unquote(name) if self.target.startswith("http") else name
        else:
            return None
        return replace(self, target=above, node=f"/{name}{self.node}".rstrip("/")) if name else None

    @property
    def is_named_as_store(self) -> bool:
        return self.is_addressable and str(self.target).lower().endswith(_STORE_SUFFIXES)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Whatever a third party's constructor raises becomes one sentence without secrets."""
        try:
            yield
        except Error:
            raise
        except Exception as error:
            cause = self.scrub(f"{type(error).__name__}: {error}")
            raise StoreError(
                f"{self.label} cannot be opened ({cause}). Check the address and storage_options."
            ) from None

    def connect(self, limits: Limits) -> Backend:
        with self.explaining():
            if isinstance(self.target, Mapping):
                from geozarr_explore.storage.filesystems import connect_references

                return connect_references(self.target, self.options, local=True)
            if not self.is_addressable:
                from geozarr_explore.storage.zarr_store import ZarrStoreBackend

                return ZarrStoreBackend(self.target)
            is_file = not self.is_local or self.target.is_file()
            if is_file and str(self.target).lower().endswith(".zip"):
                return self._zip()
            if is_file and str(self.target).lower().endswith(".json"):
                return self._references(limits)
            return self._folder()

    def _folder(self) -> Backend:
        if self.is_local:
            if (self.target / "snapshots").is_dir() and (self.target / "transactions").is_dir():
                from geozarr_explore.storage.zarr_store import ZarrStoreBackend, icechunk_store

                return ZarrStoreBackend(icechunk_store(self.target))
            return FolderBackend(self.target)
        if self.target.startswith(("http://", "https://")):
            from geozarr_explore.storage.http import HttpBackend

            return HttpBackend(self.target + self.query, self.options)
        from geozarr_explore.storage.filesystems import connect

        return connect(self.target, self.options)

    def _zip(self) -> Backend:
        from geozarr_explore.storage.archive import ZipBackend

        if self.is_local:
            return ZipBackend(self.target.open("rb"))
        from geozarr_explore.storage.filesystems import connect

        remote = connect(self.target + self.query, self.options)
        return ZipBackend(remote.system.open(remote.root, "rb", block_size=2**18))

    def _references(self, limits: Limits) -> Backend:
        from geozarr_explore.storage.filesystems import connect_references

        above = replace(self, node="/").up() or self
        folder = above._folder()
        try:
            payload = folder.get(
                Request(above.node[1:], limits.metadata_bytes, lambda: None, lambda _: None)
            )
        finally:
            folder.close()
        references = payload and parse_json(payload.data, self.label, limits)[0]
        if not references or not {"refs", ".zgroup", "zarr.json"} & set(references):
            raise StoreError(
                f"{self.label} is missing or holds no kerchunk references. "
                "Give the folder that holds zarr.json or .zgroup."
            )
        return connect_references(references, self.options, self.is_local)


def _secrets(options: Mapping[str, Any], secret: bool = False) -> Iterator[str]:
    for name, value in options.items():
        hidden = secret or bool(re.search("key|secret|token|pass|auth|head|cred|string", str(name)))
        if isinstance(value, Mapping):
            yield from _secrets(value, hidden)
        elif hidden and isinstance(value, str) and len(value) > 5 and value != "google_default":
            yield value


def locate(source: Any, options: Mapping[str, Any] | None = None) -> Location:
    """Read a path, URL, or zarr store, group or array. Nothing is contacted."""
    if options is not None and not isinstance(options, Mapping):
        raise StoreError(f"storage_options must be a dict, not {type(options).__name__}.")
    options = dict(options or {})
    if isinstance(source, os.PathLike):
        source = str(source) if _URL.match(str(source)) else os.fspath(source)
    if not isinstance(source, str):
        return _locate_object(source, options)
    text = source.strip()
    if not text or "\0" in text:
        raise StoreError('Name a store: a folder, a zip, a URL, or "sample:sentinel2".')
    query = ""
    if text.startswith("file://"):
        text = url2pathname(urlsplit(text).path)
    elif text.lower().startswith(("http://", "https://")):
        text, mark, query = text.partition("#")[0].partition("?")
        scheme, _, rest = text.partition(":")
        text, query = f"{scheme.lower()}:{rest}", mark + query
    is_url = bool(_URL.match(text))
    if not is_url:
        text = Path(os.path.abspath(os.path.expanduser(text))).as_posix()  # noqa: PTH100, PTH111
    above, _, name = text.rpartition("/")
    if name in METADATA_KEYS:
        text = above
    if not text.endswith("://"):
        text = text.rstrip("/") or "/"
    node = "/"
    if "::" not in text and (zipped := _ZIP.match(text)) and (is_url or Path(zipped[1]).is_file()):
        text, node = zipped[1], zipped[2] or "/"
    return Location(text if is_url else Path(text), node, query, options)


def _locate_object(source: Any, options: dict[str, Any]) -> Location:
    if isinstance(source, dict) and {"refs", ".zgroup"} & set(source):
        return Location(source, options=options)
    from zarr.abc.store import Store
    from zarr.storage import LocalStore

    store = getattr(source, "store", source)
    node = "/" + getattr(source, "path", "").strip("/") if store is not source else "/"
    if type(store) is LocalStore:
        return Location(store.root.absolute(), node)
    if not isinstance(store, Store):
        raise StoreError(
            f"A {type(source).__name__} cannot be opened. "
            "Give a path, a URL, or a zarr store, group or array."
        )
    return Location(store, node)
