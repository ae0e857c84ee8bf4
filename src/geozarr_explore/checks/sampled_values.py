"""Deep rules about the values in a sample of chunks."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from geozarr_explore.catalog.stored_array import StoredArray
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.status import Status
from geozarr_explore.model.text import quote
from geozarr_explore.packing.cells import Cells

_VALUES_PER_CHUNK = 5000


def of_sample(array: StoredArray, sample: list[Cells]) -> Iterator[Finding]:
    """`sample` holds whole chunks, written or not."""
    # Decoding shows whether the codecs match the chunks, whatever else is looked for.
    written = [chunk.numbers() for chunk in sample if not chunk.is_unwritten]
    yield from _unknown_flags(array, written)
    yield from _all_out_of_range(array, sample)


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
