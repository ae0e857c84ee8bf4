"""From the bytes of one chunk to its stored values. Packing codecs are left to the decoder."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.document import Document
from geozarr_explore.model.layout import Codec, Layout
from geozarr_explore.storage.codecs import SHARDING, is_built_in, numcodec, short_name
from geozarr_explore.storage.data_types import parse_data_type, zarr_type
from geozarr_explore.storage.inflate import InflationError, decode_within
from geozarr_explore.storage.shard import ShardFormat, inner_bytes

Stage = Callable[[Any], Any]
Shape = tuple[int, ...]

_FILTERS = ("delta", "quantize", "astype", "fixedscaleoffset")
_SERIALIZERS = ("vlen-utf8", "vlen-bytes", "vlen-array", "pcodec", "zfpy", "packbits")


class Pipeline:
    """Decodes the smallest readable chunks of one array."""

    def __init__(self, document: Document, layout: Layout, fill: Any, read_limit: int) -> None:
        self._document, self._layout = document, layout
        self._codecs = [codec for codec in layout.codecs if codec not in layout.packing_codecs]
        dtype = layout.stored_dtype
        # Filters may widen values, and a checksum or a nested shard's index adds bytes.
        widest = math.prod(layout.chunks) * (dtype.itemsize + (16 if len(self._codecs) > 2 else 8))
        is_foreign = layout.zarr_format == 3 and not all(map(is_built_in, self._codecs))
        has_known_size = not (dtype.hasobject or is_foreign)
        self._limit = widest + 1024 if has_known_size else int(min(read_limit, 2**62))
        self.shard: ShardFormat | None = None
        prefix = "/codecs"
        if layout.shards is not None:
            sharding = next(codec for codec in self._codecs if codec.name == SHARDING)
            self.shard = ShardFormat(sharding, layout.shards)
            prefix = f"{sharding.pointer}/configuration/codecs"
        if layout.zarr_format == 2:
            self._stages = self._v2_stages()
        else:
            self._stages = self._v3_stages(prefix, layout.chunks, dtype, fill)

    def decode(self, data: bytes | memoryview) -> NDArray[Any]:
        chunk: NDArray[Any] = _run(self._stages, data)
        chunk = chunk.astype(self._layout.stored_dtype, copy=False)
        chunk.flags.writeable = False
        return chunk

    def _chain(self, prefix: str) -> list[Codec]:
        return [codec for codec in self._codecs if codec.pointer.rpartition("/")[0] == prefix]

    def _bytes_stage(self, codec: Codec, cells: int) -> Stage:
        decode = partial(decode_within, numcodec(codec), limit=self._limit)
        if not short_name(codec).startswith("vlen"):
            return decode

        def counted(data: Any) -> Any:
            if int.from_bytes(memoryview(data).cast("B")[:4], "little") != cells:
                raise InflationError
            return decode(data)

        return counted

    def _v2_stages(self) -> list[Stage]:
        metadata, layout = self._document.metadata, self._layout
        declared = metadata["dtype"]
        for codec in layout.packing_codecs:
            declared = codec.configuration.get("astype") or declared
        cells = math.prod(layout.chunks)
        stages = [self._bytes_stage(codec, cells) for codec in reversed(self._codecs)]
        if layout.stored_dtype.hasobject and not stages:
            raise ValueError("it holds objects but names no codec for them")
        order = "F" if metadata.get("order") == "F" else "C"
        return [*stages, partial(_arrange, parse_data_type(declared, 2), layout.chunks, order)]

    def _v3_stages(self, prefix: str, shape: Shape, dtype: np.dtype[Any], fill: Any) -> list[Stage]:
        stages: list[Stage] = []
        for codec in self._chain(prefix):
            name, settings = short_name(codec), codec.configuration
            if not is_built_in(codec):
                foreign = _ForeignCodec(codec, shape, self._zarr_type(dtype), fill)
                stages.append(foreign.decode)
                encoded = foreign.encoded
                shape, dtype = encoded.shape, encoded.dtype.to_native_dtype()
                fill = encoded.fill_value
            elif name == "transpose":
                axes = list(range(len(shape)))
                order = {"C": axes, "F": axes[::-1]}.get(str(settings["order"]), settings["order"])
                if sorted(order) != axes:
                    raise ValueError(f"its transpose order {order} is not a permutation")
                stages.append(partial(np.transpose, axes=np.argsort(order)))
                shape = tuple(shape[axis] for axis in order)
            elif name in ("bytes", "endian"):
                if dtype.hasobject:
                    raise ValueError("the bytes codec cannot hold values of varying length")
                ordered = dtype.newbyteorder(">" if settings.get("endian") == "big" else "<")
                stages.append(partial(_arrange, ordered, shape, "C"))
            elif name == SHARDING:
                shard = ShardFormat(codec, shape)
                inner = self._v3_stages(
                    f"{codec.pointer}/configuration/codecs", shard.chunks, dtype, fill
                )
                stages.append(partial(_whole_shard, shard, inner, shape, dtype, fill))
            elif name in _FILTERS:
                if name != "astype":
                    settings = {"dtype": dtype.str, **settings}
                else:
                    settings = {"decode_dtype": dtype.str, **settings}
                decoder = numcodec(Codec(name, settings, codec.pointer))
                stages += [partial(np.reshape, shape=shape), decoder.decode, np.ascontiguousarray]
                dtype = np.dtype(settings.get("astype") or settings.get("encode_dtype") or dtype)
            elif name == "packbits":
                stages += [partial(_arrange, dtype, shape, "C"), numcodec(codec).decode]
                shape, dtype = (1 + math.ceil(math.prod(shape) / 8),), np.dtype("u1")
            elif name in _SERIALIZERS:
                decode = self._bytes_stage(codec, math.prod(shape))
                stages += [partial(_arrange, dtype, shape, "C"), decode]
            elif name != "bitround":
                if name == "shuffle":
                    codec = Codec(name, {"elementsize": dtype.itemsize, **settings}, codec.pointer)
                stages.append(self._bytes_stage(codec, 0))
        return stages[::-1]

    def _zarr_type(self, dtype: np.dtype[Any]) -> Any:
        """The array's own type is taken as declared, since NumPy's objects may be text or bytes."""
        from zarr.dtype import parse_dtype

        if dtype == self._layout.dtype or dtype.hasobject:
            return zarr_type(self._document.metadata["data_type"])
        return parse_dtype(dtype, zarr_format=3)


class _ForeignCodec:
    """A v3 codec from another package, which knows only zarr's interface.

    It is called alone, since zarr warns of whole chains that mix in shards or numcodecs.
    """

    def __init__(self, codec: Codec, shape: Shape, data_type: Any, fill: Any) -> None:
        from zarr.core.array_spec import ArrayConfig, ArraySpec
        from zarr.core.buffer import default_buffer_prototype
        from zarr.registry import get_codec_class

        self._decoded = ArraySpec(
            shape, data_type, fill, ArrayConfig.from_dict({}), default_buffer_prototype()
        )
        kind = get_codec_class(codec.name)
        declared = kind.from_dict({"name": codec.name, "configuration": {**codec.configuration}})
        self._codec: Any = declared.evolve_from_array_spec(self._decoded)
        #: The shape, data type and fill value that the next codec in the chain is given.
        self.encoded: Any = self._codec.resolve_metadata(self._decoded)

    def decode(self, data: Any) -> Any:
        from zarr.abc.codec import ArrayArrayCodec, BytesBytesCodec
        from zarr.core.sync import sync

        buffers = self._decoded.prototype
        given: Any
        if isinstance(self._codec, ArrayArrayCodec):
            values = np.asarray(data, self.encoded.dtype.to_native_dtype())
            given = buffers.nd_buffer.from_numpy_array(values)
        else:
            given = buffers.buffer.from_bytes(bytes(data))
        (result,) = sync(self._codec.decode([(given, self._decoded)]))
        if isinstance(self._codec, BytesBytesCodec):
            return result.to_bytes()
        return result.as_numpy_array().reshape(self._decoded.shape)


def _whole_shard(
    shard: ShardFormat, inner: list[Stage], shape: Shape, dtype: np.dtype[Any], fill: Any, data: Any
) -> NDArray[Any]:
    """A shard that is nested, transposed or compressed, and so cannot be read in parts."""
    data = memoryview(data).cast("B")
    index = shard.index(data)
    values = np.full(shape, fill, dtype)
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


def _arrange(dtype: np.dtype[Any], shape: Shape, order: Any, data: Any) -> NDArray[Any]:
    """Decoded bytes or items as an array of the chunk's shape."""
    if dtype.hasobject:
        return np.asarray(data).reshape(shape, order=order)
    flat = data.reshape(-1, order="A") if isinstance(data, np.ndarray) else data
    octets = np.frombuffer(flat, np.uint8)
    expected = math.prod(shape) * dtype.itemsize
    if octets.size != expected:
        raise ValueError(f"it holds {octets.size:,} bytes where {expected:,} are expected")
    return octets.view(dtype).reshape(shape, order=order)
