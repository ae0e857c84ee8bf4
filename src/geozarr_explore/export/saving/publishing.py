"""A new file, whole or not at all. This source is copied for users; see the package."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from geozarr_explore.model.errors import Error


@contextmanager
def new_file(name: Path | str) -> Iterator[Path]:
    """Gives a path to write to, which gets that name if the block ends well."""
    path = Path(name).expanduser()
    check_outside_stores(path)
    check_folder(path)
    check_free(path)
    hidden = TemporaryDirectory(".partial", ".geozarr-", path.parent, ignore_cleanup_errors=True)
    with hidden as folder:
        written = Path(folder, f"cut{path.suffix}")
        yield written
        try:
            publish(written, path)
        except FileExistsError:
            raise name_taken(path) from None


def check_outside_stores(path: Path) -> None:
    """Any store counts, since a source that is an object may not say where it lies."""
    for folder in folders_above(path):
        if is_store(folder):
            raise inside_store(path, folder)


def folders_above(path: Path) -> list[Path]:
    """A store may hold a link to a folder elsewhere, so the way as it was typed counts too."""
    real = Path(os.path.realpath(path.parent))
    as_typed = Path(os.path.normpath(path.absolute()))
    return [*reversed(real.parents), real, *as_typed.parents]


def is_store(folder: Path) -> bool:
    """Of Zarr or of Icechunk; or a part of one."""
    if folder.suffix.lower() == ".zarr" and os.path.lexists(folder):
        return True
    of_zarr = ("zarr.json", ".zgroup", ".zarray", ".zmetadata")
    if any(os.path.lexists(folder / name) for name in of_zarr):
        return True
    return all(os.path.lexists(folder / name) for name in ("snapshots", "transactions"))


def check_folder(path: Path) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112 - Unlike Path's, this never raises.
        raise Error(f"There is no folder {path.parent}. Make it first, or choose another.")


def check_free(path: Path) -> None:
    """Neither the name may be taken, nor that of a sidecar with a CRS, overviews or a mask."""
    if os.path.lexists(path):  # A dangling link takes a name too.
        raise name_taken(path)
    for suffix in (".aux.xml", ".ovr", ".msk"):
        if os.path.lexists(f"{path}{suffix}"):
            raise Error(
                f"{path}{suffix} exists already, and GDAL would read it as part of {path.name}. "
                "Choose another name."
            )


def publish(written: Path, path: Path) -> None:
    """Each way fails if the name is taken, in one step, so that no other writer can slip in."""
    if os.name == "nt":
        written.rename(path)  # Only here does a rename refuse to replace.
    elif written.is_dir():
        claim_and_replace(written, path)
    else:
        try:
            path.hardlink_to(written)
        except OSError:  # There are no hard links here; or the name is taken, and fails again.
            claim_and_replace(written, path)


def claim_and_replace(written: Path, path: Path) -> None:
    """An empty folder or file holds the name until `written` takes its place."""
    if written.is_dir():
        path.mkdir()
        release = path.rmdir
    else:
        path.touch(exist_ok=False)
        release = path.unlink
    try:
        written.replace(path)
    except OSError:
        release()
        raise


def name_taken(path: Path) -> Error:
    return Error(f"{path} exists already, and nothing is overwritten. Choose another name.")


def inside_store(path: Path, store: Path) -> Error:
    return Error(
        f"{path} lies inside the store {store}, and a store is never written to. "
        "Choose a folder outside it."
    )
