"""Decompression that stops at a limit, so that a small chunk cannot take all memory."""

from __future__ import annotations

import bz2
import lzma
import zlib
from collections.abc import Callable
from typing import Any

from geozarr_explore.storage.filters import octets

_ZSTD_MAGIC = 0xFD2FB528
#: The magic number of a frame that holds no data, but for its last four bits.
_ZSTD_SKIPPABLE = 0x184D2A50
_ZSTD_BLOCK = 2**17
_STREAM_STEP = 2**17
_STREAMS: dict[str, Callable[[Any], Any]] = {
    "gzip": lambda codec: zlib.decompressobj(zlib.MAX_WBITS | 32),
    "zlib": lambda codec: zlib.decompressobj(zlib.MAX_WBITS | 32),
    "bz2": lambda codec: bz2.BZ2Decompressor(),
    "lzma": lambda codec: lzma.LZMADecompressor(
        codec.format, filters=codec.filters if codec.format == lzma.FORMAT_RAW else None
    ),
}


class InflationError(Exception):
    """A chunk holds more than its array's metadata allows."""


def decode_within(codec: Any, data: Any, limit: int) -> Any:
    """``codec.decode(data)`` for a numcodecs codec, refusing to inflate past `limit` bytes."""
    name = codec.codec_id
    if name in _STREAMS:
        return _stream(codec, _as_bytes(data), limit)
    if name in _STATED_SIZES and _STATED_SIZES[name](_as_bytes(data)) > limit:
        raise InflationError
    return codec.decode(data)


def _as_bytes(data: Any) -> memoryview:
    return memoryview(data) if isinstance(data, bytes) else octets(data).data


def _number(view: memoryview, start: int, length: int) -> int:
    return int.from_bytes(view[start : start + length], "little")


def _stream(codec: Any, data: memoryview, limit: int) -> bytearray:
    """A step at a time, since one call would hold all that it inflates twice."""
    inflated = bytearray()
    while True:
        stream, fed = _STREAMS[codec.codec_id](codec), 0
        while not stream.eof:
            step = data[fed : fed + _STREAM_STEP]
            if not step:
                raise ValueError("it is cut short")
            inflated += stream.decompress(step, limit + 1 - len(inflated))
            fed += len(step)
            if len(inflated) > limit:
                raise InflationError
        data = data[fed - len(stream.unused_data) :]
        if not any(data):
            return inflated


def _lz4_size(view: memoryview) -> int:
    """numcodecs puts it before the block."""
    return _number(view, 0, 4)


def _blosc_size(view: memoryview) -> int:
    """A header of 16 bytes has the size uncompressed at 4, and compressed at 12."""
    if len(view) < 16 or _number(view, 12, 4) > len(view):
        raise ValueError("it is cut short")
    return _number(view, 4, 4)


def _zstd_size(view: memoryview) -> int:
    """What the frames inflate to, from their headers (RFC 8878), to within one block."""
    total = at = 0
    while at < len(view):
        magic = _number(view, at, 4)
        if magic & ~0xF == _ZSTD_SKIPPABLE:
            at += 8 + _number(view, at + 4, 4)
            continue
        if magic != _ZSTD_MAGIC:
            raise ValueError("it is not zstd data")
        flags = _number(view, at + 4, 1)
        single_segment = flags >> 5 & 1
        width = (single_segment, 2, 4, 8)[flags >> 6]
        at += 6 - single_segment + (0, 1, 2, 4)[flags & 3]
        declared = _number(view, at, width) + 256 * (width == 2)
        at += width
        blocks = last = 0
        while not last:
            if at + 3 > len(view):
                raise ValueError("it is cut short")
            header = _number(view, at, 3)
            last, is_run = header & 1, header >> 1 & 3 == 1
            at += 3 + (1 if is_run else header >> 3)
            blocks += 1
        at += 4 * (flags >> 2 & 1)
        total += declared if width else (blocks - 1) * _ZSTD_BLOCK
    return total


#: For the formats that state what they inflate to, the function that reads it.
_STATED_SIZES = {"lz4": _lz4_size, "blosc": _blosc_size, "zstd": _zstd_size}
