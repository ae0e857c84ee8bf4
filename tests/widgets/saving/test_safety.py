"""Nothing is overwritten, written into a store or left half written, and refusals are quick."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
import zarr

import geozarr_explore as gx
from geozarr_explore.export.saving.layer import Step
from geozarr_explore.export.saving.publishing import new_file
from geozarr_explore.model.job import current_job
from tests.stores import array, build, placed

UTM = placed((10, 0, 5e5, 0, -10, 4e6))
NODES = {"v": array(np.ones((8, 8), "f4"), "yx", UTM)}
NAMES = ("cut.tif", "cut.nc", "cut.zarr", "cut.csv")


@pytest.fixture
def after_writing(monkeypatch):
    """Has something happen once the library has written, and before the file gets its name."""

    def arrange(event):
        def run(step, *data):
            result = step.function(*data, **step.arguments)
            if step.function.__name__.startswith("write_"):
                event()
            return result

        monkeypatch.setattr(Step, "__call__", run)

    return arrange


@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_is_taken_is_refused_by_the_menu_and_by_the_code(menu, name):
    saving = menu(NODES)
    path, code = saving.folder / name, saving.ask("code", name)
    for take, free in (
        (lambda: path.write_text("mine"), path.unlink),
        (path.mkdir, path.rmdir),
        (lambda: path.symlink_to("nowhere"), path.unlink),
    ):
        take()
        assert "exists already" in saving.refusal(name)
        with pytest.raises(gx.Error, match="Choose another name"):
            exec(code, {})
        assert not path.is_file() or path.read_text() == "mine"
        free()


@pytest.mark.parametrize(
    "sidecar", ["cut.tif.aux.xml", "cut.tif.ovr", "cut.tif.msk", "cut.nc.aux.xml"]
)
def test_a_sidecar_that_would_overrule_the_file_takes_the_name_too(menu, sidecar):
    saving, name = menu(NODES), ".".join(sidecar.split(".")[:2])
    code = saving.ask("code", name)
    (saving.folder / sidecar).touch()
    assert f"{sidecar} exists already" in saving.refusal(name)
    with pytest.raises(gx.Error, match=f"{sidecar} exists already"):
        exec(code, {})


@pytest.mark.parametrize("name", NAMES)
def test_the_code_keeps_a_file_that_appears_meanwhile(menu, name):
    saving = menu(NODES)
    path, code = saving.folder / name, saving.ask("code", name)
    with pytest.raises(gx.Error, match="exists already"):
        exec(code + "    path.write_text('mine')", {})
    assert (list(saving.folder.iterdir()), path.read_text()) == ([path], "mine")


@pytest.mark.parametrize("name", NAMES)
def test_interrupting_the_code_leaves_nothing(menu, name):
    saving = menu(NODES)
    with pytest.raises(KeyboardInterrupt):
        exec(saving.ask("code", name) + "    raise KeyboardInterrupt", {})
    assert not list(saving.folder.iterdir())


def test_the_code_with_another_path_stays_out_of_the_store(menu, write, monkeypatch):
    source = write(NODES)
    saving, before = menu(source), sorted(source.rglob("*"))
    code = saving.ask("code", "cut.nc").replace(repr(str(saving.folder / "cut.nc")), "'mine.nc'")
    monkeypatch.chdir(source / "v/c")
    with pytest.raises(gx.Error, match="inside the store"):
        exec(code, {})
    assert sorted(source.rglob("*")) == before
    monkeypatch.chdir(saving.folder)
    with pytest.raises(gx.Error, match="There is no folder sub"):
        exec(code.replace("'mine.nc'", "'sub/mine.nc'"), {})
    exec(code, {})
    assert list(saving.folder.iterdir()) == [saving.folder / "mine.nc"]
    monkeypatch.setenv("HOME", str(saving.folder))
    exec(code.replace("Path('mine.nc')", "'~/home.nc'"), {})
    assert (saving.folder / "home.nc").is_file()


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_appears_meanwhile_is_kept(menu, after_writing, name):
    saving = menu(NODES)
    path = saving.folder / name
    after_writing(lambda: path.write_text("mine"))
    assert "exists already" in saving.ask("save", name)
    assert (list(saving.folder.iterdir()), path.read_text()) == ([path], "mine")


@pytest.mark.parametrize("kind", ["file", "file, with no hard links", "folder"])
def test_of_several_at_once_one_wins(tmp_path, monkeypatch, kind):
    def refuse(*_):
        raise PermissionError

    if "no hard links" in kind:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    path, ready = tmp_path / "cut", Barrier(6)

    def save(number):
        with new_file(path) as scratch:
            file = scratch / "part" if kind == "folder" else scratch
            file.parent.mkdir(exist_ok=True)
            file.write_text(str(number))
            ready.wait()

    with ThreadPoolExecutor(6) as pool:
        errors = [job.exception() for job in [pool.submit(save, n) for n in range(6)]]
    assert sum("exists already" in str(error) for error in errors) == 5
    assert (path / "part" if kind == "folder" else path).read_text() == str(errors.index(None))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", NAMES)
def test_cancelling_leaves_nothing(menu, after_writing, name):
    saving = menu(NODES)
    after_writing(lambda: current_job().cancel())
    form = {"part": "whole", "along": [], "format": "CSV", "name": str(saving.folder / name)}
    saving.page.ask("saving.save", state=saving.state, size=[9, 9], form=form)
    saving.page.browser._channel._pool.shutdown(wait=True)
    assert not list(saving.folder.iterdir())
    assert all("progress" in answer for answer in saving.page.answers.queue)


def test_a_chunk_that_cannot_be_read_leaves_nothing(menu, write):
    source = write(NODES)
    (source / "v/c/0/0").write_bytes(b"broken")
    saving = menu(source)
    assert "v/c/0/0" in saving.ask("save", "cut.zarr")
    assert not list(saving.folder.iterdir())


FULL_DISK = """
import resource, sys, pathlib
from tests.widgets.saving.asking import Menu

saving = Menu(sys.argv[1], "v", pathlib.Path(sys.argv[2]))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for name in sys.argv[3:]:
    print(saving.ask("save", name))
    try:
        exec(saving.ask("code", name), {})
    except (OSError, RuntimeError):
        print("The code failed.")
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of files.")
def test_a_full_disk_leaves_nothing(write, tmp_path):
    source = write({"v": array(np.random.default_rng(0).random((300, 300)), "yx", UTM)})
    (folder := tmp_path / "out").mkdir()
    # A Zarr has many files, and none may still be under way when the first fails.
    names = [*NAMES, *["cut.zarr"] * 40]
    command = [sys.executable, "-B", "-c", FULL_DISK, source, folder, *names]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.stdout.count("was not written") == len(names), done.stdout + done.stderr
    assert done.stdout.count("The code failed") == len(names), done.stdout + done.stderr
    assert not list(folder.iterdir())


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("opened", ["root", "group", "array", "link", "object"])
def test_nothing_is_written_inside_the_store(menu, tmp_path, opened, zarr_format):
    root = build(tmp_path / "data", {"g/v": NODES["v"], "other": {}}, zarr_format)
    (tmp_path / "link").symlink_to(root)
    (tmp_path / "deep").symlink_to(root / "g/v")
    (tmp_path / "elsewhere").mkdir()
    (root / "out").symlink_to(tmp_path / "elsewhere")
    source, path = {
        "root": (root, "g/v"),
        "group": (root / "g", "v"),
        "array": (root / "g/v", None),
        "link": (tmp_path / "link", "g/v"),
        "object": (zarr.storage.LocalStore(root), "g/v"),
    }[opened]
    saving, before = menu(source, path), sorted(tmp_path.rglob("*"))
    for folder in ("data", "data/other", "link/g", "deep", "deep/..", "out/../data", "data/out"):
        assert "inside the store" in saving.refusal(f"{tmp_path}/{folder}/cut.zarr")
    assert sorted(tmp_path.rglob("*")) == before
    assert saving.ask("save", f"{root}/../beside.tif").startswith(f"Saved {tmp_path}/beside.tif")


def test_names_as_people_type_them(menu, monkeypatch):
    saving = menu(NODES)
    monkeypatch.chdir(saving.folder)
    monkeypatch.setenv("HOME", str(saving.folder))
    for typed, name in {
        " cut.TIFF ": "cut.TIFF",
        '"my cut.nc"': "my cut.nc",
        "~/cut.zarr/": "cut.zarr",
        " at 1.5 m": "at 1.5 m.tif",
    }.items():
        assert saving.ask("save", typed).startswith(f"Saved {saving.folder / name} (")
    for typed, cause in {
        " ": "Give a name",
        "sub/": "Give a name",
        "sub/cut.tif": "There is no folder",
        "my cut.nc/cut.tif": "There is no folder",
        "s3://bucket/cut.tif": "not a URL",
        "a\0b": "control character",
    }.items():
        assert cause in saving.refusal(typed)
    assert "was not written" in saving.ask("save", "n" * 300)
    saving.ask("save", "v.nc")
    assert saving.page.call("saving.choices", state=saving.state)["stem"] == "v-2"


def test_past_a_limit_the_refusal_gives_the_cost_and_reads_no_chunk(menu, write, serve):
    huge = array(
        None, "tyx", UTM, shape=(70_000, 40_000, 40_000), chunks=(1, 4000, 4000), dtype="f4"
    )
    server = serve(write({"v": huge}))
    saving = menu(server.store)
    refusal = saving.refusal("cut.tif")
    assert "40000 × 40000 cells" in refusal
    assert "100 chunks, 6.4 GB" in refusal
    assert "limit of 1.07 GB" in refusal
    assert "1,600,000,000 rows" in saving.refusal("cut.csv")
    assert "70,000 bands" in saving.refusal("cut.tif", along=["t"])
    assert "448 TB" in saving.refusal("cut.zarr", along=["t"])
    assert not server.chunk_requests()

    endless = array(None, "yx", UTM, shape=(10**12, 10**12), chunks=(99, 99), dtype="u1")
    assert "Choose a smaller one" in menu({"v": endless}).refusal("cut.tif")


def test_decoded_values_count_against_the_limit_too(menu):
    packed = array(np.ones((100, 100), "u1"), "yx", UTM | {"scale_factor": 0.1, "add_offset": 1.0})
    assert "80 kB when decoded" in menu({"v": packed}, limits=gx.Limits(read_bytes=20_000)).refusal(
        "a"
    )


@pytest.mark.parametrize(
    ("package", "name", "extra"), [("rioxarray", "a.tif", "geotiff"), ("netCDF4", "a.nc", "netcdf")]
)
def test_a_missing_extra_gives_its_command(menu, monkeypatch, package, name, extra):
    saving = menu(NODES)
    monkeypatch.setitem(sys.modules, package, None)
    assert f'pip install ".[{extra}]"' in saving.refusal(name)
    saving.save("cut.zarr")
