"""What cannot be followed is an error. It never reads as a default, or as an unwritten chunk."""

import json
import os
import shutil
import struct
import sys

import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal

import geozarr_explore as gx
from tests.stores import array, codes, edit

DATA = np.arange(1, 17, dtype="f4").reshape(4, 4)
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("bits", [">e", ">f", ">d"])
def test_a_fill_value_in_hex_is_of_the_type_that_its_length_says(write, dtype, bits):
    folder = write({"v": array(dims="x", shape=(2,), dtype=dtype)})
    edit(folder / "v/zarr.json", fill_value=f"0x{struct.pack(bits, -999).hex()}")
    assert_array_equal(zarr.open_array(folder / "v")[:], [-999, -999])
    assert_array_equal(gx.open(folder)["v"].read().decoded, [-999, -999])


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_an_unknown_separator_does_not_hide_every_chunk(write, zarr_format):
    folder = write({"v": array(DATA, "yx")}, zarr_format=zarr_format)
    if zarr_format == 2:
        edit(folder / "v/.zarray", dimension_separator="_")
    else:
        encoding = {"name": "default", "configuration": {"separator": "_"}}
        edit(folder / "v/zarr.json", chunk_key_encoding=encoding)
    store = gx.open(folder)
    assert "metadata-invalid" in codes(store.check(), "error")
    with pytest.raises(gx.StoreError, match='separator of its chunk keys is "_"'):
        store["v"].read()


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"index_location": "Start"}, 'index_location is "Start"'),
        ({"index_codecs": [{"name": "bytes", "configuration": {"endian": "BIG"}}]}, '"BIG"'),
    ],
)
def test_an_unknown_setting_of_a_shard_index_is_refused(write, setting, named):
    file = write({"v": array(DATA, "yx", chunks=(2, 2), shards=(4, 4))}) / "v/zarr.json"
    codecs = json.loads(file.read_text())["codecs"]
    codecs[0]["configuration"] |= setting
    edit(file, codecs=codecs)
    with pytest.raises(gx.StoreError, match=named):
        gx.open(file.parent).root.read()


@needs_links
@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("link", ["v", "v/c", "v/c/0", "v/c/0/0"])
def test_chunks_behind_a_link_that_leads_nowhere_are_not_unwritten(write, tmp_path, link):
    folder = write({"v": array(DATA, "yx", chunks=(2, 2))}, consolidate=True)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (folder / link).symlink_to((folder / link).rename(scratch / "moved"))
    assert_array_equal(gx.open(folder)["v"].read().decoded, DATA)
    shutil.rmtree(scratch)
    with pytest.raises(gx.StoreError, match=r"is a link to a \w+ that is missing"):
        gx.open(folder)["v"].read()


@pytest.mark.parametrize("options", [{}, {"shards": (4, 4)}])
def test_a_file_system_may_give_a_file_a_few_bytes_at_a_time(write, monkeypatch, options):
    folder, read = write({"v": array(DATA, "yx", chunks=(2, 2), **options)}), os.read
    monkeypatch.setattr(os, "read", lambda file, length: read(file, min(length, 7)))
    assert_array_equal(gx.open(folder)["v"].read({"y": slice(2, 4)}).decoded, DATA[2:])


@pytest.mark.skipif(sys.platform == "win32", reason="It has no named pipes in folders.")
def test_a_pipe_in_place_of_a_chunk_is_refused_without_waiting(write):
    folder = write({"v": array(DATA, "yx")})
    (folder / "v/c/0/0").unlink()
    os.mkfifo(folder / "v/c/0/0")
    with pytest.raises(gx.Error, match="not a regular file"):
        gx.open(folder)["v"].read()


@needs_links
def test_a_chunk_is_still_absent_behind_a_link_that_leads_somewhere(write, tmp_path):
    folder = write({"v": array(DATA, "yx", chunks=(2, 4))})
    shutil.rmtree(folder / "v/c/1")
    (folder / "v/c").symlink_to((folder / "v/c").rename(tmp_path / "moved"))
    status = gx.open(folder)["v"].read().status
    assert_array_equal(status[:, 0] == gx.Status.ABSENT, [False, False, True, True])
