"""Rules about CRSs, transforms and pyramid levels. They read metadata only."""

from __future__ import annotations

from collections.abc import Iterator

from affine import Affine

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.crs import crs_findings, implied_crs, stated_crs
from geozarr_explore.catalog.dimensions import axis_role, geographic_role
from geozarr_explore.catalog.placement import AGREEMENT, position_arrays
from geozarr_explore.catalog.pyramids import Relation
from geozarr_explore.catalog.transforms import apply, cells_apart, six, stated_transform
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.text import dimensions, quote

#: How many neighbours are asked whether they use an array as a coordinate.
_SIBLINGS = 50


def transforms(array: Variable) -> list[Finding]:
    return stated_transform(array)[1]


def crs_present(array: Variable) -> Iterator[Finding]:
    plane, catalog = array.plane, array.catalog
    if plane is None or not plane.is_spatial or position_arrays(array, plane):
        return
    for sibling in catalog.children(paths.parent(array.path))[:_SIBLINGS]:
        catalog.references.of(sibling)
    if (
        geographic_role(array.name, array.attrs)
        or catalog.references.role(array.document) != "data"
    ):
        return
    axes = [array.declared_axis(dim) for dim in plane.dims]
    has_axes = [axis and axis_role(axis.name, axis.attrs) for axis in axes] == ["Y", "X"]
    stated = stated_transform(array)[0]
    if not (stated or has_axes) or stated_crs(array) or implied_crs(array):
        return
    if any(f.code == "crs-invalid" for scope in array.scopes for f in crs_findings(catalog, scope)):
        return
    is_projected = any(
        axis and "projection" in str(axis.attrs.get("standard_name")) for axis in axes
    )
    severity: Severity = "warning" if stated or is_projected else "info"
    message = (
        f"{array.path} has {'a transform' if stated else 'x and y coordinates'} but no CRS, so it "
        "cannot be put on the Earth."
    )
    yield Finding(
        "crs-missing",
        severity,
        array.path,
        message,
        'Add "proj:code", such as "EPSG:32633", or a grid_mapping.',
    )


def _on_paper(array: Variable, prefer_layout: bool = False) -> Affine | None:
    """The transform that metadata alone gives: the stated one, or else the layout's."""
    stated = stated_transform(array)[0]
    relation = array.rung and array.rung.relation
    if relation and (stated is None or (prefer_layout and relation.is_declared)):
        above = _on_paper(relation.source, prefer_layout)
        if above is not None:
            return above @ relation.transform
    return stated and stated.transform


def levels(catalog: Catalog, group: Document) -> Iterator[Finding]:
    layers = catalog.pyramids.declared_by(group.path)
    if layers is None:
        return
    yield from layers.findings
    for member, array in layers.by_size:
        if array and array.rung and (relation := array.rung.relation):
            at = member.level.asset.attribute.rpartition("/")[0]
            found = _transform_mismatch(array, relation) or _extent_mismatch(array, relation)
            if found is not None:
                code, severity, what, fix = found
                yield Finding(
                    code, severity, group.path, f"The level {member.path} {what}", fix, at
                )


def _transform_mismatch(
    array: Variable, relation: Relation
) -> tuple[str, Severity, str, str] | None:
    stated, above = stated_transform(array)[0], _on_paper(relation.source)
    expected = _on_paper(array, prefer_layout=True)
    if not (stated and above and expected and array.plane and relation.is_declared):
        return None
    shape = array.plane.shape
    apart = cells_apart(stated.transform, expected, shape)
    if min(apart, cells_apart(stated.transform, above @ relation.transform, shape)) <= AGREEMENT:
        return None
    shift = cells_apart(stated.transform, expected, (0, 0))
    what = (
        f"has the transform {quote(six(stated.transform), 150)}, but its scale and translation "
        f"give {quote(six(expected), 150)}: up to {apart:.2g} of its cells apart. Readers differ "
        "in which they use."
    )
    fix = "Write the second, unless the level's cells really are where the first puts them."
    return (
        "level-transform-mismatch",
        "warning" if apart >= 1 or shift >= 0.1 else "info",
        what,
        fix,
    )


def _extent_mismatch(array: Variable, relation: Relation) -> tuple[str, Severity, str, str] | None:
    own, above, source = _on_paper(array), _on_paper(relation.source), relation.source
    if array.plane is None or source.plane is None:
        return None
    into_level = ~own @ above if own and above else ~relation.transform
    (rows, columns), (own_rows, own_columns) = source.plane.shape, array.plane.shape
    xs, ys = zip(apply(into_level, 0, 0), apply(into_level, columns, rows), strict=True)
    miss = max(abs(min(xs)), abs(min(ys)), abs(max(xs) - own_columns), abs(max(ys) - own_rows))
    if miss <= AGREEMENT:
        return None
    what = (
        f"({dimensions(array.plane.shape)}) misses the extent of {source.path} "
        f"({dimensions(source.plane.shape)}) by {miss:.3g} of its cells."
    )
    if miss < 0.999:
        return (
            "level-extent-mismatch",
            "info",
            what,
            "Nothing need change: each level keeps its own transform.",
        )
    return (
        "level-extent-mismatch",
        "warning",
        what,
        "Correct its scale or transform, or build it again.",
    )
