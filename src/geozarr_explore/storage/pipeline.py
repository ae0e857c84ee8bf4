"""From the bytes of one chunk to its stored values. Packing codecs are left to the decoder."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.model.document import Document
from geozarr_explore.model.layout import Codec, Layout
from geozarr_explore.storage.codecs import SHARDING, is_built_in, numcodec, short_name
from geozarr_explore.storage.data_types import parse_data_type
from geozarr_explore.storage.inflate import InflationError, decode_within
from geozarr_explore.storage.shard import ShardFormat, inner_bytes

Stage = Callable[[Any], Any]
Shape = tuple[int, ...]

_FILTERS = ("delta", "quantize", "astype", "fixedscaleoffset")
_SERIALIZERS = ("vlen-utf8", "vlen-bytes", "vlen-array", "pcodec", "zfpy", "packbits")


class Pipeline:
    """Decodes the smallest readable chunks of one array."""

    def __init__(self, document: Document, layout: Layout, fill: Any, read_limit: int) -> None:
        self._document, self._layout, self._fill = document, layout, fill
        self._codecs = [codec for codec in layout.codecs if codec not in layout.packing_codecs]
        dtype = layout.stored_dtype
        # Filters may widen values, and a checksum or a nested shard's index adds bytes.
        widest = math.prod(layout.chunks) * (dtype.itemsize + (16 if len(self._codecs) > 2 else 8))
        self._limit = int(min(read_limit, 2**62)) if dtype.hasobject else widest + 1024
        self.shard: ShardFormat | None = None
        prefix = "/codecs"
        if layout.shards is not None:
            sharding = next(codec for codec in self._codecs if codec.name == SHARDING)
            self.shard = ShardFormat(sharding, layout.shards)
            prefix = f"{sharding.pointer}/configuration/codecs"
        if layout.zarr_format == 2:
            self._stages = self._v2_stages()
        elif all(map(is_built_in, self._codecs)):
            self._stages = self._v3_stages(prefix, layout.chunks, dtype)
        else:
            self._stages = [partial(self._decode_with_zarr, self._chain(prefix))]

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

    def _v3_stages(self, prefix: str, shape: Shape, dtype: np.dtype[Any]) -> list[Stage]:
        stages: list[Stage] = []
        for codec in self._chain(prefix):
            name, settings = short_name(codec), codec.configuration
            if name == "transpose":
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
                    f"{codec.pointer}/configuration/codecs", shard.chunks, dtype
                )
                stages.append(partial(self._whole_shard, shard, inner, shape, dtype))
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

    def _whole_shard(
        self, shard: ShardFormat, inner: list[Stage], shape: Shape, dtype: np.dtype[Any], data: Any
    ) -> NDArray[Any]:
        """A shard that is nested, transposed or compressed, and so cannot be read in parts."""
        data = memoryview(data).cast("B")
        index = shard.index(data)
        values = np.full(shape, self._fill, dtype)
        for position in np.ndindex(shard.counts):
            if span := index.span(position):
                edges = zip(position, shard.chunks, strict=True)
                region = tuple(slice(at * size, (at + 1) * size) for at, size in edges)
                values[region] = _run(inner, inner_bytes(data, *span))
        return values

    def _decode_with_zarr(self, chain: list[Codec], data: Any) -> NDArray[Any]:
        """Codecs from other packages know only zarr, so show it an array of this one chunk."""
        import zarr
        from zarr.core.buffer import default_buffer_prototype
        from zarr.storage import MemoryStore, StorePath

        layout = self._layout
        metadata = {
            **self._document.metadata,
            "shape": list(layout.chunks),
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": layout.chunks}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": [{"name": c.name, "configuration": c.configuration} for c in chain],
        }
        if layout.packing_codecs:
            metadata |= {"data_type": layout.stored_dtype.name, "fill_value": 0}
        buffer = default_buffer_prototype().buffer.from_bytes(bytes(data))
        store = MemoryStore({"c" + "/0" * len(layout.chunks): buffer})
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(zarr.Array.from_dict(StorePath(store), metadata)[...])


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
