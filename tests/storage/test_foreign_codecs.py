"""Codecs that other packages register with zarr, among those that are decoded here."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pytest
from zarr.abc.codec import ArrayArrayCodec, ArrayBytesCodec, BytesBytesCodec
from zarr.codecs import BytesCodec, ShardingCodec, TransposeCodec, ZstdCodec
from zarr.dtype import Int32
from zarr.registry import register_codec

import geozarr_explore as gx
from tests.stores import add_codecs, array, packing_codecs


class Registered:
    is_fixed_size = False

    def __init_subclass__(cls):
        register_codec(f"test.{cls.__name__}", cls)

    @classmethod
    def from_dict(cls, data):
        return cls()

    def to_dict(self):
        return {"name": f"test.{type(self).__name__}"}

    def compute_encoded_size(self, length, spec):
        raise NotImplementedError


@dataclass(frozen=True)
class Reversed(Registered, BytesBytesCodec):
    async def _encode_single(self, data, spec):
        return spec.prototype.buffer.from_bytes(data.to_bytes()[::-1])

    _decode_single = _encode_single


@dataclass(frozen=True)
class Text(Registered, ArrayBytesCodec):
    """Far more bytes than the values have."""

    async def _encode_single(self, data, spec):
        text = "".join(f"{number:200}" for number in data.as_numpy_array().flat)
        return spec.prototype.buffer.from_bytes(text.encode())

    async def _decode_single(self, data, spec):
        values = np.array(data.to_bytes().split()).astype(spec.dtype.to_native_dtype())
        return spec.prototype.nd_buffer.from_numpy_array(values.reshape(spec.shape))


@dataclass(frozen=True)
class Raised(Registered, ArrayArrayCodec):
    """Changes the values, the data type and the fill value."""

    def resolve_metadata(self, spec):
        return replace(spec, dtype=Int32(), fill_value=np.int32(spec.fill_value) + 100)

    async def _encode_single(self, data, spec):
        return spec.prototype.nd_buffer.from_numpy_array(data.as_numpy_array().astype("i4") + 100)

    async def _decode_single(self, data, spec):
        values = (data.as_numpy_array() - 100).astype(spec.dtype.to_native_dtype())
        return spec.prototype.nd_buffer.from_numpy_array(values)


ZLIB = {"name": "numcodecs.zlib", "configuration": {"level": 1}}
DELTA = {"name": "numcodecs.delta", "configuration": {"dtype": "<i2"}}
CHAINS = {
    "compressor": {"compressors": [Reversed()]},
    "between compressors": {"compressors": [ZLIB, Reversed(), ZstdCodec()]},
    "after a filter": {"filters": [DELTA], "compressors": [Reversed()]},
    "serializer": {"filters": [TransposeCodec(order=(1, 0))], "serializer": Text()},
    "filter": {"filters": [Raised()], "serializer": BytesCodec(endian="big")},
    "inside a shard": {"shards": (4, 12), "compressors": [Reversed(), ZLIB]},
    "around a shard": {
        "filters": [Raised()],
        "serializer": ShardingCodec(chunk_shape=(2, 3)),
        "compressors": [Reversed()],
    },
}


def read_quietly(folder):
    with warnings.catch_warnings(record=True, action="always") as shown:
        values = gx.open(folder)["v"].read().decoded
    assert [str(warning.message) for warning in shown] == []
    return values


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_a_foreign_codec_is_decoded_anywhere_in_the_chain(write, chain):
    values = np.arange(96, dtype="i2").reshape(8, 12)
    values[:2, :3] = 7
    folder = write({"v": array(values, "yx", chunks=(4, 6), fill_value=7, **chain)})
    np.testing.assert_array_equal(read_quietly(folder), values, strict=True)


def test_text_is_decoded_through_a_foreign_codec(write):
    values = np.array(["a", "bcd"], np.dtypes.StringDType())
    folder = write({"v": array(values, "x", compressors=[Reversed()])})
    assert list(read_quietly(folder)) == ["a", "bcd"]


def test_a_foreign_codec_is_given_the_integers_behind_packing_codecs(write):
    folder = write({"v": array(np.array([0, 25], "u2"), "x", serializer=Text())})
    add_codecs(folder / "v", packing_codecs(scale=10, offset=0))
    np.testing.assert_array_equal(read_quietly(folder), [np.nan, 2.5])


def test_a_foreign_codec_warns_under_the_users_own_filters(write, monkeypatch):
    async def decode(self, data, spec):
        warnings.warn("This codec is old.", FutureWarning, stacklevel=1)
        return await self._encode_single(data, spec)

    folder = write({"v": array([1, 2], "x", compressors=[Reversed()])})
    monkeypatch.setattr(Reversed, "_decode_single", decode)
    with pytest.warns(FutureWarning, match="This codec is old"):
        assert list(gx.open(folder)["v"].read().decoded) == [1, 2]
