"""Rules about the hierarchy and the layout of arrays."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.conventions.registry import plug_ins
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.limits import MIB, format_bytes
from geozarr_explore.model.text import count, dimensions

_LARGE_RASTER_CELLS = 4096**2
_LARGE_CHUNK = 64 * MIB
_MANY_CHUNKS_ON_SCREEN = 256
_SCREEN = 1024


def listing(catalog: Catalog, group: Document) -> Iterator[Finding]:
    catalog.children(group.path)
    if group.path in catalog.hierarchy.unlistable:
        message = (
            f"The host cannot list {group.path}, so it may hold more than the nodes that layouts, "
            "references and paths= name."
        )
        fix = "Consolidate the store's metadata, or name the nodes with paths=."
        yield Finding("listing-unavailable", "warning", group.path, message, fix)


def dimension_sizes(catalog: Catalog, group: Document) -> Iterator[Finding]:
    holders: dict[str, dict[int, str]] = defaultdict(dict)
    for array in catalog.arrays(group.path):
        if array.named_dimensions[1] is None:
            for dim, size in array.sizes.items():
                holders[dim].setdefault(size, array.name)
    for dim, sizes in holders.items():
        if len(sizes) > 1:
            listed = " and ".join(f"{size} in {name}" for size, name in list(sizes.items())[:4])
            message = f"In {group.path}, the dimension {dim} is {listed}. xarray refuses the group."
            fix = "Give each length its own name, or move the arrays to separate groups."
            yield Finding("dim-size-conflict", "error", group.path, message, fix)


def consolidation(catalog: Catalog, nodes: int) -> Iterator[Finding]:
    is_wanted = catalog.opening.consolidated and catalog.source.location.is_addressable
    if is_wanted and nodes > 2 and catalog.root not in catalog.hierarchy.consolidated:
        message = (
            f"The store has no consolidated metadata, so a remote reader makes a request for each "
            f"of its {count(nodes, 'node')}, and needs a host that can list."
        )
        yield Finding(
            "consolidated-missing",
            "info",
            catalog.root,
            message,
            "Run zarr.consolidate_metadata(store).",
        )


def plug_in_loading(catalog: Catalog) -> Iterator[Finding]:
    for failure in plug_ins()[1]:
        yield Finding("plugin-failed", "warning", catalog.root, failure, "Reinstall or remove it.")


def chunk_size(array: Variable) -> Iterator[Finding]:
    layout = array.layout
    size = math.prod(layout.chunks) * layout.stored_dtype.itemsize
    pointer = "/chunk_grid" if layout.zarr_format == 3 else "/chunks"
    fix = "Chunks of about 512 × 512 cells suit viewing; shards keep the number of files down."
    if size > _LARGE_CHUNK and not layout.unreadable:
        message = (
            f"Each chunk of {array.path} is {format_bytes(size)} uncompressed, all of which is "
            "read to show one cell."
        )
        yield Finding("chunks-large", "info", array.path, message, fix, pointer)
    elif array.plane is not None:
        along = (
            math.ceil(min(array.shape[axis], _SCREEN) / layout.chunks[axis])
            for axis in array.plane.axes
        )
        if (needed := math.prod(along)) > _MANY_CHUNKS_ON_SCREEN:
            message = (
                f"The chunks of {array.path} are {dimensions(layout.chunks)}, so one screen takes "
                f"{needed:,} of them."
            )
            yield Finding("chunks-small", "info", array.path, message, fix, pointer)


def overviews(array: Variable) -> Iterator[Finding]:
    if array.plane and math.prod(array.plane.shape) > _LARGE_RASTER_CELLS and array.rung is None:
        size = format_bytes(math.prod(array.plane.shape) * array.layout.stored_dtype.itemsize)
        message = (
            f"{array.path} is {dimensions(array.plane.shape)} with no pyramid, so a view of the "
            f"whole reads {size}."
        )
        yield Finding(
            "pyramid-missing",
            "info",
            array.path,
            message,
            "Add coarser levels with the multiscales convention.",
        )


def refused_chunks(array: Variable) -> Iterator[Finding]:
    if array.was_read and (key := array.reader.chunks.denied_key):
        message = (
            f"The host answered 403 for {key} while other keys are readable. It is taken as never "
            "written, but it may be a chunk that you are not allowed to read."
        )
        fix = "Allow listing the bucket, so that absent keys give 404."
        yield Finding("absent-or-denied", "warning", array.path, message, fix)
