"""Rules about transforms and pyramid levels. They read metadata only."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from affine import Affine

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.variables import Derivation, Variable
from geozarr_explore.geometry.transforms import AGREEMENT, cells_apart, coefficients
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding, Severity
from geozarr_explore.model.text import dimensions, quote


class _LevelFault(NamedTuple):
    """A finding, but for its place. `what` goes on from the level's name."""

    code: str
    severity: Severity
    what: str
    fix: str


def transforms(catalog: Catalog, array: Document) -> list[Finding]:
    """Transforms that are unusable, in GDAL's order, or for another shape."""
    return catalog.variables.of(array).transforms.findings


def levels(catalog: Catalog, group: Document) -> Iterator[Finding]:
    """Levels that derive from themselves, or that do not lie on the level they derive from."""
    pyramid = catalog.pyramids.declared_by(group)
    if pyramid is None:
        return
    yield from pyramid.findings
    for level, variable in catalog.variables.standing_for_each(pyramid).items():
        derivation = variable.derivation
        if derivation is None:
            continue
        fault = _transform_mismatch(variable, derivation) or _extent_mismatch(variable, derivation)
        if fault is not None:
            message = f"The level {level.path} {fault.what}"
            entry = level.claim.asset.attribute.rpartition("/")[0]
            yield Finding(fault.code, fault.severity, group.path, message, fault.fix, entry)


def _on_paper(variable: Variable, prefer_layout: bool = False) -> Affine | None:
    """The transform that metadata alone gives: the stated one, or else the layout's."""
    stated, derivation = variable.transforms.first, variable.derivation
    if derivation and (stated is None or (prefer_layout and derivation.scale.is_declared)):
        above = _on_paper(derivation.source, prefer_layout)
        if above is not None:
            return above @ derivation.scale.transform
    return None if stated is None else stated.transform


def _transform_mismatch(variable: Variable, derivation: Derivation) -> _LevelFault | None:
    stated, plane = variable.transforms.first, variable.plane
    if stated is None or plane is None or not derivation.scale.is_declared:
        return None
    above, from_base = _on_paper(derivation.source), _on_paper(variable, prefer_layout=True)
    if above is None or from_base is None:
        return None
    # It may agree with the whole chain of scales, or only with a source that is itself off.
    apart = cells_apart(stated.transform, from_base, plane.shape)
    from_source = above @ derivation.scale.transform
    if min(apart, cells_apart(stated.transform, from_source, plane.shape)) <= AGREEMENT:
        return None

    shift_of_origin = cells_apart(stated.transform, from_base, (0, 0))
    severity: Severity = "warning" if apart >= 1 or shift_of_origin >= 0.1 else "info"
    what = (
        f"has the transform {quote(coefficients(stated.transform), 150)}, but its scale and "
        f"translation give {quote(coefficients(from_base), 150)}: up to {apart:.2g} of its cells "
        "apart. Readers differ in which they use."
    )
    fix = "Write the second, unless the level's cells really are where the first puts them."
    return _LevelFault("level-transform-mismatch", severity, what, fix)


def _extent_mismatch(variable: Variable, derivation: Derivation) -> _LevelFault | None:
    source = derivation.source
    if variable.plane is None or source.plane is None:
        return None
    own, above = _on_paper(variable), _on_paper(source)
    into_level = ~own @ above if own and above else ~derivation.scale.transform
    (rows, columns), (own_rows, own_columns) = source.plane.shape, variable.plane.shape
    xs, ys = zip(into_level @ (0, 0), into_level @ (columns, rows), strict=True)
    miss = max(abs(min(xs)), abs(min(ys)), abs(max(xs) - own_columns), abs(max(ys) - own_rows))
    if miss <= AGREEMENT:
        return None

    what = (
        f"({dimensions(variable.plane.shape)}) misses the extent of {source.array.path} "
        f"({dimensions(source.plane.shape)}) by {miss:.3g} of its cells."
    )
    if miss < 0.999:
        # Writers trim or pad the last cell where a length does not divide.
        fix = "Nothing need change: each level keeps its own transform."
        return _LevelFault("level-extent-mismatch", "info", what, fix)
    fix = "Correct its scale or transform, or build it again."
    return _LevelFault("level-extent-mismatch", "warning", what, fix)
