"""From ``select`` and ``at``, as users give them, to the cells of a field.

Every call that takes either comes here, so that no two can mean different cells.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.catalog.readable import sizes_of
from geozarr_explore.fields.lookup import by_value
from geozarr_explore.fields.protocol import Field
from geozarr_explore.model.errors import SelectionError
from geozarr_explore.model.indices import Indices

#: What users give: something for each of some dimensions.
ByDimension = Mapping[str, Any] | None


@dataclass(frozen=True)
class Selection:
    """Indices along every dimension, and the shape once single indices have dropped theirs."""

    key: tuple[Indices, ...]
    shape: tuple[int, ...]


def select_cells(field: Field, select: ByDimension, at: ByDimension = None) -> Selection:
    """Dimensions that are not named are taken whole."""
    chosen = _chosen(field, select, at)
    key: list[Indices] = []
    shape = []
    for dim, size in sizes_of(field).items():
        along = chosen.get(dim, range(size))
        if isinstance(along, int):
            key.append(range(along, along + 1))
        else:
            key.append(along)
            shape.append(len(along))
    return Selection(tuple(key), tuple(shape))


def select_cell(field: Field, select: ByDimension, at: ByDimension = None) -> dict[str, int]:
    """One index for every dimension, in their order; 0 for those that are not named."""
    cell = dict.fromkeys(field.dims, 0)
    given = {**_checked(field, select), **_checked(field, at)}
    for dim, along in _chosen(field, select, at).items():
        if not isinstance(along, int) and len(along) != 1:
            what = given.get(dim, along)
            raise SelectionError(f"Give one index for {dim} of {field.path}, not {what!r}.")
        cell[dim] = along if isinstance(along, int) else int(along[0])
    if 0 in field.shape:
        raise SelectionError(f"{field.path} has no cells: its shape is {field.shape}.")
    return cell


def _chosen(field: Field, select: ByDimension, at: ByDimension) -> dict[str, int | Indices]:
    chosen = {dim: _by_index(field, dim, value) for dim, value in _checked(field, select).items()}
    for name, value in _checked(field, at).items():
        coordinate = _coordinate(field, name)
        [dim] = coordinate.dims
        if dim in chosen:
            raise SelectionError(f"{dim} is selected twice. Use select or at.")
        chosen[dim] = by_value(coordinate, value, f"{name} of {field.path}")
    return chosen


def _checked(field: Field, given: Any) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        example = dict.fromkeys(field.dims, 0)
        raise SelectionError(f"Select by dimension name, as in {example}; not {given!r}.")
    return given


def _by_index(field: Field, dim: str, value: Any) -> int | Indices:
    if dim not in field.dims:
        raise _unknown(field, dim)
    every = range(sizes_of(field)[dim])
    try:
        return _taken_from(every, value, dim)
    except SelectionError:
        raise
    except IndexError:
        last = len(every) - 1
        raise SelectionError(
            f"{dim} of {field.path} has the indices 0 to {last}, so {value} is outside it."
        ) from None
    except (TypeError, ValueError):
        raise SelectionError(
            f"{value!r} is no index or slice along {dim}. For a coordinate value, use at=."
        ) from None


def _taken_from(every: range, value: Any, dim: str) -> int | Indices:
    """As NumPy takes a slice, a mask, a list or one index; negative ones count from the end."""
    if isinstance(value, slice):
        return every[value]
    if not isinstance(value, range) and np.ndim(value) == 1 and np.asarray(value).dtype == bool:
        if len(value) != len(every):
            raise SelectionError(f"A mask along {dim} needs {len(every)} values, not {len(value)}.")
        return np.flatnonzero(value)
    if isinstance(value, list | tuple | range) or np.ndim(value) == 1:
        return np.array([every[operator.index(item)] for item in value], np.int64)
    return every[operator.index(value)]


def _coordinate(field: Field, name: str) -> Coordinate:
    """The coordinate of the dimension `name`, or else a 1-D coordinate that is called so."""
    if name in field.dims:
        if (axis := field.axis(name)) is not None:
            return axis
        raise SelectionError(
            f"{name} of {field.path} has no coordinates. Use select= with an index."
        )
    for coordinate in field.declared_coordinates:
        if coordinate.name == name and len(coordinate.dims) == 1:
            return coordinate
    raise _unknown(field, name)


def _unknown(field: Field, name: Any) -> SelectionError:
    known = ", ".join(field.dims) or "none"
    return SelectionError(f"{field.path} has no dimension {name!r}. Its dimensions: {known}.")
