"""Arrays as an xarray Dataset, with coordinates, bounds, cell measures and CRS attached."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr
from xarray.indexes import RangeIndex

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.coordinates import Coordinate, fitted_dims, from_array
from geozarr_explore.catalog.crs import grid_mapping
from geozarr_explore.catalog.placement import AGREEMENT, written_numbers
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.conventions.cf import GRID_MAPPING_KEYS
from geozarr_explore.export.attributes import packing_attributes, packing_encoding, plain_attributes
from geozarr_explore.export.lazy_array import EdgesArray, Form, StoredArray
from geozarr_explore.model.errors import LimitError, PackingError, StoreError

#: A longer regular axis keeps its start and step, in a `RangeIndex`.
_LONGEST_INDEX = 2**22
_DURATIONS = ("days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds")
_UNREADABLE = (StoreError, PackingError, LimitError)

Dims = dict[str, str]
#: Its type parameters differ between the xarray releases that are supported.
XarrayVariable = Any


def _identity(coordinate: Coordinate) -> Hashable:
    if coordinate.array is not None:
        return coordinate.array
    values = coordinate.regular or tuple(np.ravel(coordinate.listed).tolist())  # type: ignore[arg-type]
    return values, coordinate.name, coordinate.units, str(coordinate.attrs.get("calendar"))


def _numbered(name: str) -> Iterable[str]:
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))


def _nanoseconds(values: Any) -> Any:
    """xarray's own resolution for dates, where they fit it."""
    if values.dtype.kind != "M":
        return values
    fine = values.astype("M8[ns]")
    return fine if np.array_equal(fine.astype(values.dtype), values, equal_nan=True) else values


def _as_written(axis: Coordinate) -> Coordinate:
    """The store's own coordinate where it agrees with the transform: it has bounds and a name."""
    written, regular = axis.written, axis.regular
    if written is None or regular is None or regular.size > _LONGEST_INDEX:
        return axis
    numbers = written_numbers(written)
    if numbers is None or not np.abs(numbers - regular.values()).max() <= AGREEMENT * abs(
        regular.step
    ):
        return axis
    return replace(written, attrs={**axis.attrs, **written.attrs})


class DatasetBuilder:
    """Where two arrays mean different things by one name, the second gets a numbered name."""

    def __init__(
        self,
        mask_and_scale: bool | Mapping[str, bool] = True,
        decode_times: bool = True,
        decode_timedelta: bool | None = None,
        drop: Collection[str] = (),
    ) -> None:
        self._mask_and_scale, self._decode_times, self._drop = mask_and_scale, decode_times, drop
        self._decode_timedelta = decode_timedelta if decode_times else bool(decode_timedelta)
        self._data: dict[str, XarrayVariable] = {}
        self._coords: dict[str, XarrayVariable] = {}
        self._ranges: list[RangeIndex] = []
        self._range_attrs: dict[str, dict[str, Any]] = {}
        self._names: dict[Hashable, str] = {}
        self._dims: dict[str, tuple[int, Hashable]] = {}
        self._reserved: set[str] = set()
        self._attached: set[Variable] = set()
        self._own: set[Variable] = set()

    def build(
        self, arrays: list[Variable], attrs: dict[str, Any], as_data: bool = False
    ) -> xr.Dataset:
        arrays = [array for array in arrays if array.name not in self._drop]
        for array in arrays:
            array.catalog.references.of(array.document)
        roles = {
            array: array.catalog.references.role(array.document, in_group=True) for array in arrays
        }
        data = [array for array in arrays if roles[array] == "data" or as_data]
        self._reserved = {array.name for array in data}
        self._own = set(data)
        for array in sorted(data, key=lambda array: -len(array.shape)):
            self._add_data(array)
        for array in arrays:
            if array not in data and array not in self._attached:
                self._add_leftover(array, roles[array])
        ordered = {name: self._data[name] for name in sorted(self._data)}
        dataset = xr.Dataset(
            self._with_durations(ordered),
            self._with_durations(self._coords),
            plain_attributes(attrs, is_array=False),
        )
        for index in self._ranges:
            dataset = dataset.assign_coords(xr.Coordinates.from_xindex(index))
            dataset[index.coord_name].attrs = self._range_attrs[str(index.coord_name)]
        return dataset.drop_vars(self._drop, errors="ignore")

    def _form(self, array: Variable) -> Form:
        wanted = self._mask_and_scale
        if not (wanted.get(array.name, True) if isinstance(wanted, Mapping) else wanted):
            return "stored"
        return "decoded" if self._decode_times else "numbers"

    def _with_durations(self, variables: dict[str, XarrayVariable]) -> dict[str, XarrayVariable]:
        """As xarray does: by the ``dtype`` attribute that it writes, or if asked by the units."""
        if self._decode_timedelta is False:
            return variables
        coder = xr.coders.CFTimedeltaCoder(decode_via_units=bool(self._decode_timedelta))
        durations = (
            n
            for n, v in variables.items()
            if v.dtype.kind in "iuf" and v.attrs.get("units") in _DURATIONS
        )
        return variables | {name: coder.decode(variables[name], name) for name in durations}

    def _free(self, name: str) -> str:
        taken = self._coords.keys() | self._data.keys() | self._reserved | self._dims.keys()
        return next(option for option in _numbered(name) if option not in taken)

    def _dimension(self, name: str, size: int, identity: Hashable = None) -> str:
        for option in _numbered(name):
            known_size, known = self._dims.setdefault(option, (size, identity))
            if known_size == size and (None in (known, identity) or known == identity):
                self._dims[option] = size, known or identity
                return option
        raise AssertionError

    def _dimensions(self, array: Variable, known: Dims | None = None) -> Dims:
        return {
            dim: (known or {}).get(dim) or self._dimension(dim, size)
            for dim, size in array.sizes.items()
        }

    def _add_data(self, array: Variable) -> None:
        try:
            coordinates = [_as_written(coordinate) for coordinate in array.all_coordinates()]
            has_placement = True
        except _UNREADABLE as error:
            warnings.warn(f"{array.path} is not placed: {error}", stacklevel=2)
            coordinates, has_placement = array.coordinates, False
        axes = {c.name: _identity(c) for c in coordinates if c.dims == (c.name,)}
        dims = {dim: self._dimension(dim, size, axes.get(dim)) for dim, size in array.sizes.items()}
        names = [self._add_coordinate(coordinate, dims) for coordinate in coordinates]
        variable = self._lazy(array, dims.values(), self._form(array))
        if has_placement and (mapping := self._add_grid_mapping(array)):
            variable.attrs["grid_mapping"] = mapping
            names.append(mapping)
        self._link_companions(array, variable, dims)
        if auxiliary := [
            name for name in names if name and name not in (*dims.values(), *self._drop)
        ]:
            variable.encoding["coordinates"] = " ".join(auxiliary)
        self._data[array.name or "data"] = variable

    def _add_leftover(self, array: Variable, role: str) -> None:
        """A secondary array that no data variable of this group uses."""
        dims = self._dimensions(array)
        if role == "grid_mapping" and array.name not in self._coords:
            self._coords[array.name] = self._lazy(array, dims.values(), "numbers")
        elif array.name not in self._coords:
            self._add_coordinate(from_array(array, array.dims), dims)

    def _lazy(self, array: Variable, dims: Iterable[str], form: Form) -> XarrayVariable:
        dims, attrs, time = tuple(dims), plain_attributes(array.attrs), array.decoder.recipe.time
        chunks = tuple(
            min(chunk, max(size, 1))
            for chunk, size in zip(array.layout.chunks, array.shape, strict=True)
        )
        encoding: dict[str, Any] = {"preferred_chunks": dict(zip(dims, chunks, strict=True))}
        if form == "stored":
            attrs |= packing_attributes(array)
        else:
            encoding |= packing_encoding(array)
        if form == "decoded" and time is not None:
            encoding |= _take_time_units(attrs, time)
        return xr.Variable(dims, StoredArray(array, form).lazily(), attrs, encoding)

    def _add_coordinate(self, coordinate: Coordinate, dims: Dims) -> str | None:
        if coordinate.array in self._own and coordinate.dims != (coordinate.name,):
            return coordinate.array.name
        own = tuple(dims[dim] for dim in coordinate.dims)
        key = (_identity(coordinate), own, coordinate.dims == (coordinate.name,))
        if key in self._names or coordinate.name in self._drop:
            return self._names.get(key)
        name = own[0] if coordinate.dims == (coordinate.name,) else self._free(coordinate.name)
        if name in self._coords:
            return name
        attrs, regular = plain_attributes(coordinate.attrs), coordinate.regular
        time = coordinate.time if self._decode_times else None
        try:
            if regular is not None and regular.size > _LONGEST_INDEX:
                stop = regular.start + regular.step * regular.size
                index = RangeIndex.linspace(
                    regular.start, stop, regular.size, endpoint=False, coord_name=name, dim=own[0]
                )
                self._ranges.append(index)
                self._range_attrs[name], time = attrs, None
            elif coordinate.array is not None and own != (name,) and own and time is None:
                self._coords[name] = self._lazy(coordinate.array, own, "numbers")
                self._coords[name].attrs = attrs
            else:
                values = _nanoseconds(coordinate.values() if time else coordinate.numbers())
                encoding = (
                    _take_time_units(attrs, time) if time and values.dtype.kind in "MO" else {}
                )
                self._coords[name] = xr.Variable(own, values, attrs, encoding)
        except _UNREADABLE as error:
            warnings.warn(f"The coordinate {coordinate.name} is left out: {error}", stacklevel=2)
            return None
        self._names[key] = name
        self._attached.update(filter(None, [coordinate.array]))
        attrs = self._coords[name].attrs if name in self._coords else attrs
        if bounds := self._add_bounds(coordinate, name, own, time):
            attrs["climatology" if "climatology" in coordinate.attrs else "bounds"] = bounds
        if terms := self._add_terms(coordinate, name, dims):
            attrs["formula_terms"] = terms
        return name

    def _add_terms(self, coordinate: Coordinate, name: str, dims: Dims) -> str:
        named = {
            key: name
            if term.array and term.array is coordinate.array
            else self._add_coordinate(replace(term, terms={}), dims)
            for key, term in coordinate.terms.items()
            if all(
                dim in dims and self._dims[dims[dim]][0] == size
                for dim, size in zip(term.dims, term.shape, strict=True)
            )
        }
        return " ".join(f"{key}: {held}" for key, held in named.items() if held)

    def _add_bounds(
        self, coordinate: Coordinate, name: str, own: tuple[str, ...], time: Any
    ) -> str | None:
        array, shape = coordinate.bounds, coordinate.shape
        if array is not None and not array.layout.unreadable and array.name not in self._drop:
            # A square array is (2, n) only if its dimension names say so.
            is_last = array.shape[:-1] == shape and (
                array.shape[1:] != shape or array.dims[-1] not in coordinate.dims
            )
            if not array.shape or not (is_last or array.shape[1:] == shape):
                return None
            at = -1 if is_last else 0
            vertex = self._dimension(
                array.dims[at] if array.dims[at] not in own else "bnds", array.shape[at]
            )
            bounds = self._lazy(
                array, (*own, vertex) if is_last else (vertex, *own), "numbers"
            ).transpose(..., vertex)
            bounds_name = self._free(array.name)
            self._attached.add(array)
        elif coordinate.offsets is not None:
            vertex, bounds_name = self._dimension("bnds", 2), self._free(f"{name}_bnds")
            if (regular := coordinate.regular) and regular.size > _LONGEST_INDEX:
                edges = EdgesArray(
                    regular.start, regular.step, regular.size, coordinate.offsets
                ).lazily()
            elif (numbers := coordinate.numbers()).dtype.kind in "iuf":
                edges = np.add.outer(numbers, coordinate.offsets)
            else:
                return None
            bounds = xr.Variable((*own, vertex), edges)
        else:
            return None
        if time is not None:
            own_time = (array and array.decoder.recipe.time) or time
            try:
                dates = _nanoseconds(own_time.decode(bounds.values))
            except _UNREADABLE as error:
                warnings.warn(f"The bounds of {name} are left out: {error}", stacklevel=2)
                return None
            bounds = xr.Variable(bounds.dims, dates, bounds.attrs)
            bounds.encoding = _take_time_units(bounds.attrs, time)
        self._coords[bounds_name] = bounds
        return bounds_name

    def _add_grid_mapping(self, array: Variable) -> str | None:
        placement = array.placement
        mapping = grid_mapping(array.catalog, array.document)
        if placement is None or not placement.is_placed:
            if mapping is not None and mapping.name not in self._coords:
                self._add_leftover(mapping, "grid_mapping")
            return mapping and mapping.name
        grid = placement.grid
        if grid.crs is None and placement.is_upright:
            return None
        # Upright grids are placed by their coordinates, so arrays of any extent share a CRS.
        key = ("crs", grid.crs, None if placement.is_upright else grid.transform)
        if key not in self._names:
            name = self._names[key] = self._free(mapping.name if mapping else "spatial_ref")
            self._coords[name] = grid_mapping_variable(grid.crs, grid.transform, mapping)
        self._attached.update(filter(None, [mapping]))
        return self._names[key]

    def _link_companions(self, array: Variable, variable: XarrayVariable, dims: Dims) -> None:
        """Cell measures become coordinates, and ancillary variables data variables."""
        for link in array.facts.links:
            if link.role not in ("cell_measures", "ancillary_variables"):
                continue
            other = array.catalog.references.array(link)
            fitted = other and fitted_dims(other, array)
            if other is None or fitted is None or other.name in self._drop:
                continue
            if link.role == "cell_measures":
                name = self._add_coordinate(from_array(other, fitted), dims)
                word = name and f"{link.label or 'area'}: {name}"
            elif other in self._own:
                word = other.name
            else:
                word = self._names.setdefault(other, self._free(other.name))
                if len(fitted) == len(other.shape):
                    self._data.setdefault(
                        word, self._lazy(other, (dims[d] for d in fitted), self._form(other))
                    )
            if word:
                variable.attrs[link.role] = f"{variable.attrs.get(link.role, '')} {word}".strip()


def _take_time_units(attrs: dict[Any, Any], time: Any) -> dict[str, Any]:
    """xarray keeps the units of decoded dates in the encoding."""
    for key in ("units", "calendar"):
        attrs.pop(key, None)
    calendar = {"utc": "standard", "tai": "proleptic_gregorian"}.get(time.calendar, time.calendar)
    dtype = np.int64 if time.unit == "nanoseconds" else np.float64
    return {
        "units": f"{time.unit} since {time.since}",
        "calendar": calendar,
        "dtype": np.dtype(dtype),
    }


def grid_mapping_variable(
    crs: Any, transform: Any, written: Variable | None = None
) -> XarrayVariable:
    """A CF grid mapping that rioxarray and GDAL read too."""
    attrs = plain_attributes(written.attrs) if written else {}
    attrs = {key: value for key, value in attrs.items() if key not in GRID_MAPPING_KEYS}
    if crs is not None:
        attrs |= _cf_attributes(crs)
    if transform is not None:
        attrs["GeoTransform"] = " ".join(str(float(number)) for number in transform.to_gdal())
    return xr.Variable((), 0, attrs)


@lru_cache(maxsize=64)
def _cf_attributes(crs: Any) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        attrs: dict[str, Any] = crs.to_cf()
    return {**attrs, "spatial_ref": attrs["crs_wkt"]}


def node_dataset(catalog: Catalog, path: str, **options: Any) -> xr.Dataset:
    """A group's arrays, or one array, as a Dataset."""
    document = catalog.document(path)
    if document.kind == "damaged":
        raise StoreError(f"{document.findings[0].message} {document.findings[0].fix}")
    if document.kind == "array":
        return DatasetBuilder(**options).build([catalog.variable(document.path)], {}, as_data=True)
    catalog.references.of(document)
    return DatasetBuilder(**options).build(catalog.arrays(document.path), document.attrs)
