"""Naming an array's dimensions, and telling which are y and x."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from geozarr_explore.conventions.facts import Claim
from geozarr_explore.model import paths
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.text import quote
from geozarr_explore.packing.time import is_time_unit

if TYPE_CHECKING:
    from geozarr_explore.catalog.variable import Variable

_GEOGRAPHIC = {
    "X": (re.compile(r"degrees?_?e(ast)?"), "longitude", ("lon", "longitude", "long", "nav_lon")),
    "Y": (re.compile(r"degrees?_?n(orth)?"), "latitude", ("lat", "latitude", "nav_lat")),
}
_PLANAR = {
    "X": ("x", "rlon", "easting", "xc", "grid_longitude", "projection_x_coordinate"),
    "Y": ("y", "rlat", "northing", "yc", "grid_latitude", "projection_y_coordinate"),
}
_OTHER = {"Z": ("z", "lev", "level", "plev", "depth", "height"), "T": ("t", "time")}
_NOT_SPATIAL = ("band", "bands", "channel", "c", "rgb", "bnds", "bounds", "nv")


@dataclass(frozen=True)
class Plane:
    """The y and x dimensions. Unless `is_spatial`, nothing that places a map applies to them."""

    dims: tuple[str, str]
    axes: tuple[int, int]
    shape: tuple[int, int]
    is_spatial: bool


def geographic_role(name: str, attrs: Mapping[str, Any]) -> str:
    """``"X"`` for a longitude, ``"Y"`` for a latitude, else empty."""
    units, standard = str(attrs.get("units", "")).lower(), attrs.get("standard_name")
    if standard in ("grid_longitude", "grid_latitude") or name.lower() in ("rlon", "rlat"):
        return ""
    for role, (unit, standard_name, _) in _GEOGRAPHIC.items():
        if unit.fullmatch(units) or standard == standard_name:
            return role
    if units in ("", "degree", "degrees", "deg"):
        return next(
            (role for role, (*_, names) in _GEOGRAPHIC.items() if name.lower() in names), ""
        )
    return ""


def axis_role(name: str, attrs: Mapping[str, Any]) -> str:
    """``"X"``, ``"Y"``, ``"Z"`` or ``"T"`` where the attributes or the name tell; else empty."""
    if (stated := str(attrs.get("axis", "")).upper()) in ("X", "Y", "Z", "T"):
        return stated
    if is_time_unit(str(attrs.get("units", ""))):
        return "T"
    if "positive" in attrs:
        return "Z"
    if role := geographic_role(name, attrs):
        return role
    said = (attrs.get("standard_name"), name.lower())
    named = {**_PLANAR, **_OTHER}
    return next((role for word in said for role, words in named.items() if word in words), "")


def inherited_claim(variable: Variable, name: str) -> Claim | None:
    """The nearest statement of a single-valued fact that covers the array."""
    claims = (variable.catalog.facts(scope).claims.get(name) for scope in variable.scopes)
    return next(filter(None, claims), None)


def _written_names(variable: Variable) -> list[Any]:
    metadata, attrs = variable.document.metadata, variable.document.attrs
    options = [metadata.get("dimension_names"), attrs.get("_ARRAY_DIMENSIONS")]
    for holder in (attrs, metadata):
        nczarr = holder.get("_nczarr_array") or holder.get("_NCZARR_ARRAY")
        if isinstance(nczarr, dict):
            references = nczarr.get("dimension_references") or nczarr.get("dimrefs")
            if isinstance(references, list):
                options.append([paths.basename(str(path)) for path in references])
    fitting = (
        o for o in options if isinstance(o, list) and len(o) == len(variable.shape) and any(o)
    )
    return next(fitting, [None] * len(variable.shape))


def name_dimensions(variable: Variable) -> tuple[tuple[str, ...], Finding | None]:
    names = [name if isinstance(name, str) and name else None for name in _written_names(variable)]
    finding = None
    if None in names:
        severity: Severity = "warning"
        if not any(names):
            ome, plane = inherited_claim(variable, "dimensions"), inherited_claim(variable, "plane")
            if ome and len(ome.value) == len(names):
                names, severity = [str(name) for name in ome.value], "info"
            elif plane and len(plane.value) <= len(names):
                names[-len(plane.value) :] = plane.value
        key = "dimension_names" if variable.document.zarr_format == 3 else "_ARRAY_DIMENSIONS"
        used = [name or f"dim_{index}" for index, name in enumerate(names)]
        message = (
            f"{variable.path} does not name its dimensions, so xarray refuses its group. "
            f"Here they are {', '.join(used)}."
        )
        finding = Finding(
            "dims-missing", severity, variable.path, message, f'Add "{key}": {quote(used, 200)}.'
        )
    unique: list[str] = []
    for index, name in enumerate(names):
        name = name or f"dim_{index}"
        unique.append(f"{name}_{index}" if name in unique else name)
    return tuple(unique), finding


def find_plane(variable: Variable) -> Plane | None:
    dims = variable.dims
    if len(dims) < 2:
        return None

    def plane(y: str, x: str, is_spatial: bool = True) -> Plane:
        axes = dims.index(y), dims.index(x)
        return Plane((y, x), axes, (variable.shape[axes[0]], variable.shape[axes[1]]), is_spatial)

    stated = inherited_claim(variable, "plane")
    if stated is not None and set(stated.value[-2:]) <= set(dims):
        return plane(*stated.value[-2:])
    roles = {}
    for dim in dims:
        axis = variable.declared_axis(dim)
        roles[dim] = axis_role(dim, axis.attrs if axis else {})
    y, x = (next((dim for dim in dims if roles[dim] == role), None) for role in "YX")
    if y and x:
        return plane(y, x)
    for coordinate in variable.coordinates:
        if len(coordinate.dims) >= 2 and coordinate.position_role:
            first, second = sorted(coordinate.dims[-2:], key=dims.index)
            return plane(first, second)
    free = [dim for dim in dims if not roles[dim] and dim.lower() not in _NOT_SPATIAL]
    if x and free:
        return plane(free[-1], x)
    if y and free:
        return plane(y, free[-1])
    is_covered = stated is None or stated.path == variable.path
    return (
        plane(free[-2], free[-1], is_covered) if len(free) > 1 else plane(dims[-2], dims[-1], False)
    )
