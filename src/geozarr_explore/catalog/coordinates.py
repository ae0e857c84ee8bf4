"""Coordinates from any convention, behind one interface."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geozarr_explore.catalog.dimensions import geographic_role
from geozarr_explore.conventions.cf import GRID_MAPPING_KEYS
from geozarr_explore.conventions.facts import AxisClaim, AxisValues, Claim
from geozarr_explore.model import paths
from geozarr_explore.model.axes import RegularAxis
from geozarr_explore.model.selection import Indices
from geozarr_explore.packing.digits import stored_text
from geozarr_explore.packing.time import TimeUnits, format_date, parse_time_units

if TYPE_CHECKING:
    from pyproj import CRS

    from geozarr_explore.catalog.variable import Variable

_DEGREES = ("degree", "degrees", "deg")
_CF_GEOGRAPHIC = {
    "X": {"units": "degrees_east", "standard_name": "longitude"},
    "Y": {"units": "degrees_north", "standard_name": "latitude"},
}


@dataclass(frozen=True, eq=False)
class Coordinate:
    """Values along `dims`, held by exactly one of `regular`, `listed` and `array`.

    `source` says in words where they came from. Cell edges are in `bounds`, or at `offsets` from
    each value. A coordinate that a transform gives keeps the one in the store as `written`.
    A geolocation array has its role and CRS in `position`.
    """

    name: str
    dims: tuple[str, ...]
    attrs: dict[str, Any]
    source: str
    regular: RegularAxis | None = None
    listed: NDArray[Any] | None = None
    array: Variable | None = None
    bounds: Variable | None = None
    offsets: tuple[float, float] | None = None
    terms: dict[str, Coordinate] = field(default_factory=dict)
    written: Coordinate | None = None
    position: tuple[str, Claim | None] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        if not self.dims:
            return ()
        if self.array is not None:
            return self.array.shape
        return (self.regular.size,) if self.regular else np.shape(self.listed)  # type: ignore[arg-type]

    @property
    def units(self) -> str | None:
        return str(self.attrs["units"]) if self.attrs.get("units") else None

    @property
    def time(self) -> TimeUnits | None:
        return parse_time_units(self.units, str(self.attrs.get("calendar") or "standard"))

    @property
    def position_role(self) -> str:
        """``"X"`` or ``"Y"`` if this gives the position of cells on the ground."""
        return self.position[0] if self.position else geographic_role(self.name, self.attrs)

    def numbers(self, indices: Indices | None = None) -> NDArray[Any]:
        """The values, with times as numbers. `indices` selects along a single dimension."""
        if self.array is not None:
            reader = self.array.reader
            stored = self.array.read_all() if indices is None else reader.read([indices])
            values = self.array.decoder.numbers(stored.raw, stored.absent)
        elif self.regular is not None:
            values = self.regular.values(indices)
        else:
            values = np.asarray(
                self.listed if indices is None else np.asarray(self.listed)[indices]
            )
        return values if self.dims else values.reshape(())

    def values(self, indices: Indices | None = None) -> NDArray[Any]:
        numbers = self.numbers(indices)
        return self.time.decode(numbers) if self.time and numbers.dtype.kind in "iuf" else numbers

    def labels(self, indices: Indices | None = None) -> list[str]:
        values = self.values(indices).reshape(-1)
        if self.time or values.dtype.kind == "M":
            return [value if isinstance(value, str) else format_date(value) for value in values]
        if values.dtype == np.float64:
            return [f"{value:z.10g}" for value in values]
        return [stored_text(value) for value in values]


def from_array(array: Variable, dims: tuple[str, ...], name: str | None = None) -> Coordinate:
    """An array as a coordinate, with the bounds and formula terms that it names."""
    references = array.catalog.references
    bounds, terms = None, {}
    for link in array.facts.links:
        target = references.array(link) if link.role in ("bounds", "formula_terms") else None
        if target is not None and link.role == "bounds":
            bounds = target
        elif target is not None and link.label:
            terms[link.label] = Coordinate(
                target.name, target.dims, target.attrs, target.path, array=target
            )
    return Coordinate(
        name or array.name, dims, array.attrs, array.path, array=array, bounds=bounds, terms=terms
    )


def fitted_dims(array: Variable, onto: Variable) -> tuple[str, ...] | None:
    """The dimensions of `onto` that an array lies along; None where it does not fit."""
    sizes = onto.sizes
    if all(sizes.get(dim) == size for dim, size in array.sizes.items()):
        return array.dims
    is_unnamed = all(dim.startswith("dim_") for dim in array.dims)
    if is_unnamed and array.shape == onto.shape[-len(array.shape) :]:
        return onto.dims[-len(array.shape) :]
    return () if array.shape == (1,) else None


def declared_coordinates(variable: Variable) -> list[Coordinate]:
    found: dict[str, Coordinate] = {}
    for axis in variable.facts.axes:
        if coordinate := from_claim(variable, axis):
            found.setdefault(coordinate.name, coordinate)
    for dim, array in variable.dimension_arrays.items():
        found.setdefault(dim, from_array(array, (dim,)))
    for coordinate in (*_geolocation_arrays(variable), *_auxiliary_arrays(variable)):
        if all(coordinate.array is not other.array for other in found.values()):
            name = coordinate.name
            if name in found or (name in variable.dims and coordinate.dims != (name,)):
                name = coordinate.source.strip("/").replace("/", "_") + "_" * (
                    "/" not in coordinate.source[1:]
                )
            found.setdefault(name, replace(coordinate, name=name))
    return list(found.values())


def from_claim(variable: Variable, axis: AxisClaim) -> Coordinate | None:
    """None where the values cannot be found, or are not as many as the dimension is long."""
    dims = (axis.axis,) if axis.axis in variable.dims else ()
    coordinate = _held(variable, axis.values, axis.name, dims, axis.origin.where)
    if coordinate is None:
        return None
    attrs = {**coordinate.attrs, **axis.attrs}
    is_plain_degrees = str(attrs.get("units")).lower() in _DEGREES and "standard_name" not in attrs
    # Degrees on a rotated pole are no longitudes; there, geolocation arrays give those.
    if is_plain_degrees and not variable.facts.geolocations and axis.name not in ("rlon", "rlat"):
        attrs |= _CF_GEOGRAPHIC.get(attrs.get("axis", ""), {})
    coordinate = replace(coordinate, attrs=attrs)
    if axis.boundaries and axis.boundaries.external:
        coordinate = replace(
            coordinate, bounds=variable.catalog.references.array(axis.boundaries.external)
        )
    elif axis.boundaries:
        coordinate = replace(coordinate, offsets=axis.boundaries.regular)
    terms = {}
    for key, values in axis.terms.items():
        array = values.external and variable.catalog.references.array(values.external)
        along = dims if values.regular or len(values.explicit or ()) > 1 else ()
        if array and (fitted := fitted_dims(array, variable)) is not None:
            terms[key] = from_array(array, fitted)
        elif not values.external and (
            term := _held(variable, values, key, along, axis.origin.where)
        ):
            terms[key] = term
    return replace(coordinate, terms=terms or coordinate.terms)


def _held(
    variable: Variable, values: AxisValues, name: str, dims: tuple[str, ...], where: str
) -> Coordinate | None:
    size = variable.sizes[dims[0]] if dims else 1
    if values.regular is not None:
        return Coordinate(
            name, dims, {}, f"regular, in {where}", RegularAxis(*values.regular, size)
        )
    if values.explicit is not None:
        listed = np.array(values.explicit)
        return (
            Coordinate(name, dims, {}, f"listed in {where}", listed=listed)
            if listed.shape == (size,)
            else None
        )
    array = values.external and variable.catalog.references.array(values.external)
    if not array or array.shape not in ((size,), () if not dims else None):
        return None
    return replace(from_array(array, dims, name), source=f"{array.path}, named in {where}")


def _geolocation_arrays(variable: Variable) -> Iterator[Coordinate]:
    catalog = variable.catalog
    stated = (catalog.facts(scope).geolocations for scope in variable.scopes)
    for geolocation in next(filter(None, stated), []):
        for role, link in (("X", geolocation.x), ("Y", geolocation.y)):
            array = catalog.references.array(link)
            if (
                array is not None
                and array is not variable
                and (dims := fitted_dims(array, variable))
            ):
                attrs = (
                    {**_CF_GEOGRAPHIC[role], **array.attrs} if geolocation.geodetic else array.attrs
                )
                yield replace(
                    from_array(array, dims), attrs=attrs, position=(role, geolocation.crs)
                )


def _auxiliary_arrays(variable: Variable) -> Iterator[Coordinate]:
    catalog = variable.catalog
    group = catalog.document(paths.parent(variable.path))
    # xarray lists on the group the coordinates that it attaches to no variable.
    shared = [link for link in catalog.facts(group).links if link.style == "cf"]
    for link in (*variable.facts.links, *shared):
        if link.role != "coordinates" or link.attribute.startswith("/attributes/cs/"):
            continue
        array = catalog.references.array(link)
        if array is None or array is variable or any(k in array.attrs for k in GRID_MAPPING_KEYS):
            continue
        if (dims := fitted_dims(array, variable)) is not None:
            yield from_array(array, dims)


def grid_coordinates(variable: Variable) -> dict[str, Coordinate]:
    """The y and x axes that an upright transform gives."""
    placement = variable.placement
    if placement is None or not placement.is_from_transform or not placement.is_upright:
        return {}
    grid, source = placement.grid, placement.source
    return {
        dim: Coordinate(
            dim,
            (dim,),
            crs_axis_attributes(grid.crs, role),
            source,
            axis,
            written=variable.declared_axis(dim),
        )
        for role, dim, axis in zip("YX", grid.dims, placement.regular_axes(), strict=True)
    }


@lru_cache(maxsize=64)
def crs_axis_attributes(crs: CRS | None, role: str) -> dict[str, Any]:
    """The CF attributes of the X or Y axis of a CRS."""
    if crs is not None and crs.is_geographic and not crs.is_derived:
        return {"axis": role, **_CF_GEOGRAPHIC[role]}
    if crs is not None and crs.is_projected:
        unit = crs.axis_info[0].unit_name.replace("metre", "m")
        return {
            "axis": role,
            "units": unit,
            "standard_name": f"projection_{role.lower()}_coordinate",
        }
    return {"axis": role}
