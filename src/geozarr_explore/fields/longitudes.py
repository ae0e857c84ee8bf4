"""Longitudes repeat every 360 degrees, so an axis of them has no fixed start."""

from __future__ import annotations

import math

import numpy as np

from geozarr_explore.fields.ranked import RankedAxis
from geozarr_explore.geometry.axes import Floats
from geozarr_explore.geometry.edges import cells_before_gap
from geozarr_explore.model.indices import Indices

_CIRCLE = 360


def is_absurd(longitude: float) -> bool:
    """Whether it is likelier to be metres, which must not wrap to some column."""
    return 2 * _CIRCLE < abs(longitude) < math.inf


def in_one_piece(values: Floats, edges: Floats | None) -> tuple[Floats, Floats | None]:
    """A region across the seam with no jump in it: 350, 355, 0, 5 becomes -10, -5, 0, 5."""
    moved = np.where(values > _last_before_outside(values), values - _CIRCLE, values)
    if edges is None:
        return moved, None
    offsets = edges - values[:, None]
    # The cell at 0 may be stated as from 355 to 5.
    is_across = (offsets.min(axis=1) > 0) | (offsets.max(axis=1) < 0)
    is_across |= (np.ptp(offsets, axis=1) > _CIRCLE / 2) & (len(values) > 2)
    turns = np.where(is_across[:, None], np.round(offsets / _CIRCLE), 0)
    return moved, edges - _CIRCLE * turns + (moved - values)[:, None]


def _last_before_outside(values: Floats) -> float:
    """The eastern end of a region across the seam; infinite for any other axis."""
    known = np.unique(values)
    before_gap = cells_before_gap(known)
    return float(known[before_gap - 1]) if before_gap else math.inf


def runs_as_stored(axis: RankedAxis, start: float, stop: float) -> bool:
    """Whether a slice of a descending axis meets no seam, so that it means what it does in xarray.

    Only on a grid that goes all the way round is there a way east from the larger end.
    """
    west, east = axis.reach
    if not axis.is_descending or axis.was_moved:
        return False
    if math.isinf(start) or math.isinf(stop):
        return True
    is_global = east - west >= _CIRCLE
    return west <= start <= east and west <= stop <= east and (start <= stop or not is_global)


def onto_axis(axis: RankedAxis, longitude: float) -> float:
    """The same meridian, as the axis would write it."""
    if math.isinf(longitude) or axis.lowest <= longitude <= axis.highest:
        return longitude
    west, east = (axis.lowest, axis.highest) if axis.edges is None else axis.reach
    opposite = (west + east - _CIRCLE) / 2
    return longitude - _CIRCLE * math.floor((longitude - opposite) / _CIRCLE)


def eastward(axis: RankedAxis, west: float, east: float, are_columns: bool) -> Indices:
    """The cells met on the way east. An infinite end is that end of the axis.

    Each column is taken once, but stations may share a longitude.
    """
    runs = [run for run in _runs(axis, west, east) if run]
    if axis.step is not None and len(runs) == 1 and not axis.is_descending:
        return axis.indices_of(runs[0])
    ranks = [rank for run in runs for rank in run]
    if are_columns:
        ranks = _without_repeats(axis, ranks)
    return np.array([axis.index(rank) for rank in ranks], np.int64)


def _runs(axis: RankedAxis, west: float, east: float) -> list[range]:
    """The ranks from `west` to `east`: one run, or two if the way leads across the seam."""
    if math.isinf(west) or math.isinf(east):
        return [_to_open_end(axis, west, east)]

    if east < west:
        east = west + (east - west) % _CIRCLE
    if axis.lowest <= west and east <= axis.highest:
        return [_once_round(axis, west, east)]
    # Go on to the end of the axis's first turn, and then again from its start.
    turns = math.floor((west - axis.lowest + _rounding(axis)) / _CIRCLE)
    west, east = west - turns * _CIRCLE, east - turns * _CIRCLE
    first = axis.count_below(west - _rounding(axis))
    end_of_turn = _once_round(axis, axis.lowest, east).stop
    after_seam = min(first, axis.count_up_to(east - _CIRCLE + _rounding(axis)))
    return [range(first, end_of_turn), range(after_seam)]


def _to_open_end(axis: RankedAxis, west: float, east: float) -> range:
    """The finite end wraps only if it must: from -180, or up to 360, is the whole of any axis."""
    as_given = _once_round(axis, max(west, axis.lowest), east)
    first, last = onto_axis(axis, west), onto_axis(axis, east)
    low, high = axis.reach
    lands_on_axis = low <= (last if math.isinf(west) else first) <= high
    if lands_on_axis and (axis.was_moved or not as_given):
        return _once_round(axis, max(first, axis.lowest), last)
    return as_given


def _once_round(axis: RankedAxis, west: float, east: float) -> range:
    """The ranks from `west` to `east`, short of any column that repeats the first."""
    rounding = _rounding(axis)
    stop = min(axis.count_up_to(east + rounding), axis.count_below(west + _CIRCLE - rounding))
    return range(axis.count_below(west - rounding), stop)


def _rounding(axis: RankedAxis) -> float:
    """A longitude that is moved by a turn keeps the error that it had near 360."""
    return max(axis.slack(_CIRCLE), 1e-9)


def _without_repeats(axis: RankedAxis, ranks: list[int]) -> list[int]:
    """A column may be stored twice under one longitude, or as 180 and -180 inside a region."""
    return [rank for rank in ranks if rank == 0 or axis.value(rank) != axis.value(rank - 1)]
