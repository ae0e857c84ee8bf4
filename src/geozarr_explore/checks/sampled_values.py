"""Deep rules about the values in a sample of chunks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from geozarr_explore.catalog.stored_array import StoredArray
from geozarr_explore.checks import sampled_masks
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.text import quote
from geozarr_explore.packing.alternatives import other_scalings
from geozarr_explore.packing.cells import Cells
from geozarr_explore.packing.decoder import Decoder
from geozarr_explore.packing.quantities import Quantity, quantity_of
from geozarr_explore.packing.readings import looks_wrong, scaling_pointer

_VALUES_PER_CHUNK = 5000
#: Fewer distinct values than this may all be nodata that nothing declares.
_FEWEST_TO_JUDGE = 2


def of_sample(array: StoredArray, sample: list[Cells]) -> Iterator[Finding]:
    """`sample` holds whole chunks, written or not."""
    # Decoding shows whether the codecs match the chunks, whatever else is looked for.
    written = [chunk.numbers() for chunk in sample if not chunk.is_unwritten]
    yield from _unknown_flags(array, written)
    if not written or not array.decoder.recipe.is_numeric:
        return
    cells = _written_cells(array, sample)
    yield from sampled_masks.hidden_by_valid_range(array, cells)
    yield from sampled_masks.unmasked_netcdf_fill(array, cells)
    yield from _not_the_quantity(array, cells)


def _written_cells(array: StoredArray, sample: list[Cells]) -> Cells:
    """The sample's written cells, in one row."""
    rows = [c.raw.ravel() if c.absent is None else c.raw[~c.absent] for c in sample]
    return Cells(np.concatenate(rows), None, array.decoder)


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
        fix = 'Build coarser levels of classes with "nearest" or "mode", not by averaging.'
    at = f"/attributes/{listed}" if listed in array.document.attrs else ""
    yield Finding("flag-unknown", "warning", array.path, message, fix, at)


def _not_the_quantity(array: StoredArray, cells: Cells) -> Iterator[Finding]:
    """A packing that could give the quantity, but does not with the values that are stored."""
    recipe = array.decoder.recipe
    if not recipe.is_packed or recipe.time is not None:
        return
    if any(doubt.finding.code == "packing-implausible" for doubt in array.doubts):
        return
    quantity = quantity_of(recipe, array.attrs)
    if quantity is None:
        return
    # Each value counts once, so that a wide area of undeclared nodata cannot outvote the data.
    distinct = replace(cells, raw=np.unique(cells.raw))
    values = _finite_values(distinct)
    if values.size < _FEWEST_TO_JUDGE or _mostly_suit(quantity, values):
        return
    likelier = []
    for reading in other_scalings(recipe):
        if _mostly_suit(
            quantity, _finite_values(replace(distinct, decoder=Decoder(reading.recipe)))
        ):
            likelier.append(reading)
    fault = (
        f"sampled values decode to {values.min():.7g} to {values.max():.7g}, "
        f"most of which {quantity.title} cannot be"
    )
    yield looks_wrong(recipe, fault, likelier, pointer=scaling_pointer(recipe)).finding


def _finite_values(cells: Cells) -> np.ndarray:
    """The decoded values that are measurements."""
    recipe = cells.decoder.recipe
    with np.errstate(over="ignore"):
        values = cells.numbers()
    is_measured = np.isfinite(values)
    if recipe.sentinels is not None:
        is_measured &= ~np.isin(cells.raw.view(recipe.code_dtype), recipe.sentinels.values)
    measured: np.ndarray = values[is_measured]
    return measured


def _mostly_suit(quantity: Quantity, values: np.ndarray) -> bool:
    """Whether there are values, and the quantity can have at least half of them."""
    suits = (values >= quantity.limits.low) & (values <= quantity.limits.high)
    return bool(values.size and 2 * suits.sum() >= values.size)
