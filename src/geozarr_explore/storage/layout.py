"""Reading an array's document into a `Layout`."""

from __future__ import annotations

from typing import Any

import numpy as np

from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.layout import Codec, Layout
from geozarr_explore.model.text import quote
from geozarr_explore.storage.codecs import SHARDING, short_name, unknown_keys, why_unsupported
from geozarr_explore.storage.data_types import parse_data_type, parse_fill
from geozarr_explore.storage.metadata import invalid, sizes

_PACKING = ("scale_offset", "cast_value", "fixedscaleoffset")
#: Codecs whose decoding changes no value, so that packing can be undone after them.
_TRANSPARENT = ("transpose", "bitround", "quantize", SHARDING)


class _UnreadableError(Exception):
    def __init__(self, code: str, cause: str, pointer: str) -> None:
        super().__init__(cause)
        self.code, self.pointer = code, pointer


def parse_layout(document: Document) -> Layout:
    """Never raises: what cannot be read is said in `unreadable` and the findings."""
    return _Parser(document).parse()


class _Parser:
    def __init__(self, document: Document) -> None:
        self.path, self.metadata = document.path, document.metadata
        self.version, self.shape = document.zarr_format, document.shape
        self.findings: list[Finding] = []
        self.dtype: np.dtype[Any] = np.dtype(object)
        self.stored = self.dtype
        self.fill: Any = None
        self.chunks = tuple(max(size, 1) for size in self.shape)
        self.shards: tuple[int, ...] | None = None
        self.codecs: list[Codec] = []
        self.packing: list[Codec] = []

    def parse(self) -> Layout:
        unreadable = None
        for step in (self._read_type, self._read_chunks, self._read_codecs, self._check_support):
            try:
                step()
            except _UnreadableError as error:
                if unreadable is None:
                    unreadable = f"The values of {self.path} cannot be read: {error}."
                    self.findings.append(self._finding(error, unreadable))
        return Layout(
            self.shape,
            self.version,
            self.dtype,
            self.stored,
            self.fill,
            self.chunks,
            self.shards,
            tuple(self.codecs),
            tuple(self.packing),
            unreadable,
            tuple(self.findings),
        )

    def _finding(self, error: _UnreadableError, message: str) -> Finding:
        fix = "Correct the metadata, or write the array again."
        if error.code == "codec-unsupported":
            fix = "Install the package that provides it, or write the array with standard ones."
        return Finding(error.code, "error", self.path, message, fix, error.pointer)

    def _read_type(self) -> None:
        key = "data_type" if self.version == 3 else "dtype"
        declared = self.metadata.get(key)
        try:
            self.stored = self.dtype = parse_data_type(declared, self.version).newbyteorder("=")
        except Exception:
            cause = f"its data type {quote(declared)} is unknown"
            raise _UnreadableError("codec-unsupported", cause, f"/{key}") from None
        value = self.metadata.get("fill_value")
        if value is None and self.version == 2:
            return
        try:
            if value is None:
                raise ValueError(value)
            self.fill = parse_fill(value, self.dtype, declared, self.version)
        except Exception:
            message = (
                f"The fill_value of {self.path} is {quote(value)}, which is no {self.dtype}. "
                "zarr refuses the array; here unwritten chunks read as zeros."
            )
            fix = f'Set "fill_value": {quote("NaN" if self.dtype.kind == "f" else 0)}.'
            self.findings.append(invalid(self.path, message, fix, at="/fill_value"))

    def _read_chunks(self) -> None:
        if self.version == 2:
            self.chunks = self._chunk_shape(self.metadata.get("chunks"), "/chunks")
            return
        grid = _codec(self.metadata.get("chunk_grid"), "/chunk_grid")
        if grid.name != "regular":
            cause = f"its chunk grid {quote(grid.name)} is not supported"
            raise _UnreadableError("codec-unsupported", cause, grid.pointer)
        self.chunks = self._chunk_shape(grid.configuration.get("chunk_shape"), grid.pointer)

    def _chunk_shape(self, value: Any, pointer: str) -> tuple[int, ...]:
        shape = sizes(value, least=0 if 0 in self.shape else 1)
        if shape is None or len(shape) != len(self.shape):
            cause = f"its chunk shape {quote(value)} does not suit the shape {list(self.shape)}"
            raise _UnreadableError("metadata-invalid", cause, pointer)
        return tuple(max(size, 1) for size in shape)

    def _read_codecs(self) -> None:
        if self.version == 3:
            self._add_chain(self.metadata.get("codecs"), "/codecs")
        else:
            filters = self.metadata.get("filters") or []
            for index, entry in enumerate(filters if isinstance(filters, list) else [filters]):
                self.codecs.append(_filter(entry, f"/filters/{index}"))
            if self.metadata.get("compressor") is not None:
                self.codecs.append(_filter(self.metadata["compressor"], "/compressor"))
        self._set_packing_aside()
        outer = [c for c in self.codecs if c.pointer.count("/") == 2 and c not in self.packing]
        if self.version == 3 and [codec.name for codec in outer] == [SHARDING]:
            shards = self.chunks
            inner = self._chunk_shape(outer[0].configuration.get("chunk_shape"), outer[0].pointer)
            if any(shard % chunk for shard, chunk in zip(shards, inner, strict=True)):
                cause = f"its chunks {list(inner)} do not divide its shards {list(shards)}"
                raise _UnreadableError("metadata-invalid", cause, outer[0].pointer)
            self.chunks, self.shards = inner, shards

    def _add_chain(self, chain: Any, pointer: str) -> None:
        if not isinstance(chain, list) or not chain:
            raise _UnreadableError("metadata-invalid", f"its codecs are {quote(chain)}", pointer)
        for index, entry in enumerate(chain):
            codec = _codec(entry, f"{pointer}/{index}")
            self.codecs.append(codec)
            if extra := unknown_keys(codec):
                message = (
                    f"The {codec.name} codec of {self.path} has the unknown setting "
                    f"{quote(extra)}. It is ignored here; strict readers refuse the array."
                )
                self.findings.append(invalid(self.path, message, "Remove it.", at=codec.pointer))
            if codec.name == SHARDING:
                inner = codec.configuration.get("codecs")
                self._add_chain(inner, f"{codec.pointer}/configuration/codecs")

    def _set_packing_aside(self) -> None:
        packing = [codec for codec in self.codecs if short_name(codec) in _PACKING]
        if not packing:
            return
        before = self.codecs[: self.codecs.index(packing[-1])]
        if any(short_name(codec) not in _PACKING + _TRANSPARENT for codec in before):
            return
        stored = self.dtype
        for codec in packing:
            name = codec.configuration.get("data_type" if codec.name == "cast_value" else "astype")
            try:
                if name is not None or codec.name == "cast_value":
                    stored = np.dtype(str(name)).newbyteorder("=")
                if stored.kind not in "iuf" or self.dtype.kind not in "iuf":
                    raise TypeError(name)
            except (TypeError, ValueError, SyntaxError):
                cause = f"{codec.name} cannot turn {self.dtype} into {quote(name)}"
                raise _UnreadableError("codec-unsupported", cause, codec.pointer) from None
        self.packing, self.stored = packing, stored

    def _check_support(self) -> None:
        for codec in self.codecs:
            if codec not in self.packing and (cause := why_unsupported(codec, self.version)):
                raise _UnreadableError("codec-unsupported", cause, codec.pointer)
        if self.version == 2:
            return
        if self.metadata.get("storage_transformers"):
            cause = "it has a storage transformer"
            raise _UnreadableError("codec-unsupported", cause, "/storage_transformers")
        keys = _codec(self.metadata.get("chunk_key_encoding", "default"), "/chunk_key_encoding")
        if keys.name not in ("default", "v2"):
            cause = f"its chunk key encoding {quote(keys.name)} is unknown"
            raise _UnreadableError("codec-unsupported", cause, keys.pointer)


def _codec(entry: Any, pointer: str) -> Codec:
    if isinstance(entry, str):
        return Codec(entry, {}, pointer)
    if isinstance(entry, dict) and isinstance(entry.get("name"), str):
        configuration = entry.get("configuration") or {}
        if isinstance(configuration, dict):
            return Codec(entry["name"], configuration, pointer)
    raise _UnreadableError("metadata-invalid", f"{pointer[1:]} is {quote(entry)}", pointer)


def _filter(entry: Any, pointer: str) -> Codec:
    if not isinstance(entry, dict) or not isinstance(entry.get("id"), str):
        raise _UnreadableError("metadata-invalid", f"{pointer[1:]} is {quote(entry)}", pointer)
    return Codec(entry["id"], {k: v for k, v in entry.items() if k != "id"}, pointer)
