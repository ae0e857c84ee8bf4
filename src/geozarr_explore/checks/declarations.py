"""Rules about ``zarr_conventions``, and the evidence for each convention that a node declares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.directions import direction_of
from geozarr_explore.catalog.readable import sizes_of
from geozarr_explore.conventions.registry import Declaration, conventions, declarations
from geozarr_explore.model import paths
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import Finding
from geozarr_explore.model.text import quote

_COVERED_BY_ZARR_CM = ("spatial", "proj", "multiscales", "uom")


def _validate(declaration: Declaration, document: Document) -> tuple[str | None, str | None]:
    """The revision that the schema URL names, and what zarr-cm objects to."""
    import zarr_cm

    module = getattr(zarr_cm, declaration.name)
    revision = module.REVISION_BY_SCHEMA_URL.get(str(declaration.entry.get("schema_url")))
    fields = {key: value for key, value in document.attrs.items() if key in module.CONVENTION_KEYS}
    if not fields:
        return revision, None
    try:
        if declaration.name in fields:
            module.validate(fields[declaration.name])
        else:
            module.validate(fields, revision=revision or module.LATEST)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        return revision, str(error).rstrip(".")
    return revision, None


def evidence(document: Document) -> list[dict[str, Any]]:
    """For each convention that a node declares or uses: how it matched, and its revision."""
    rows: list[dict[str, Any]] = []
    declared = declarations(document.attrs)
    for declaration in declared:
        is_covered = declaration.convention is not None and declaration.name in _COVERED_BY_ZARR_CM
        revision, objection = _validate(declaration, document) if is_covered else (None, None)
        url = str(declaration.entry.get("schema_url") or declaration.entry.get("schema") or "")
        tag = url.partition("/tags/")[2].partition("/")[0]
        rows.append(
            {
                "name": declaration.name,
                "declared": True,
                "matched_by": declaration.matched_by,
                "revision": revision or tag or declaration.entry.get("version"),
                "validated_by": "zarr-cm" if is_covered else declaration.convention and "parser",
                "objection": objection,
                "attribute": declaration.pointer,
            }
        )
    named = [declaration.convention for declaration in declared]
    for convention in conventions() if document.attrs else ():
        try:
            keys = (
                convention.used_keys(document.attrs)
                if convention.name and convention not in named
                else []
            )
        except Exception:
            continue  # Reading the node has already made this a finding.
        if keys:
            row = {
                "name": convention.name,
                "declared": False,
                "matched_by": "keys",
                "revision": None,
            }
            pointer = paths.pointer("attributes", keys[0])
            rows.append(row | {"validated_by": "parser", "objection": None, "attribute": pointer})
    return rows


def declared_conventions(catalog: Catalog, document: Document) -> Iterator[Finding]:
    path, listed = document.path, document.attrs.get("zarr_conventions")
    if listed is not None and not isinstance(listed, list | dict):
        message = f"zarr_conventions of {path} is {quote(listed)}, so it declares nothing."
        yield Finding(
            "convention-invalid",
            "warning",
            path,
            message,
            "Make it a list of objects.",
            "/attributes/zarr_conventions",
        )
    reported = " ".join(f.attribute for f in catalog.nodes.facts(document).findings)
    for row in evidence(document):
        name, at = row["name"], row["attribute"]
        if not row["declared"]:
            uuid = next(known.uuid for known in conventions() if known.name == name)
            message = (
                f"{path} uses the {name} convention without declaring it. It is read here; strict "
                "readers may ignore it."
            )
            fix = (
                f"Add {quote({'name': name, 'uuid': uuid} if uuid else {'name': name}, 200)} to "
                "zarr_conventions."
            )
            yield Finding("convention-undeclared", "info", path, message, fix, at)
        elif row["matched_by"] is None:
            message = f"{path} declares the convention {quote(name)}, which is not read here."
            yield Finding(
                "convention-unknown",
                "info",
                path,
                message,
                "Check its name, or install a plug-in for it.",
                at,
            )
        elif row["objection"] and f"/attributes/{name}" not in reported:
            message = f"{path} declares {name} but does not follow it: {row['objection']}."
            yield Finding(
                "convention-invalid",
                "warning",
                path,
                message,
                f"Correct the {name} attributes.",
                at,
            )


def axes_fit(catalog: Catalog, document: Document) -> Iterator[Finding]:
    """Axes whose values are not as many as their dimension is long."""
    variable = catalog.variables.of(document)
    for axis in variable.array.facts.axes:
        if axis.values.external is None:
            given: object = len(axis.values.explicit or ())
        elif (held := catalog.arrays.linked(axis.values.external)) is not None:
            given = list(held.shape)
        else:
            continue  # The reference is broken, which is a finding of its own.
        if variable.finder.from_claim(axis) is not None:
            continue
        size = sizes_of(variable.array).get(axis.axis)
        need = (
            "it is no dimension, so it takes one" if size is None else f"the dimension has {size}"
        )
        message = (
            f"The axis {axis.axis} of {document.path} has {given} values in {axis.origin.where}, "
            f"but {need}. It is not used."
        )
        at = axis.origin.attribute if axis.origin.path == document.path else "/attributes/cs"
        fix = "Give one value for each index."
        yield Finding("convention-invalid", "error", document.path, message, fix, at)


def spatial_dimensions(catalog: Catalog, document: Document) -> Iterator[Finding]:
    """``spatial:dimensions`` that names no dimensions of the array, or x before y."""
    array = catalog.arrays.of(document)
    claim = array.facts.claims.get("plane")
    if claim is None:
        return
    y, x = claim.value[-2:]
    if not {y, x} <= set(array.dims):
        message = (
            f"{claim.where} is {quote(claim.value)}, but its dimensions are {quote(array.dims)}."
        )
        yield Finding(
            "convention-invalid",
            "error",
            array.path,
            message,
            "Name two of its dimensions.",
            claim.attribute,
        )
    elif (direction_of(y, {}), direction_of(x, {})) == ("X", "Y"):
        message = (
            f"{claim.where} is {quote(claim.value)}, which makes {y} the y axis. It is followed "
            "here, so the map may be transposed."
        )
        yield Finding(
            "convention-invalid",
            "warning",
            array.path,
            message,
            f"Write {quote([x, y])}, whatever the order in storage.",
            claim.attribute,
        )
