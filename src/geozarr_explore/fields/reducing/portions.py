"""Reading one portion, and adding it up a slab at a time."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.fields.cutting import grown
from geozarr_explore.fields.protocol import Field
from geozarr_explore.fields.reducing.footprint import Part, within
from geozarr_explore.fields.reducing.measures import Measures
from geozarr_explore.fields.reducing.plan import Arrangement, Portion
from geozarr_explore.fields.reducing.totals import Ground, Totals, Wanted, totals_of
from geozarr_explore.model.indices import Indices, result_shape
from geozarr_explore.model.job import current_job
from geozarr_explore.packing.cells import Cells

#: Cells summed at a time. They become float64, so a whole chunk of bytes would grow eightfold.
_SLAB_CELLS = 2**16
#: A series has no histogram to hold, and its many small sums are quicker in fewer calls.
_SERIES_SLAB_CELLS = 2**19
#: The most areas that are kept for the next portion.
_MOST_KEPT = 2**22


class Strip(NamedTuple):
    """A part of the plane, no larger than a slab. Its `ground` has the axes of `_in_three`."""

    part: Part
    ground: Ground


@dataclass(frozen=True, eq=False)
class Task:
    """What all portions share."""

    field: Field
    arrangement: Arrangement
    wanted: Wanted
    measures: Measures | None
    #: If so, a portion lies in one of them.
    has_large_chunks: bool
    #: The last strips, by the part of the plane that they are of.
    kept: dict[Part, list[Strip]] = dataclasses.field(default_factory=dict)


def add_up(task: Task, portion: Portion) -> tuple[int, Totals]:
    """The first step of the portion in a series, and its totals."""
    arrangement = task.arrangement
    key = arrangement.key(portion.part)
    ranges = [indices for indices in key if isinstance(indices, range)]
    if not arrangement.plane and arrangement.by is None and len(ranges) == len(key):
        return 0, _in_any_order(task, ranges)

    cells = _read(task, key)
    steps = range(1) if arrangement.by is None else portion.part[arrangement.by]
    totals = Totals.empty(len(steps), task.wanted)
    most = _SLAB_CELLS if arrangement.by is None else _SERIES_SLAB_CELLS
    for strip in _strips(task, portion):
        current_job().check()
        on_plane = dict(zip(arrangement.plane, strip.part, strict=True))
        part = tuple(on_plane.get(axis, along) for axis, along in enumerate(portion.part))
        for slab in [part] if cells is None else _slabs_of(part, most, whole=arrangement.plane):
            if cells is None:
                found = _of_unwritten(task, slab, strip.ground)
            else:
                found = _of_slab(task, cells, within(slab, portion.part), strip.ground)
            first = 0 if arrangement.by is None else slab[arrangement.by].start
            totals.add(found, first - steps.start)
    return steps.start, totals


def _read(task: Task, key: list[Indices]) -> Cells | None:
    """A large chunk is not copied; and if it was never written, None stands for it."""
    field, ranges = task.field, [indices for indices in key if isinstance(indices, range)]
    if task.has_large_chunks and len(ranges) == len(key):
        raw = next(field.written(ranges), None)
        if raw is None:
            return None
        # A computed field may give only a part, which does not say where its cells are.
        if raw.shape == result_shape(key):
            return Cells(raw, None, field.decoder)
    return field.read(key, keep=False)


def _strips(task: Task, portion: Portion) -> Iterable[Strip]:
    """Areas take longer to work out than to use, so the next steps of a series get the same."""
    on_plane = tuple(portion.part[axis] for axis in task.arrangement.plane)
    is_worth_keeping = (
        portion.is_repeated and task.measures is not None and not task.arrangement.stepped
    )
    if not is_worth_keeping or math.prod(map(len, on_plane)) > _MOST_KEPT:
        return _new_strips(task, portion)
    if (strips := task.kept.get(on_plane)) is None:
        strips = list(_new_strips(task, portion))
        task.kept.clear()
        task.kept[on_plane] = strips
    return strips


def _new_strips(task: Task, portion: Portion) -> Iterator[Strip]:
    field, arrangement = task.field, task.arrangement
    for tile in portion.tiles:
        mask = tile.mask
        for part in _slabs_of(tile.part, _SLAB_CELLS):
            inside = None if mask is None else mask[within(part, tile.part)]
            if task.measures is None:
                yield _arranged(part, Ground(inside), arrangement)
                continue
            pairs = zip(arrangement.plane, part, strict=True)
            plane = {field.dims[axis]: arrangement.along[axis].at(at) for axis, at in pairs}
            areas = task.measures.of(plane, arrangement.step(field, portion.part))
            is_known = np.isfinite(areas) & (areas >= 0)
            unmeasured = None if is_known.all() else ~is_known
            yield _arranged(
                part, Ground(inside, np.where(is_known, areas, 0), unmeasured), arrangement
            )


def _slabs_of(part: Part, most: int, whole: tuple[int, ...] = ()) -> Iterator[Part]:
    """They are not cut along the axes in `whole`."""
    lengths = [len(along) if axis in whole else 1 for axis, along in enumerate(part)]
    for block in grown(list(map(len, part)), most // math.prod(lengths), lengths):
        yield tuple(along[at.start : at.stop] for along, at in zip(part, block, strict=True))


def _of_slab(task: Task, cells: Cells, slab: tuple[slice, ...], ground: Ground) -> Totals:
    arrangement = task.arrangement
    arranged = cells.rearranged(lambda values: _in_three(np.asarray(values[slab]), arrangement))
    return totals_of(arranged, ground, task.wanted)


def _in_three(values: NDArray[Any], arrangement: Arrangement) -> NDArray[Any]:
    """Over the steps of the series, the other axes as one, and the plane as one."""
    by = [] if arrangement.by is None else [arrangement.by]
    plane = [axis for axis in arrangement.plane if axis not in by]
    others = [axis for axis in range(values.ndim) if axis not in by + plane]
    shape = [math.prod(values.shape[axis] for axis in axes) for axes in (by, others, plane)]
    return values.transpose(by + others + plane).reshape(shape)


def _arranged(part: Part, ground: Ground, arrangement: Arrangement) -> Strip:
    """`ground` is over the axes of the plane, and is arranged as `_in_three` arranges cells."""

    def arranged(on_plane: NDArray[Any] | None) -> Any:
        if on_plane is None:
            return None
        whole = np.broadcast_to(on_plane, tuple(map(len, part)))
        if arrangement.by not in arrangement.plane:
            return whole.reshape(1, 1, -1)
        by_first = np.moveaxis(whole, arrangement.plane.index(arrangement.by), 0)
        return by_first.reshape(len(by_first), 1, -1)

    return Strip(part, Ground(*map(arranged, ground)))


def _of_unwritten(task: Task, part: Part, ground: Ground) -> Totals:
    """Every cell of an unwritten chunk decodes alike, so one plane stands for them all."""
    arrangement = task.arrangement
    has_ground = any(along is not None for along in ground)
    shape = [
        len(at) if axis in arrangement.plane and has_ground else 1 for axis, at in enumerate(part)
    ]
    cells = _unwritten(task.field, shape).rearranged(lambda values: _in_three(values, arrangement))
    one = totals_of(cells, ground, task.wanted)
    steps = 1 if arrangement.by is None else len(part[arrangement.by])
    copies = steps // len(cells.raw)
    return one.repeated(math.prod(map(len, part)) // cells.raw.size // copies).tiled(copies)


def _unwritten(field: Field, shape: list[int]) -> Cells:
    decoder = field.decoder
    fill = np.full(shape, decoder.stored_fill, decoder.recipe.stored_dtype)
    return Cells(fill, np.ones(shape, bool), decoder)


def _in_any_order(task: Task, key: list[range]) -> Totals:
    """Where it does not matter which cell holds which value, no chunk is copied or built."""
    field, wanted = task.field, task.wanted
    totals = Totals.empty(1, wanted)
    for raw in _flat_slabs(field.written(key)):
        totals.add(totals_of(Cells(raw[None, None], None, field.decoder), Ground(), wanted))
    if absent := math.prod(map(len, key)) - totals.cells:
        totals.add(totals_of(_unwritten(field, [1, 1, 1]), Ground(), wanted).repeated(absent))
    return totals


def _flat_slabs(chunks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """The values in flat arrays of about one size: large chunks cut up, and small ones joined."""
    waiting: list[NDArray[Any]] = []
    cells = 0
    for chunk in chunks:
        for run in np.nditer(chunk, ["external_loop", "buffered"], buffersize=_SLAB_CELLS // 4):
            waiting.append(np.array(run))  # The iterator uses its buffer again.
            cells += waiting[-1].size
            if cells >= _SLAB_CELLS:
                slab, waiting, cells = np.concatenate(waiting), [], 0
                yield slab
    if waiting:
        yield np.concatenate(waiting)
