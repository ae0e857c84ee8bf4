"""A store behind HTTP or HTTPS, with the `storage_options` of fsspec's HTTP file system."""

from __future__ import annotations

import asyncio
import os
import re
import threading
import weakref
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from html import unescape
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import aiohttp
from yarl import URL

from geozarr_explore.storage.backend import (
    REMOTE_CONCURRENCY,
    Backend,
    BackendError,
    DeniedError,
    Payload,
    Request,
    TooLargeError,
    TransientError,
    WebPageError,
)

_LINK = re.compile(r"""href\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_INDEX_PAGE = re.compile(r"index of|directory listing|zarr\.json|\.zgroup", re.IGNORECASE)
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)", re.IGNORECASE)
_SHAREABLE_HEADERS = {"host", "range", "accept", "accept-encoding", "user-agent"}
_URL_CHARACTERS = "%/=&+:,;@?!$'()*~"


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One private event loop for each process, so that a forked worker gets its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="geozarr-http", daemon=True).start()
    return loop


def _close(session: aiohttp.ClientSession, loop: asyncio.AbstractEventLoop) -> None:
    asyncio.run_coroutine_threadsafe(session.close(), loop)


class HttpBackend(Backend):
    remote = True
    access_advice = (
        'If it is private, pass storage_options={"headers": {"Authorization": ...}} '
        "or use a signed URL that has not expired."
    )

    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        origin = URL(f"{parts.scheme}://{host}")
        self._base = f"{origin}{quote(parts.path.rstrip('/'), safe=_URL_CHARACTERS)}"
        self._query = f"?{quote(parts.query, safe=_URL_CHARACTERS)}" if parts.query else ""
        accepted = ("auth", "cookies", "params", "proxy", "proxy_auth", "ssl", "timeout")
        self._options = {name: options[name] for name in accepted if name in options}
        self._headers = dict(options.get("headers") or {})
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        self._loop = _loop(os.getpid())
        connect = self._connect(dict(options.get("client_kwargs") or {}))
        self._session = asyncio.run_coroutine_threadsafe(connect, self._loop).result()
        self._release = weakref.finalize(self, _close, self._session, self._loop)

    @staticmethod
    async def _connect(options: dict[str, Any]) -> aiohttp.ClientSession:
        options.setdefault("timeout", aiohttp.ClientTimeout(sock_connect=10, sock_read=20))
        if "connector" not in options:
            options["connector"] = aiohttp.TCPConnector(limit=REMOTE_CONCURRENCY)
        return aiohttp.ClientSession(**options)

    def get(self, request: Request) -> Payload | None:
        payload = self._fetch(request, quote(request.key))
        if payload is not None and _HTML.match(payload.data):
            raise WebPageError("the server sent an HTML page in its place, such as a login form")
        return payload

    def folders(self, request: Request) -> list[str] | None:
        folder = quote(request.key) + "/" if request.key else ""
        try:
            payload = self._fetch(request, folder)
        except (TransientError, TooLargeError):
            raise
        except BackendError:
            return None
        if payload is None:
            return None
        request.received(len(payload.data))
        return _index_entries(payload.data.decode(errors="replace"), f"{self._base}/{folder}")

    def close(self) -> None:
        self._release()

    def _fetch(self, request: Request, path: str) -> Payload | None:
        url = URL(f"{self._base}/{path}{self._query}", encoded=True)
        try:
            return asyncio.run_coroutine_threadsafe(self._get(request, url), self._loop).result()
        except TimeoutError:
            raise TransientError("the server did not answer in time") from None
        except aiohttp.ClientSSLError:
            raise BackendError("the server's TLS certificate was not accepted") from None
        except aiohttp.ClientConnectorError:
            raise TransientError(f"no connection could be made to {url.host}") from None
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            raise TransientError("the connection was dropped") from None
        except (aiohttp.ClientError, ValueError, RuntimeError) as error:
            raise BackendError(f"the request failed with {type(error).__name__}") from None

    async def _get(self, request: Request, url: URL) -> Payload | None:
        headers = dict(self._headers)
        if request.start is not None:
            last = "" if request.start < 0 else f"-{request.start + request.length - 1}"
            headers |= {"Range": f"bytes={request.start}{last}", "Accept-Encoding": "identity"}
        sent = False

        async def watch(hop: aiohttp.ClientRequest, send: Any) -> Any:
            nonlocal sent
            if sent:
                request.repeated()
            sent = True
            if hop.url.origin() != url.origin():
                for name in {name.lower() for name in hop.headers} - _SHAREABLE_HEADERS:
                    hop.headers.popall(name)
            return await send(hop)

        call = self._session.get(url, headers=headers, middlewares=(watch,), **self._options)
        async with call as response:
            if response.status >= 400 and (response.content_length or 0) in range(1, 2**16):
                # Once the body is read, the connection can be used again.
                request.received(len(await response.read()))
            if response.status in (404, 410):
                return None
            if response.status == 416:
                return Payload(b"")
            _raise_for_status(response)
            if (response.content_length or 0) > request.limit:
                raise TooLargeError(response.content_length or 0)
            blocks, size = [], 0
            async for block in response.content.iter_any():
                blocks.append(block)
                size += len(block)
                if size > request.limit:
                    raise TooLargeError(size)
            whole = request.start is not None and response.status == 200
            return Payload(b"".join(blocks), _version(response, request), whole)


def _version(response: aiohttp.ClientResponse, request: Request) -> object:
    span, _, total = response.headers.get("Content-Range", "").partition("/")
    if span and (request.start or 0) > 0 and not span.startswith(f"bytes {request.start}-"):
        raise BackendError(f"the server sent {span} when asked for bytes from {request.start}")
    stamp = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return (stamp, total) if stamp or total else None


def _raise_for_status(response: aiohttp.ClientResponse) -> None:
    status = response.status
    if status in (200, 206):
        return
    cause = f"the server answered {status}"
    if status == 403:
        raise DeniedError(f"{cause} (forbidden)")
    if status == 401:
        raise BackendError(f"{cause} (credentials needed). {HttpBackend.access_advice}")
    if status in (408, 429) or (status >= 500 and status != 501):
        wait = response.headers.get("Retry-After", "")
        raise TransientError(cause, min(int(wait[:6]), 10) if wait.isdecimal() else 0)
    raise BackendError(cause)


def _index_entries(page: str, url: str) -> list[str] | None:
    """The entries of an HTML index; None if the page is something else."""
    here = urlsplit(url)
    prefix = unquote(here.path)
    names = []
    for double, single in _LINK.findall(page):
        try:
            link = urlsplit(urljoin(url, unescape(double or single)))
        except ValueError:
            continue
        path = unquote(link.path)
        name = path.removeprefix(prefix)
        if link.netloc == here.netloc and path.startswith(prefix) and "/" not in name[:-1]:
            names.append(name)
    folders = [name[:-1] for name in names if name.endswith("/")]
    if not folders and not _INDEX_PAGE.search(page):
        return None
    # Some servers do not mark folders with a slash.
    return list(dict.fromkeys(folders or filter(None, names)))
