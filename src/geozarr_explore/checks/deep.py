"""Rules that read a bounded sample of chunks, coordinates and live metadata."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.geometries import Geometries
from geozarr_explore.catalog.stored_array import StoredArray
from geozarr_explore.catalog.variables import Variable
from geozarr_explore.checks.staleness import is_consolidated, stale_nodes
from geozarr_explore.geometry.transforms import AGREEMENT, cells_apart, coefficients
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.indices import Cost
from geozarr_explore.model.job import current_job
from geozarr_explore.model.status import Status
from geozarr_explore.model.text import count, quote
from geozarr_explore.packing.cells import Cells

T = TypeVar("T")
ChunkKey = tuple[range, ...]

_ARRAYS = 500
_LIVE_NODES = 2000
_VALUES_PER_CHUNK = 5000


@dataclass
class DeepCheck:
    """What it found. `unwritten` holds, by array, the store key of a chunk that was not there."""

    findings: list[Finding] = field(default_factory=list)
    unwritten: dict[str, str] = field(default_factory=dict)


def deep_check(catalog: Catalog, documents: list[Document]) -> DeepCheck:
    """The sample is the same every time, so the findings are too."""
    arrays = [catalog.arrays.of(d) for d in documents if d.kind == "array" and 0 not in d.shape]
    readable = [array for array in arrays if not (array.unreadable or array.decoder.recipe.problem)]
    chosen, result = _spread(readable, _ARRAYS), DeepCheck()
    spent, sampled = Cost(), 0
    for done, array in enumerate(chosen):
        current_job().report("Sampling chunks", done, len(chosen))
        # Each array gets a fair share of what is left, and the cheap ones leave the rest theirs.
        share = (catalog.limits.read_bytes - spent.bytes) / min(len(chosen) - done, 8)
        keys = _sample_keys(array)
        keys = keys[: int(share // max(array.cost(keys[0]).bytes, 1))]
        _examine(catalog, array, keys, result)
        spent = sum(map(array.cost, keys), spent)
        sampled += 1 if keys else 0

    compared = _spread([d for d in documents if is_consolidated(catalog, d)], _LIVE_NODES)
    result.findings += stale_nodes(catalog, compared)
    message = (
        f"The deep check read up to three chunks (first, middle, last) of {sampled:,} of "
        f"{count(len(arrays), 'array')}: {spent} uncompressed. It also read their x and y "
        f"coordinates, and compared {count(len(compared), 'consolidated node')} with the live "
        "metadata."
    )
    summary = Finding("deep-sample", "info", catalog.root, message, "Nothing need change.")
    result.findings.append(summary)
    return result


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    return items[:: math.ceil(len(items) / most) or 1]


def _sample_keys(array: StoredArray) -> list[ChunkKey]:
    """The middle, the first and the last chunk. The middle is the likeliest to hold data."""
    keys = []
    for share in (0.5, 0, 1):
        key = []
        for size, step in zip(array.shape, array.chunks, strict=True):
            start = int((size - 1) * share) // step * step
            key.append(range(start, min(start + step, size)))
        keys.append(tuple(key))
    return list(dict.fromkeys(keys))


def _examine(catalog: Catalog, array: StoredArray, keys: list[ChunkKey], result: DeepCheck) -> None:
    try:
        sample = [array.read(key, keep=False) for key in keys]
        for key, chunk in zip(keys, sample, strict=True):
            if chunk.is_unwritten:
                result.unwritten[array.path] = array.reader.key_of([along[0] for along in key])
        # Decoding shows whether the codecs match the chunks, whatever else is looked for.
        written = [chunk.numbers() for chunk in sample if not chunk.is_unwritten]
        result.findings += _unknown_flags(array, written)
        result.findings += _all_out_of_range(array, sample)
        variable = catalog.variables.of(array.document)
        result.findings += _coordinates_off_transform(variable, catalog.variables.geometries)
    except (StoreError, PackingError, LimitError) as error:
        fix = "Write the array again."
        result.findings.append(Finding("chunk-unreadable", "error", array.path, str(error), fix))


def _unknown_flags(array: StoredArray, chunks: list[np.ndarray]) -> Iterator[Finding]:
    flags = array.decoder.flags
    if flags is None or not chunks:
        return
    present = np.unique(np.concatenate([np.unique(chunk)[:_VALUES_PER_CHUNK] for chunk in chunks]))
    values = present[~np.isnan(present)].tolist()
    unknown = [value for value in values if flags.meaning(value) is None]
    if not unknown:
        return
    listed = "flag_masks" if flags.masks else "flag_values"
    shown = [value if value % 1 else int(value) for value in unknown[:8]]
    message = (
        f"{array.path} holds {quote(shown)}, which {listed} "
        f"{quote(flags.masks or flags.values)} does not explain."
    )
    fix = f"Add them to {listed}, or declare them missing."
    if array.base is not None:
        fix = 'Build overviews of classes with "nearest" or "mode", not by averaging.'
    at = f"/attributes/{listed}" if listed in array.document.attrs else ""
    yield Finding("flag-unknown", "warning", array.path, message, fix, at)


def _all_out_of_range(array: StoredArray, sample: list[Cells]) -> Iterator[Finding]:
    valid = array.decoder.recipe.valid
    if valid is None or array.decoder.recipe.sentinels or array.doubts:
        return
    seen = {int(status) for chunk in sample for status in np.unique(chunk.status())}
    # Where the range is how missing cells are marked, a sample may hold that one value alone.
    is_varied = any(len(np.unique(chunk.raw)) > 2 for chunk in sample)
    if is_varied and Status.OUT_OF_RANGE in seen and Status.OK not in seen:
        message = (
            f"Every sampled value of {array.path} lies outside its valid range, {valid.low} to "
            f"{valid.high}, so all are masked here. xarray ignores the range and shows them."
        )
        fix, at = "Give the range in stored values, or remove it.", valid.source.partition(",")[0]
        yield Finding("packing-implausible", "warning", array.path, message, fix, at)


def _coordinates_off_transform(variable: Variable, geometries: Geometries) -> Iterator[Finding]:
    placement, axes = variable.placement, variable.declared_axes
    if placement is None or axes is None or not placement.is_from_transform:
        return
    geometry, stated = placement.geometry, variable.stated_crs
    # Axes say nothing of a rotated grid, nor of how thick a single row is.
    if geometry.transform is None or geometry.upright_axes is None or 1 in geometry.shape:
        return
    written = geometries.of_axes(axes, None if stated is None else stated.crs)
    if written is None:
        return

    severity: Severity = "warning"
    how = "unevenly spaced, unlike"
    if written.transform is not None:
        apart = cells_apart(written.transform, geometry.transform, geometry.shape)
        if apart <= AGREEMENT:
            return
        distance = f"{apart:.2g} of a cell" if apart < 1 else f"{apart:,.0f} cells"
        severity, how = "warning" if apart >= 0.1 else "info", f"up to {distance} away from"
    path = variable.array.path
    message = (
        f"The coordinates of {path} ({axes.source}) are {how} its transform "
        f"{quote(coefficients(geometry.transform), 150)}. The transform is used here; xarray uses "
        "the coordinates."
    )
    fix = (
        "Coordinates are cell centres, and a transform starts from the corner: correct the one "
        "that is off."
    )
    yield Finding("transform-coords-mismatch", severity, path, message, fix)
