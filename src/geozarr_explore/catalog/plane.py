"""Telling which two dimensions of an array are y and x."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from geozarr_explore.catalog.coordinate import Coordinate, axis_among
from geozarr_explore.catalog.directions import direction_of
from geozarr_explore.catalog.readable import Readable
from geozarr_explore.conventions.facts import Claim

_NOT_SPATIAL = ("band", "bands", "channel", "c", "rgb", "bnds", "bounds", "nv")


@dataclass(frozen=True)
class Plane:
    """The y and x dimensions: their names, numbers and lengths.

    Unless `is_spatial` they are only something to draw, and nothing that places a map applies.
    """

    dims: tuple[str, str]
    axes: tuple[int, int]
    shape: tuple[int, int]
    is_spatial: bool


class CoordinatePair(NamedTuple):
    """The coordinates that give y and x."""

    y: Coordinate
    x: Coordinate

    @property
    def source(self) -> str:
        return f"{self.y.source} and {self.x.source}"

    @property
    def is_lat_lon(self) -> bool:
        return (self.y.ground_direction, self.x.ground_direction) == ("Y", "X")


def claimed_plane(array: Readable, claim: Claim | None) -> Plane | None:
    """The plane that ``spatial:dimensions`` names, which is y and x whatever their stored order."""
    if claim is None or not set(claim.value[-2:]) <= set(array.dims):
        return None
    return _plane(array, *claim.value[-2:])


def infer_plane(array: Readable, coordinates: list[Coordinate], claim: Claim | None) -> Plane:
    """The plane of an array of two or more dimensions, where no `claim` fits it."""
    directions = {}
    for dim in array.dims:
        axis = axis_among(coordinates, dim)
        directions[dim] = direction_of(dim, axis.attrs if axis else {})
    y = next((dim for dim in array.dims if directions[dim] == "Y"), None)
    x = next((dim for dim in array.dims if directions[dim] == "X"), None)
    if y and x:
        return _plane(array, y, x)

    # 2-D longitudes or latitudes lie along the plane.
    for coordinate in coordinates:
        if len(coordinate.dims) >= 2 and coordinate.ground_direction:
            first, second = sorted(coordinate.dims[-2:], key=array.dims.index)
            return _plane(array, first, second)

    # Writers put y and x last, so the last dimensions that are nothing else complete the plane.
    free = [dim for dim in array.dims if not directions[dim] and dim.lower() not in _NOT_SPATIAL]
    if x and free:
        return _plane(array, free[-1], x)
    if y and free:
        return _plane(array, y, free[-1])
    if len(free) > 1:
        # A group that names other dimensions as its y and x does not mean this array.
        is_meant = claim is None or claim.path == array.path
        return _plane(array, free[-2], free[-1], is_spatial=is_meant)
    return _plane(array, array.dims[-2], array.dims[-1], is_spatial=False)


def axes_of(plane: Plane, coordinates: list[Coordinate]) -> CoordinatePair | None:
    """The 1-D coordinates of y and x, if both have one."""
    y, x = (axis_among(coordinates, dim) for dim in plane.dims)
    return CoordinatePair(y, x) if y and x else None


def positions_on(plane: Plane, coordinates: list[Coordinate]) -> CoordinatePair | None:
    """The 2-D y and x of every cell, if there are both."""
    covering = [found for found in coordinates if set(found.dims) >= set(plane.dims)]
    y = next((found for found in covering if found.ground_direction == "Y"), None)
    x = next((found for found in covering if found.ground_direction == "X"), None)
    return CoordinatePair(y, x) if y and x else None


def _plane(array: Readable, y: str, x: str, is_spatial: bool = True) -> Plane:
    down, across = array.dims.index(y), array.dims.index(x)
    return Plane((y, x), (down, across), (array.shape[down], array.shape[across]), is_spatial)
