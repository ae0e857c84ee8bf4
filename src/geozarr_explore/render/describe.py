"""The facts about a node, in words. The overview and the static forms both show these."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.coordinates import Coordinate
from geozarr_explore.catalog.crs import describe_crs, stated_crs
from geozarr_explore.catalog.placement import Placement
from geozarr_explore.catalog.transforms import six
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.conventions.registry import declarations
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.model.limits import format_bytes
from geozarr_explore.model.text import count, dimensions, quote, shorten
from geozarr_explore.packing.digits import plain, stored_text

AXIS_HEADER = ("Axis", "Along", "Range", "Source")
LEVEL_HEADER = ("Level", "Cell size", "Shape", "Chunks", "Resampling")


class Fact(NamedTuple):
    label: str
    value: str
    source: str = ""


def headline(document: Document) -> str:
    """What a node calls itself, if anything."""
    return shorten(str(document.attrs.get("long_name") or document.attrs.get("title") or ""), 200)


def summary(catalog: Catalog, document: Document) -> str:
    """A few words for a row of the tree, from the node's own metadata."""
    if document.kind == "array":
        dtype = catalog.variable(document.path).layout.stored_dtype
        name = "text" if dtype.kind in "OUS" else "record" if dtype.kind == "V" else dtype.name
        return f"{'×'.join(map(str, document.shape))} {name}".strip()
    if document.kind == "damaged":
        return "damaged"
    levels = (
        catalog.facts(document).levels
        if "multiscales" in document.attrs or "ome" in document.attrs
        else ()
    )
    return count(len(levels), "level") if levels else ""


def node_facts(catalog: Catalog, document: Document) -> list[Fact]:
    """What metadata alone says."""
    if document.kind == "damaged":
        return [Fact("Damaged", f"{document.findings[0].message} {document.findings[0].fix}")]
    if document.kind == "array":
        facts = list(_array_facts(catalog.variable(document.path)))
    else:
        children = catalog.children(document.path)
        arrays = sum(child.kind == "array" for child in children)
        holds = f"{count(len(children) - arrays, 'group')}, {count(arrays, 'array')}"
        unlisted = "at least: the host cannot list" * (
            document.path in catalog.hierarchy.unlistable
        )
        facts = [Fact("Holds", holds, unlisted)]
        facts += [
            Fact("CRS", quote(c.value).strip('"'), c.where) for c in catalog.facts(document).crs[:1]
        ]
    consolidated = ", consolidated" * (document.path in catalog.hierarchy.consolidated)
    facts.append(Fact("Format", f"Zarr v{document.zarr_format}{consolidated}"))
    if names := [declaration.name for declaration in declarations(document.attrs)]:
        facts.append(Fact("Conventions", ", ".join(names)))
    return facts


def _array_facts(array: Variable) -> Iterator[Fact]:
    layout, decoder, recipe = array.layout, array.decoder, array.decoder.recipe

    def source(*keys: str) -> str:
        is_inherited = array.rung is not None and any(key in array.inherited for key in keys)
        return f"from {array.rung.base.path}" if array.rung and is_inherited else ""

    def size(shape: tuple[int, ...]) -> str:
        return f"{format_bytes(math.prod(shape) * layout.stored_dtype.itemsize)} uncompressed"

    yield Fact("Shape", dimensions(array.shape), size(array.shape))
    if array.dims:
        yield Fact("Dimensions", ", ".join(array.dims))
    yield Fact("Stored type", str(layout.stored_dtype))
    yield Fact("Decoded type", str(decoder.dtype))
    if (packing := decoder.packing) is not None:
        numbers = ", ".join(f"{key} {plain(value)}" for key, value in packing.parameters().items())
        yield Fact(
            "Packing", f"{packing.convention}: {numbers}", source("scale_factor", "add_offset")
        )
    if decoder.units:
        yield Fact("Units", decoder.units, source("units"))
    missing = [stored_text(rule.value) for rule in recipe.nodata]
    if packing is not None and packing.nodata is not None:
        missing.insert(0, plain(packing.nodata))
    if missing:
        yield Fact(
            "Nodata", ", ".join(dict.fromkeys(missing)), source("_FillValue", "missing_value")
        )
    yield Fact("Fill value", quote(array.document.metadata.get("fill_value")).strip('"'))
    yield Fact("Chunks", dimensions(layout.chunks), size(layout.chunks))
    if layout.shards:
        yield Fact("Shards", dimensions(layout.shards), size(layout.shards))
    yield Fact("Codecs", " → ".join(codec.name for codec in layout.codecs) or "none")
    if problem := layout.unreadable or recipe.problem:
        yield Fact("Unreadable", problem)


def cell_size(placement: Placement) -> str:
    crs = placement.grid.crs
    unit = "" if placement.is_placed else " px"
    if placement.is_placed and crs is not None and crs.axis_info:
        unit = f" {crs.axis_info[0].unit_name}"
    sizes = dict.fromkeys(f"{size:.5g}" for size in placement.cell_size)
    about = "about " * (placement.grid.transform is None)
    return about + " × ".join(sizes) + unit.replace(" metre", " m").replace(" degree", "°")


def placement_facts(array: Variable) -> Iterator[Fact]:
    """This may read coordinate arrays."""
    placement = array.placement
    if placement is None:
        return
    grid = placement.grid
    if grid.crs is not None:
        yield Fact("CRS", describe_crs(grid.crs), placement.crs_source)
    elif stated := stated_crs(array):
        yield Fact("CRS", describe_crs(stated.crs), stated.source)
    if not placement.is_placed:
        yield Fact("Grid", "none: it is drawn in pixel space")
        return
    if grid.transform is not None:
        yield Fact("Transform", ", ".join(map(plain, six(grid.transform))), placement.source)
    else:
        yield Fact("Grid", "irregular" if placement.is_upright else "curvilinear", placement.source)
    yield Fact("Cell size", cell_size(placement))
    yield Fact("Bounds", ", ".join(f"{edge:.9g}" for edge in grid.bounds))


def axis_rows(array: Variable) -> list[tuple[str, ...]]:
    """Each coordinate with its range and source, and each dimension that has none."""
    coordinates = array.all_coordinates()
    rows: list[tuple[str, ...]] = [
        (c.name, ", ".join(c.dims) or "scalar", _extent(c), c.source) for c in coordinates
    ]
    named = {coordinate.name for coordinate in coordinates}
    return rows + [
        (d, d, f"index 0 to {n - 1}", "no coordinates")
        for d, n in array.sizes.items()
        if d not in named
    ]


def _extent(coordinate: Coordinate) -> str:
    time, array = coordinate.time, coordinate.array
    unit = f" ({time.calendar})" if time else f" {coordinate.units}" if coordinate.units else ""
    if 0 in coordinate.shape:
        return "empty"
    try:
        if len(coordinate.shape) > 1 and array is not None:
            if not array.cost([range(n) for n in array.shape]).fits(
                array.catalog.limits.preview_bytes / 8
            ):
                return dimensions(array.shape) + unit
            numbers = np.ma.masked_invalid(coordinate.numbers().astype(float))
            return (
                f"{numbers.min():.7g} to {numbers.max():.7g}{unit}"
                if numbers.count()
                else "all missing"
            )
        ends = np.unique([0, coordinate.shape[0] - 1]) if coordinate.dims else None
        if array is not None and ends is not None and len(ends) > 1:
            absent = array.reader.read([ends], array.catalog.limits.preview_bytes).absent
            if absent is not None and absent.all():
                return "not written"
        step = (
            f" by {coordinate.regular.step:.9g}"
            if coordinate.regular and coordinate.dims and not time
            else ""
        )
        return " to ".join(coordinate.labels(ends)) + step + unit
    except (StoreError, PackingError, LimitError, ValueError) as error:
        return f"unreadable: {error}"


def level_row(array: Variable) -> tuple[str, ...]:
    member, placement = array.rung and array.rung.member, array.placement
    name = member.level.asset.text if member else array.name
    size = cell_size(placement) if placement else ""
    resampling = (
        member.level.resampling if member and array.rung and array.rung.base is not array else None
    )
    return name, size, dimensions(array.shape), dimensions(array.layout.chunks), resampling or ""
