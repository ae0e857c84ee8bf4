"""Finding the same date, depth or band at another level of a pyramid."""

from __future__ import annotations

from collections.abc import Mapping

from geozarr_explore.catalog.variable import Variable

_MOST_LABELS = 200_000


def level_indices(
    variable: Variable, level: Variable, indices: Mapping[str, int]
) -> tuple[int, ...] | None:
    """The index of the same slice along each of the level's dimensions; None if it lacks it.

    Overviews may lag behind an append, or hold fewer bands in another order.
    """
    names = level.dims if set(level.dims) == set(variable.dims) else variable.dims
    found = []
    for axis, dim in enumerate(names):
        if level.plane is not None and axis in level.plane.axes:
            found.append(0)
        elif (index := _same_index(variable, dim, indices[dim], level, axis)) is None:
            return None
        else:
            found.append(index)
    return tuple(found)


def _same_index(variable: Variable, dim: str, index: int, level: Variable, axis: int) -> int | None:
    size, own_size = level.shape[axis], variable.sizes[dim]
    if level is variable:
        return index
    if size != own_size and (_scales(level, axis) or _scales(variable, axis)):
        return index * size // own_size
    own, other = variable.declared_axis(dim), level.declared_axis(level.dims[axis])
    if own is None or other is None or (own.array is not None and own.array is other.array):
        return index if size == own_size else None
    [label] = own.labels(range(index, index + 1))
    if index < size and other.labels(range(index, index + 1)) == [label]:
        return index
    labels = other.labels() if size <= _MOST_LABELS else []
    return labels.index(label) if label in labels else None


def _scales(level: Variable, axis: int) -> bool:
    """Whether the layout says that this dimension is resampled too, as depth is in microscopy."""
    scale = level.rung.member.level.scale if level.rung else None
    return scale is not None and len(scale) == len(level.shape) and scale[axis] != 1
