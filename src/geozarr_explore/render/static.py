"""Stores, nodes, references and findings as text and HTML that need no kernel."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from geozarr_explore.catalog.catalog import Catalog
from geozarr_explore.model.document import Document
from geozarr_explore.model.finding import SEVERITIES, Finding, fold
from geozarr_explore.model.reference import Reference
from geozarr_explore.model.text import (
    count,
    html_table,
    html_text,
    printable,
    quote,
    redact,
    text_table,
)
from geozarr_explore.render.describe import node_facts, summary

_ATTRIBUTES_SHOWN = 40
_REFERENCES_SHOWN = 200


class Shown:
    """Something to display, in both forms."""

    def __init__(self, text: str, html: str | None = None) -> None:
        self._text, self._html = text, html or preformatted(text)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def preformatted(text: str) -> str:
    lines = "\n".join(map(html_text, text.split("\n")))
    return f'<pre style="line-height:1.3">{lines}</pre>'


def destination(reference: Reference) -> str:
    """Where a reference leads, or why it does not."""
    if reference.uri is not None:
        return f"{reference.uri} {reference.target or reference.text} ({reference.status})"
    if reference.status != "resolved":
        return f"{reference.text} ({reference.status})"
    return f"{reference.target}#{reference.pointer}" if reference.pointer else str(reference.target)


def tree_text(
    catalog: Catalog,
    top: str,
    limit: int | None = None,
    references: bool = False,
    anywhere: bool = False,
) -> str:
    """With a `limit`, only that many nodes are drawn, the shallowest first.

    Unless `anywhere`, a remote store is then listed no further than the children of `top`.
    """
    shown = (
        catalog.listing.shallowest(top, limit, anywhere)
        if limit
        else {node.path for node in catalog.listing.walk(top)}
    )
    title = catalog.source.location.label + top.rstrip("/")
    lines = _branch(catalog, catalog.document(top), shown, references, title)
    return "\n".join(printable(redact(line)) for line in lines)


def _branch(
    catalog: Catalog, node: Document, shown: set[str], references: bool, title: str
) -> Iterator[str]:
    note = node.findings[0].message if node.kind == "damaged" else summary(catalog, node)
    yield f"{title}  {note}".rstrip()
    children = catalog.hierarchy.children(node.path) if node.kind != "array" else []
    drawn = [child for child in children if child.path in shown]
    more = f"… {len(children) - len(drawn):,} more" if len(drawn) < len(children) else ""
    if node.kind == "group" and not catalog.hierarchy.is_listed(node.path):
        more = "…"
    elif node.path in catalog.hierarchy.unlistable:
        more = "… (the host cannot list this group)"
    held = (
        [resolution.reference for resolution in catalog.references.of(node)] if references else []
    )
    for role, target in dict.fromkeys(
        (r.role, destination(r)) for r in held if r.role != "derived_from"
    ):
        yield f"{'│' if drawn or more else ' '} → {target}  [{role}]"
    for child in drawn:
        is_last = child is drawn[-1] and not more
        name = f"{child.name}/" if child.kind == "group" else child.name
        first, *rest = _branch(catalog, child, shown, references, name)
        yield ("└── " if is_last else "├── ") + first
        yield from (("    " if is_last else "│   ") + line for line in rest)
    if more:
        yield f"└── {more}"


def node_html(catalog: Catalog, document: Document) -> str:
    facts = [
        (f.label, f"{f.value} ({f.source})" if f.source else f.value)
        for f in node_facts(catalog, document)
    ]
    html = html_table(facts, caption=f"{document.kind.capitalize()} {document.path}")
    if document.attrs:
        rows = [
            (key, quote(value, 200))
            for key, value in list(document.attrs.items())[:_ATTRIBUTES_SHOWN]
        ]
        title = count(len(document.attrs), "attribute")
        html += f"<details><summary>{title}</summary>{html_table(rows)}</details>"
    if document.kind == "group":
        html += preformatted(tree_text(catalog, document.path, 40))
    return f"<div>{html}</div>"


class ReferenceList(list[Reference]):
    """A list of references that displays as a table."""

    def _rows(self) -> list[Sequence[str]]:
        rows: list[Sequence[str]] = [
            (r.source, r.attribute, r.text, destination(r), r.status, r.rule)
            for r in self[:_REFERENCES_SHOWN]
        ]
        if len(rows) < len(self):
            rows.append((f"… {len(self) - len(rows):,} more", "", "", "", "", ""))
        return rows

    def _repr_html_(self) -> str:
        header = ("From", "Attribute", "As written", "Target", "Status", "Rule")
        return html_table(self._rows(), header) if self else "<p>No references.</p>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(text_table(self._rows()) or "No references.")


def tally(findings: Sequence[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    return ", ".join(
        f"{totals[name]:,} info" if name == "info" else count(totals[name], name)
        for name in SEVERITIES
    )


def _where(folded: list[Finding]) -> str:
    nodes = list(dict.fromkeys(finding.path for finding in folded))
    more = f" and {len(nodes) - 3:,} more" if len(nodes) > 3 else ""
    return (
        ", ".join(nodes[:3])
        + more
        + (f" ({len(folded):,} times)" if len(folded) > len(nodes) else "")
    )


def findings_text(findings: Sequence[Finding]) -> str:
    lines = []
    for folded in fold(findings):
        first = folded[0]
        lines.append(printable(f"{first.severity:<8}{first.code}  {_where(folded)}"))
        for text in filter(None, (first.message, first.fix and f"Fix: {first.fix}")):
            wrapped = textwrap.wrap(
                printable(text), 92, break_long_words=False, break_on_hyphens=False
            )
            lines += (f"{'':8}{line}" for line in wrapped)
    return "\n".join([*lines, tally(findings)])


class FindingList(list[Finding]):
    """A list of findings that displays with repeats folded."""

    def _repr_html_(self) -> str:
        rows = [(f[0].severity, f[0].code, _where(f), f[0].message, f[0].fix) for f in fold(self)]
        return html_table(
            rows, ("Severity", "Code", "Where", "What", "Fix") if rows else (), tally(self)
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(findings_text(self))
