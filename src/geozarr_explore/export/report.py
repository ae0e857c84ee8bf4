"""A whole store as strict JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.crs import describe_crs
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.model.document import Document
from geozarr_explore.model.errors import LimitError, StoreError
from geozarr_explore.model.finding import SEVERITIES, Finding
from geozarr_explore.model.grid import Grid
from geozarr_explore.model.job import current_job
from geozarr_explore.model.text import strict_json

#: Keys may be added within a version; none is removed or changes its meaning.
VERSION = 1


def report(
    catalog: Catalog, findings: list[Finding], conventions: list[dict[str, Any]]
) -> dict[str, Any]:
    documents = list(catalog.walk())
    arrays = []
    for done, document in enumerate(documents):
        current_job().report("Describing arrays", done, len(documents))
        if document.kind == "array":
            arrays.append(_array(catalog.variable(document.path)))
    groups = [document for document in documents if document.kind == "group"]
    content = {
        "version": VERSION,
        "source": catalog.label,
        "zarr_format": documents[0].zarr_format,
        "consolidated": catalog.root in catalog.hierarchy.consolidated,
        "conventions": conventions,
        "groups": [group.path for group in groups],
        "arrays": arrays,
        "pyramids": [found for group in groups if (found := _pyramid(catalog, group))],
        "references": [vars(r.reference) for d in documents for r in catalog.references.of(d)],
        "findings": [vars(finding) for finding in findings],
        "summary": {name: sum(f.severity == name for f in findings) for name in SEVERITIES},
        "io": asdict(catalog.source.io),
    }
    result: dict[str, Any] = strict_json(content)
    return result


def _grid(grid: Grid | None) -> dict[str, Any] | None:
    if grid is None:
        return None
    crs = grid.crs and {"code": None, "name": grid.crs.name, "wkt": None}
    if grid.crs is not None and crs:
        code = describe_crs(grid.crs).partition(" (")[0]
        crs |= {"code": code} if ":" in code else {"wkt": grid.crs.to_wkt()}
    transform = grid.transform and grid.transform[:6]
    return {
        "crs": crs,
        "transform": transform,
        "shape": grid.shape,
        "dimensions": grid.dims,
        "bounds": grid.bounds,
    }


def _array(array: Variable) -> dict[str, Any]:
    layout, decoder = array.layout, array.decoder
    packing = decoder.packing
    try:
        placement = array.placement
    except (StoreError, LimitError):
        placement = None
    return {
        "path": array.path,
        "role": array.catalog.references.role(array.document),
        "shape": array.shape,
        "dimensions": array.dims,
        "dtype": str(decoder.dtype),
        "stored_dtype": str(layout.stored_dtype),
        "units": decoder.units,
        "chunks": layout.chunks,
        "shards": layout.shards,
        "codecs": [{"name": c.name, "configuration": c.configuration} for c in layout.codecs],
        "fill_value": array.document.metadata.get("fill_value"),
        "nodata": [rule.value for rule in decoder.recipe.nodata],
        "packing": packing
        and {"convention": packing.convention, "nodata": packing.nodata, **packing.parameters()},
        "grid": _grid(placement.grid) if placement and placement.is_placed else None,
    }


def _pyramid(catalog: Catalog, group: Document) -> dict[str, Any] | None:
    layers = catalog.pyramids.declared_by(group.path)
    if layers is None:
        return None
    try:
        levels, variables = layers.pyramid.levels, layers.pyramid.variables
    except (StoreError, LimitError) as error:
        return {"path": group.path, "variables": [], "levels": [], "error": str(error)}
    listed = [{"path": v.path, "resampling": v.resampling, "grid": _grid(v.grid)} for v in levels]
    return {"path": group.path, "variables": variables, "levels": listed}
