"""Adding coordinates to a Dataset, with their bounds and formula terms."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from xarray.indexes import RangeIndex

from geozarr_explore.catalog.coordinate import Coordinate
from geozarr_explore.catalog.readable import Readable
from geozarr_explore.export.attributes import plain_attributes
from geozarr_explore.export.contents import Contents
from geozarr_explore.export.lazy_array import EdgesArray
from geozarr_explore.export.variables import XarrayVariable, eager_variable, lazy_variable
from geozarr_explore.geometry.axes import RegularAxis
from geozarr_explore.geometry.transforms import AGREEMENT
from geozarr_explore.model.errors import LimitError, PackingError, StoreError
from geozarr_explore.packing.time import TimeUnits

UNREADABLE = (StoreError, PackingError, LimitError)
#: A longer regular axis keeps its start and step, in a `RangeIndex`.
_LONGEST_INDEX = 2**22

#: What the dimensions of one array are called in the Dataset.
Renamed = dict[str, str]


def as_written(axis: Coordinate) -> Coordinate:
    """The store's own coordinate where it agrees with the transform: it has bounds and a name."""
    written, regular = axis.written, axis.regular
    if written is None or regular is None or _is_too_long(regular):
        return axis
    numbers = written.positions()
    if numbers is None:
        return axis
    agrees = np.abs(numbers - regular.centres()).max() <= AGREEMENT * abs(regular.step)
    return replace(written, attrs={**axis.attrs, **written.attrs}) if agrees else axis


class CoordinateWriter:
    """Adds each coordinate once, however many arrays have it."""

    def __init__(self, contents: Contents, decode_times: bool) -> None:
        self._contents, self._decode_times = contents, decode_times
        self._names: dict[Hashable, str] = {}
        self._long_axes: list[tuple[RangeIndex, dict[str, Any]]] = []

    def add(self, coordinate: Coordinate, renamed: Renamed) -> str | None:
        """Its name in the Dataset; None if it is left out."""
        contents = self._contents
        if coordinate.identity in contents.own and not coordinate.is_axis:
            return contents.own[coordinate.identity]
        dims = tuple(renamed[dim] for dim in coordinate.dims)
        key = (coordinate.identity, dims, coordinate.is_axis)
        if key in self._names or coordinate.name in contents.dropped:
            return self._names.get(key)
        name = dims[0] if coordinate.is_axis else contents.free_name(coordinate.name)
        if name in contents.coords:
            return name

        time = None
        if self._decode_times and not _is_too_long(coordinate.regular):
            time = coordinate.time
        try:
            attrs = self._add_values(coordinate, name, dims, time)
        except UNREADABLE as error:
            warnings.warn(f"The coordinate {coordinate.name} is left out: {error}", stacklevel=2)
            return None
        self._names[key] = name
        contents.used.add(coordinate.identity)
        if bounds := self._add_bounds(coordinate, name, dims, time):
            attrs["climatology" if "climatology" in coordinate.attrs else "bounds"] = bounds
        if terms := self._add_terms(coordinate, name, renamed):
            attrs["formula_terms"] = terms
        return name

    def with_long_axes(self, dataset: xr.Dataset) -> xr.Dataset:
        """An index can only be given to a Dataset that exists."""
        for index, attrs in self._long_axes:
            dataset = dataset.assign_coords(xr.Coordinates.from_xindex(index))
            dataset[index.coord_name].attrs = attrs
        return dataset

    def _add_values(
        self, coordinate: Coordinate, name: str, dims: tuple[str, ...], time: TimeUnits | None
    ) -> dict[str, Any]:
        """Gives the attributes, for more to be added to."""
        attrs, regular = plain_attributes(coordinate.attrs), coordinate.regular
        if regular is not None and _is_too_long(regular):
            stop = regular.start + regular.step * regular.size
            index = RangeIndex.linspace(
                regular.start, stop, regular.size, endpoint=False, coord_name=name, dim=dims[0]
            )
            self._long_axes.append((index, attrs))
            return attrs
        # An index needs its values, and only the values tell the type of dates. A scalar is small.
        can_wait = bool(dims) and dims != (name,) and time is None
        if coordinate.array is not None and can_wait:
            variable = lazy_variable(coordinate.array, dims, "numbers")
            variable.attrs = attrs
        else:
            values = coordinate.numbers() if time is None else coordinate.values()
            variable = eager_variable(dims, values, attrs, time)
        self._contents.coords[name] = variable
        added: dict[str, Any] = variable.attrs
        return added

    def _add_terms(self, coordinate: Coordinate, name: str, renamed: Renamed) -> str:
        """Gives the ``formula_terms`` attribute."""
        words = []
        for label, term in coordinate.terms.items():
            if not self._fits(term, renamed):
                continue
            is_itself = term.array is not None and term.identity == coordinate.identity
            if held := name if is_itself else self.add(replace(term, terms={}), renamed):
                words.append(f"{label}: {held}")
        return " ".join(words)

    def _fits(self, term: Coordinate, renamed: Renamed) -> bool:
        return all(
            dim in renamed and self._contents.size_of(renamed[dim]) == size
            for dim, size in zip(term.dims, term.shape, strict=True)
        )

    def _add_bounds(
        self, coordinate: Coordinate, name: str, dims: tuple[str, ...], time: TimeUnits | None
    ) -> str | None:
        """Gives their name, if there are any that can be used."""
        contents, array = self._contents, coordinate.bounds
        if array is not None and not array.unreadable and array.name not in contents.dropped:
            wanted, bounds = array.name, self._bounds_from_array(array, coordinate, dims)
        else:
            wanted, bounds = f"{name}_bnds", self._bounds_from_offsets(coordinate, dims)
        if bounds is None:
            return None
        if time is not None:
            own_time = None if array is None else array.decoder.recipe.time
            try:
                dates = (own_time or time).decode(bounds.values)
            except UNREADABLE as error:
                warnings.warn(f"The bounds of {name} are left out: {error}", stacklevel=2)
                return None
            bounds = eager_variable(bounds.dims, dates, bounds.attrs, time)
        free = contents.free_name(wanted)
        contents.coords[free] = bounds
        return free

    def _bounds_from_array(
        self, array: Readable, coordinate: Coordinate, dims: tuple[str, ...]
    ) -> XarrayVariable | None:
        axis = coordinate.vertex_axis
        if axis is None:
            return None
        wanted = "bnds" if array.dims[axis] in dims else array.dims[axis]
        vertex = self._contents.dimension(wanted, array.shape[axis])
        self._contents.used.add(array.identity)
        as_stored = (vertex, *dims) if axis == 0 else (*dims, vertex)
        return lazy_variable(array, as_stored, "numbers").transpose(..., vertex)

    def _bounds_from_offsets(
        self, coordinate: Coordinate, dims: tuple[str, ...]
    ) -> XarrayVariable | None:
        offsets, regular = coordinate.offsets, coordinate.regular
        if offsets is None:
            return None
        if regular is not None and _is_too_long(regular):
            edges = EdgesArray(regular, offsets).lazily()
        elif (numbers := coordinate.numbers()).dtype.kind in "iuf":
            edges = np.add.outer(numbers, offsets)
        else:
            return None
        return xr.Variable((*dims, self._contents.dimension("bnds", 2)), edges)


def _is_too_long(axis: RegularAxis | None) -> bool:
    return axis is not None and axis.size > _LONGEST_INDEX
