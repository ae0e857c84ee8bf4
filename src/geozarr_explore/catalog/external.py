"""Stores that references lead to. Metadata is not trusted with credentials or local files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from geozarr_explore.model.errors import StoreError
from geozarr_explore.model.text import quote
from geozarr_explore.storage.location import Location, locate

if TYPE_CHECKING:
    from geozarr_explore.catalog.catalog import Catalog

_REMOTE = ("http", "https", "s3", "gs", "gcs", "az", "abfs", "abfss")


class OtherStores:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._opened: dict[str, Catalog] = {}

    def open(self, uri: str) -> Catalog:
        """The store at `uri`, which stays open for as long as the referring one."""
        if uri not in self._opened:
            own, location = self._catalog.opening, _located(uri, self._catalog.source.location)
            opening = type(own)(location, follow_external=own.follow_external, limits=own.limits)
            self._opened[uri] = type(self._catalog)(opening)
        return self._opened[uri]

    def close(self) -> None:
        for other in self._opened.values():
            other.close()


def _host(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme.lower(), parts.netloc.rpartition("@")[2].lower()


def _located(uri: str, home: Location) -> Location:
    base = home.target if isinstance(home.target, str) else ""
    try:
        if base.startswith("http") and not urlsplit(uri).scheme:
            uri = urljoin(f"{base}/", uri)
        scheme, same_host = _host(uri)[0], _host(uri) == _host(base)
    except ValueError:
        raise StoreError(f"{quote(uri)} is not an address. Correct the reference's uri.") from None
    if scheme in _REMOTE and "::" not in uri.partition("]")[2 if "://[" in uri else 0]:
        return locate(uri, home.options if same_host else None)
    if home.is_local and scheme in ("", "file") and "::" not in uri:
        return locate(uri if scheme else os.path.normpath(Path(home.target) / uri))
    raise StoreError(
        f"{quote(uri)} is not followed: a reference may lead to a web or cloud address, or from "
        "one local store to another. If you trust it, open it yourself."
    )
