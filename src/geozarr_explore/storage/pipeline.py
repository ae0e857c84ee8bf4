"""From the bytes of one chunk to its stored values. Packing codecs are left to the decoder."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.document import Document
from geozarr_explore.model.layout import Codec, Layout
from geozarr_explore.model.limits import as_count
from geozarr_explore.model.text import quote
from geozarr_explore.storage import filters
from geozarr_explore.storage.codecs import SHARDING, byte_order, is_built_in, numcodec, short_name
from geozarr_explore.storage.data_types import parse_data_type, zarr_type
from geozarr_explore.storage.foreign_codec import ForeignCodec
from geozarr_explore.storage.inflate import InflationError, decode_within
from geozarr_explore.storage.shard import ShardFormat, inner_bytes

Stage = Callable[[Any], Any]
Shape = tuple[int, ...]

#: These store whole arrays, with their shape and type, in a form of their own.
_DOCUMENTS = ("json2", "msgpack2")
_SERIALIZERS = ("vlen-utf8", "vlen-bytes", "vlen-array", "pcodec", "zfpy", *_DOCUMENTS)
#: These only round in encoding, so in front of packing codecs there is nothing of them to undo.
_ROUNDING = ("bitround", "quantize")
_ARRAY_TO_ARRAY = ("transpose", "bitround", "packbits", *filters.TYPE_SETTINGS)
_ARRAY_TO_BYTES = ("bytes", "endian", SHARDING, *_SERIALIZERS)


@dataclass(frozen=True)
class _Chunk:
    """What reaches a v3 codec in encoding, and so what it must decode to."""

    shape: Shape
    dtype: np.dtype[Any]
    fill: Any
    #: A numcodecs filter hands the next one bytes, and not values.
    follows_filter: bool = False


class Pipeline:
    """Decodes the smallest readable chunks of one array."""

    def __init__(self, document: Document, layout: Layout, fill: Any, read_limit: int) -> None:
        self._document, self._layout = document, layout
        packing, self._codecs = _split_after_packing(layout)
        self._limit = self._largest_chunk() or as_count(read_limit)
        self.shard: ShardFormat | None = None
        prefix = "/codecs"
        if layout.shards is not None:
            sharding = next(codec for codec in self._codecs if codec.name == SHARDING)
            self.shard = ShardFormat(sharding, layout.shards)
            prefix = f"{sharding.pointer}/configuration/codecs"
        dtype = self._packed_type(packing)
        #: The item sizes of the types that the chain has passed through so far.
        self._item_sizes = {layout.dtype.itemsize, dtype.itemsize}
        if layout.zarr_format == 2:
            self._stages = self._v2_stages(dtype)
        else:
            follows_filter = bool(packing) and short_name(packing[-1]) == "fixedscaleoffset"
            chunk = _Chunk(layout.chunks, dtype, fill, follows_filter)
            self._stages = self._v3_stages(prefix, chunk)

    def decode(self, data: bytes | memoryview) -> NDArray[Any]:
        chunk: NDArray[Any] = _run(self._stages, data)
        chunk = chunk.astype(self._layout.stored_dtype, copy=False)
        chunk.flags.writeable = False
        return chunk

    def _largest_chunk(self) -> int | None:
        """The most bytes that a sound chunk inflates to; None where the codecs do not tell."""
        layout, codecs = self._layout, self._codecs
        is_foreign = layout.zarr_format == 3 and not all(map(is_built_in, codecs))
        is_text = any(short_name(codec) in ("base64", *_DOCUMENTS) for codec in codecs)
        if layout.stored_dtype.hasobject or is_foreign or is_text:
            return None
        # Filters may widen values, and a checksum or a nested shard's index adds bytes.
        widest = layout.stored_dtype.itemsize + (16 if len(codecs) > 2 else 8)
        return math.prod(layout.chunks) * widest + 1024

    def _packed_type(self, packing: list[Codec]) -> np.dtype[Any]:
        """The type, with its byte order, that the codecs left to the decoder encode to."""
        is_v2, dtype = self._layout.zarr_format == 2, self._layout.dtype
        if is_v2:
            dtype = parse_data_type(self._document.metadata["dtype"], 2)
        for position, codec in enumerate(packing):
            if codec.name == "cast_value":
                dtype = np.dtype(codec.configuration["data_type"])
            elif short_name(codec) in filters.TYPE_SETTINGS:
                types = filters.types_of(codec, dtype)
                filters.require_same_kind(codec, types.decoded, dtype)
                # The decoder works on values, so it cannot follow bytes that change their order.
                if is_v2 or position or not types.states_encoded:
                    filters.require_same_byte_order(codec, types.decoded, dtype)
                dtype = types.encoded
        return dtype

    def _bytes_stage(self, codec: Codec, cells: int = 0) -> Stage:
        """`cells` is how many values a codec for those of varying length must give."""
        if short_name(codec) == "shuffle":
            size = filters.element_size(codec, self._layout.zarr_format, self._item_sizes)
            return partial(filters.unshuffle, size)
        decode = partial(decode_within, numcodec(codec), limit=self._limit)
        if not short_name(codec).startswith("vlen"):
            return decode

        def counted(data: Any) -> Any:
            if int.from_bytes(filters.octets(data)[:4].tobytes(), "little") != cells:
                raise InflationError
            return decode(data)

        return counted

    def _v2_stages(self, dtype: np.dtype[Any]) -> list[Stage]:
        """Each codec hands on bytes, which at last are taken to be of `dtype`."""
        shape, order = self._layout.chunks, self._document.metadata.get("order") or "C"
        if order not in ("C", "F"):
            raise ValueError(f'its order is {quote(order)}, and neither "C" nor "F"')
        if order == "F":
            filters.require_certain_order(self._layout.codecs, shape)
        if dtype.hasobject and not self._codecs:
            raise ValueError("it holds objects but names no codec for them")
        stages: list[Stage] = [partial(_arrange, dtype, shape, order)]
        if self._codecs and self._codecs[0].name in _DOCUMENTS:
            stages = [partial(_as_values, dtype, shape, order)]
        for codec in self._codecs:
            if codec.name in filters.TYPE_SETTINGS:
                types = filters.types_of(codec, dtype)
                stages += [filters.typed_filter(codec, types).decode, filters.octets]
                dtype = types.encoded
                self._item_sizes.add(dtype.itemsize)
            elif codec.name != "bitround":
                stages.append(self._bytes_stage(codec, math.prod(shape)))
        return stages[::-1]

    def _v3_stages(self, prefix: str, chunk: _Chunk) -> list[Stage]:
        """The codecs at `prefix`: any for arrays, one that makes bytes, then any for bytes."""
        stages: list[Stage] = []
        is_bytes = False
        for codec in (c for c in self._codecs if c.pointer.rpartition("/")[0] == prefix):
            name = short_name(codec)
            if not is_built_in(codec):
                foreign = ForeignCodec(codec, chunk.shape, self._zarr_type(chunk.dtype), chunk.fill)
                stages.append(foreign.decode)
                encoded, is_bytes = foreign.encoded, foreign.gives_bytes
                chunk = _Chunk(encoded.shape, encoded.dtype.to_native_dtype(), encoded.fill_value)
            elif is_bytes == (name in _ARRAY_TO_ARRAY or name in _ARRAY_TO_BYTES):
                raise ValueError(f"{codec.name} cannot encode {'bytes' if is_bytes else 'arrays'}")
            elif is_bytes:
                stages.append(self._bytes_stage(codec))
            elif name in _ARRAY_TO_BYTES:
                stages += self._serializer_stages(codec, chunk)
                is_bytes = True
            else:
                undoing, chunk = _array_stages(codec, chunk)
                stages += undoing
            self._item_sizes.add(chunk.dtype.itemsize)
        if not is_bytes:
            raise ValueError('none of them turns values into bytes, as "bytes" does')
        return stages[::-1]

    def _serializer_stages(self, codec: Codec, chunk: _Chunk) -> list[Stage]:
        """These give exactly the chunk's type, whatever the byte order on disk."""
        if codec.name == SHARDING:
            shard = ShardFormat(codec, chunk.shape)
            prefix = f"{codec.pointer}/configuration/codecs"
            inner = self._v3_stages(prefix, replace(chunk, shape=shard.chunks))
            return [partial(_whole_shard, shard, inner, chunk)]
        as_values = partial(_as_values, chunk.dtype, chunk.shape, "C")
        if short_name(codec) in _SERIALIZERS:
            return [as_values, self._bytes_stage(codec, math.prod(chunk.shape))]
        if chunk.dtype.hasobject:
            raise ValueError("the bytes codec cannot hold values of varying length")
        on_disk = chunk.dtype.newbyteorder(byte_order(codec.configuration))
        arrange = partial(_arrange, on_disk, chunk.shape, "C")
        return [arrange] if on_disk == chunk.dtype else [as_values, arrange]

    def _zarr_type(self, dtype: np.dtype[Any]) -> Any:
        """The array's own type is taken as declared, since NumPy's objects may be text or bytes."""
        from zarr.dtype import parse_dtype

        if dtype == self._layout.dtype or dtype.hasobject:
            return zarr_type(self._document.metadata["data_type"])
        return parse_dtype(dtype, zarr_format=3)


def _split_after_packing(layout: Layout) -> tuple[list[Codec], list[Codec]]:
    """The codecs that are left to the decoder, with any rounding among them; and the others."""
    packing, codecs = layout.packing_codecs, layout.codecs
    leading = codecs[: codecs.index(packing[-1]) + 1] if packing else ()
    left = [codec for codec in leading if codec in packing or short_name(codec) in _ROUNDING]
    return left, [codec for codec in codecs if codec not in left]


def _array_stages(codec: Codec, chunk: _Chunk) -> tuple[list[Stage], _Chunk]:
    """The stages that undo a v3 codec from array to array, the last first; and what it encodes."""
    name = short_name(codec)
    if name == "transpose":
        axes, written = list(range(len(chunk.shape))), codec.configuration["order"]
        order = {"C": axes, "F": axes[::-1]}.get(str(written), written)
        if sorted(order) != axes:
            raise ValueError(f"its transpose order {order} is not a permutation")
        transposed = replace(chunk, shape=tuple(chunk.shape[axis] for axis in order))
        return [partial(np.transpose, axes=np.argsort(order))], transposed
    if name == "bitround":
        return [], replace(chunk, follows_filter=True)
    as_bytes = partial(_arrange, chunk.dtype, chunk.shape, "C")
    if name == "packbits":
        size = 1 + math.ceil(math.prod(chunk.shape) / 8)
        return [as_bytes, numcodec(codec).decode], _Chunk((size,), np.dtype("u1"), chunk.fill, True)

    types = filters.types_of(codec, chunk.dtype)
    if not types.states_encoded:
        filters.require_same_byte_order(codec, types.decoded, chunk.dtype)
    if not chunk.follows_filter:
        filters.require_same_kind(codec, types.decoded, chunk.dtype)
    finish = (
        as_bytes if chunk.follows_filter else partial(_as_values, chunk.dtype, chunk.shape, "C")
    )
    stages = [finish, filters.typed_filter(codec, types).decode, np.ascontiguousarray]
    return stages, replace(chunk, dtype=types.encoded, follows_filter=True)


def _whole_shard(shard: ShardFormat, inner: list[Stage], chunk: _Chunk, data: Any) -> NDArray[Any]:
    """A shard that is nested, transposed or compressed, and so cannot be read in parts."""
    data = memoryview(data).cast("B")
    index = shard.index(data)
    values = np.full(chunk.shape, chunk.fill, chunk.dtype)
    for position in np.ndindex(shard.counts):
        if span := index.span(position):
            edges = zip(position, shard.chunks, strict=True)
            region = tuple(slice(at * size, (at + 1) * size) for at, size in edges)
            values[region] = _run(inner, inner_bytes(data, *span))
    return values


def _run(stages: list[Stage], data: Any) -> Any:
    for stage in stages:
        data = stage(data)
    return data


def _as_values(dtype: np.dtype[Any], shape: Shape, order: Any, values: Any) -> NDArray[Any]:
    """Decoded items as an array of the chunk's type and shape."""
    return np.asarray(values).astype(dtype, copy=False).reshape(shape, order=order)


def _arrange(dtype: np.dtype[Any], shape: Shape, order: Any, data: Any) -> NDArray[Any]:
    """Decoded bytes as an array of the chunk's type and shape. Objects have no bytes to take."""
    holds_objects = isinstance(data, np.ndarray) and data.dtype.hasobject
    if holds_objects:
        return _as_values(dtype, shape, order, data)
    if dtype.hasobject:
        raise ValueError("it holds bytes where objects are expected")
    octets, expected = filters.octets(data), math.prod(shape) * dtype.itemsize
    if octets.size != expected:
        raise ValueError(f"it holds {octets.size:,} bytes where {expected:,} are expected")
    return octets.view(dtype).reshape(shape, order=order)
