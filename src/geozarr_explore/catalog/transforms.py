"""The affine transforms that metadata states for an array. Nothing here reads a chunk."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, final

from affine import Affine

from geozarr_explore.catalog.crs import grid_mapping
from geozarr_explore.catalog.dimensions import inherited_claim
from geozarr_explore.conventions.facts import Claim, TransformClaim
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.text import dimensions, quote

if TYPE_CHECKING:
    from geozarr_explore.catalog.variable import Variable

Six = tuple[float, ...]


@final
@dataclass(frozen=True)
class Stated:
    """A transform from cell corners. One that `may_be_stale` outlives slicing in xarray."""

    transform: Affine
    source: str
    claim: Claim | None = None
    may_be_stale: bool = False


def cell_size(transform: Affine) -> tuple[float, float]:
    """Width and height of a cell."""
    return math.hypot(transform.a, transform.d), math.hypot(transform.b, transform.e)


def apply(transform: Affine, column: float, row: float) -> tuple[float, float]:
    a, b, c, d, e, f = transform[:6]
    return a * column + b * row + c, d * column + e * row + f


def cells_apart(one: Affine, other: Affine, shape: tuple[int, int]) -> float:
    """How far apart the two put the corners of a grid, in cells of `other`."""
    back = ~other @ one
    corners = [(column, row) for row in (0, shape[0]) for column in (0, shape[1])]
    return max(
        abs(a - b) for corner in corners for a, b in zip(apply(back, *corner), corner, strict=True)
    )


def six(transform: Affine) -> list[float]:
    return [float(f"{number:.12g}") for number in transform[:6]]


def _skew(a: float, b: float, d: float, e: float) -> float:
    """2 for square cells, and more the less like a raster's cell this is."""
    area = abs(a * e - b * d)
    return (a * a + b * b + d * d + e * e) / area if area else math.inf


def is_sound(numbers: Six) -> bool:
    a, b, _, d, e, _ = numbers
    return max(map(abs, numbers)) < 1e100 and abs(a * e - b * d) > 1e-100


def _is_in_gdal_order(numbers: Six) -> bool:
    a, b, c, d, e, f = numbers
    if b == d == 0:
        return False
    is_upright = c == e == 0 and a != 0 and _skew(b, c, e, f) < 10
    return is_upright or _skew(b, c, e, f) * 10 < _skew(a, b, d, e)


def _claims(variable: Variable) -> Iterator[TransformClaim]:
    rung = variable.rung
    if rung is not None and rung.member.level.transform is not None:
        yield rung.member.level.transform
    for scope in variable.scopes:
        # The transform of a pyramid's group is that of its base level.
        if rung is None or scope.path != rung.pyramid.path or rung.is_base_level:
            yield from variable.catalog.facts(scope).transforms


def is_node_registered(variable: Variable) -> bool:
    registration = inherited_claim(variable, "registration")
    return registration is not None and registration.value == "node"


def stated_transform(variable: Variable) -> tuple[Stated | None, list[Finding]]:
    """The first usable of the layout entry's, the array's, the group's and GDAL's transform."""
    plane = variable.plane
    if plane is None:
        return None, []
    usable, findings = [], []
    for claim in _claims(variable):
        if not plane.is_spatial and claim.path != variable.path:
            continue
        numbers = claim.value
        if _is_in_gdal_order(numbers):
            numbers = Affine.from_gdal(*numbers)[:6]
            findings.append(_gdal_order(claim, numbers))
        stored_order = tuple(variable.shape[axis] for axis in sorted(plane.axes))
        if not is_sound(numbers):
            message = f"{claim.where} is {quote(claim.value)}, which gives cells no area."
            findings.append(
                Finding(
                    "convention-invalid",
                    "error",
                    claim.path,
                    message,
                    "Write the true transform.",
                    claim.attribute,
                )
            )
        elif claim.shape not in (None, plane.shape, stored_order):
            findings.append(_shape_mismatch(variable, claim, plane.shape))
        else:
            transform = Affine(*numbers)
            if is_node_registered(variable):
                transform @= Affine.translation(-0.5, -0.5)
            usable.append(Stated(transform, claim.where, claim))
    if not usable and plane.is_spatial:
        usable += _geotransforms(variable)
    return next(iter(usable), None), findings


def _geotransforms(variable: Variable) -> Iterator[Stated]:
    catalog = variable.catalog
    for scope in variable.scopes[:2]:
        mapping = grid_mapping(catalog, scope)
        for facts in (catalog.facts(scope), *([mapping.facts] if mapping else [])):
            claim = facts.claims.get("geotransform")
            if claim is not None and is_sound(claim.value):
                yield Stated(Affine(*claim.value), claim.where, claim, may_be_stale=True)


def _gdal_order(claim: TransformClaim, reordered: Six) -> Finding:
    message = (
        f"{claim.where} is {quote(claim.value, 120)}, which is in GDAL's order. It is reordered "
        "here; readers that follow the specification put the data in the wrong place."
    )
    fix = f"Write {quote(list(reordered), 200)}."
    return Finding("transform-gdal-order", "error", claim.path, message, fix, claim.attribute)


def _shape_mismatch(variable: Variable, claim: TransformClaim, shape: tuple[int, int]) -> Finding:
    written = dimensions(int(size) for size in claim.shape or ())
    message = (
        f"{variable.path} is {dimensions(shape)}, but {claim.where} was written for {written}. "
        "It is passed over here; readers that use it may draw the array at the wrong size."
    )
    fix = f"Give the array its own transform, with the shape {list(shape)}."
    at = claim.attribute if claim.path == variable.path else ""
    return Finding("transform-shape-mismatch", "warning", variable.path, message, fix, at)
