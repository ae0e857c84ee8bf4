"""Statistics of a whole field in one pass and bounded memory, on Dask where a client is active."""

from __future__ import annotations

import dataclasses
import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.fields.protocol import Field
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.text import html_table
from geozarr_explore.packing.time import NOT_A_TIME

_BLOCK_CELLS = 2**21
_BLOCK_CHUNKS = 4096
_BINS = 64
_TASKS_IN_FLIGHT = 128


@dataclass(frozen=True)
class Statistics:
    """Statistics of an array's decoded values.

    Attributes
    ----------
    count, missing
        Cells with a value, and without.
    absent
        Cells of unwritten chunks. They decode the fill value, and count as that does.
    min, max, mean, std
        NaN where `count` is 0. `std` is NumPy's, with no degrees of freedom taken.
    histogram
        Counts and bin edges of the finite values, as `numpy.histogram` gives them.
    """

    count: int
    missing: int
    absent: int
    min: float
    max: float
    mean: float
    std: float
    units: str | None
    histogram: tuple[NDArray[np.int64], NDArray[np.float64]] = dataclasses.field(
        repr=False, compare=False
    )

    def _repr_html_(self) -> str:
        counts = [(name, f"{getattr(self, name):,}") for name in ("count", "missing", "absent")]
        moments = [
            (n, f"{getattr(self, n):.7g} {self.units or ''}") for n in ("min", "max", "mean", "std")
        ]
        return html_table(counts + moments)


@dataclass(frozen=True)
class _Part:
    """Sums that can be merged. Bin `n` starts at ``n * 2**exponent``, so bins merge exactly."""

    count: int = 0
    absent: int = 0
    low: float = math.inf
    high: float = -math.inf
    mean: float = 0.0
    squares: float = 0.0
    exponent: int = -1000
    bins: dict[int, int] = dataclasses.field(default_factory=dict)

    def __add__(self, other: _Part) -> _Part:
        count = self.count + other.count
        share, gap = other.count / max(count, 1), other.mean - self.mean
        exponent = max(self.exponent, other.exponent)
        numbered = [
            (n >> exponent - p.exponent, k) for p in (self, other) for n, k in p.bins.items()
        ]
        first, last = min(numbered, default=(0,))[0], max(numbered, default=(0,))[0]
        shift = next(s for s in itertools.count() if (last >> s) - (first >> s) < _BINS)
        bins: dict[int, int] = {}
        for number, members in numbered:
            bins[number >> shift] = bins.get(number >> shift, 0) + members
        mean = self.mean + gap * share if math.isfinite(gap) else self.mean + other.mean
        squares = (
            self.squares + other.squares + (gap * share * self.count * gap if self.count else 0)
        )
        extremes = min(self.low, other.low), max(self.high, other.high)
        return _Part(
            count, self.absent + other.absent, *extremes, mean, squares, exponent + shift, bins
        )


def _summarise(field: Field, key: tuple[range, ...]) -> _Part:
    cells = field.read(key, keep=False).rearranged(np.ravel)
    absent = 0 if cells.absent is None else int(cells.absent.sum())
    repeats = 1
    if cells.is_unwritten:
        # Every cell decodes alike, so one stands for them all.
        cells, repeats = cells.rearranged(lambda values: values[:1]), absent
    values = cells.numbers()
    if field.decoder.recipe.time is not None:
        values = values[values != NOT_A_TIME]
    values = (values[~np.isnan(values)] if values.dtype.kind == "f" else values).astype(np.float64)
    if not values.size:
        return _Part(absent=absent)
    low, high = float(values.min()), float(values.max())
    exponent, bins = _histogram(
        values if math.isfinite(high - low) else values[np.isfinite(values)]
    )
    with np.errstate(all="ignore"):
        mean = float(values.mean())
        values -= mean
        squares = float(np.einsum("i,i->", values, values))
    bins = {number: members * repeats for number, members in bins.items()}
    return _Part(values.size * repeats, absent, low, high, mean, squares, exponent, bins)


def _histogram(values: NDArray[np.float64]) -> tuple[int, dict[int, int]]:
    if not values.size:
        return -1000, {}
    low, high = float(values.min()), float(values.max())
    finest = max(abs(low), abs(high), 2.0**-900) * 2.0**-40
    exponent = math.frexp(max(high / _BINS - low / _BINS, finest))[1] - 1
    numbers = np.floor(np.ldexp(values, -exponent)).astype(np.int64)
    first = int(numbers.min())
    numbers -= first
    return exponent, {first + n: int(k) for n, k in enumerate(np.bincount(numbers)) if k}


def _block_shape(field: Field) -> list[int]:
    """Whole chunks, grown along the last dimensions first."""
    item_bytes = max(field.decoder.recipe.stored_dtype.itemsize, 1)
    most_cells = min(_BLOCK_CELLS, int(field.limits.read_bytes // item_bytes))
    room = min(max(1, most_cells // math.prod(field.chunks)), _BLOCK_CHUNKS)
    block = list(field.chunks)
    for axis in reversed(range(len(block))):
        taken = max(1, min(room, math.ceil(field.shape[axis] / block[axis])))
        block[axis] *= taken
        room //= taken
    return block


def _keys(shape: tuple[int, ...], block: list[int]) -> Iterator[tuple[range, ...]]:
    if not shape:
        yield ()
        return
    for start in range(0, shape[0], block[0]):
        for rest in _keys(shape[1:], block[1:]):
            yield (range(start, min(start + block[0], shape[0])), *rest)


def _parts(field: Field, keys: Iterator[tuple[range, ...]]) -> Iterable[_Part]:
    distributed = sys.modules.get("distributed")
    try:
        client = distributed and distributed.default_client()
    except ValueError:
        client = None
    if not client or not distributed:
        yield from (_summarise(field, key) for key in keys)
        return

    def submit(count: int) -> list[Any]:
        return [
            client.submit(_summarise, field, key, pure=False)
            for key in itertools.islice(keys, count)
        ]

    running = distributed.as_completed(submit(_TASKS_IN_FLIGHT), loop=client.loop)
    for future in running:
        running.update(submit(1))
        yield future.result()


def statistics(field: Field) -> Statistics:
    """Read the field a block at a time, and merge what each gives."""
    dtype = field.decoder.recipe.array_dtype
    if dtype.kind not in "biuf" and not field.unreadable:
        raise SelectionError(f"{field.path} holds {dtype}, which has no statistics. Use read().")
    block, job, total = _block_shape(field), current_job(), _Part()
    blocks = math.prod(
        math.ceil(size / step) for size, step in zip(field.shape, block, strict=True)
    )
    for done, part in enumerate(_parts(field, _keys(field.shape, block)), 1):
        total += part
        job.report(f"Statistics of {field.path}", done, blocks)
    if not total.count:
        total = dataclasses.replace(total, low=math.nan, high=math.nan, mean=math.nan)
    return Statistics(
        count=total.count,
        missing=math.prod(field.shape) - total.count,
        absent=total.absent,
        min=total.low,
        max=total.high,
        mean=total.mean,
        std=math.sqrt(total.squares / total.count) if total.count else math.nan,
        units=field.decoder.units,
        histogram=_counts_and_edges(total),
    )


def _counts_and_edges(part: _Part) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    numbers = range(min(part.bins, default=0), max(part.bins, default=-1) + 1)
    counts = np.array([part.bins.get(number, 0) for number in numbers], np.int64)
    with np.errstate(over="ignore"):
        edges = np.ldexp(np.arange(numbers.start, numbers.stop + 1).astype(float), part.exponent)
    return counts, edges
