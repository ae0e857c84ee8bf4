"""From the name that a user typed to a place where a file may go."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.opening import unquoted
from geozarr_explore.export.saving.publishing import (
    check_folder,
    folders_above,
    inside_store,
    is_store,
)
from geozarr_explore.model.errors import Error


def typed_path(text: str) -> Path:
    """What a user typed, from the kernel's working folder. Links are not yet followed."""
    name = unquoted(text).strip()
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", name):
        raise Error("A cut-out is saved on the machine of the kernel. Give a path, not a URL.")
    if not name.isprintable():
        raise Error(f"The file name {name!r} holds a control character. Type it again.")
    if name.lower().endswith(".zarr/"):
        name = name[:-1]
    if name.endswith(("/", os.sep)) or Path(name).name in ("", "..", "~"):
        raise Error("Give a name for the file, such as cut.tif.")
    try:
        return Path(name).expanduser().absolute()
    except (RuntimeError, OSError):
        raise Error(f"The folder that {name} starts from is not known. Give a full path.") from None


def checked_destination(path: Path, source: Catalog) -> Path:
    """`path` in its real folder, which must exist and be no part of a store."""
    for above in folders_above(path):
        if is_store(above) or _is_source(above, source):
            raise inside_store(path, above)
    check_folder(path)
    return Path(os.path.realpath(path.parent), path.name)


def _is_source(folder: Path, source: Catalog) -> bool:
    location = source.source.location
    with suppress(OSError):
        return location.is_local and folder.samefile(location.target)
    return False
