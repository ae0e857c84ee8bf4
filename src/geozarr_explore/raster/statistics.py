"""Statistics of a whole array in one pass and bounded memory, on Dask where a client is active."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.job import current_job
from geozarr_explore.model.text import html_table
from geozarr_explore.packing.time import NOT_A_TIME

_BLOCK_CELLS = 2**21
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
    histogram: tuple[NDArray[np.int64], NDArray[np.float64]] = field(repr=False, compare=False)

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
    bins: dict[int, int] = field(default_factory=dict)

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


def _summarise(variable: Variable, key: tuple[range, ...]) -> _Part:
    stored = variable.reader.read(key, keep=False)
    absent = 0 if stored.absent is None else int(stored.absent.sum())
    raw, mask, repeats = stored.raw.reshape(-1), stored.absent, 1
    if mask is not None and absent == raw.size:
        raw, mask, repeats = raw[:1], mask.reshape(-1)[:1], absent
    values = variable.decoder.numbers(raw, mask)
    if variable.decoder.recipe.time is not None:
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


def _block_shape(variable: Variable) -> list[int]:
    """Whole chunks, grown along the last dimensions first."""
    layout = variable.layout
    most = min(
        _BLOCK_CELLS,
        int(variable.catalog.limits.read_bytes // max(layout.stored_dtype.itemsize, 1)),
    )
    block, room = list(layout.chunks), min(max(1, most // math.prod(layout.chunks)), 4096)
    for axis in reversed(range(len(block))):
        taken = max(1, min(room, math.ceil(layout.shape[axis] / block[axis])))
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


def _parts(variable: Variable, keys: Iterator[tuple[range, ...]]) -> Iterable[_Part]:
    distributed = sys.modules.get("distributed")
    try:
        client = distributed and distributed.default_client()
    except ValueError:
        client = None
    if not client or not distributed:
        yield from (_summarise(variable, key) for key in keys)
        return

    def submit(count: int) -> list[Any]:
        return [
            client.submit(_summarise, variable, key, pure=False)
            for key in itertools.islice(keys, count)
        ]

    running = distributed.as_completed(submit(_TASKS_IN_FLIGHT), loop=client.loop)
    for future in running:
        running.update(submit(1))
        yield future.result()


def statistics(variable: Variable) -> Statistics:
    if variable.layout.dtype.kind not in "biuf" and not variable.layout.unreadable:
        raise SelectionError(
            f"{variable.path} holds {variable.layout.dtype}, which has no statistics. Use read()."
        )
    block, job, total = _block_shape(variable), current_job(), _Part()
    blocks = math.prod(
        math.ceil(size / step) for size, step in zip(variable.shape, block, strict=True)
    )
    for done, part in enumerate(_parts(variable, _keys(variable.shape, block)), 1):
        total += part
        job.report(f"Statistics of {variable.path}", done, blocks)
    numbers = range(min(total.bins, default=0), max(total.bins, default=-1) + 1)
    counts = np.array([total.bins.get(number, 0) for number in numbers], np.int64)
    with np.errstate(over="ignore"):
        edges = np.ldexp(np.arange(numbers.start, numbers.stop + 1).astype(float), total.exponent)
    std = math.sqrt(total.squares / max(total.count, 1))
    low, high, mean, std = (
        (total.low, total.high, total.mean, std) if total.count else (math.nan,) * 4
    )
    missing = math.prod(variable.shape) - total.count
    return Statistics(
        total.count,
        missing,
        total.absent,
        low,
        high,
        mean,
        std,
        variable.decoder.units,
        (counts, edges),
    )
