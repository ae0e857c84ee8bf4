"""Stores that fsspec reaches: S3, GCS, Azure, kerchunk references and the rest."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import fsspec

from geozarr_explore.model.errors import StoreError
from geozarr_explore.storage.backend import (
    REMOTE_CONCURRENCY,
    Backend,
    BackendError,
    DeniedError,
    Payload,
    Request,
    TooLargeError,
    TransientError,
)

T = TypeVar("T")

# For each cloud: the options that open a public bucket, those that carry credentials, and
# what to pass for a private one.
_S3 = (
    {"anon": True},
    "anon key secret token profile username password session aws_access_key_id",
    '{"anon": False} for your usual AWS credentials, or {"key": ..., "secret": ...}',
)
_GCS = ({"token": "anon"}, "token", '{"token": "google_default"}')
_AZURE = (
    {"anon": True},
    "anon account_key sas_token credential connection_string client_id",
    '{"account_name": ..., "anon": False}, or a "sas_token"',
)
CLOUDS: dict[str, tuple[Any, str, str]] = {"s3": _S3, "s3a": _S3, "gs": _GCS, "gcs": _GCS}
CLOUDS |= {"az": _AZURE, "abfs": _AZURE, "abfss": _AZURE}
_TRANSIENT = (errno.EBUSY, errno.ETIMEDOUT, errno.ECONNRESET, getattr(errno, "EREMOTEIO", -1))
_BAD_CREDENTIALS = ("expired", "access key id", "signature")


def cloud_options(protocol: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Anonymous unless told otherwise, since a search for credentials can take a minute."""
    if protocol not in CLOUDS:
        return dict(options)
    anonymous, credentials, _ = CLOUDS[protocol]
    given = {*options, *(options.get("client_kwargs") or ())}
    return dict(options) if given & set(credentials.split()) else {**anonymous, **options}


def connect(url: str, options: Mapping[str, Any]) -> FileSystemBackend:
    protocol = url.partition("://")[0]
    if CLOUDS.get(protocol) is _S3:
        # botocore would keep to 10 connections.
        pool = {"max_pool_connections": REMOTE_CONCURRENCY, **(options.get("config_kwargs") or {})}
        options = {**options, "config_kwargs": pool}
    try:
        system, root = fsspec.core.url_to_fs(url, **cloud_options(protocol, options))
    except ImportError as error:
        if protocol not in CLOUDS:
            raise StoreError(f"{protocol}:// needs a package that is missing: {error}") from None
        raise StoreError(
            f"{protocol}:// needs the cloud extra. In the project's folder, run "
            'pip install ".[cloud]", or anywhere: pip install s3fs gcsfs adlfs'
        ) from None
    backend = FileSystemBackend(system, root)
    if protocol in CLOUDS:
        backend.access_advice = f"If it is private, pass storage_options={CLOUDS[protocol][2]}."
    return backend


def connect_references(
    references: Mapping[str, Any], options: Mapping[str, Any], local: bool
) -> FileSystemBackend:
    """A kerchunk reference set. One that is not `local` may point only at remote files."""
    own = ("remote_protocol", "remote_options", "template_overrides")
    settings = {name: options[name] for name in own if name in options}
    targets = [
        target[0]
        for target in references.get("refs", references).values()
        if isinstance(target, list) and target
    ]
    templates = list(references.get("templates", {}).values())
    urls = [url for url in targets if not str(url).startswith("{{")] + templates
    protocols = {str(url).partition("://")[0] if "://" in str(url) else "file" for url in urls}
    chained = any("::" in str(url) for url in targets + templates)
    if not local and (protocols - {"http", "https", *CLOUDS} or chained or references.get("gen")):
        raise StoreError(
            "These kerchunk references come from a remote host and may point at local files. "
            "If you trust them, download the file and open the copy."
        )
    if len(protocols) == 1 and (protocol := protocols.pop()) in CLOUDS:
        settings.setdefault("remote_protocol", protocol)
        settings["remote_options"] = cloud_options(protocol, settings.get("remote_options") or {})
    system = fsspec.filesystem(
        "reference", fo=dict(references), skip_instance_cache=True, **settings
    )
    return FileSystemBackend(system, "")


class FileSystemBackend(Backend):
    remote = True

    def __init__(self, system: Any, root: str) -> None:
        self.system = system
        self.root = root.rstrip("/")

    def get(self, request: Request) -> Payload | None:
        span: dict[str, int] = {}
        if request.start is not None:
            span["start"] = request.start
            if request.start >= 0:
                span["end"] = request.start + request.length
        data = _attempt(lambda: self.system.cat_file(self._path(request.key), **span))
        if data is not None and len(data) > request.limit:
            raise TooLargeError(len(data))
        return None if data is None else Payload(bytes(data))

    def folders(self, request: Request) -> list[str] | None:
        folder = self._path(request.key)
        if "reference" not in self.system.protocol:
            self.system.invalidate_cache(folder)
        try:
            entries = _attempt(lambda: self.system.ls(folder, detail=True)) or []
        except DeniedError:
            return None
        paths = (entry["name"].rstrip("/") for entry in entries if entry["type"] == "directory")
        return [path.rpartition("/")[2] for path in paths if path != folder]

    def _path(self, key: str) -> str:
        return f"{self.root}/{key}".rstrip("/") if self.root else key


def _attempt(call: Callable[[], T]) -> T | None:
    """Sort what fsspec's many implementations raise into our few kinds."""
    try:
        return call()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
        if "bucket does not exist" in str(error):
            raise BackendError("the bucket does not exist") from None
        return None
    except KeyError:
        return None
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        status = getattr(error, "status", None) or getattr(error, "code", None)
        if isinstance(error, PermissionError) or status in (401, 403) or "Forbidden" in cause:
            if any(word in cause.lower() for word in _BAD_CREDENTIALS):
                raise BackendError(f"the credentials were refused ({cause})") from None
            raise DeniedError("access was denied") from None
        transient = isinstance(error, TimeoutError | ConnectionError)
        if transient or getattr(error, "errno", None) in _TRANSIENT or status in (429, 500, 503):
            raise TransientError(cause) from None
        raise BackendError(cause) from None
