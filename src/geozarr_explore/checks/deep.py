"""Rules that read a bounded sample of chunks, coordinates and live metadata."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.crs import stated_crs
from geozarr_explore.catalog.placement import AGREEMENT, by_axes
from geozarr_explore.catalog.transforms import cells_apart, six
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.job import current_job
from geozarr_explore.model.selection import Cost
from geozarr_explore.model.status import Status
from geozarr_explore.model.text import count, quote
from geozarr_explore.storage.hierarchy import Hierarchy
from geozarr_explore.storage.layout import parse_layout
from geozarr_explore.storage.reader import Stored

T = TypeVar("T")

_ARRAYS = 500
_LIVE_NODES = 2000


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    return items[:: math.ceil(len(items) / most) or 1]


def deep_findings(catalog: Catalog, documents: list[Document]) -> Iterator[Finding]:
    arrays = [catalog.variable(d.path) for d in documents if d.kind == "array" and 0 not in d.shape]
    readable = [
        array for array in arrays if not (array.layout.unreadable or array.decoder.recipe.problem)
    ]
    chosen, spent, sampled = _spread(readable, _ARRAYS), Cost(), 0
    budget = catalog.limits.read_bytes
    for done, array in enumerate(chosen):
        current_job().report("Sampling chunks", done, len(chosen))
        keys = _sample_keys(array)
        # Each array gets a fair share of what is left, and the cheap ones leave the rest theirs.
        share = (budget - spent.bytes) / min(len(chosen) - done, 8)
        keys = keys[: int(share // max(array.cost(keys[0]).bytes, 1))]
        try:
            stored = [array.reader.read(key, keep=False) for key in keys]
            numbers = [array.decoder.numbers(part.raw, part.absent) for part in stored]
            written = [
                n if s.absent is None else n[~s.absent]
                for n, s in zip(numbers, stored, strict=True)
            ]
            yield from _flags(array, written)
            yield from _all_out_of_range(array, stored)
            yield from _coordinates(array)
        except (StoreError, PackingError, LimitError) as error:
            yield Finding(
                "chunk-unreadable", "error", array.path, str(error), "Write the array again."
            )
        spent, sampled = sum(map(array.cost, keys), spent), sampled + bool(keys)
    compared = _spread([d for d in documents if _is_consolidated(catalog, d)], _LIVE_NODES)
    yield from _staleness(catalog, compared)
    message = (
        f"The deep check read up to three chunks (first, middle, last) of {sampled:,} of "
        f"{count(len(arrays), 'array')}: {spent} uncompressed. It also read their x and y "
        f"coordinates, and compared {count(len(compared), 'consolidated node')} with the live "
        "metadata."
    )
    yield Finding("deep-sample", "info", catalog.root, message, "Nothing need change.")


def _sample_keys(array: Variable) -> list[tuple[range, ...]]:
    keys = []
    for share in (0.5, 0, 1):
        starts = [
            int((size - 1) * share) // step * step
            for size, step in zip(array.shape, array.layout.chunks, strict=True)
        ]
        keys.append(
            tuple(
                range(at, min(at + step, size))
                for at, step, size in zip(starts, array.layout.chunks, array.shape, strict=True)
            )
        )
    return list(dict.fromkeys(keys))


def _flags(array: Variable, chunks: list[np.ndarray]) -> Iterator[Finding]:
    flags = array.decoder.flags
    if flags is None or not chunks:
        return
    present = np.unique(np.concatenate([np.unique(chunk)[:5000] for chunk in chunks]))
    unknown = [
        value for value in present[~np.isnan(present)].tolist() if flags.meaning(value) is None
    ]
    if unknown:
        is_overview = array.rung is not None and array.rung.base is not array
        listed = "flag_masks" if flags.masks else "flag_values"
        shown = [value if value % 1 else int(value) for value in unknown[:8]]
        message = (
            f"{array.path} holds {quote(shown)}, which {listed} "
            f"{quote(flags.masks or flags.values)} does not explain."
        )
        fix = (
            'Build overviews of classes with "nearest" or "mode", not by averaging.'
            if is_overview
            else f"Add them to {listed}, or declare them missing."
        )
        at = f"/attributes/{listed}" if listed in array.document.attrs else ""
        yield Finding("flag-unknown", "warning", array.path, message, fix, at)


def _all_out_of_range(array: Variable, sample: list[Stored]) -> Iterator[Finding]:
    valid = array.decoder.recipe.valid
    if valid is None or array.decoder.recipe.sentinels or array.doubts:
        return
    seen = {
        int(s) for part in sample for s in np.unique(array.decoder.status(part.raw, part.absent))
    }
    # Where the range is how missing cells are marked, a sample may hold that one value alone.
    is_varied = any(len(np.unique(part.raw)) > 2 for part in sample)
    if is_varied and Status.OUT_OF_RANGE in seen and Status.OK not in seen:
        message = (
            f"Every sampled value of {array.path} lies outside its valid range, {valid.low} to "
            f"{valid.high}, so all are masked here. xarray ignores the range and shows them."
        )
        fix = "Give the range in stored values, or remove it."
        yield Finding(
            "packing-implausible",
            "warning",
            array.path,
            message,
            fix,
            valid.source.partition(",")[0],
        )


def _coordinates(array: Variable) -> Iterator[Finding]:
    placement, plane = array.placement, array.plane
    if placement is None or plane is None or placement.grid.transform is None:
        return
    written = (
        by_axes(array, plane, stated_crs(array))
        if placement.is_from_transform and placement.is_upright
        else None
    )
    if written is None or 1 in plane.shape:
        return
    transform = placement.grid.transform
    apart = (
        cells_apart(written.grid.transform, transform, plane.shape)
        if written.grid.transform
        else math.inf
    )
    if apart > AGREEMENT:
        distance = f"{apart:.2g} of a cell" if apart < 1 else f"{apart:,.0f} cells"
        how = f"up to {distance} away from" if apart < math.inf else "unevenly spaced, unlike"
        message = (
            f"The coordinates of {array.path} ({written.source}) are {how} its transform "
            f"{quote(six(transform), 150)}. The transform is used here; xarray uses the "
            "coordinates."
        )
        severity: Severity = "warning" if apart >= 0.1 else "info"
        fix = (
            "Coordinates are cell centres, and a transform starts from the corner: correct the "
            "one that is off."
        )
        yield Finding("transform-coords-mismatch", severity, array.path, message, fix)


def _is_consolidated(catalog: Catalog, document: Document) -> bool:
    groups = catalog.hierarchy.consolidated
    return document.path in groups or (document.path.rpartition("/")[0] or "/") in groups


def _essence(document: Document) -> dict[str, str]:
    """What readers act on. Writers spell defaults differently when they consolidate."""
    facts = {f"attribute {key}": value for key, value in document.attrs.items()}
    if document.kind == "array":
        layout = parse_layout(document)
        facts |= {
            "shape": layout.shape,
            "data type": layout.dtype,
            "chunks": (layout.chunks, layout.shards),
        }
        facts |= {"fill_value": layout.fill, "codecs": [codec.name for codec in layout.codecs]}
        settings = [
            (c.configuration.get("scale", 1), c.configuration.get("offset", 0))
            for c in layout.packing_codecs
        ]
        facts |= {
            "packing": (settings, layout.stored_dtype),
            "dimension_names": document.metadata.get("dimension_names") or None,
        }
    return {key: json.dumps(value, sort_keys=True, default=str) for key, value in facts.items()}


def _staleness(catalog: Catalog, documents: Sequence[Document]) -> Iterator[Finding]:
    if not documents:
        return
    live = Hierarchy(catalog.source, consolidated=False)
    live.fetch(["/"])
    live.fetch(document.path for document in documents)
    groups = [d.path for d in documents if d.kind == "group" and live.known(d.path)]
    live.list_groups(groups)
    fix = "Run zarr.consolidate_metadata(store). Until then, open it with consolidated=False."
    for document in documents:
        current, path = live.known(document.path), document.path
        if current is None and document.metadata:
            message = (
                f"{path} is in the consolidated metadata, but has no metadata file of its own."
            )
            yield Finding(
                "consolidated-stale",
                "warning",
                path,
                message,
                "Restore the file, or consolidate again.",
            )
        elif current is not None:
            old, new = _essence(document), _essence(current)
            if changed := [key for key in {**old, **new} if old.get(key) != new.get(key)]:
                listed = "; ".join(
                    f"{key} is {new.get(key, 'absent')[:60]}, not {old.get(key, 'absent')[:60]}"
                    for key in changed[:3]
                )
                message = f"The consolidated metadata of {path} is out of date: {listed}."
                yield Finding("consolidated-stale", "error", path, message, fix)
    for group in groups:
        if extra := [
            child.name for child in live.children(group) if not catalog.hierarchy.known(child.path)
        ]:
            message = (
                f"{group} holds {quote(extra)}, which the consolidated metadata leaves out, so "
                "readers do not see them."
            )
            yield Finding("consolidated-stale", "warning", group, message, fix)
