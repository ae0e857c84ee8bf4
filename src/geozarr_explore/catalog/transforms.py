"""The affine transforms that metadata states for an array. Nothing here reads a chunk."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, final

from affine import Affine

from geozarr_explore.catalog.arrays import Arrays
from geozarr_explore.catalog.crs import grid_mapping
from geozarr_explore.catalog.plane import Plane
from geozarr_explore.catalog.stored_array import StoredArray
from geozarr_explore.conventions.facts import Claim, TransformClaim
from geozarr_explore.geometry.transforms import is_sound, skew
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.text import dimensions, quote


@final
@dataclass(frozen=True)
class SourcedTransform:
    """A transform from cell corners, and where it came from in words.

    One that `may_be_stale` is of a kind that slicing in xarray leaves behind unchanged.
    `stated_by` is the path of the node whose ``spatial`` or ``proj`` attributes hold it.
    """

    transform: Affine
    source: str
    may_be_stale: bool = False
    stated_by: str = ""


class StatedTransforms(NamedTuple):
    """The transform that counts, if any is usable, and what is wrong with any of them."""

    first: SourcedTransform | None
    findings: list[Finding]


def stated_transforms(array: StoredArray, plane: Plane, arrays: Arrays) -> StatedTransforms:
    """In order of precedence: the layout entry's, the array's, the group's, and GDAL's."""
    usable, findings = [], []
    for claim in _claims(array):
        if not plane.is_spatial and claim.path != array.path:
            continue
        transform = Affine(*claim.value)
        if _is_in_gdal_order(claim):
            transform = Affine.from_gdal(*claim.value)
            findings.append(_in_gdal_order(claim, transform))
        if not is_sound(transform):
            findings.append(_without_area(claim))
        elif not _is_for_this_shape(claim, plane):
            findings.append(_for_another_shape(claim, array.path, plane))
        else:
            from_corners = _from_corners(transform, array)
            usable.append(SourcedTransform(from_corners, claim.where, stated_by=claim.path))
    if not usable and plane.is_spatial:
        usable += _geotransforms(array, arrays)
    return StatedTransforms(usable[0] if usable else None, findings)


def is_node_registered(array: StoredArray) -> bool:
    """Whether the array's transform and bounding box run through the centres of its cells."""
    registration = array.claim("registration")
    return registration is not None and registration.value == "node"


def unknown_transform_type(array: StoredArray) -> Claim | None:
    """The ``spatial:transform_type`` that covers the array, unless it is "affine"."""
    claim = array.claim("transform_type")
    return None if claim is None or claim.value == "affine" else claim


def _claims(array: StoredArray) -> Iterator[TransformClaim]:
    in_pyramid, unknown = array.in_pyramid, unknown_transform_type(array)
    if in_pyramid is not None and in_pyramid.level.claim.transform is not None and unknown is None:
        yield in_pyramid.level.claim.transform
    for scope in array.scopes:
        # The transform of a pyramid's group is that of its base level, and of no other.
        is_of_pyramid = in_pyramid is not None and scope.path == in_pyramid.pyramid.path
        if in_pyramid and is_of_pyramid and (in_pyramid.source_level or not in_pyramid.is_base):
            continue
        yield from scope.transforms
        if unknown is not None and unknown.path == scope.path:
            return  # Its own kind of transform overrides those of the groups above.


def _geotransforms(array: StoredArray, arrays: Arrays) -> Iterator[SourcedTransform]:
    """GDAL's attribute, on the array or its group, or on the grid mapping of either."""
    for scope in array.scopes[:2]:
        mapping = grid_mapping(scope, arrays)
        for holder in [scope] if mapping is None else [scope, mapping.facts]:
            claim = holder.claims.get("geotransform")
            if claim is not None and is_sound(claim.value):
                yield SourcedTransform(claim.value, claim.where, may_be_stale=True)


def _is_in_gdal_order(claim: TransformClaim) -> bool:
    """It evidently is, if only in that order the numbers look like a raster's."""
    as_written, reordered = Affine(*claim.value), Affine.from_gdal(*claim.value)
    if as_written.b == as_written.d == 0:
        return False
    is_upright = reordered.b == reordered.d == 0 and reordered.c != 0
    if is_upright and skew(reordered) < 10:
        return True
    return skew(reordered) * 10 < skew(as_written)


def _is_for_this_shape(claim: TransformClaim, plane: Plane) -> bool:
    """Writers copy the base's attributes to coarser levels, shape and all, which betrays them."""
    is_x_first = plane.axes[0] > plane.axes[1]
    as_stored = plane.shape[::-1] if is_x_first else plane.shape
    return claim.shape in (None, plane.shape, as_stored)


def _from_corners(transform: Affine, array: StoredArray) -> Affine:
    return transform @ Affine.translation(-0.5, -0.5) if is_node_registered(array) else transform


def _in_gdal_order(claim: TransformClaim, reordered: Affine) -> Finding:
    message = (
        f"{claim.where} is {quote(claim.value, 120)}, which is in GDAL's order. It is reordered "
        "here; readers that follow the specification put the data in the wrong place."
    )
    fix = f"Write {quote(list(reordered[:6]), 200)}."
    return Finding("transform-gdal-order", "error", claim.path, message, fix, claim.attribute)


def _without_area(claim: TransformClaim) -> Finding:
    message = f"{claim.where} is {quote(claim.value)}, which gives cells no area."
    fix = "Write the true transform."
    return Finding("convention-invalid", "error", claim.path, message, fix, claim.attribute)


def _for_another_shape(claim: TransformClaim, path: str, plane: Plane) -> Finding:
    written = dimensions(int(size) for size in claim.shape or ())
    message = (
        f"{path} is {dimensions(plane.shape)}, but {claim.where} was written for {written}. "
        "It is passed over here; readers that use it may draw the array at the wrong size."
    )
    fix = f"Give the array its own transform, with the shape {list(plane.shape)}."
    attribute = claim.attribute if claim.path == path else ""
    return Finding("transform-shape-mismatch", "warning", path, message, fix, attribute)
