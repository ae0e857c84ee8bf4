"""From indices and coordinate values, as users give them, to positions in an array."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from geozarr_explore.catalog.coordinates import Coordinate
from geozarr_explore.catalog.lookup import by_value
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.selection import Indices


@dataclass(frozen=True)
class Selection:
    """Indices along every dimension, and the shape once single indices have dropped theirs."""

    key: tuple[Indices, ...]
    shape: tuple[int, ...]


def select_cells(
    variable: Variable, select: Mapping[str, Any] | None, at: Mapping[str, Any] | None = None
) -> Selection:
    chosen = {dim: _by_index(variable, dim, value) for dim, value in _items(variable, select)}
    for name, value in _items(variable, at):
        coordinate = _coordinate(variable, name)
        if coordinate.dims[0] in chosen:
            raise SelectionError(f"{coordinate.dims[0]} is selected twice. Use select or at.")
        chosen[coordinate.dims[0]] = by_value(coordinate, value, f"{name} of {variable.path}")
    along = [chosen.get(dim, range(size)) for dim, size in variable.sizes.items()]
    key = tuple(range(part, part + 1) if isinstance(part, int) else part for part in along)
    return Selection(key, tuple(len(part) for part in along if not isinstance(part, int)))


def single_indices(variable: Variable, select: Mapping[str, Any] | None) -> dict[str, int]:
    """One index for every dimension; 0 for those left out."""
    chosen = dict.fromkeys(variable.dims, 0)
    for dim, value in _items(variable, select):
        index = _by_index(variable, dim, value)
        if not isinstance(index, int) and len(index) != 1:
            raise SelectionError(f"Give one index for {dim} of {variable.path}, not {value!r}.")
        chosen[dim] = index if isinstance(index, int) else int(index[0])
    if 0 in variable.shape:
        raise SelectionError(f"{variable.path} has no cells: its shape is {variable.shape}.")
    return chosen


def _items(variable: Variable, mapping: Any) -> Any:
    if mapping is not None and not isinstance(mapping, Mapping):
        example = dict.fromkeys(variable.dims, 0)
        raise SelectionError(f"Select by dimension name, as in {example}; not {mapping!r}.")
    return (mapping or {}).items()


def _unknown(variable: Variable, name: Any) -> SelectionError:
    known = ", ".join(variable.dims) or "none"
    return SelectionError(f"{variable.path} has no dimension {name!r}. Its dimensions: {known}.")


def _by_index(variable: Variable, dim: str, value: Any) -> int | Indices:
    if dim not in variable.dims:
        raise _unknown(variable, dim)
    size = variable.sizes[dim]
    try:
        if isinstance(value, slice):
            return range(size)[value]
        if np.ndim(value) == 1 and not isinstance(value, range) and np.asarray(value).dtype == bool:
            if len(value) != size:
                raise SelectionError(f"A mask along {dim} needs {size} values, not {len(value)}.")
            return np.flatnonzero(value)
        if isinstance(value, list | tuple | range) or np.ndim(value) == 1:
            return np.array([range(size)[operator.index(item)] for item in value], np.int64)
        return range(size)[operator.index(value)]
    except SelectionError:
        raise
    except IndexError:
        raise SelectionError(
            f"{dim} of {variable.path} has the indices 0 to {size - 1}, so {value} is outside it."
        ) from None
    except (TypeError, ValueError):
        raise SelectionError(
            f"{value!r} is no index or slice along {dim}. For a coordinate value, use at=."
        ) from None


def _coordinate(variable: Variable, name: str) -> Coordinate:
    if name in variable.dims:
        if axis := variable.axis(name):
            return axis
        raise SelectionError(
            f"{name} of {variable.path} has no coordinates. Use select= with an index."
        )
    for coordinate in variable.coordinates:
        if coordinate.name == name and len(coordinate.dims) == 1:
            return coordinate
    raise _unknown(variable, name)
