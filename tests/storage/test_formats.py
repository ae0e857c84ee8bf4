import json
import pickle
import subprocess
import sys
import zlib

import numcodecs
import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ShardingCodec,
    TransposeCodec,
    ZstdCodec,
)
from zarr.storage import MemoryStore

import geozarr_explore as gx
from tests.stores import array, codes, edit, placed, pyramid, ref

DATA = np.arange(7 * 10, dtype="i4").reshape(7, 10) + 1
LAYOUTS = {
    "gzip": {"compressors": [GzipCodec(), Crc32cCodec()]},
    "blosc": {"compressors": BloscCodec()},
    "checked zstd": {"compressors": ZstdCodec(checksum=True)},
    "big-endian": {"serializer": BytesCodec(endian="big"), "compressors": None},
    "transposed": {"filters": [TransposeCodec(order=(1, 0))]},
    "v2 keys": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
    "sharded": {"shards": (4, 8)},
    "index first": {"shards": {"shape": (4, 8), "index_location": "start"}},
    "nested shards": {
        "shards": (4, 8),
        "serializer": ShardingCodec(chunk_shape=(1, 2)),
        "compressors": None,
    },
    "compressed shard": {
        "serializer": ShardingCodec(chunk_shape=(1, 2)),
        "compressors": GzipCodec(),
    },
    "numcodecs": {
        "compressors": [
            {"name": "numcodecs.shuffle", "configuration": {"elementsize": 4}},
            {"name": "numcodecs.lzma", "configuration": {}},
        ]
    },
    "v2 Fortran": {"zarr_format": 2, "order": "F", "compressors": numcodecs.BZ2()},
    "v2 filters": {
        "zarr_format": 2,
        "filters": [numcodecs.Delta("i4", "i2")],
        "compressors": numcodecs.LZ4(),
    },
    "v2 nested keys": {"zarr_format": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}},
}
indices = lambda size: st.integers(-size, size - 1) | st.slices(size)  # noqa: E731


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=15)
@given(indices(7), indices(10))
def test_any_selection_equals_numpys(layout, rows, columns):
    written = zarr.create_array(MemoryStore(), data=DATA, chunks=(2, 4), **LAYOUTS[layout])
    assert_array_equal(
        gx.open(written).root.read({"dim_0": rows, "dim_1": columns}).raw, DATA[rows, columns]
    )


def test_lists_of_indices_select_an_outer_product(one):
    assert_array_equal(
        one(DATA, chunks=(2, 4)).read({"y": [6, 0, 0], "x": [9, -9]}).raw,
        DATA[np.ix_([6, 0, 0], [9, 1])],
    )


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize(
    "dtype",
    ["?", "f2", "c8", "U3", "S3", "T", "M8[s]", "m8[ms]", [("a", "<i2"), ("b", "<f4")]],
    ids=str,
)
def test_every_data_type_reads_as_in_zarr(zarr_format, dtype):
    written = zarr.create_array(
        MemoryStore(), shape=(4,), chunks=(2,), dtype=dtype, zarr_format=zarr_format
    )
    written[:2] = np.array([1, 2]).astype(dtype)
    values = gx.open(written).root.read()
    assert values.raw.tolist() == written[:].tolist()
    assert values.status.tolist()[2:] == [gx.Status.ABSENT] * 2


def test_an_empty_inner_chunk_is_absent(one):
    v = one(np.array([1, 2, 0, 0, 5, 6, 0, 0, 0, 0, 0, 0]), chunks=(2,), shards=(6,))
    for select in (None, {"x": slice(1, 4)}):
        assert_array_equal(v.read(select).status == gx.Status.ABSENT, v.read(select).raw == 0)


@pytest.mark.parametrize(
    ("select", "words"),
    [
        ({"lat": 0}, "Its dimensions: y, x"),
        ({"y": 7}, "indices 0 to 6"),
        ({"y": 1.5}, "use at="),
        ((0, 1), "by dimension name"),
    ],
)
def test_a_wrong_selection_says_what_is_right(one, select, words):
    with pytest.raises(gx.Error, match=words):
        one(DATA).read(select)


RESAVED = {
    "BOM": (lambda text: b"\xef\xbb\xbf" + text.encode(), True),
    "UTF-16": (lambda text: text.encode("utf-16"), True),
    "Windows-1252": (lambda text: text.replace("\\u00b0", "°").encode("cp1252"), True),
    "CRLF": (lambda text: text.replace("\n", "\r\n").encode(), False),
    "bare NaN": (lambda text: text.replace('"NaN"', "NaN").encode(), True),
}


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("how", RESAVED)
def test_metadata_reads_the_same_however_it_was_saved(write, how, zarr_format):
    folder = write(
        {"v": array([1.0, 2.0], "x", {"scale_factor": 2.0, "units": "°C"}, fill_value=np.nan)},
        zarr_format=zarr_format,
    )
    resave, is_reported = RESAVED[how]
    for file in [*folder.rglob("zarr.json"), *folder.rglob(".z*")]:
        file.write_bytes(resave(file.read_text()))
    v = gx.open(folder)["v"]
    assert (v.read().decoded.tolist(), v.units) == ([2, 4], "°C")
    assert {(f.code, f.severity) for f in v.findings()} == (
        {("metadata-invalid", "warning")} if is_reported else set()
    )


@pytest.mark.parametrize(
    "change",
    [
        {"fill_value": None},
        {"codecs": [{"name": "bytes", "configuration": {"endian": "little", "extra": 1}}]},
    ],
)
def test_harmless_faults_leave_the_array_readable(write, change):
    folder = write({"v": array([1, 2], "x", compressors=None)})
    edit(folder / "v/zarr.json", **change)
    v = gx.open(folder)["v"]
    assert v.read().raw.tolist() == [1, 2]
    assert [(f.code, f.severity) for f in v.findings()] == [("metadata-invalid", "warning")]


@pytest.mark.parametrize(
    "change",
    [
        {"data_type": "posit8"},
        {"codecs": ["bytes", "homemade"]},
        {"chunk_grid": {"name": "hexagonal"}},
    ],
)
def test_what_is_unknown_leaves_the_node_browsable(write, change):
    folder = write({"v": array([1, 2], "x", {"title": "kept"})})
    edit(folder / "v/zarr.json", **change)
    v = gx.open(folder)["v"]
    assert (v.shape, v.attrs, codes(v.findings())) == (
        (2,),
        {"title": "kept"},
        {"codec-unsupported"},
    )
    with pytest.raises(gx.StoreError, match="cannot be read"):
        v.read()


@pytest.mark.parametrize(
    ("zarr_format", "file"), [(3, "zarr.json"), (2, ".zarray"), (2, ".zattrs")]
)
@pytest.mark.parametrize("content", ['{"shape": [', "", "[1]", "[" * 100_000])
def test_a_damaged_node_spares_its_neighbours(write, zarr_format, file, content):
    folder = write({"bad": array([1], "x"), "good": array([2], "x")}, zarr_format=zarr_format)
    (folder / "bad" / file).write_text(content)
    store = gx.open(folder)
    assert [node.path for node in store.walk()] == ["/", "/bad", "/good"]
    assert store["good"].read().raw == 2
    [finding] = store["bad"].findings()
    assert (finding.code, finding.severity) == ("metadata-invalid", "error")
    assert f"bad/{file}" in finding.message


def test_reading_what_is_no_array_says_why(write):
    folder = write({"g/v": array([1], "x")})
    (folder / "g/v/zarr.json").write_text("{")
    store = gx.open(folder)
    with pytest.raises(gx.StoreError, match=r"/g/v is damaged: g/v/zarr\.json is not valid JSON"):
        store["g/v"].read()
    with pytest.raises(gx.StoreError, match="/g is a group, so it has no plot"):
        store["g"].plot()
    assert not hasattr(store["g"], "shape")


def test_damaged_consolidated_metadata_gives_way_to_the_files(write):
    folder = write({"v": array([1], "x")}, zarr_format=2)
    (folder / ".zmetadata").write_text("{")
    assert gx.open(folder)["v"].shape == (1,)
    assert "metadata-invalid" in codes(gx.open(folder).check())


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_is_never_decoded(write, tmp_path):
    folder = write({"v": array([1], "x", compressors=None)}, zarr_format=2)
    edit(folder / "v/.zarray", dtype="|O", filters=[{"id": "pickle"}])
    (folder / "v/0").write_bytes(pickle.dumps(Marker(tmp_path / "ran")))
    with pytest.raises(gx.StoreError, match="runs code"):
        gx.open(folder)["v"].read()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"\xff" * 33]
)
def test_a_damaged_chunk_is_an_error_that_names_its_key(tmp_path, layout, damage):
    zarr.create_array(tmp_path, data=DATA, chunks=(2, 4), **LAYOUTS[layout])
    chunk = min(file for file in tmp_path.rglob("0*") if file.is_file())
    chunk.write_bytes(damage(chunk.read_bytes()))
    with pytest.raises(gx.StoreError, match=chunk.relative_to(tmp_path).as_posix()):
        gx.open(tmp_path).root.read()


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("metadata_bytes", 10),
        ("metadata_depth", 1),
        ("nodes", 3),
        ("tree_depth", 2),
        ("read_bytes", 100),
    ],
)
@pytest.mark.parametrize("consolidate", [False, True])
def test_each_limit_names_its_setting(write, limit, value, consolidate):
    folder = write({"a/b/v": array(DATA, "yx")}, consolidate=consolidate)
    with pytest.raises(gx.LimitError, match=f"{limit}="):
        list(gx.open(folder, limits=gx.Limits(**{limit: value})).walk())[-1].read()


UNDER_A_CAP = """
import resource, sys
import geozarr_explore as gx
import numcodecs, psutil
store = gx.open(sys.argv[1])
cap = psutil.Process().memory_info().vms + 300 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for node in store.root.children():
    try:
        node.read({} if node.name == "shape" else {"x": 0})
    except gx.LimitError as error:
        print(node.name, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.slow
def test_huge_shapes_and_inflating_chunks_are_refused_under_a_memory_cap(write):
    bombs = {
        "zstd": numcodecs.Zstd(),
        "blosc": numcodecs.Blosc(),
        "lz4": numcodecs.LZ4(),
        "zlib": numcodecs.Zlib(),
    }
    nodes = {name: array([1], "x", compressors=codec) for name, codec in bombs.items()}
    folder = write(nodes | {"shape": array([1], "x"), "chunk": array([1], "x")}, zarr_format=2)
    edit(folder / "shape/.zarray", shape=[10**18])
    edit(folder / "chunk/.zarray", chunks=[10**12])
    zeros = bytes(400 * 2**20)
    for name, codec in bombs.items():
        (folder / name / "0").write_bytes(
            zlib.compress(zeros, 1) if name == "zlib" else codec.encode(zeros)
        )
    result = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, folder], capture_output=True, text=True, check=False
    )
    said = dict(line.split(" ", 1) for line in result.stdout.splitlines())
    assert set(said) == {*bombs, "shape", "chunk"}, result.stderr
    assert all("inflates beyond" in said[name] for name in bombs)


scalars = st.sampled_from(
    [
        None,
        True,
        0,
        1,
        -1,
        2,
        1e308,
        1e-320,
        10**30,
        float("nan"),
        "",
        "x",
        "y",
        "..",
        "/",
        "0",
        "NaN",
        "EPSG:4326",
        "days since 2000",
    ]
)
words = st.sampled_from(
    [
        "name",
        "configuration",
        "node",
        "ref",
        "attribute",
        "uri",
        "axes",
        "crs",
        "coordinates",
        "values",
        "regular",
        "explicit",
        "external",
        "layout",
        "asset",
        "scale",
        "x",
        "y",
    ]
)
junk = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.fixture(scope="module", params=[2, 3])
def rich_store(request):
    from tests.stores import build

    axis = {
        "values": {"regular": [0, 1]},
        "boundaries": {"external": ref("../x")},
        "time": {"unit": "d", "epoch": "2000-01-01"},
    }
    attrs = {
        "scale_factor": 0.5,
        "add_offset": 1,
        "_FillValue": 3,
        "valid_range": [0, 9],
        "units": "K",
        "actual_range": [1, 4],
        "_Unsigned": "true",
    }
    attrs |= {
        "flag_values": [1],
        "flag_masks": [1],
        "flag_meanings": "a",
        "coordinates": "x",
        "grid_mapping": "x",
        "cell_measures": "area: x",
    }
    attrs |= {
        "cs": {"crs": [{"axes": {"t": {"coordinates": [axis]}}}]},
        "zarr_conventions": [{"name": "spatial"}, "cs"],
        "link": ref("..", "/attributes"),
    }
    attrs |= placed(
        [10, 0, 0, 0, -10, 0],
        **{
            "spatial:bbox": [0, 0, 1, 1],
            "spatial:shape": [4, 4],
            "geolocation": {"geodetic": {"x": ref("."), "y": ref(".")}},
        },
    )
    options = (
        {"shards": (4, 4)}
        if request.param == 3
        else {"filters": [numcodecs.FixedScaleOffset(0, 1, "i2", "i1")]}
    )
    nodes = pyramid(4, 2) | {
        "0/v": array(DATA[:4, :4].astype("i2"), "yx", attrs, chunks=(2, 2), **options),
        "0/x": array([1.0, 2, 3, 4], "x", {"bounds": "v"}),
    }
    files = {}
    build(MemoryStore(files), nodes, zarr_format=request.param)
    return files


@settings(max_examples=300)
@given(st.data())
@pytest.mark.slow
def test_any_metadata_gives_findings_or_our_own_errors(rich_store, data):
    documents = {
        key: json.loads(value.to_bytes())
        for key, value in rich_store.items()
        if key.endswith(("json", "zarray", "zattrs"))
    }
    key, path = data.draw(
        st.sampled_from(
            [
                (key, path)
                for key, document in documents.items()
                for path in places(document)
                if path
            ]
        )
    )
    holder = documents[key]
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = data.draw(junk)
    changed = type(rich_store[key]).from_bytes(json.dumps(documents[key]).encode())
    store = gx.open(MemoryStore({**rich_store, key: changed}))
    json.dumps(store.report(deep=True), allow_nan=False)
    for node in store.walk():
        assert node._repr_html_()
        for name in ("to_xarray", "read", "explain", "view"):
            try:
                repr(getattr(node, name, str)())
            except gx.Error:
                continue
