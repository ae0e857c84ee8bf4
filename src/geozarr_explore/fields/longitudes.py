"""Longitudes repeat every 360 degrees, so an axis of them has no fixed start."""

from __future__ import annotations

import math

import numpy as np

from geozarr_explore.fields.ranked import RankedAxis
from geozarr_explore.geometry.axes import Floats
from geozarr_explore.model.indices import Indices

_CIRCLE = 360
#: A gap is the outside of a region if it is this many times as wide as any other.
_WIDE = 1.5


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
    if len(known) < 2 or known[-1] - known[0] > _CIRCLE:
        return math.inf
    gaps = np.diff(known, append=known[0] + _CIRCLE)
    widest = int(np.argmax(gaps))
    is_outside = gaps[widest] > _WIDE * np.delete(gaps, widest).max()
    return float(known[widest]) if is_outside else math.inf


def onto_axis(axis: RankedAxis, longitude: float) -> float:
    """The same meridian, as the axis would write it."""
    if math.isinf(longitude) or axis.lowest <= longitude <= axis.highest:
        return longitude
    west, east = (axis.lowest, axis.highest) if axis.edges is None else axis.reach
    opposite = (west + east - _CIRCLE) / 2
    return longitude - _CIRCLE * math.floor((longitude - opposite) / _CIRCLE)


def eastward(axis: RankedAxis, west: float | None, east: float | None) -> Indices:
    """The columns met on the way east, each once. An open end is that end of the axis."""
    west = -math.inf if west is None else west
    east = math.inf if east is None else east
    if math.isinf(west) or math.isinf(east):
        west, east = max(_near_axis(axis, west), axis.lowest), _near_axis(axis, east)
        return _columns(axis, [_once_round(axis, west, east)])

    if east < west:
        east = west + (east - west) % _CIRCLE
    if axis.lowest <= west and east <= axis.highest:
        return _columns(axis, [_once_round(axis, west, east)])
    # Go on to the end of the axis's first turn, and then again from its start.
    turns = math.floor((west - axis.lowest + _rounding(axis)) / _CIRCLE)
    west, east = west - turns * _CIRCLE, east - turns * _CIRCLE
    first = axis.count_below(west - _rounding(axis))
    end_of_turn = _once_round(axis, axis.lowest, east).stop
    after_seam = min(first, axis.count_up_to(east - _CIRCLE + _rounding(axis)))
    return _columns(axis, [range(first, end_of_turn), range(after_seam)])


def _near_axis(axis: RankedAxis, longitude: float) -> float:
    """On 0 to 350, a slice up to 360 ends in the east, and does not wrap to the first column."""
    west, east = axis.reach
    return longitude if west <= longitude <= east else onto_axis(axis, longitude)


def _once_round(axis: RankedAxis, west: float, east: float) -> range:
    """The ranks from `west` to `east`, short of any column that repeats the first."""
    rounding = _rounding(axis)
    stop = min(axis.count_up_to(east + rounding), axis.count_below(west + _CIRCLE - rounding))
    return range(axis.count_below(west - rounding), stop)


def _rounding(axis: RankedAxis) -> float:
    """A longitude that is moved by a turn keeps the error that it had near 360."""
    return max(axis.slack(_CIRCLE), 1e-9)


def _columns(axis: RankedAxis, runs: list[range]) -> Indices:
    runs = [run for run in runs if run] or [range(0)]
    if axis.step is not None and len(runs) == 1 and not axis.is_descending:
        return axis.indices_of(runs[0])
    return np.concatenate([np.asarray(axis.indices_of(run), np.int64) for run in runs])
