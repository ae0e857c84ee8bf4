"""Running the rules on a node or a whole store."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.catalog.crs import crs_findings
from geozarr_explore.catalog.variable import Variable
from geozarr_explore.checks import declarations, decoding, placing, structure
from geozarr_explore.checks.deep import deep_findings
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import SEVERITIES, Finding
from geozarr_explore.model.job import current_job
from geozarr_explore.model.text import redact

NodeRule = Callable[[Catalog, Document], Iterable[Finding]]

# Some faults come to light in reading a node; the rules that look for the others follow them.
_NODE_RULES: tuple[NodeRule, ...] = (
    lambda catalog, node: catalog.facts(node).findings,
    lambda catalog, node: (r.finding for r in catalog.references.of(node) if r.finding),
    crs_findings,
    declarations.declared_conventions,
)
_GROUP_RULES: tuple[NodeRule, ...] = (structure.listing, structure.dimension_sizes, placing.levels)
_ARRAY_RULES: tuple[Callable[[Variable], Iterable[Finding]], ...] = (
    lambda array: array.layout.findings,
    lambda array: filter(None, array.named_dimensions[1:]),
    lambda array: array.recipe[1],
    lambda array: (doubt.finding for doubt in array.doubts),
    decoding.fill_value,
    decoding.units,
    decoding.overview_packing,
    declarations.axes_fit,
    declarations.spatial_dimensions,
    placing.transforms,
    placing.crs_present,
    structure.chunk_size,
    structure.overviews,
    structure.refused_chunks,
)


def _of_node(catalog: Catalog, document: Document) -> Iterator[Finding]:
    yield from document.findings
    if document.kind == "damaged":
        return
    for rule in _NODE_RULES + (_GROUP_RULES if document.kind == "group" else ()):
        yield from rule(catalog, document)
    for array_rule in _ARRAY_RULES if document.kind == "array" else ():
        yield from array_rule(catalog.variable(document.path))


def _ordered(findings: Iterable[Finding]) -> list[Finding]:
    unique = [
        replace(f, message=redact(f.message), fix=redact(f.fix))
        if "://" in f.message + f.fix
        else f
        for f in dict.fromkeys(findings)
    ]
    return sorted(unique, key=lambda finding: SEVERITIES.index(finding.severity))


def node_findings(catalog: Catalog, document: Document) -> list[Finding]:
    """The findings that concern a node, the gravest first. Some lie in a node that it relies on."""
    return _ordered(_of_node(catalog, document))


def check(catalog: Catalog, deep: bool = False) -> list[Finding]:
    documents, job = list(catalog.walk()), current_job()
    # The deep rules go first: what they see of unwritten chunks sharpens the others.
    findings = list(deep_findings(catalog, documents)) if deep else []
    for done, document in enumerate(documents):
        job.report("Checking nodes", done, len(documents))
        findings += _of_node(catalog, document)
    findings += structure.consolidation(catalog, len(documents))
    findings += structure.plug_in_loading(catalog)
    return _ordered(findings)
