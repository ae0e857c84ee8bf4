"""Rules about coordinate reference systems. They read metadata only."""

from __future__ import annotations

from collections.abc import Iterator

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.crs import claims_as_grid_mapping, crs_claims, implied_crs
from geozarr_explore.catalog.directions import direction_of, geographic_direction
from geozarr_explore.catalog.roles import DATA
from geozarr_explore.conventions.convention import NodeFacts
from geozarr_explore.conventions.facts import Claim
from geozarr_explore.geometry.crs import describe_crs, parse_crs, same_crs
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.text import quote


def crs_sound(catalog: Catalog, document: Document) -> Iterator[Finding]:
    """Invalid CRSs that a node states, and the first contradiction among the valid ones."""
    used = None
    for claim in _all_crs_claims(catalog, catalog.nodes.facts(document)):
        crs = parse_crs(claim.value)
        if crs is None:
            message = (
                f"{claim.where} is {quote(claim.value, 60)}, which PROJ does not know as a CRS."
            )
            fix = 'Give a code such as "EPSG:32633", or complete WKT2.'
            yield Finding("crs-invalid", "error", claim.path, message, fix, claim.attribute)
        elif used is None:
            used, used_claim = crs, claim
        elif not same_crs(used, crs):
            message = (
                f"{document.path} has two CRSs: {describe_crs(used)} in {used_claim.where}, "
                f"which is used here, and {describe_crs(crs)} in {claim.where}."
            )
            at = used_claim.attribute if used_claim.path == document.path else ""
            fix = "Remove the wrong one."
            yield Finding("crs-conflict", "error", document.path, message, fix, at)
            return


def _all_crs_claims(catalog: Catalog, node: NodeFacts) -> list[Claim]:
    return [*crs_claims(node, catalog.arrays), *claims_as_grid_mapping(node)]


def crs_present(catalog: Catalog, document: Document) -> Iterator[Finding]:
    """Data that has a transform, or x and y coordinates, but no CRS."""
    variable = catalog.variables.of(document)
    array, plane = variable.array, variable.plane
    if plane is None or not plane.is_spatial or variable.positions is not None:
        return
    axes = variable.declared_axes or ()
    has_transform = variable.transforms.first is not None
    has_axes = [direction_of(axis.name, axis.attrs) for axis in axes] == ["Y", "X"]
    if not has_transform and not has_axes:
        return
    if variable.stated_crs or implied_crs(variable.declared_axes):
        return
    if any(_all_crs_claims(catalog, scope) for scope in array.scopes):
        return  # It is given one that is invalid, which is a finding of its own.
    if geographic_direction(array.name, array.attrs) or catalog.roles.in_group(document) != DATA:
        return

    is_projected = any("projection" in str(axis.attrs.get("standard_name")) for axis in axes)
    severity: Severity = "warning" if has_transform or is_projected else "info"
    has = "a transform" if has_transform else "x and y coordinates"
    message = f"{array.path} has {has} but no CRS, so it cannot be put on the Earth."
    fix = 'Add "proj:code", such as "EPSG:32633", or a grid_mapping.'
    yield Finding("crs-missing", severity, array.path, message, fix)
